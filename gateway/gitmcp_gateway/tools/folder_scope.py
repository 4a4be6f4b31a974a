"""Keeping an endpoint for one folder to that folder."""

import posixpath

from gitmcp.errors import FileNotFound
from gitmcp.includes.inclusion import is_included_within
from gitmcp.replies.citations import version_of
from gitmcp.replies.path_resolver import locate, matching, without_lines
from gitmcp.replies.skipped_files import refuse_within_submodule
from gitmcp.search.scope import Scope
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileKind
from gitmcp.text.fencing import inline
from gitmcp_gateway.endpoints import ENDINGS


def folder_of(view: SnapshotView, written: str) -> str:
    """The folder that a `/tree/` URL names, which may be followed by an ending such as `/mcp`."""
    if not written:
        return ""
    refuse_within_submodule(view, written)
    before, last = posixpath.split(written)
    for candidate in (written, *([before] if last in ENDINGS else [])):
        if (found := view.locate(candidate)) is not None:
            return found if found in view.folders else posixpath.dirname(found)
    raise FileNotFound(f"No folder {inline(written, 120)} in {version_of(view)}. Check the URL.")


def scope_within(view: SnapshotView, folder: str, written: str) -> Scope:
    """For a search, whose path may be a glob."""
    return matching(view, written, folder) or path_within(view, folder, written)


def path_within(view: SnapshotView, folder: str, written: str) -> str:
    """Takes a path from the repository's root, as citations give it, or from the folder."""
    if not folder:
        return locate(view, written) if written else ""
    link = written.partition("#")[0].strip("/")
    if all(view.locate(candidate) is None for candidate in (link, f"{folder}/{link}")):
        link = without_lines(link)
    for candidate in (link, f"{folder}/{link}"):
        inside = f"{posixpath.normpath(candidate)}/".startswith(f"{folder}/")
        if inside:
            refuse_within_submodule(view, posixpath.normpath(candidate))
        if inside and (found := view.locate(candidate)) is not None:
            return found
    # A link or an include may lead out of the folder, and is then cited by its target.
    if is_included_within(view.snapshot, link, folder) or any(
        e.detail == link and path.startswith(f"{folder}/")
        for path, e in view.files.items()
        if e.kind is FileKind.LINK
    ):
        return link
    raise FileNotFound(
        f"No such file or folder under {inline(folder, 120)} in {version_of(view)}: "
        f"{inline(written, 120)}."
    )
