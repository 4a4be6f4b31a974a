"""Writing one snapshot from one tree."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from gitmcp.analysis import outlines
from gitmcp.analysis.code_map import CODE_MAP_PATH, code_map_of
from gitmcp.analysis.file_analysis import AnalysedPassage
from gitmcp.analysis.inventory import INVENTORY_PATH
from gitmcp.analysis.inventory_builder import InventoryBuilder
from gitmcp.analysis.keywords import keywords_of
from gitmcp.analysis.skip_rules import Skip
from gitmcp.api.linking.builder import ApiBuilder
from gitmcp.indexing.analysis_cache import AnalysisCacheWriter
from gitmcp.indexing.includer import Includer
from gitmcp.indexing.incremental import AnalysedFile, IncrementalReader
from gitmcp.indexing.read_files import ReadFiles
from gitmcp.indexing.task import Progress
from gitmcp.indexing.tree_reader import ReadFile
from gitmcp.resources.repo import RepoSpec
from gitmcp.snapshot import (
    CUT_BY_LINES,
    TOO_LARGE_TO_SEARCH,
    Corpus,
    FileEntry,
    FileKind,
    IndexedPassage,
    Passage,
    Role,
    Vector,
)
from gitmcp.stores.base import SnapshotWriter
from gitmcp.text.fencing import first_of, inline, listed

_BATCH = 256
_NAMED = 3


class SnapshotBuilder:
    """Code is written as it is read. Docs wait until the end, to be embedded together."""

    def __init__(
        self, writer: SnapshotWriter, report: Callable[[Progress], None], spec: RepoSpec
    ) -> None:
        self._writer = writer
        name = spec.package.name if spec.package else spec.repository.rpartition("/")[2]
        self._api = ApiBuilder(self._add_record, name, is_package=bool(spec.package))
        self._report = report
        self._analysis_cache = AnalysisCacheWriter(writer)
        self._inventory = InventoryBuilder()
        self._docs: list[AnalysedPassage] = []
        self._originals: Mapping[str, Passage] = {}
        self._languages: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self._unparsed: list[str] = []
        self._malformed: list[str] = []
        self._files = self._passages = self._dimensions = 0
        self._keywords = self._warning = ""

    def add_files(self, reader: IncrementalReader) -> None:
        files = ReadFiles(reader)
        for done, file in enumerate(reader):
            self._report(Progress("reading", done, len(reader)))
            self._add(file)
            files.add(file)
        self._analysis_cache.finish()
        self._warning = " ".join(filter(None, (reader.warning, *self._faults())))
        inventory = self._inventory.finish()
        self._add_record(INVENTORY_PATH, inventory.dump())
        self._api.finish()
        own = [each.passage for docs in files.analysed_docs.values() for each in docs]
        self._keywords = keywords_of(own, inventory)
        code_map = code_map_of(files, inventory, own).model_dump_json()
        self._add_record(CODE_MAP_PATH, code_map)
        includer = Includer(files, self._writer)
        self._docs, self._originals = includer.docs(), includer.originals

    def unembedded(self, known: Mapping[str, Vector]) -> dict[str, Passage]:
        """By vector key."""
        return {
            key: self._originals.get(key, passage)
            for passage, _, _, key in self._docs
            if key not in known
        }

    def add_docs(self, vectors: Mapping[str, Vector], refused: int = 0) -> None:
        self._dimensions = len(next(iter(vectors.values()), ()))
        if refused:
            self._skipped["passage refused by the model"] = refused
        for start in range(0, len(self._docs), _BATCH):
            self._write(self._docs[start : start + _BATCH], vectors)

    def summary(self) -> dict[str, Any]:
        """The manifest's fields that describe the content."""
        return {
            "files": self._files,
            "chunks": self._passages,
            "skipped": dict(self._skipped.most_common()),
            "languages": [language for language, _ in self._languages.most_common()],
            "dimensions": self._dimensions,
            "keywords": self._keywords,
            "warning": self._warning,
        }

    def _faults(self) -> Iterator[str]:
        if self._unparsed:
            yield f"Cut by lines, since a parser failed: {listed(self._unparsed, _NAMED, 60)}."
        if self._malformed:
            yield f"Malformed: {first_of(self._malformed[:_NAMED], len(self._malformed))}."

    def _add(self, file: ReadFile) -> None:
        entry = file.entry
        self._writer.add_file(entry, file.text)
        self._api.add(entry.path, file.analysis.api if isinstance(file, AnalysedFile) else "")
        if not isinstance(file, AnalysedFile):
            if entry.kind is FileKind.SKIPPED:
                self._skipped[entry.skip_reason] += 1
                if entry.skip_reason == Skip.UNREADABLE:
                    self._note_malformed(entry.path, entry.detail.partition(": ")[2])
            return
        made = file.analysis
        if made.fault and entry.role is not Role.TEST:
            self._skipped["malformed specification"] += 1
            self._note_malformed(entry.path, made.fault)
        elif entry.kind is FileKind.DATA and not made.is_specification:
            self._skipped[TOO_LARGE_TO_SEARCH] += 1
        elif entry.detail == CUT_BY_LINES and not made.fault:
            self._skipped["cut by lines"] += 1
            self._unparsed.append(entry.path)
        if made.outline:
            self._add_record(outlines.path_for(entry.path), made.outline)
        self._files += 1
        self._analysis_cache.add(entry.path, file.key, file.record)
        self._inventory.add(entry.path, made.inventory)
        if code := [each for each in made.passages if each.passage.corpus is Corpus.CODE]:
            self._write(code, {})

    def _add_record(self, path: str, text: str) -> None:
        self._writer.add_file(FileEntry(path, FileKind.DATA), text)

    def _note_malformed(self, path: str, cause: str) -> None:
        if cause:
            self._malformed.append(f"{inline(path, 60)} ({cause})")

    def _write(self, batch: Sequence[AnalysedPassage], vectors: Mapping[str, Vector]) -> None:
        self._writer.add_passages(
            [
                IndexedPassage(
                    passage.numbered(number),
                    terms.split(),
                    vectors.get(key),
                    key if key in vectors else "",
                )
                for number, (passage, _, terms, key) in enumerate(batch, self._passages)
            ]
        )
        self._passages += len(batch)
        self._languages.update(analysed.language for analysed in batch)
