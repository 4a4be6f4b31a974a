"""Fitting ranked passages into a budget."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from gitmcp.errors import InvalidInput
from gitmcp.includes.inclusion import Inclusion, inclusions_of, stands_for
from gitmcp.parsing.formats import is_document
from gitmcp.parsing.outline import plain_title
from gitmcp.replies.citations import cited
from gitmcp.replies.inclusions import not_shown, origin_of
from gitmcp.replies.paging import Page, fitted
from gitmcp.replies.reply import Quote
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import Corpus, Passage, Role
from gitmcp.text.fencing import inline

_SEPARATOR = "\n\n"
_TRIES_PAST_THE_FULL = 6
_OPENING, _START_OF_A_TITLE = 320, 4
_TITLES = 2
"""The nearest ones. The path says what those above them would."""
_SHORTEST_BEGINNING = 300


class _Section(NamedTuple):
    """A passage as it is shown, followed by what it includes."""

    view: SnapshotView
    passage: Passage
    included: list[Inclusion]
    named: list[Inclusion]
    parts: tuple[Quote | str, ...] = ()
    size: int = 0

    def shown_as(self, parts: tuple[Quote | str, ...]) -> "_Section":
        return _Section(*self[:4], parts, _length(parts))

    def holds(self, view: SnapshotView, text: Inclusion) -> bool:
        own = (_as_inclusion(self.passage),) if text.path == self.passage.path else ()
        return view is self.view and any(each.covers(text) for each in (*own, *self.included))


class PassagePacker:
    """Takes passages, best first, while they fit. Neighbours in a file share one citation."""

    def __init__(self, budget: int, *, name_repositories: bool = False) -> None:
        self._budget = budget
        self._name_repositories = name_repositories
        self._shown: list[_Section] = []

    @property
    def quotes(self) -> list[Quote | str]:
        """With a note after each section that includes more than is shown."""
        return [part for section in self._shown for part in section.parts]

    @property
    def paths(self) -> tuple[str, ...]:
        cited = (part.citation for part in self.quotes if isinstance(part, Quote))
        named = (f"{c.repository}:{c.path}" if self._name_repositories else c.path for c in cited)
        return tuple(dict.fromkeys(named))

    @property
    def size(self) -> int:
        """In characters, with a separator after each part."""
        return sum([section.size for section in self._shown])

    def fill(self, passages: Iterable[tuple[SnapshotView, Passage]]) -> None:
        """A long passage that does not fit may leave room for a shorter one after it."""
        refused = 0
        for view, passage in passages:
            refused += not self.add(view, passage)
            if refused > _TRIES_PAST_THE_FULL:
                return

    def add(self, view: SnapshotView, passage: Passage) -> bool:
        """After the best, a section is shown only if its first example fits too."""
        offered = inclusions_of(passage)
        named = [each for each in offered if not each.text]
        new = [each for each in offered if each.text and not self._is_shown(view, each)]
        if not new and self.shows(view, passage):
            return True
        section, before, after = self._among_neighbours(_Section(view, passage, [], named))
        room = self._budget - sum([other.size for other in before + after])
        for count in range(len(new), min(len(new), 1) - 1, -1):
            included, left = section.included + new[:count], new[count:] + section.named
            if len(section.passage.text) + sum(len(each.text) for each in included) > room:
                continue  # Rendering it would cost more than all else that is done for it.
            tried = self._rendered(section._replace(included=included, named=left))
            if tried.size - len(_SEPARATOR) <= room:
                self._shown = [*before, tried, *after]
                return True
        if self._shown:
            return False
        self._shown, self._budget = [section.shown_as(self._cut_short(section, new))], 0
        return True

    def shows(self, view: SnapshotView, passage: Passage) -> bool:
        return self._is_shown(view, stands_for(passage) or _as_inclusion(passage))

    def _is_shown(self, view: SnapshotView, text: Inclusion) -> bool:
        near = (s for s in self._shown if s.included or s.passage.path == text.path)
        return any(section.holds(view, text) for section in near)

    def _among_neighbours(self, new: _Section) -> tuple[_Section, list[_Section], list[_Section]]:
        """It takes in those that it touches, and the place of the first. Then the others."""
        before: list[_Section] = []
        after: list[_Section] = []
        others = before
        for other in self._shown:
            if (
                other.passage.path == new.passage.path
                and other.view is new.view
                and (
                    both := _joined(other.passage, new.passage)
                    or _joined(new.passage, other.passage)
                )
            ):
                new = _Section(
                    new.view, both, other.included + new.included, other.named + new.named
                )
                others = after
            else:
                others.append(other)
        return new, before, after

    def _rendered(self, section: _Section) -> _Section:
        return section.shown_as(tuple(filter(None, self._parts(section))))

    def _parts(self, section: _Section) -> Iterator[Quote | str]:
        view, passage, included, named, *_ = section
        titles = " > ".join(_titles_above(passage)[-_TITLES:])
        yield self._quote(view, _as_inclusion(passage)._replace(title=titles))
        for each in sorted(included, key=lambda each: each.line):
            yield self._quote(view, each, origin_of(each, passage.path))
        if named:
            yield not_shown((each for each in named if not section.holds(view, each)), passage.path)

    def _quote(self, view: SnapshotView, text: Inclusion, origin: str = "") -> Quote:
        title = inline(text.title, 100) if text.title else ""
        remark = self._remark(view, title, origin, _part_of_line(text))
        return cited(view, text.path, (text.first, text.last), text.text, remark)

    def _cut_short(self, section: _Section, new: list[Inclusion]) -> tuple[Quote | str, ...]:
        """The best passage, or else its first example, is shown in part rather than passed over."""
        view, passage = section.view, section.passage
        own, *note = self._rendered(section._replace(named=new[1:] + section.named)).parts
        room = self._budget - _length([own, *note])
        if new and room >= _SHORTEST_BEGINNING:
            with suppress(InvalidInput):
                return (
                    own,
                    self._beginning(view, new[0], room, origin_of(new[0], passage.path)),
                    *note,
                )
        for parts in self._rendered(section._replace(named=new + section.named)).parts, (own,):
            if _length(parts) - len(_SEPARATOR) <= self._budget:
                return parts
        return (self._beginning(view, _as_inclusion(passage), self._budget),)

    def _beginning(self, view: SnapshotView, text: Inclusion, room: int, origin: str = "") -> Quote:
        def render(page: Page) -> Quote:
            lines = text.first, text.first + page.lines[1] - 1
            remark = self._remark(view, origin, _part_of_line(text) or page.remark)
            shown = cited(view, text.path, lines, page.text, remark)
            more = "" if page.next is None else "\nCut short; read_file has the rest."
            return shown._replace(text=shown.text + more)

        return fitted(text.text, 0, len(text.text), room, render)

    def _remark(self, view: SnapshotView, *remarks: str) -> str:
        repository = view.manifest.repository if self._name_repositories else ""
        return " · ".join(filter(None, (repository, *remarks)))


def _length(parts: Sequence[Quote | str]) -> int:
    """With a separator after each."""
    return sum(len(p if isinstance(p, str) else p.text) + len(_SEPARATOR) for p in parts)


def _as_inclusion(passage: Passage) -> Inclusion:
    lines = passage.first_line, passage.last_line
    return Inclusion(0, passage.path, *lines, partial=passage.partial, text=passage.text)


def _titles_above(passage: Passage) -> list[str]:
    """What the passage defines, or has as its own heading, needs no repeating."""
    if passage.corpus is Corpus.CODE or passage.role is Role.REFERENCE:
        return [name for name in passage.trail if name not in passage.symbols]
    # Markup may stand within a heading, but hardly within its first word.
    words = [title.partition(" ")[0][:_START_OF_A_TITLE] for title in passage.trail]
    lines = (line for line in passage.text[:_OPENING].split("\n") if any(w in line for w in words))
    headings = {plain_title(line.rpartition(":: ")[2].strip("#= ")) for line in lines}
    return [title for title in passage.trail if title not in headings]


def _part_of_line(text: Inclusion) -> str:
    return "part of a long line" if text.partial else ""


def _joined(before: Passage, after: Passage) -> Passage | None:
    """Two of one file as one passage, if the first holds the second or only line ends part them."""
    if before.partial or after.partial:
        return None
    if before.first_line <= after.first_line and after.last_line <= before.last_line:
        return before
    # One title stands for the whole, and a specification's parts have none in their text.
    is_specification = before.corpus is Corpus.DOCS and not is_document(before.path)
    if is_specification and before.role is not Role.REFERENCE and before.trail != after.trail:
        return None
    gap = after.start - before.start - len(before.text)
    if gap < 1 or gap != after.first_line - before.last_line:
        return None
    return replace(before, last_line=after.last_line, text=before.text + "\n" * gap + after.text)
