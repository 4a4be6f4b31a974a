"""The interface of a store, which one contract suite checks on every implementation.

A store keeps files and chunks and returns candidates. Analysis, fusion and ranking live above it.
Calls block and are safe from many threads. A store that cannot be reached or written raises
`StoreUnavailable`; reading a snapshot that is absent, unfinished or damaged, `SnapshotMissing`.
The second has a snapshot made again, so a store that cannot tell raises the first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gitmcp.snapshot import Corpus, FileEntry, IndexedPassage, Manifest, Passage, Role, Vector


@dataclass(frozen=True, slots=True)
class Selection:
    """The chunks that a query looks at."""

    corpus: Corpus
    roles: frozenset[Role] = frozenset(Role)
    path: str = ""
    """A file, or a folder and all under it, in exact letter case. Empty for everything."""


class Hit(NamedTuple):
    passage: Passage
    score: float


class Lexical(NamedTuple):
    terms: Sequence[str]
    selection: Selection
    limit: int


class Nearest(NamedTuple):
    vector: Vector
    selection: Selection
    limit: int


class Snapshot(Protocol):
    @property
    def manifest(self) -> Manifest: ...

    def files(self) -> list[FileEntry]:
        """Every entry, sorted by path."""

    def read(self, path: str) -> str | None:
        """A file's whole text, or None if none was stored."""

    def lexical(self, terms: Sequence[str], selection: Selection, limit: int) -> list[Hit]:
        """Chunks holding any of the distinct terms, best first, by BM25.

        Term frequencies are those of the whole corpus, so the scores of two selections compare.
        """

    def nearest(self, vector: Vector, selection: Selection, limit: int) -> list[Hit]:
        """Chunks that have a vector, best first, by exact cosine."""

    def search(self, requests: Sequence[Lexical | Nearest]) -> list[list[Hit]]:
        """What `lexical` or `nearest` gives for each. A server works on them all at once."""

    def holds(self, term: str, corpus: Corpus) -> bool:
        """Whether any chunk of the corpus has the term."""

    def vectors(self) -> dict[str, Vector]:
        """Every vector, by its chunk's `vector_key`."""


class SnapshotWriter(Protocol):
    def add_file(self, entry: FileEntry, text: str | None) -> None: ...

    def add_passages(self, passages: Sequence[IndexedPassage]) -> None:
        """Chunks arrive in the order of their ids."""

    def finish(self, manifest: Manifest) -> None:
        """Make the snapshot readable, in one step."""


class Store(Protocol):
    def create(self, name: str) -> SnapshotWriter:
        """Start a snapshot. To give up on it, delete it."""

    def open(self, name: str) -> Snapshot: ...

    def names(self) -> list[str]:
        """Every snapshot, finished or not, without waking any."""

    def delete(self, name: str) -> None:
        """Remove a snapshot, finished or not. An absent one is no error."""

    def deactivate(self, name: str) -> None:
        """Free the memory of an idle snapshot. The next read wakes it."""

    def close(self) -> None: ...
