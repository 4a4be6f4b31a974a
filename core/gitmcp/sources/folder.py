"""A plain folder as a source. Its version is a hash of its content."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmcp.analysis.skip_rules import is_vendored
from gitmcp.errors import RefNotFound, RepositoryNotFound, RepositoryTooLarge, SourceUnreachable
from gitmcp.settings import Settings
from gitmcp.sources.base import Revision, Tree, TreeFile

_VERSION_CONTROL = (".git", ".hg", ".svn")


class Folder:
    """A folder that is both the source and its tree."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = root
        self._settings = settings
        self._digests: dict[tuple[str, int, int, int], bytes] = {}
        self._paths: dict[str, str] = {}
        self.files: list[TreeFile] = []

    def resolve(self, ref: str | None) -> Revision:
        known, self._digests = self._digests, {}
        whole = hashlib.sha256()
        for file, status in self._walk():
            seen = (file.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            self._digests[seen] = known.get(seen) or self._digest(file, status)
            whole.update(file.path.encode() + b"\0" + self._digests[seen])
        if ref is not None:
            raise RefNotFound(f"{self._root} is a plain folder and has no {ref!r}. Drop the ref.")
        return Revision(whole.hexdigest()[:40])

    @contextmanager
    def checkout(self, revision: Revision) -> Iterator[Tree]:
        self.files = [file for file, _ in self._walk()]
        yield self

    def read(self, file: TreeFile) -> bytes:
        path = Path(self._paths[file.path])
        if not file.is_link:
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as stream:
                return stream.read(file.size + 1)
        target = path.readlink()
        if target.is_relative_to(self._root):
            target = Path(os.path.relpath(target, path.parent))
        return os.fsencode(target)

    def _digest(self, file: TreeFile, status: os.stat_result) -> bytes:
        # These are rarely indexed, so they are not worth reading, but a change must still show.
        unread = file.size > self._settings.max_file_bytes or is_vendored(file.path)
        try:
            content = f"{file.size} {status.st_mtime_ns}".encode() if unread else self.read(file)
        except OSError:
            content = b""
        return hashlib.sha256(content).digest()

    def _walk(self) -> Iterator[tuple[TreeFile, os.stat_result]]:
        if not self._root.is_dir():
            raise RepositoryNotFound(f"No such folder: {self._root}. Give the path of a folder.")
        if not os.access(self._root, os.R_OK | os.X_OK):
            raise SourceUnreachable(
                f"Source unreachable: {self._root} may not be read. Check its permissions."
            )
        self._paths = {}
        for name, path, status in self._entries():
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                if len(self._paths) >= self._settings.max_files:
                    raise RepositoryTooLarge(
                        f"{self._root} holds more than {self._settings.max_files:,} files. "
                        "Serve a smaller folder, or raise GITMCP_MAX_FILES."
                    )
                if self._paths.setdefault(name, path) == path:
                    yield TreeFile(name, status.st_size, stat.S_ISLNK(status.st_mode)), status

    def _entries(self) -> Iterator[tuple[str, str, os.stat_result]]:
        """Each one's name in the tree, its path on disk and its status."""
        own_data = self._settings.data_dir.resolve()
        pending = [self._root]
        while pending:
            for path, status in _children(pending.pop()):
                if not stat.S_ISDIR(status.st_mode):
                    name = os.fsencode(path.relative_to(self._root))
                    yield name.decode(errors="backslashreplace"), str(path), status
                # Our own snapshots would change the folder, and so be indexed without end.
                elif path.name not in _VERSION_CONTROL and path not in (
                    own_data,
                    own_data / "snapshots",
                ):
                    pending.append(path)


def _children(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        return
    for path in paths:
        try:
            yield path, path.lstat()
        except OSError:
            continue
