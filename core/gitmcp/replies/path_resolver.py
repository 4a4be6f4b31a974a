"""From a path as an assistant writes it to a file or folder of the snapshot."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from urllib.parse import unquote

from gitmcp.errors import FileNotFound, InvalidInput
from gitmcp.replies.citations import under, version_of
from gitmcp.replies.entry_point import entry_point
from gitmcp.replies.skipped_files import refuse_within_submodule
from gitmcp.search.scope import Glob
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.text import globs
from gitmcp.text.fencing import inline

_BEFORE, _AFTER = 20, 60
_GLOB = re.compile(r"[*?{\[]|^!.")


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


def matching(view: SnapshotView, pattern: str, folder: str = "") -> Glob | None:
    """None unless it is a glob. It is read from the root, and from the endpoint's folder."""
    inside = f"{folder}/" if folder else ""
    is_a_path = "://" in pattern or not _GLOB.search(pattern)
    if is_a_path or any(view.locate(p + pattern) is not None for p in ("", inside)):
        return None
    positive = pattern.removeprefix("!")
    try:
        # Brackets may also be part of a name, as in `app/[id]/*.tsx`.
        spec = globs.compiled([positive, re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", positive)])
    except ValueError as error:
        raise InvalidInput(f"path: {error}.") from None
    own = frozenset(path for path in view.files if path.startswith(inside))
    paths = frozenset(spec.match_files(own)) or frozenset(
        inside + path for path in spec.match_files(path.removeprefix(inside) for path in own)
    )
    paths = paths if positive == pattern else own - paths
    if not paths:
        raise FileNotFound(
            f"No file matches {inline(pattern, 120)} in {version_of(view)}{under(folder)}. "
            "* stays within a folder, and ** crosses folders, as in src/**/*.py."
        )
    return Glob(pattern, paths)


def lines_cited(view: SnapshotView, written: str) -> tuple[int, int] | None:
    """Those of a path as replies cite it: `a.md:10-20`, or those around `a.py:10`."""
    found = re.search(r".:([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?$", written.strip().strip("`"))
    if not found or view.locate(written) is not None:
        return None
    first = int(found[1])
    return (first, int(found[2])) if found[2] else (max(1, first - _BEFORE), first + _AFTER)


def _readings(view: SnapshotView, written: str) -> Iterator[str]:
    yield written
    yield without_lines(written)
    if view.origins and (page := view.origins.path_of(written)):
        yield page
    link = unquote(re.split("[#?]", written.strip().replace("\\", "/"))[0])
    if not link:
        return
    yield from (link, unicodedata.normalize("NFC", link), unicodedata.normalize("NFD", link))
    if entry := entry_point(view):
        for document in (entry, view.locate(entry) or entry):
            yield f"{posixpath.dirname(document)}/{link}"


def without_lines(citation: str) -> str:
    return re.sub(r"(?<=.):\d+(-\d+)?$", "", citation.strip().strip("`"))


def _written_alike(view: SnapshotView, written: str) -> list[str]:
    """Paths that a citation shows this way: it has to replace backticks and control characters."""
    wanted = without_lines(written)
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
