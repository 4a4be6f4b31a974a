"""Saying that wikis are not read, where a repository's docs may be in one."""

import re

from gitmcp.replies.entry_point import entry_point
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileKind, Role

_STUB = 500
_NOTE = (
    "Wikis are not read. If the docs are in one, fetch its pages by URL, "
    "or have its .wiki.git served as a repository."
)


def wiki_note(view: SnapshotView) -> str:
    """For a README that is a stub with no docs beside it, or that links to its own wiki."""
    entry = entry_point(view)
    if entry is None or view.origins:
        return ""
    path = view.locate(entry) or entry
    text = view.snapshot.read(path) or ""
    name = re.escape(view.manifest.repository.partition("/")[2])
    if re.search(rf"(/{name}(/-)?|\.\.)/wikis?\b", text, re.IGNORECASE):
        return _NOTE
    has_docs = any(
        file.role is Role.MAIN and file.kind in (FileKind.DOCS, FileKind.CONVERTED)
        for other, file in view.files.items()
        if other != path
    )
    return _NOTE if len(text) < _STUB and not has_docs else ""
