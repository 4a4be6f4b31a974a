"""The changelog entries that one version has and another lacks, whatever their markup."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmcp.analysis.inventory import Inventory
from gitmcp.replies.citations import cited
from gitmcp.replies.compare.layout import Part, Row
from gitmcp.replies.compare.query import Filter
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.text.lines import Lines

_FILES_READ = 8
_KNOWN_LINES_BRIDGED = 4
"""Headings such as "Fixed", and their underlines, recur in every release."""
_LONGEST = 900
_ITEM = re.compile(r"\s{0,3}([-*+]|\d+\.)\s|#")
_RELEASE = re.compile(r"([#=]+ *(\w+ )?)?\[?(version |release )?v?\d+\.\d+", re.IGNORECASE)
_POST = re.compile(r"(^|/)(blog|_posts)/")
_HEADING = re.compile(r"#|\*\*[^\n*]*\*\*:?\s*\Z|[^\n]*\n[-=~^]{3}|\w[\w ]{0,40}:\s*\Z")
_ONLY_HEADINGS = re.compile(r"(?:\s*+(?:#[^\n]*+|[^\n]++\n[-=~^]{3,}+))*+\s*+")
_BREAKING_HEADING = re.compile(r"(?i)(?<!non-)\bbreak|incompatib|\bremov|\bmajor changes")
_BREAKING = re.compile(
    r"(?i)(?<!non-)\bbreaking\b|backwards?[- ]incompatib|^\W*\w+(\([^()]*\))?!:"
    r"|^\W*(remove[ds]?|drop(ped)?|renamed?)\b|\b(been|is|are|was|were|now) (removed|renamed)\b"
)


class _Entry(NamedTuple):
    start: int
    stop: int
    release: str
    breaks: bool


def changelog_parts(
    old: SnapshotView, new: SnapshotView, before: Inventory, after: Inventory, wanted: Filter | None
) -> tuple[Part, Part]:
    """The entries that speak of a break, and the others."""
    shared = before.changelogs.keys() & after.changelogs.keys()
    is_shorter = sum(new.files[path].lines - old.files[path].lines for path in shared) < 0
    # Either a step back in time, or a changelog that was cleared for a new major version.
    ahead, behind = (_numbers(view.manifest.ref) for view in (new, old))
    is_undone = is_shorter and not (ahead and behind and ahead > behind)
    if is_undone:
        old, new, before, after = new, old, after, before
    known = set(before.changelogs.values())
    paths = [path for path, digest in after.changelogs.items() if digest not in known]
    # A post that was only edited announces nothing new.
    paths = [path for path in paths if not (_POST.search(path) and path in before.changelogs)]
    breaking = Part("Changelog entries that may break callers", 0.14, [])
    others = Part("Changelog passages" + " undone" * is_undone, 0.08, [])
    for path in sorted(paths, key=_rank)[:_FILES_READ]:
        lines = Lines(new.snapshot.read(path) or "")
        entries = [
            entry._replace(breaks=entry.breaks and not is_undone)
            for entry in _new_entries(lines, old, path)
            if wanted is None or wanted(lines.slice(entry.start, entry.stop))
        ]
        for start, stop, release, breaks in entries if wanted else _joined(lines, entries):
            if (text := lines.slice(start, stop).rstrip("\n")).strip():
                span = start + 1, start + 1 + text.count("\n")
                quote = cited(new, path, span, text, "" if _RELEASE.match(text) else release)
                (breaking if breaks else others).rows.append(Row(path, *quote))
    # What its authors mark as a break goes before what only reads like one.
    breaking.rows.sort(key=lambda row: not re.search(r"(?i)\bbreak|incompatib|!:", row.text))
    return breaking, others


def _rank(path: str) -> tuple[bool, bool, int, str]:
    is_named = re.search(r"(?i)(^|/)(change|history|news|release)[^/]*$", path)
    return not is_named, bool(_POST.search(path)), path.count("/"), path


def _new_entries(lines: Lines, old: SnapshotView, path: str) -> Iterator[_Entry]:
    earlier = old.snapshot.read(path)
    known, floor = (
        {line.strip() for line in (earlier or "").split("\n")},
        _numbers(old.manifest.ref),
    )
    said: set[str] = set()
    for first, end in _fresh_runs(lines, known):
        release, under_breaking = "", False
        for start, stop in _pieces(lines, first, end):
            opening, text = lines.all[start], lines.slice(start, stop)
            if _RELEASE.match(opening) and (number := re.search(r"\d+(\.\d+){1,3}", opening)):
                # With no earlier file to subtract, the old version's own heading ends what is new.
                if earlier is None and floor and _numbers(number[0]) <= floor:
                    return
                release = f"release {number[0][:20]}"
            is_heading = bool(_HEADING.match(text))
            if is_heading:
                under_breaking = bool(_BREAKING_HEADING.search(opening))
            breaks = under_breaking or (not is_heading and bool(_BREAKING.search(text)))
            if breaks and not is_heading:
                if text.strip() in said:  # A release repeats its candidates' entries.
                    continue
                said.add(text.strip())
            yield _Entry(start, stop, release, breaks)


def _joined(lines: Lines, entries: list[_Entry]) -> list[_Entry]:
    """Neighbours of one kind share a citation. A heading with nothing under it is dropped."""
    joined: list[_Entry] = []
    for each in entries:
        last = joined[-1] if joined else None
        if (
            last
            and (last.stop, last.breaks) == (each.start, each.breaks)
            and lines.size(last.start, last.stop) < _LONGEST
        ):
            joined[-1] = last._replace(stop=each.stop)
        else:
            joined.append(each)
    return [
        each for each in joined if not _ONLY_HEADINGS.fullmatch(lines.slice(each.start, each.stop))
    ]


def _numbers(ref: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", ref)]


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


def _pieces(lines: Lines, first: int, end: int) -> Iterator[tuple[int, int]]:
    """The range of each item, paragraph or heading."""
    for number in range(first + 1, end):
        opens = _ITEM.match(lines.all[number]) or (
            lines.is_blank(number - 1) and lines.all[number][:1].strip()
        )
        if opens or lines.size(first, number) >= 2 * _LONGEST:
            yield first, number
            first = number
    yield first, end
