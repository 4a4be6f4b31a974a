"""Writing an embedded snapshot."""

import os
import sqlite3
import sys
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from gitmcp.errors import StoreUnavailable
from gitmcp.snapshot import Corpus, FileEntry, IndexedPassage, Manifest
from gitmcp.stores.embedded import layout
from gitmcp.stores.embedded.integrity import write_checksums
from gitmcp.stores.term_filter import TermFilterBuilder


class EmbeddedWriter:
    """A `SnapshotWriter` that fills a folder and publishes it by a rename."""

    def __init__(self, destination: Path) -> None:
        self._destination = destination
        self._folder = destination.with_name(destination.name + layout.UNFINISHED)
        self._postings: dict[Corpus, dict[str, array[int]]] = {
            corpus: defaultdict(lambda: array("I")) for corpus in Corpus
        }
        self._columns = {name: array("I") for name in ("corpus", "role", "length", "vector_id")}
        self._filters = {corpus: TermFilterBuilder() for corpus in Corpus}
        with self._writing():
            self._folder.mkdir(parents=True)
            (self._folder / layout.VECTORS).touch()
            self._database = sqlite3.connect(self._folder / layout.DATABASE)
            # The rename is the transaction, so SQLite's own safety would only cost time.
            self._database.executescript(
                "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;" + layout.SCHEMA
            )

    def add_file(self, entry: FileEntry, text: str | None) -> None:
        packed = None if text is None else zlib.compress(text.encode(), 1)
        with self._writing():
            self._database.execute(
                "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)",
                (entry.path, entry.kind, entry.role, entry.lines, entry.detail, packed),
            )

    def add_passages(self, passages: Sequence[IndexedPassage]) -> None:
        for indexed in passages:
            passage = indexed.passage
            self._columns["corpus"].append(layout.CORPUS_CODES[passage.corpus])
            self._columns["role"].append(layout.ROLE_CODES[passage.role])
            self._columns["length"].append(len(indexed.terms))
            self._filters[passage.corpus].add(indexed.terms)
            postings = self._postings[passage.corpus]
            for term, count in Counter(indexed.terms).items():
                postings[term].fromlist([passage.id, count])
        with self._writing():
            self._database.executemany(
                "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (layout.passage_to_row(indexed.passage) for indexed in passages),
            )
            self._add_vectors(passages)

    def finish(self, manifest: Manifest) -> None:
        with self._writing():
            for corpus, postings in self._postings.items():
                self._database.executemany(
                    "INSERT INTO postings VALUES (?, ?, ?)",
                    ((corpus, term, _pack(postings[term])) for term in sorted(postings)),
                )
            self._database.executemany(
                "INSERT INTO columns VALUES (?, ?)",
                ((name, _pack(numbers)) for name, numbers in self._columns.items()),
            )
            self._database.execute("CREATE INDEX chunks_by_path ON chunks (path)")
            # Part of format 1, for the first release's reader. A file's ids are no single range.
            self._database.execute(
                "INSERT INTO spans SELECT path, min(id), max(id) FROM chunks GROUP BY path"
            )
            self._database.commit()
            self._database.close()
            for corpus, builder in self._filters.items():
                packed = builder.finish(manifest.languages).dump()
                (self._folder / layout.FILTERS[corpus]).write_bytes(packed)
            (self._folder / layout.MANIFEST).write_text(manifest.model_dump_json(), "utf-8")
            write_checksums(self._folder)
            for path in (*self._folder.iterdir(), self._folder):
                _flush(path)
            self._folder.rename(self._destination)
            _flush(self._destination.parent)

    def _add_vectors(self, passages: Sequence[IndexedPassage]) -> None:
        ids = self._columns["vector_id"]
        if all(indexed.vector is None for indexed in passages):
            return
        with (self._folder / layout.VECTORS).open("ab") as vectors:
            for indexed in passages:
                if indexed.vector is not None:
                    vectors.write(indexed.vector.astype(layout.FLOAT).tobytes())
                    self._database.execute(
                        "INSERT INTO vector_keys VALUES (?, ?)", (len(ids), indexed.vector_key)
                    )
                    ids.append(indexed.passage.id)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StoreUnavailable(
                f"Cannot write a snapshot in {self._folder.parent}: {cause}. "
                "Check the folder's free space and permissions."
            ) from error


def _pack(numbers: "array[int]") -> bytes:
    if sys.byteorder == "little":
        return numbers.tobytes()
    return np.asarray(numbers, dtype=layout.NUMBER).tobytes()


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
