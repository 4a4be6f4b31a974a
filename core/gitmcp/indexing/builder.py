"""Writing one snapshot from one tree."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gitmcp.embedding.base import Embedder
from gitmcp.indexing.analysing import AnalysedChunk
from gitmcp.indexing.journal import JournalWriter
from gitmcp.indexing.keywords import keywords_of
from gitmcp.indexing.reading import ReadFile
from gitmcp.indexing.representing import embedded_text
from gitmcp.indexing.reusing import AnalysedFile, ReusingReader
from gitmcp.indexing.stocktaking import Stocktaker
from gitmcp.indexing.task import Progress
from gitmcp.search.inventory import INVENTORY_PATH
from gitmcp.snapshot import Corpus, FileEntry, FileKind, IndexedChunk, Vector
from gitmcp.stores.base import SnapshotWriter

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
        self._files = self._chunks = self._dimensions = 0
        self._keywords = self._warning = ""

    def add_files(self, reader: ReusingReader) -> None:
        for done, file in enumerate(reader):
            self._report(Progress("reading", done, len(reader)))
            self._add(file)
        self._journal.finish()
        self._warning = reader.warning
        inventory = self._stock.finish()
        self._writer.add_file(FileEntry(INVENTORY_PATH, FileKind.DATA), inventory.dump())
        self._keywords = keywords_of([analysed.chunk for analysed in self._docs], inventory)

    def add_docs(self, embedder: Embedder | None, known: Mapping[str, Vector]) -> None:
        vectors = self._embed(embedder, known) if embedder else {}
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
        self._writer.add_file(entry, file.parsed.text if file.parsed else None)
        if entry.kind is FileKind.SKIPPED:
            self._skipped[entry.detail] += 1
        elif entry.kind is FileKind.DATA:
            self._skipped["too large to search"] += 1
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

    def _embed(self, embedder: Embedder, known: Mapping[str, Vector]) -> dict[str, Vector]:
        chunks = {analysed.vector_key: analysed.chunk for analysed in self._docs}
        vectors = {key: known[key] for key in chunks if key in known}
        missing = [key for key in chunks if key not in known]
        embedded = embedder.embed_passages([embedded_text(chunks[key]) for key in missing])
        for done, (key, vector) in enumerate(zip(missing, embedded, strict=True)):
            self._report(Progress("embedding", done, len(missing)))
            if vector is None:
                self._skipped["passage refused by the model"] += 1
            else:
                vectors[key] = vector
        self._dimensions = len(next(iter(vectors.values()), ()))
        return vectors
