"""Comparing and checking small libraries, which are indexed as any source is."""

import re

import msgspec

from gitmcp.checking.check import Check
from gitmcp.checking.libraries import Loaded
from gitmcp.checking.uses import Uses
from gitmcp.checking.worker import uses_in
from gitmcp.replies.compare.changes import compare_reply
from support.snapshots import index_files


def compared(old, new, scratch, **options):
    """`new` has only the files that differ, and None for one that is deleted."""
    after = {path: text for path, text in (old | new).items() if text is not None}
    views = index_files(old, scratch), index_files(after, scratch)
    return compare_reply(*views, 40_000, **options).text


def listed_under(reply, heading):
    """Each item's text, by the path that it opens with."""
    parts = [part for part in reply.split("\n\n## ")[1:] if part.startswith(heading)]
    return dict(item for part in parts for item in re.findall(r"(?m)^- `([^`]+)`(.*)", part))


def checked(code, *views, path="code.py", upgraded=()):
    files = {path: msgspec.json.decode(uses_in(path, code), type=Uses)}
    check = Check(files, [view.api for view in views], [view.api for view in upgraded])
    return check.run(lambda _: _no_dependencies, Loaded())


def _no_dependencies(language, name):
    return []
