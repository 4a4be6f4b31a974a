"""Writing one snapshot from one tree."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gitmcp.analysis.file_analysis import AnalysedChunk
from gitmcp.analysis.inventory import INVENTORY_PATH
from gitmcp.analysis.inventory_builder import Stocktaker
from gitmcp.analysis.keywords import keywords_of
from gitmcp.indexing.analysis_cache import JournalWriter
from gitmcp.indexing.incremental import AnalysedFile, ReusingReader
from gitmcp.indexing.task import Progress
from gitmcp.indexing.tree_reader import ReadFile
from gitmcp.snapshot import (
    CUT_BY_LINES,
    TOO_LARGE_TO_SEARCH,
    Chunk,
    Corpus,
    FileEntry,
    FileKind,
    IndexedChunk,
    Vector,
)
from gitmcp.stores.base import SnapshotWriter
from gitmcp.text.fencing import listed

_BATCH = 256


class SnapshotBuilder:
    """Code is written as it is read. Docs wait until the end, to be embedded together."""

    def __init__(self, writer: SnapshotWriter, report: Callable[[Progress], None]) -> None:
        self._writer = writer
        self._report = report
        self._journal = JournalWriter(writer)
        self._stock = Stocktaker()
        self._docs: list[AnalysedChunk] = []
        self._languages: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self._unparsed: list[str] = []
        self._files = self._chunks = self._dimensions = 0
        self._keywords = self._warning = ""

    def add_files(self, reader: ReusingReader) -> None:
        for done, file in enumerate(reader):
            self._report(Progress("reading", done, len(reader)))
            self._add(file)
        self._journal.finish()
        self._warning = reader.warning
        if self._unparsed:
            unparsed = f"Cut by lines, since a parser failed: {listed(self._unparsed, 3, 60)}."
            self._warning = f"{self._warning} {unparsed}".lstrip()
        inventory = self._stock.finish()
        self._writer.add_file(FileEntry(INVENTORY_PATH, FileKind.DATA), inventory.dump())
        self._keywords = keywords_of([analysed.chunk for analysed in self._docs], inventory)

    def unembedded(self, known: Mapping[str, Vector]) -> dict[str, Chunk]:
        """By vector key."""
        return {a.vector_key: a.chunk for a in self._docs if a.vector_key not in known}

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
            "chunks": self._chunks,
            "skipped": dict(self._skipped.most_common()),
            "languages": [language for language, _ in self._languages.most_common()],
            "dimensions": self._dimensions,
            "keywords": self._keywords,
            "warning": self._warning,
        }

    def _add(self, file: ReadFile) -> None:
        entry = file.entry
        self._writer.add_file(entry, file.text)
        if entry.kind is FileKind.SKIPPED:
            self._skipped[entry.detail] += 1
        elif entry.kind is FileKind.DATA:
            self._skipped[TOO_LARGE_TO_SEARCH] += 1
        elif entry.detail == CUT_BY_LINES:
            self._skipped["cut by lines"] += 1
            self._unparsed.append(entry.path)
        if not isinstance(file, AnalysedFile):
            return
        self._files += 1
        self._journal.add(entry.path, file.key, file.record)
        self._stock.add(entry.path, file.analysis.stock)
        chunks = file.analysis.chunks
        self._docs += (each for each in chunks if each.chunk.corpus is Corpus.DOCS)
        if code := [each for each in chunks if each.chunk.corpus is Corpus.CODE]:
            self._write(code, {})

    def _write(self, batch: Sequence[AnalysedChunk], vectors: Mapping[str, Vector]) -> None:
        self._writer.add_chunks(
            [
                IndexedChunk(
                    chunk.numbered(number),
                    terms.split(),
                    vectors.get(key),
                    key if key in vectors else "",
                )
                for number, (chunk, _, terms, key) in enumerate(batch, self._chunks)
            ]
        )
        self._chunks += len(batch)
        self._languages.update(analysed.language for analysed in batch)
