"""Choosing the document that introduces a repository."""

import posixpath
import re

from gitmcp.parsing.formats import Format, format_of, suffix_of
from gitmcp.parsing.grammars import GRAMMARS
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileKind, Role

_LLMS_FOLDERS = ("docs/docs", "", "docs")
_README_FOLDERS = ("", ".github", "docs", "doc")
_README = re.compile(r"readme(\.\w+)?")
_READABLE = (FileKind.DOCS, FileKind.CONVERTED, FileKind.CODE)
_FEW_LINES = 3


def entry_point(view: SnapshotView, folder: str = "") -> str | None:
    """The project's own `llms.txt`, else its README, else the front page of its manual."""
    ranked = [
        (rank, path)
        for path in view.files
        if (not folder or path.startswith(folder + "/"))
        and (rank := _rank(view, path, path.removeprefix(folder + "/").lower()))
    ]
    return next((path for _, path in sorted(ranked) if _has_text(view, path)), None)


def _has_text(view: SnapshotView, path: str) -> bool:
    real = view.locate(path) or path
    if not 0 <= view.files[real].lines <= _FEW_LINES:  # Below zero, it has not been read yet.
        return True
    return bool((view.snapshot.read(real) or "").strip())


def _rank(view: SnapshotView, path: str, inside: str) -> tuple[int, ...] | None:
    folder, name = posixpath.split(inside)
    entry = view.files[path]
    real = view.files.get(entry.detail) if entry.kind is FileKind.LINK else entry
    if real is None or real.kind not in _READABLE or not real.lines:
        return None
    depth, own = inside.count("/"), entry.role is Role.MAIN
    if name == "llms.txt" and folder in _LLMS_FOLDERS:
        return (0, _LLMS_FOLDERS.index(folder))
    if name == "llms.txt" and own:
        return (1, depth)
    is_code = real.kind is FileKind.CODE
    if _README.fullmatch(name) and folder in _README_FOLDERS:
        if is_code and suffix_of(name) in GRAMMARS:
            return None  # docs/readme.py builds a README.
        return (2, _README_FOLDERS.index(folder), is_code, format_of(path) is not Format.MARKDOWN)
    if is_code:
        return None
    return (3, not own, not name.startswith(("index.", "readme")), depth)
