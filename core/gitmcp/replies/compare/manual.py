"""What changed in the manual, and its migration guide."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gitmcp.analysis.inventory import Inventory, Section
from gitmcp.replies.citations import cited
from gitmcp.replies.compare.layout import Row
from gitmcp.replies.compare.query import Filter
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.text.fencing import inline, listed
from gitmcp.text.lines import Lines

_GUIDE = re.compile(
    r"(?i)(?<![a-z])(migrat(e|ing|ion)|upgrad(e|ing)|breaking[-_ ]changes|porting)(?![a-z])"
)
_VERSIONED = re.compile(r"(?i)\d|guide|^\W*(migrat|upgrad)\w+\W*$")
"""A page on database migrations or protocol upgrades seldom has these."""
_TAKES_AWAY = re.compile(r"(?i)remov|break|drop|renam")
_GUIDES_NAMED, _SECTIONS_NAMED, _SECTIONS_QUOTED, _QUOTED = 3, 12, 8, 900


def section_rows(before: Inventory, after: Inventory, wanted: Filter) -> Iterator[Row]:
    def row(verb: str, section: Section) -> Iterator[Row]:
        if wanted(f"{section.path} {section.title}"):
            place = inline(f"{section.path}:{section.line}", 160)
            title = f" {inline(section.title, 100)}" if section.title else ""
            yield Row(section.path, f"- {verb} {place}{title}")

    old_texts, new_texts = ({s.digest for s in each.sections} for each in (before, after))
    old_titles, new_titles = ({(s.path, s.title) for s in e.sections} for e in (before, after))
    for section in before.sections:
        if section.digest not in new_texts and (section.path, section.title) not in new_titles:
            yield from row("removed", section)
    for section in after.sections:
        if section.digest not in old_texts:
            known = (section.path, section.title) in old_titles
            yield from row("changed" if known else "added", section)


def guide_rows(
    view: SnapshotView, before: Inventory, after: Inventory, wanted: Filter | None
) -> list[Row]:
    """Each guide with its new sections, and then the start of each section."""
    known, guides = {each.digest for each in before.sections}, defaultdict(list)
    for section in after.sections:
        if section.digest not in known and (title := _guide_title(section.path, section.title)):
            guides[section.path, title].append(section)
    known = set(before.changelogs.values())
    for path, digest in after.changelogs.items():
        if digest not in known and _guide_title("", title := view.files[path].detail):
            guides[path, title].append(Section(path, 1, title, digest))
    major = re.search(r"\d+", view.manifest.ref.rpartition("@")[2])

    def rank(guide: tuple[str, str]) -> tuple[bool, int]:
        return not (major and major[0] in re.findall(r"\d+", " ".join(guide))), -len(guides[guide])

    rows, quotes = [], []
    for path, title in sorted(guides, key=rank)[:_GUIDES_NAMED]:
        sections, lines = guides[path, title], Lines(view.snapshot.read(path) or "")
        starts = [each.line for each in after.sections if each.path == path]
        spans = [
            (s, min((n for n in starts if n > s.line), default=len(lines) + 1)) for s in sections
        ]
        spans = [
            (s, end) for s, end in spans if not wanted or wanted(lines.slice(s.line - 1, end - 1))
        ]
        if spans:
            names = [name for s, _ in spans if (name := s.title.rpartition(" > ")[2]) != title]
            listing = f", with {listed(names, _SECTIONS_NAMED, 70)}" * bool(names)
            place = inline(f"{path}:{spans[0][0].line}", 160)
            rows.append(Row(path, f"- {place} {inline(title, 100)}{listing}"))
            spans.sort(key=lambda span: not _TAKES_AWAY.search(span[0].title.rpartition(" > ")[2]))
            quotes += [_start_of(view, lines, *span) for span in spans[:_SECTIONS_QUOTED]]
    return rows + quotes[:_SECTIONS_QUOTED]


def _guide_title(path: str, trail: str) -> str:
    headings = trail.split(" > ")
    name = path.rpartition(".")[0].rpartition("/")[2]
    is_named = _GUIDE.search(name) and (_VERSIONED.search(name) or "breaking" in name.lower())
    if is_named and _GUIDE.search(headings[0] or name):
        return headings[0] or name
    return next((each for each in headings if _GUIDE.search(each) and _VERSIONED.search(each)), "")


def _start_of(view: SnapshotView, lines: Lines, section: Section, end: int) -> Row:
    first = stop = section.line - 1
    while stop < end - 1 and lines.size(first, stop + 1) <= _QUOTED:
        stop += 1
    text = lines.slice(first, max(stop, first + 1)).rstrip("\n")
    return Row(
        section.path, *cited(view, section.path, (first + 1, first + 1 + text.count("\n")), text)
    )
