"""Each file's analysis, kept in the snapshot so that the next commit need not repeat it.

Records lie in pages in the order of their paths, so that a run holds one page at a time.
"""

import json
from typing import Any

from gitmcp import __version__
from gitmcp.analysis.file_analysis import AnalysedPassage, Analysis
from gitmcp.analysis.inventory_builder import FileInventory
from gitmcp.includes.directives import Directive
from gitmcp.snapshot import RESERVED, Corpus, FileEntry, FileKind, Passage, Role
from gitmcp.stores.base import Snapshot, SnapshotWriter
from gitmcp.text import tokenizer

_FOLDER = f"{RESERVED}journal/{__version__}-{tokenizer.VERSION}"
"""Another release may analyse differently, and finds no cache."""
_CONTENTS = f"{_FOLDER}/contents"
_PAGE_CHARACTERS = 1_000_000


class AnalysisCacheWriter:
    """Stores each file's analysis in the snapshot that is being made."""

    def __init__(self, writer: SnapshotWriter) -> None:
        self._writer = writer
        self._contents: dict[str, tuple[str, int, int]] = {}
        self._records: list[str] = []
        self._page = self._size = 0

    def add(self, path: str, key: str, record: str) -> None:
        """`key` is equal for two files only if their content is."""
        self._contents[path] = key, self._page, len(self._records)
        self._records.append(record)
        self._size += len(record)
        if self._size >= _PAGE_CHARACTERS:
            self._turn_page()

    def finish(self) -> None:
        self._turn_page()
        self._writer.add_file(FileEntry(_CONTENTS, FileKind.DATA), json.dumps(self._contents))

    def _turn_page(self) -> None:
        entry = FileEntry(f"{_FOLDER}/{self._page}", FileKind.DATA)
        self._writer.add_file(entry, "\n".join(self._records))
        self._records, self._page, self._size = [], self._page + 1, 0


class AnalysisCache:
    """Looks a file's analysis up in an earlier snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._contents = json.loads(snapshot.read(_CONTENTS) or "{}")
        self._page = -1
        self._records: list[str] = []

    def __contains__(self, path: str) -> bool:
        return path in self._contents

    def key_of(self, path: str) -> str:
        return str(self._contents.get(path, [""])[0])

    def record(self, path: str, key: str) -> str | None:
        known, page, row = self._contents.get(path, (None, 0, 0))
        if known != key:
            return None
        if page != self._page:
            self._records = (self.snapshot.read(f"{_FOLDER}/{page}") or "").split("\n")
            self._page = page
        return self._records[row] if row < len(self._records) else None


def to_record(entry: FileEntry, made: Analysis) -> str:
    def row(analysed: AnalysedPassage) -> tuple[object, ...]:
        passage = analysed.passage
        span = passage.start, len(passage.text), passage.first_line, passage.last_line
        labels = passage.trail, passage.symbols, passage.partial
        return passage.corpus, passage.role, *span, *labels, *analysed[1:]

    passages = list(map(row, made.passages))
    facts = entry.kind, entry.role, entry.lines, entry.detail
    rest = made.inventory, made.directives, made.is_specification, made.fault, made.outline
    return json.dumps([*facts, passages, *rest, made.api])


def from_record(record: str, path: str, text: str) -> tuple[FileEntry, Analysis]:
    def analysed(row: list[Any]) -> AnalysedPassage:
        corpus, role, start, size, first, last, trail, symbols, partial, *rest = row
        place = path, Corpus(corpus), Role(role), start, first, last
        passage = Passage(-1, *place, text[start : start + size], (*trail,), (*symbols,), partial)
        return AnalysedPassage(passage, *rest)

    kind, role, lines, detail, passages, inventory, directives, *rest = json.loads(record)
    entry = FileEntry(path, FileKind(kind), Role(role), lines, detail)
    return entry, Analysis(
        list(map(analysed, passages)),
        FileInventory.from_json(inventory),
        list(map(Directive.from_json, directives)),
        *rest,
    )
