"""Reading an embedded snapshot.

BM25 is scored here and not by SQLite's FTS5, whose formula gives no weight to a term found in half
of the passages. That would rank small repositories badly, and differently from Weaviate.
"""

import json
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitmcp.errors import SnapshotMissing, StoreUnavailable
from gitmcp.snapshot import Corpus, FileEntry, FileKind, Manifest, Passage, Role, Vector
from gitmcp.stores.base import Hit, Lexical, Nearest, Searchable, Selection
from gitmcp.stores.bm25 import idf, term_score
from gitmcp.stores.embedded import layout
from gitmcp.stores.embedded.integrity import ChecksumVerifier

_PAIR_BYTES = 8
_MOST_DECODED = 5000
_decoded: dict[tuple[object, int], Passage] = {}
"""Recent candidates of all snapshots. It is emptied when full: an LRU costs as much as it saves."""


class EmbeddedSnapshot(Searchable):
    """A `Snapshot` on SQLite and a mapped file of vectors."""

    def __init__(self, folder: Path) -> None:
        self._name, self._key = folder.name, object()
        self._lock = threading.Lock()
        self._masks: dict[tuple[Corpus, frozenset[Role]], NDArray[np.bool_]] = {}
        with self._reading():
            self.manifest = Manifest.parse((folder / layout.MANIFEST).read_bytes())
            self._checksums = ChecksumVerifier(folder)
            # "immutable" takes no locks, so read-only and network volumes work.
            address = f"{(folder / layout.DATABASE).absolute().as_uri()}?mode=ro&immutable=1"
            self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
            weakref.finalize(self, self._database.close)
            self._database.execute("PRAGMA cache_size = -256")  # The system caches the file anyway.
            columns = {
                name: np.frombuffer(numbers, layout.NUMBER)
                for name, numbers in self._rows("SELECT name, numbers FROM columns")
            }
            self._corpus, self._role = columns["corpus"], columns["role"]
            self._length, self._vector_ids = columns["length"], columns["vector_id"]
            shape = (len(self._vector_ids), self.manifest.dimensions)
            self._vectors: Vector = (
                np.asarray(np.memmap(folder / layout.VECTORS, layout.FLOAT, "r", shape=shape))
                if len(self._vector_ids)
                else np.empty(shape, np.float32)
            )

    def files(self) -> list[FileEntry]:
        rows = self._rows("SELECT path, kind, role, lines, detail FROM files ORDER BY path")
        return [
            FileEntry(path, FileKind(kind), Role(role), lines, detail)
            for path, kind, role, lines, detail in rows
        ]

    def read(self, path: str) -> str | None:
        rows = self._rows("SELECT text FROM files WHERE path = ? AND text IS NOT NULL", path)
        with self._reading():
            return zlib.decompress(rows[0][0]).decode() if rows else None

    def read_many(self, paths: Sequence[str]) -> dict[str, str]:
        rows = self._rows(
            "SELECT path, text FROM files "
            "WHERE path IN (SELECT value FROM json_each(?)) AND text IS NOT NULL",
            json.dumps(list(paths)),
        )
        with self._reading():
            return {path: zlib.decompress(text).decode() for path, text in rows}

    def search(self, requests: Sequence[Lexical | Nearest]) -> list[list[Hit]]:
        """Requests share their scores, their selections and the passages that they decode."""
        selected, bm25 = cache(self._selected), cache(self._bm25)
        cosines: dict[int, Vector] = {}
        rankings = []
        for request in requests:
            chosen = selected(request.selection)
            if isinstance(request, Lexical):
                scores = bm25(tuple(request.terms), request.selection.corpus)
                found = np.flatnonzero((scores > 0) & chosen)
                rankings.append(_best(found, scores[found], request.limit))
            elif (wanted := chosen[self._vector_ids]).any():
                if (key := id(request.vector)) not in cosines:
                    cosines[key] = self._cosines(request.vector)
                rankings.append(
                    _best(self._vector_ids[wanted], cosines[key][wanted], request.limit)
                )
            else:
                rankings.append({})
        passages = self._passages(set[int]().union(*rankings))
        with self._reading():
            return [[Hit(passages[n], score) for n, score in each.items()] for each in rankings]

    def vectors(self) -> dict[str, Vector]:
        return {key: self._vectors[row] for row, key in self._rows("SELECT * FROM vector_keys")}

    def _passages(self, ids: set[int]) -> dict[int, Passage]:
        known = {n: passage for n in ids if (passage := _decoded.get((self._key, n)))}
        if ids and len(known) == len(ids):
            return known
        rows = self._rows(
            "SELECT * FROM chunks WHERE id IN (SELECT value FROM json_each(?))",
            json.dumps(list(ids - known.keys())),
        )
        if len(_decoded) > _MOST_DECODED:
            _decoded.clear()
        with self._reading():
            for row in rows:
                known[row[0]] = _decoded[self._key, row[0]] = layout.passage_from_row(row)
        return known

    def _selected(self, selection: Selection) -> NDArray[np.bool_]:
        if (chosen := self._masks.get((selection.corpus, selection.roles))) is None:
            roles = np.array([role in selection.roles for role in layout.ROLE_CODES])
            chosen = roles[self._role] & (self._corpus == layout.CORPUS_CODES[selection.corpus])
            self._masks[selection.corpus, selection.roles] = chosen
        if path := selection.path:
            # "0" follows "/", so the range holds exactly the paths under the folder.
            chosen = chosen & self._where(
                "path = ? OR (path > ? AND path < ?)", path, path + "/", path + "0"
            )
        if among := selection.among:
            chosen = chosen & self._where(
                "path IN (SELECT value FROM json_each(?))", json.dumps(among)
            )
        return chosen

    def _where(self, condition: str, *parameters: str) -> NDArray[np.bool_]:
        [(ids,)] = self._rows(
            f"SELECT json_group_array(id) FROM chunks WHERE {condition}", *parameters
        )
        found = np.zeros(len(self._length), bool)
        found[json.loads(ids)] = True
        return found

    def _bm25(self, terms: tuple[str, ...], corpus: Corpus) -> NDArray[np.float64]:
        postings = self._rows(
            "SELECT pairs FROM postings WHERE corpus = ? "
            "AND term IN (SELECT value FROM json_each(?))",
            corpus,
            json.dumps(terms),
        )
        if not postings:
            return np.zeros(len(self._length))
        lengths = self._length[self._corpus == layout.CORPUS_CODES[corpus]]
        holders = [len(pairs) // _PAIR_BYTES for (pairs,) in postings]
        weights = np.repeat([idf(number, len(lengths)) for number in holders], holders)
        every = np.frombuffer(b"".join(pairs for (pairs,) in postings), layout.NUMBER)
        ids, counts = every.reshape(-1, 2).T
        scores = weights * term_score(1, counts, self._length[ids], lengths.mean())
        return np.asarray(np.bincount(ids, scores, len(self._length)), np.float64)

    def _cosines(self, vector: Vector) -> Vector:
        with self._reading():
            self._checksums.check()  # Reading a mapped file that has shrunk would kill the process.
        # Not `@`: BLAS would start threads, which spin for longer than the product takes.
        cosines: Vector = np.einsum("ij,j->i", self._vectors, vector)
        return cosines

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with self._reading(), self._lock:
            self._checksums.check()
            return self._database.execute(query, parameters).fetchall()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, sqlite3.Error, zlib.error, ValueError, KeyError) as error:
            raise SnapshotMissing(f"Snapshot {self._name} is missing or damaged.") from error
        except OSError as error:
            raise StoreUnavailable(
                f"Cannot read snapshot {self._name}: {error.strerror}. Check the data folder."
            ) from error


def _best(ids: NDArray[Any], scores: NDArray[Any], limit: int) -> dict[int, float]:
    if len(scores) > limit:
        contenders = scores >= np.partition(scores, -limit)[-limit]
        ids, scores = ids[contenders], scores[contenders]
    order = np.argsort(-scores, kind="stable")[:limit]
    return dict(zip(ids[order].tolist(), scores[order].tolist(), strict=True))
