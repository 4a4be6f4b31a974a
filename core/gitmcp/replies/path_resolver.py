"""From a path as an assistant writes it to a file or folder of the snapshot."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from urllib.parse import unquote

from gitmcp.errors import FileNotFound
from gitmcp.replies.citations import version_of
from gitmcp.replies.entry_point import entry_point
from gitmcp.replies.skipped_files import refuse_within_submodule
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.text.fencing import inline


def locate(view: SnapshotView, written: str) -> str:
    """Also takes a link as the entry document gives it, with its anchor and escapes."""
    for candidate in _readings(view, written):
        if (found := view.locate(candidate)) is not None:
            return found
    if len(alike := _written_alike(view, written)) == 1 and (found := view.locate(alike[0])):
        return found
    refuse_within_submodule(view, posixpath.normpath(written))
    message = f"No such file or folder in {version_of(view)}: {inline(written, 120)}."
    if similar := _similar(view, written):
        raise FileNotFound(f"{message} Similar: {', '.join(inline(p, 120) for p in similar)}.")
    raise FileNotFound(f"{message} List a folder with read_file, or search.")


def _readings(view: SnapshotView, written: str) -> Iterator[str]:
    yield written
    yield _without_lines(written)
    if view.origins and (page := view.origins.path_of(written)):
        yield page
    link = unquote(re.split("[#?]", written.strip().replace("\\", "/"))[0])
    if not link:
        return
    yield from (link, unicodedata.normalize("NFC", link), unicodedata.normalize("NFD", link))
    if entry := entry_point(view):
        for document in (entry, view.locate(entry) or entry):
            yield f"{posixpath.dirname(document)}/{link}"


def _without_lines(citation: str) -> str:
    return re.sub(r"(?<=.):\d+(-\d+)?$", "", citation.strip().strip("`"))


def _written_alike(view: SnapshotView, written: str) -> list[str]:
    """Paths that a citation shows this way: it has to replace backticks and control characters."""
    wanted = _without_lines(written)
    same_length = (path for path in view.files if len(path) == len(wanted))
    return [path for path in same_length if inline(path, len(path)) == f"`{wanted}`"]


def _similar(view: SnapshotView, written: str) -> list[str]:
    wanted = written.lower().strip("/")[:200]
    name = posixpath.basename(wanted)
    stem = name.partition(".")[0][:3]
    # Comparing is slow, so only names that begin alike are tried.
    near = {
        path.lower(): path
        for path in (*view.files, *view.folders)
        if path and posixpath.basename(path).lower().startswith(stem)
    }
    same_name = [lower for lower in near if posixpath.basename(lower) == name]
    closest = get_close_matches(
        wanted, (same_name or list(near))[:2000], 3, 0 if same_name else 0.6
    )
    return [near[lower] for lower in closest]
