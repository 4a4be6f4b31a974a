"""Finding the files on disk that state a folder's dependencies."""

import os
import posixpath
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmcp.errors import GitMcpError
from gitmcp.projects.coverage import home_of
from gitmcp.projects.files import upward
from gitmcp.projects.reader import MANIFESTS, is_lock, is_searched, states_dependencies

_MOST_FOLDERS = 20_000
_SECONDS_FOR_GIT = 10
_OTHER_MARKS = ("setup.py", "setup.cfg", ".venv", "venv")
"""These make a folder a project of its own, though they are not read as manifests."""


class Layout(NamedTuple):
    """All but `root` are given from `root`."""

    root: Path
    home: str
    """The folder that is served or, if that is no project, the one that encloses it."""
    own: list[str]
    above: list[str]
    """The locks of workspaces that it may be a member of."""
    paths: list[str]
    """With the manifests of the other members."""


def layout_of(project: Path, watch: Callable[[Path], object]) -> Layout:
    """Nothing above its git repository counts. `watch` is given all that the result depends on."""
    folders = [project, *project.parents]
    top = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    names = {f: [each.name for each in f.glob("*")] for f in folders[: top + 1]}
    for folder in names:
        watch(folder)
    marked = (
        f for f in names if any(states_dependencies(n) or n in _OTHER_MARKS for n in names[f])
    )
    own = _not_ignored(project, _listed(project, watch))
    home = project if "" in map(home_of, own) else next(marked, project)
    files = [project / path for path in own]
    if home != project:
        files += [home / path for path in _listed(home, watch) if not home_of(path)]
    above: list[Path] = []
    for ecosystem in {MANIFESTS[file.name] for file in files if file.name in MANIFESTS}:
        locks = ([f / name for name in names[f] if is_lock(name, ecosystem)] for f in names)
        above += [lock for lock in next(filter(None, locks), []) if lock not in files]
    root = min(home, *(lock.parent for lock in above), project, key=lambda f: len(f.parts))

    def relative(paths: list[Path]) -> list[str]:
        return ["/".join(path.relative_to(root).parts) for path in paths]

    others = [] if root == project else _listed(root, watch)
    paths = list(dict.fromkeys(relative(files) + others))
    return Layout(root, relative([home])[0], relative(files), relative(above), paths)


def _listed(root: Path, watch: Callable[[Path], object]) -> list[str]:
    """Not by git, since many projects have their lock file ignored."""
    paths, pending = [], [""]
    for folder in pending:
        watch(root / folder)
        with suppress(OSError), os.scandir(root / folder) as listing:
            entries = {posixpath.join(folder, entry.name): entry for entry in listing}
            # An environment, a cache or another checkout holds other projects' files.
            if folder and any(
                f"{folder}/{n}" in entries for n in ("pyvenv.cfg", "CACHEDIR.TAG", ".git")
            ):
                continue
            for path, entry in entries.items():
                if entry.name == ".gitignore":
                    watch(root / path)
                elif not entry.is_dir(follow_symlinks=False):
                    paths += [path] * states_dependencies(path)
                elif is_searched(f"{path}/") and len(pending) < _MOST_FOLDERS:
                    pending.append(path)
    return paths


def _not_ignored(root: Path, paths: list[str]) -> list[str]:
    """Git names a folder only if it ignores all of it, so a lock beside a manifest stays."""
    if not any(map(home_of, paths)):
        return paths
    from gitmcp.sources.credentials import AmbientCredential
    from gitmcp.sources.git.git_process import GitFailed, git_for

    command = "-C", str(root), "ls-files", "-zoi", "--directory", "--exclude-standard"
    listing = b""
    with suppress(GitFailed, GitMcpError, OSError), git_for(str(root), AmbientCredential()) as git:
        try:
            listing = git.run(*command, timeout=_SECONDS_FOR_GIT)
        except GitFailed:  # It is in no repository.
            empty = str(Path(git.scratch, "empty.git"))
            git.run("init", "--quiet", "--bare", "--template=", empty, timeout=_SECONDS_FOR_GIT)
            place = f"--git-dir={empty}", f"--work-tree={root}"
            listing = git.run(*place, *command, timeout=_SECONDS_FOR_GIT)
    ignored = {name[:-1] for name in os.fsdecode(listing).split("\0") if name.endswith("/")}
    return [path for path in paths if ignored.isdisjoint(upward(home_of(path)))]
