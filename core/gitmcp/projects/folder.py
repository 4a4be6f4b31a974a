"""Reading the project in a folder. Run as a module, it prints the result for its parent."""

import json
import os
import posixpath
import sys
from contextlib import suppress
from pathlib import Path

from gitmcp.projects.dependency import Dependencies
from gitmcp.projects.files import MAX_BYTES, ProjectFiles, is_outside
from gitmcp.projects.installed import Installations
from gitmcp.projects.reader import (
    ARCHIVE,
    FORMATS,
    OUTSIDE,
    is_searched,
    read_project,
    states_dependencies,
)

_MOST_FOLDERS = 20_000

Stamps = dict[str, list[int]]
"""The files and folders that a reading depends on, each with what tells that it has changed."""


def read_folder(project: Path) -> tuple[Dependencies, Stamps]:
    root, stamps = _workspace_of(project), dict[str, list[int]]()

    def read(path: str) -> bytes | None:
        file = root / path
        stamps[str(file)] = stamp_of(str(file))
        if is_own(file):
            with suppress(OSError), file.open("rb") as stream:
                return stream.read(MAX_BYTES + 1)
        return None

    def is_own(file: Path) -> bool:
        return os.path.isfile(file) and Path(os.path.realpath(file)).is_relative_to(root)  # noqa: PTH113

    paths = _listed(root, stamps)
    if root != project:
        inside = f"{project.relative_to(root).as_posix()}/"
        paths = [p for p in paths if "/" not in p or p.startswith(inside) or _is_manifest(p)]
    found = read_project(ProjectFiles(paths, read))
    installations = Installations(root, os.environ)
    installations.add_to(found)
    for each in found.items:
        each.file = each.file and os.path.relpath(root / each.file, project)
        if each.path and is_outside(path := os.path.relpath(root / each.path, project)):
            each.path, each.problem = path, OUTSIDE
        elif each.problem == ARCHIVE and each.version and is_own(root / each.path):
            each.installed, each.path, each.problem = str(root / each.path), "", ""
        elif each.path:
            each.path = path
    return found, stamps | {str(place): stamp_of(str(place)) for place in installations.watched}


def stamp_of(path: str) -> list[int]:
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _listed(root: Path, stamps: Stamps) -> list[str]:
    """Not by git, since many projects have their lock file ignored."""
    paths, pending = [], [""]
    for folder in pending:
        stamps[str(root / folder)] = stamp_of(str(root / folder))
        with suppress(OSError), os.scandir(root / folder) as listing:
            entries = {posixpath.join(folder, entry.name): entry for entry in listing}
            # An environment, a cache or another checkout holds other projects' files.
            if folder and any(
                f"{folder}/{n}" in entries for n in ("pyvenv.cfg", "CACHEDIR.TAG", ".git")
            ):
                continue
            for path, entry in entries.items():
                if not entry.is_dir(follow_symlinks=False):
                    paths += [path] * states_dependencies(path)
                elif is_searched(f"{path}/") and len(pending) < _MOST_FOLDERS:
                    pending.append(path)
    return paths


def _workspace_of(project: Path) -> Path:
    """A member of a workspace has its lock file further up, within its git repository."""

    def ecosystems(folder: Path, *, locks: bool) -> set[str]:
        names = [each.name for each in folder.glob("*")]
        return {k.ecosystem for k in FORMATS if k.is_lock == locks and any(map(k.matches, names))}

    wanted = ecosystems(project, locks=False)
    above = [project, *project.parents]
    top = next((n for n, folder in enumerate(above) if (folder / ".git").exists()), 0)
    return next((f for f in above[: top + 1] if wanted & ecosystems(f, locks=True)), project)


def _is_manifest(path: str) -> bool:
    return path.endswith(("package.json", "Cargo.toml"))


if __name__ == "__main__":
    dependencies, watched = read_folder(Path(sys.argv[1]))
    print(json.dumps(watched), dependencies.dump(), sep="\n")
