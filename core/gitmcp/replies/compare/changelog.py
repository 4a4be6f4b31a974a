"""The changelog entries that one version has and another lacks, whatever their markup."""

import re
from collections.abc import Callable, Iterator

from gitmcp.replies.citations import cited
from gitmcp.replies.reply import Quote
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.text.lines import Lines

_FILES_READ = 8
_KNOWN_LINES_BRIDGED = 4
"""Headings such as "Fixed", and their underlines, recur in every release."""
_LONGEST = 900
_ITEM = re.compile(r"\s{0,3}([-*+]|\d+\.)\s|#")
_RELEASE = re.compile(r"([#=]+ *(\w+ )?)?\[?(version |release )?v?\d+\.\d+", re.IGNORECASE)


def new_entries(
    view: SnapshotView, other: SnapshotView, paths: list[str], wanted: Callable[[str], bool] | None
) -> Iterator[Quote]:
    """Cited passages, from the changelogs nearest to the root."""
    for path in sorted(paths, key=lambda path: (path.count("/"), path))[:_FILES_READ]:
        lines = Lines(view.snapshot.read(path) or "")
        known = {line.strip() for line in (other.snapshot.read(path) or "").split("\n")}
        for first, end in _fresh_runs(lines, known):
            release = ""
            for start, stop in _pieces(lines, first, end, 0 if wanted else _LONGEST):
                text = lines.slice(start, stop).rstrip("\n")
                if text.strip() and (wanted is None or wanted(text)):
                    span = start + 1, start + 1 + text.count("\n")
                    remark = "" if _RELEASE.match(text) else release
                    yield cited(view, path, span, text, remark)
                for line in lines.all[start:stop]:
                    if _RELEASE.match(line) and (number := re.search(r"\d+(\.\d+){1,3}", line)):
                        release = f"release {number[0][:20]}"


def _fresh_runs(lines: Lines, known: set[str]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    between = _KNOWN_LINES_BRIDGED + 1
    for number, line in enumerate(lines.all):
        if not line.strip():
            continue
        if line.strip() in known:
            between += 1
            continue
        first = runs.pop()[0] if between <= _KNOWN_LINES_BRIDGED else number
        runs.append((first, number + 1))
        between = 0
    # Further down, a run that opens no release is an old entry that was reworded.
    return runs[:1] + [run for run in runs[1:] if _RELEASE.match(lines.all[run[0]])]


def _pieces(lines: Lines, first: int, end: int, size: int) -> Iterator[tuple[int, int]]:
    """Ranges of whole items, each ended once it has the size."""
    for number in range(first + 1, end):
        opens = _ITEM.match(lines.all[number]) or (
            lines.is_blank(number - 1) and lines.all[number][:1].strip()
        )
        grown = lines.size(first, number)
        if (opens and grown >= size) or grown >= 2 * _LONGEST:
            yield first, number
            first = number
    yield first, end
