"""Writing one snapshot from one tree."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gitmcp.analysis.file_analysis import AnalysedPassage
from gitmcp.analysis.inventory import INVENTORY_PATH
from gitmcp.analysis.inventory_builder import InventoryBuilder
from gitmcp.analysis.keywords import keywords_of
from gitmcp.indexing.analysis_cache import AnalysisCacheWriter
from gitmcp.indexing.incremental import AnalysedFile, IncrementalReader
from gitmcp.indexing.task import Progress
from gitmcp.indexing.tree_reader import ReadFile
from gitmcp.snapshot import (
    CUT_BY_LINES,
    TOO_LARGE_TO_SEARCH,
    Corpus,
    FileEntry,
    FileKind,
    IndexedPassage,
    Passage,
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
        self._analysis_cache = AnalysisCacheWriter(writer)
        self._inventory = InventoryBuilder()
        self._docs: list[AnalysedPassage] = []
        self._languages: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self._unparsed: list[str] = []
        self._files = self._passages = self._dimensions = 0
        self._keywords = self._warning = ""

    def add_files(self, reader: IncrementalReader) -> None:
        for done, file in enumerate(reader):
            self._report(Progress("reading", done, len(reader)))
            self._add(file)
        self._analysis_cache.finish()
        self._warning = reader.warning
        if self._unparsed:
            unparsed = f"Cut by lines, since a parser failed: {listed(self._unparsed, 3, 60)}."
            self._warning = f"{self._warning} {unparsed}".lstrip()
        inventory = self._inventory.finish()
        self._writer.add_file(FileEntry(INVENTORY_PATH, FileKind.DATA), inventory.dump())
        self._keywords = keywords_of([analysed.passage for analysed in self._docs], inventory)

    def unembedded(self, known: Mapping[str, Vector]) -> dict[str, Passage]:
        """By vector key."""
        return {a.vector_key: a.passage for a in self._docs if a.vector_key not in known}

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
        self._analysis_cache.add(entry.path, file.key, file.record)
        self._inventory.add(entry.path, file.analysis.inventory)
        passages = file.analysis.passages
        self._docs += (each for each in passages if each.passage.corpus is Corpus.DOCS)
        if code := [each for each in passages if each.passage.corpus is Corpus.CODE]:
            self._write(code, {})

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
