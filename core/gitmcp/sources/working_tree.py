"""A project's folder as it is now, without what git would ignore."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmcp.errors import SourceUnreachable
from gitmcp.sources.base import Revision
from gitmcp.sources.credentials import AmbientCredential
from gitmcp.sources.folder import Folder
from gitmcp.sources.git.errors import cause_in
from gitmcp.sources.git.git_process import LONGEST_LISTING, GitFailed, git_for

WORKING_TREE = "working tree"
_INSTALLED = ("node_modules", ".venv", "venv", "site-packages", "__pycache__", ".tox")
_LIST = "ls-files", "-z", "--cached", "--others", "--exclude-standard"


class WorkingTree(Folder):
    """Git lists the files, so every ignore rule counts as it does there."""

    def resolve(self, ref: str | None) -> Revision:
        return Revision(super().resolve(None).commit, WORKING_TREE)

    def paths(self) -> list[str]:
        return [path for path, _, _ in self._entries()]

    def _entries(self) -> Iterator[tuple[str, str, os.stat_result]]:
        own_data, root = f"{self._settings.data_dir.resolve()}/", f"{self._root}/"
        real: dict[str, bool] = {}
        for raw in sorted(set(self._listing().split(b"\0")) - {b""}):
            path = root + os.fsdecode(raw)
            # A folder that git tracks may since have become a link to somewhere else.
            if (parent := path.rpartition("/")[0]) not in real:
                real[parent] = os.path.realpath(parent) == parent
            if real[parent] and not (path.startswith(own_data) and own_data != root):
                with suppress(OSError):
                    yield raw.decode(errors="backslashreplace"), path, os.lstat(path)

    def _listing(self) -> bytes:
        root, command = str(self._root), (*_LIST, *(f"--exclude={name}/" for name in _INSTALLED))
        try:
            with git_for(root, AmbientCredential()) as git:
                with suppress(GitFailed):
                    if listing := git.run("-C", root, *command, timeout=LONGEST_LISTING):
                        return listing
                # It is in no repository, or in one that ignores all of it.
                empty = str(Path(git.scratch, "empty.git"))
                git.run("init", "--quiet", "--bare", "--template=", empty, timeout=LONGEST_LISTING)
                place = f"--git-dir={empty}", f"--work-tree={root}", "-C", root
                return git.run(*place, *command, timeout=LONGEST_LISTING)
        except GitFailed as failure:
            raise SourceUnreachable(
                f"Source unreachable: git cannot list {root} ({cause_in(str(failure))})."
            ) from None
