"""Reading the project in a folder. Run as a module, it prints the result for its parent."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from gitmcp.projects.dependency import Dependencies
from gitmcp.projects.files import MAX_BYTES, ProjectFiles, is_outside
from gitmcp.projects.installed import Installations
from gitmcp.projects.reader import ARCHIVE, OUTSIDE, read_project
from gitmcp.sources.local_project.layout import layout_of

Stamps = dict[str, list[int]]
"""The files and folders that a reading depends on, each with what tells that it has changed."""


def read_folder(project: Path) -> tuple[Dependencies, Stamps]:
    stamps: Stamps = {}
    layout = layout_of(project, lambda place: stamps.setdefault(str(place), stamp_of(str(place))))
    root = layout.root

    def read(path: str) -> bytes | None:
        file = root / path
        stamps[str(file)] = stamp_of(str(file))
        if is_own(file):
            with suppress(OSError), file.open("rb") as stream:
                return stream.read(MAX_BYTES + 1)
        return None

    def is_own(file: Path) -> bool:
        return os.path.isfile(file) and Path(os.path.realpath(file)).is_relative_to(root)  # noqa: PTH113

    def from_project(folder: str) -> str:
        path = os.path.relpath(root / folder, project)
        return "" if folder == layout.home or path == "." else path

    found = read_project(ProjectFiles(layout.paths, read), layout.own, layout.above)
    installations = Installations(root, layout.home, os.environ)
    installations.add_to(found)
    for each in found.items:
        each.used_by = sorted(set(map(from_project, each.used_by)))
        each.renamed_by = list(map(from_project, each.renamed_by))
        if each.used_by:
            each.direct = not all(map(is_outside, each.used_by))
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


if __name__ == "__main__":
    dependencies, watched = read_folder(Path(sys.argv[1]))
    print(json.dumps(watched), dependencies.dump(), sep="\n")
