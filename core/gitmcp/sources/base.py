"""What the indexer needs from any source."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol, runtime_checkable


@dataclass(frozen=True)
class Revision:
    """One version of a source."""

    commit: str
    """For a source without commits, a hash of its content."""
    ref: str = ""
    """The branch or tag that led to the commit."""


@dataclass(frozen=True, slots=True)
class TreeFile:
    """A file in a tree, before it is read."""

    path: str
    size: int
    is_link: bool = False
    object_id: str = ""
    is_submodule: bool = False
    skip: str = ""
    """Why it is left out, if the source has already decided that."""


class Tree(Protocol):
    """The files of a source at one revision."""

    @property
    def files(self) -> Sequence[TreeFile]: ...

    def read(self, file: TreeFile) -> bytes:
        """A file's content, or a link's target. Raises OSError for one that cannot be read."""


@runtime_checkable
class TreeWithRecords(Protocol):
    """A tree that has more to tell than its files."""

    @property
    def records(self) -> Mapping[str, str]:
        """Texts to store in the snapshot, by reserved path."""


@runtime_checkable
class TreeWithProvenance(Protocol):
    """A package's tree, which is put together from several places."""

    @property
    def provenance(self) -> Mapping[str, str]:
        """Fields for the snapshot's manifest."""


@runtime_checkable
class Cancellable(Protocol):
    """A source whose check can take minutes."""

    def cancel(self) -> None:
        """Ends, from another thread, the check that is under way."""


class Source(Protocol):
    """A git repository, a folder or a site."""

    def resolve(self, ref: str | None) -> Revision:
        """Where the ref points now, without fetching content."""

    def checkout(self, revision: Revision) -> AbstractContextManager[Tree]: ...
