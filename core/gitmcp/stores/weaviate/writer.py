"""Writing a snapshot to its tenant."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from gitmcp.errors import StoreUnavailable
from gitmcp.snapshot import Corpus, FileEntry, IndexedPassage, Manifest
from gitmcp.stores.term_filter import TermFilterBuilder
from gitmcp.stores.weaviate import layout, vocabulary
from gitmcp.stores.weaviate.failures import Absent
from gitmcp.stores.weaviate.filters import SharedFilters
from gitmcp.stores.weaviate.tenant import TenantClient

_BATCH_OBJECTS = 500
# Text takes up to four bytes a character, so a batch stays under 10 MB.
_BATCH_CHARACTERS = 2_000_000


class WeaviateWriter:
    """A `SnapshotWriter` that writes in batches, and the manifest last."""

    def __init__(self, tenant: TenantClient, shared: SharedFilters) -> None:
        self._tenant, self._shared = tenant, shared
        self._batch: list[layout.Record] = []
        self._batch_characters = 0
        self._objects = 0
        self._failure: StoreUnavailable | None = None
        self._entries: list[FileEntry] = []
        self._corpora = {corpus: layout.CorpusSummary() for corpus in Corpus}
        self._frequencies = {corpus: Counter[str]() for corpus in Corpus}
        self._filters = {corpus: TermFilterBuilder() for corpus in Corpus}

    def add_file(self, entry: FileEntry, text: str | None) -> None:
        self._entries.append(entry)
        if text is not None:
            self._add_blob(layout.file_blob(entry.path), text.encode())

    def add_passages(self, passages: Sequence[IndexedPassage]) -> None:
        for indexed in passages:
            counted = self._corpora[indexed.passage.corpus]
            counted.chunks += 1
            counted.terms += len(indexed.terms)
            counted.vectors += indexed.vector is not None
            self._frequencies[indexed.passage.corpus].update(set(indexed.terms))
            self._filters[indexed.passage.corpus].add(indexed.terms)
            self._add(layout.passage_record(indexed))

    def finish(self, manifest: Manifest) -> None:
        self._add_blob(layout.FILES, layout.pack_files(self._entries))
        for corpus, frequencies in self._frequencies.items():
            pages = vocabulary.paginate(frequencies)
            self._corpora[corpus].pages = len(pages)
            for number, page in enumerate(pages):
                self._add_blob(layout.vocabulary_blob(corpus, number), page)
        summary = layout.Summary(objects=self._objects, corpora=self._corpora)
        self._add_blob(layout.SUMMARY, summary.model_dump_json().encode())
        # A batch is no transaction, so the manifest goes alone, once all else is on every replica.
        self._flush()
        with suppress(Absent):  # The snapshot is whole without them.
            filters = {c: each.finish(manifest.languages) for c, each in self._filters.items()}
            self._shared.write(self._tenant.name, filters)
        self._add_blob(layout.MANIFEST, manifest.model_dump_json().encode())
        self._flush()

    def _add_blob(self, name: str, content: bytes) -> None:
        for record in layout.blob_records(name, content):
            self._add(record)

    def _add(self, record: layout.Record) -> None:
        size = sum(len(str(value)) for value in record.properties.values())
        size += 0 if record.vector is None else len(record.vector)
        if len(self._batch) == _BATCH_OBJECTS or self._batch_characters + size > _BATCH_CHARACTERS:
            self._flush()
        self._batch.append(record)
        self._batch_characters += size
        self._objects += 1

    def _flush(self) -> None:
        batch, self._batch, self._batch_characters = self._batch, [], 0
        try:
            if batch and not self._failure:
                self._tenant.put(batch)
        except Absent:
            self._failure = StoreUnavailable(
                f"Snapshot {self._tenant.name} vanished from Weaviate while it was being written. "
                "Index the repository again."
            )
        except StoreUnavailable as error:
            self._failure = error
        # For good: a snapshot that has lost a batch must never get its manifest.
        if self._failure:
            raise self._failure
