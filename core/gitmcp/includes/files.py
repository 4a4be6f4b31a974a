"""What resolving needs to know of the snapshot that is being made."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from gitmcp.includes.directives import Directive
from gitmcp.snapshot import FileEntry, Passage
from gitmcp.text.lines import Lines


class Files(Protocol):
    """Every file of the tree, once all have been read."""

    @property
    def entries(self) -> Mapping[str, FileEntry]: ...

    def real_path(self, path: str) -> str | None:
        """Normalised, with links followed. None if it leaves the tree."""

    def lines(self, path: str) -> Lines:
        """The text as it is stored. Raises `Unresolved` for a file that is not served."""

    def docs(self, path: str) -> Sequence[Passage]: ...

    def directives(self, path: str) -> Sequence[Directive]: ...

    def parsed(self, parse: Callable[[str, str], str], path: str) -> str | None:
        """Runs a function of the path and the text where a crash costs nothing else."""


class Excerpt(NamedTuple):
    """Some lines of a file, counting from 0 and without their end."""

    path: str
    first: int
    end: int
    title: str = ""
    is_member: bool = False
    """It documents a member of what was named."""


def parents_of(path: str) -> Iterator[str]:
    """From the file's own folder up to the root, which is empty."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def joined(*parts: str) -> str:
    return "/".join(filter(None, parts))
