"""A commit whose files are fetched only when they are wanted."""

from collections.abc import Callable, Iterable, Iterator
from subprocess import Popen

from gitmcp.errors import SourceUnreachable
from gitmcp.sources.git.git_process import LONGEST_LISTING, Git

_AT_ONCE = 3000
"""Object ids, which must fit one command line."""


class PartialTree:
    """`ids` has each regular file's object id, by path."""

    def __init__(
        self, git: Git, git_dir: str, commit: str, fetch: Callable[[tuple[str, ...]], object]
    ) -> None:
        self._git, self._git_dir, self._fetch = git, git_dir, fetch
        listing = git.run(git_dir, "ls-tree", "-rz", "--full-tree", commit, timeout=LONGEST_LISTING)
        rows = (
            row.partition("\t") for row in listing.decode(errors="backslashreplace").split("\0")
        )
        self.ids = {path: facts.split()[2] for facts, _, path in rows if facts.startswith("100")}
        # A host that cannot filter has sent them all.
        walk = "rev-list", "--objects", "--no-object-names", "--missing=print", commit
        objects = git.run(git_dir, *walk, timeout=LONGEST_LISTING).decode().split()
        self._missing = {each[1:] for each in objects if each.startswith("?")}

    def read(self, paths: Iterable[str], max_bytes: int) -> Iterator[tuple[str, bytes | None]]:
        """None for a file that is larger."""
        wanted = {path: self.ids[path] for path in paths}
        missing = sorted(self._missing.intersection(wanted.values()))
        for start in range(0, len(missing), _AT_ONCE):
            self._fetch(tuple(missing[start : start + _AT_ONCE]))
        self._missing.difference_update(missing)
        with (
            self._git.start(self._git_dir, "cat-file", "--batch-check") as sizes,
            self._git.start(self._git_dir, "cat-file", "--batch") as contents,
        ):
            assert contents.stdout
            for path, object_id in wanted.items():
                if _size_from(sizes, object_id) > max_bytes:
                    yield path, None
                else:
                    yield path, contents.stdout.read(_size_from(contents, object_id) + 1)[:-1]


def _size_from(process: "Popen[bytes]", object_id: str) -> int:
    assert process.stdin and process.stdout
    try:
        process.stdin.write(f"{object_id}\n".encode())
        process.stdin.flush()
        return int(process.stdout.readline().split()[2])
    except (OSError, IndexError):
        raise SourceUnreachable(
            "Source unreachable: git stopped while reading. Try again."
        ) from None
