"""The interface of a store, which one contract suite checks on every implementation.

A store keeps files and passages and returns candidates. Analysis, fusion and ranking live above it.
Calls block and are safe from many threads. A store that cannot be reached or written raises
`StoreUnavailable`; reading a snapshot that is absent, unfinished or damaged, `SnapshotMissing`.
The second has a snapshot made again, so a store that cannot tell raises the first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gitmcp.snapshot import Corpus, FileEntry, IndexedPassage, Manifest, Passage, Role, Vector
from gitmcp.stores.term_filter import TermFilter


@dataclass(frozen=True, slots=True)
class Selection:
    """The passages that a query looks at."""

    corpus: Corpus
    roles: frozenset[Role] = frozenset(Role)
    path: str = ""
    """A file, or a folder and all under it, in exact letter case. Empty for everything."""
    among: tuple[str, ...] = ()
    """If there are any, only these files."""


class Hit(NamedTuple):
    """A passage with its score."""

    passage: Passage
    score: float


class Lexical(NamedTuple):
    """A request for candidates by keywords."""

    terms: Sequence[str]
    selection: Selection
    limit: int


class Nearest(NamedTuple):
    """A request for candidates by vector."""

    vector: Vector
    selection: Selection
    limit: int


class Searchable(Protocol):
    """Finds candidates. A store need only write `search`."""

    def lexical(self, terms: Sequence[str], selection: Selection, limit: int) -> list[Hit]:
        """Passages holding any of the distinct terms, best first, by BM25.

        Term frequencies are those of the whole corpus, so the scores of two selections compare.
        """
        return self.search([Lexical(terms, selection, limit)])[0]

    def nearest(self, vector: Vector, selection: Selection, limit: int) -> list[Hit]:
        """Passages that have a vector, best first, by exact cosine."""
        return self.search([Nearest(vector, selection, limit)])[0]

    def search(self, requests: Sequence[Lexical | Nearest]) -> list[list[Hit]]:
        """What `lexical` or `nearest` gives for each. A server works on them all at once."""


class Snapshot(Searchable, Protocol):
    """A finished snapshot, open for reading."""

    @property
    def manifest(self) -> Manifest: ...

    def files(self) -> list[FileEntry]:
        """Every entry, sorted by path."""

    def read(self, path: str) -> str | None:
        """A file's whole text, or None if none was stored."""

    def read_many(self, paths: Sequence[str]) -> dict[str, str]:
        """The texts of those that have one, in few calls to a server."""

    def vectors(self) -> dict[str, Vector]:
        """Every vector, by its passage's `vector_key`."""


class SnapshotWriter(Protocol):
    """A snapshot that is being made."""

    def add_file(self, entry: FileEntry, text: str | None) -> None: ...

    def add_passages(self, passages: Sequence[IndexedPassage]) -> None:
        """Passages arrive in the order of their ids."""

    def finish(self, manifest: Manifest) -> None:
        """Make the snapshot readable, in one step."""


class Store(Protocol):
    """Creates, opens and deletes snapshots."""

    def create(self, name: str) -> SnapshotWriter:
        """Start a snapshot. To give up on it, delete it."""

    def open(self, name: str) -> Snapshot: ...

    def names(self) -> list[str]:
        """Every snapshot, finished or not, without waking any."""

    def filters(self, names: Sequence[str], corpus: Corpus) -> dict[str, TermFilter]:
        """The snapshots' term filters, without waking any. One that is absent or damaged is left
        out, which says nothing about its snapshot: earlier releases wrote none.
        """

    def delete(self, name: str) -> None:
        """Remove a snapshot, finished or not. An absent one is no error."""

    def deactivate(self, name: str) -> None:
        """Free the memory of an idle snapshot. The next read wakes it."""

    def close(self) -> None: ...
