"""Fitting ranked passages into a budget."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from gitmcp.parsing.outline import plain_title
from gitmcp.replies.citations import cited
from gitmcp.replies.paging import Page, fitted
from gitmcp.replies.reply import Quote
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import Corpus, Passage, Role
from gitmcp.text.fencing import inline

_SEPARATOR = "\n\n"
_TRIES_PAST_THE_FULL = 6
_OPENING = 320


class _Shown(NamedTuple):
    view: SnapshotView
    passage: Passage
    quote: Quote


class PassagePacker:
    """Takes passages, best first, while they fit. Neighbours in a file share one citation."""

    def __init__(self, budget: int, *, name_repositories: bool = False) -> None:
        self._budget = budget
        self._name_repositories = name_repositories
        self._shown: list[_Shown] = []

    @property
    def quotes(self) -> list[Quote]:
        return [shown.quote for shown in self._shown]

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(
                f"{view.manifest.repository}:{passage.path}"
                if self._name_repositories
                else passage.path
                for view, passage, _ in self._shown
            )
        )

    def fill(self, passages: Iterable[tuple[SnapshotView, Passage]]) -> None:
        """A long passage that does not fit may leave room for a shorter one after it."""
        refused = 0
        for view, passage in passages:
            refused += not self.add(view, passage)
            if refused > _TRIES_PAST_THE_FULL:
                return

    def add(self, view: SnapshotView, passage: Passage) -> bool:
        shown: list[_Shown] = []
        place = None
        for other in self._shown:
            if other.view is view and (
                together := _joined(other.passage, passage) or _joined(passage, other.passage)
            ):
                passage, place = together, len(shown) if place is None else place
            else:
                shown.append(other)
        new = _Shown(view, passage, self._render(view, passage))
        shown.insert(len(shown) if place is None else place, new)
        if (
            sum(len(s.quote.text) + len(_SEPARATOR) for s in shown) - len(_SEPARATOR)
            <= self._budget
        ):
            self._shown = shown
            return True
        if self._shown:
            return False
        self._shown = [_Shown(view, passage, self._beginning(view, passage))]
        self._budget = 0
        return True

    def _render(self, view: SnapshotView, passage: Passage) -> Quote:
        above = _titles_above(passage)
        remarks = inline(" > ".join(above), 100) if above else "", _part_of_line(passage)
        lines = passage.first_line, passage.last_line
        return cited(view, passage.path, lines, passage.text, self._remark(view, *remarks))

    def _beginning(self, view: SnapshotView, passage: Passage) -> Quote:
        """The best passage is shown in part rather than passed over."""

        def render(page: Page) -> Quote:
            lines = passage.first_line, passage.first_line + page.lines[1] - 1
            remark = self._remark(view, _part_of_line(passage) or page.remark)
            shown = cited(view, passage.path, lines, page.text, remark)
            more = "" if page.next is None else "\nCut short; read_file has the rest."
            return shown._replace(text=shown.text + more)

        return fitted(passage.text, 0, len(passage.text), self._budget, render)

    def _remark(self, view: SnapshotView, *remarks: str) -> str:
        repository = view.manifest.repository if self._name_repositories else ""
        return " · ".join(filter(None, (repository, *remarks)))


def _titles_above(passage: Passage) -> list[str]:
    """What the passage defines, or has as its own heading, needs no repeating."""
    if passage.corpus is Corpus.CODE or passage.role is Role.REFERENCE:
        return [name for name in passage.trail if name not in passage.symbols]
    first_lines = passage.text[:_OPENING].split("\n")
    headings = {plain_title(line.rpartition(":: ")[2].strip("#= ")) for line in first_lines}
    return [title for title in passage.trail if title not in headings]


def _part_of_line(passage: Passage) -> str:
    return "part of a long line" if passage.partial else ""


def _joined(before: Passage, after: Passage) -> Passage | None:
    """The two as one passage, if nothing but line ends lies between them."""
    if before.path != after.path or before.partial or after.partial:
        return None
    gap = after.start - before.start - len(before.text)
    if gap < 1 or gap != after.first_line - before.last_line:
        return None
    return replace(before, last_line=after.last_line, text=before.text + "\n" * gap + after.text)
