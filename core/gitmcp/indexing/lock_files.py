"""A repository's dependencies, read in its index run and kept in its snapshot."""

from gitmcp.projects.dependency import Dependencies
from gitmcp.projects.files import MAX_BYTES, ProjectFiles
from gitmcp.snapshot import RESERVED
from gitmcp.sources.base import Tree
from gitmcp.stores.base import Snapshot

DEPENDENCIES_PATH = f"{RESERVED}dependencies"


def dependencies_in(tree: Tree) -> Dependencies:
    from gitmcp.projects.reader import read_project

    files = {file.path: file for file in tree.files if not (file.is_link or file.is_submodule)}

    def read(path: str) -> bytes | None:
        if (file := files.get(path)) is None:
            return None
        try:
            return tree.read(file) if file.size <= MAX_BYTES else bytes(MAX_BYTES + 1)
        except OSError:
            return None

    project = read_project(ProjectFiles(files, read))
    for each in project.items:
        each.installed = ""
    return project


def stored_dependencies(snapshot: Snapshot) -> Dependencies | None:
    """None for a snapshot that was made without them."""
    return Dependencies.parse(stored) if (stored := snapshot.read(DEPENDENCIES_PATH)) else None
