"""Fitting ranked passages into a budget."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from gitmcp.parsing.outline import plain_title
from gitmcp.replies.citations import cited
from gitmcp.replies.paging import Page, fitted
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import Chunk, Corpus, Role
from gitmcp.text.fencing import inline

_SEPARATOR = "\n\n"
_TRIES_PAST_THE_FULL = 6
_OPENING = 320


class _Shown(NamedTuple):
    view: SnapshotView
    chunk: Chunk
    rendered: str


class Passages:
    """Takes passages, best first, while they fit. Neighbours in a file share one citation."""

    def __init__(self, budget: int, *, name_repositories: bool = False) -> None:
        self._budget = budget
        self._name_repositories = name_repositories
        self._shown: list[_Shown] = []

    @property
    def text(self) -> str:
        return _SEPARATOR.join(shown.rendered for shown in self._shown)

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(
                f"{view.manifest.repository}:{chunk.path}"
                if self._name_repositories
                else chunk.path
                for view, chunk, _ in self._shown
            )
        )

    def fill(self, chunks: Iterable[tuple[SnapshotView, Chunk]]) -> None:
        """A long passage that does not fit may leave room for a shorter one after it."""
        refused = 0
        for view, chunk in chunks:
            refused += not self.add(view, chunk)
            if refused > _TRIES_PAST_THE_FULL:
                return

    def add(self, view: SnapshotView, chunk: Chunk) -> bool:
        shown: list[_Shown] = []
        place = None
        for other in self._shown:
            if other.view is view and (
                together := _joined(other.chunk, chunk) or _joined(chunk, other.chunk)
            ):
                chunk, place = together, len(shown) if place is None else place
            else:
                shown.append(other)
        new = _Shown(view, chunk, self._render(view, chunk))
        shown.insert(len(shown) if place is None else place, new)
        if sum(len(s.rendered) + len(_SEPARATOR) for s in shown) - len(_SEPARATOR) <= self._budget:
            self._shown = shown
            return True
        if self._shown:
            return False
        self._shown = [_Shown(view, chunk, self._beginning(view, chunk))]
        self._budget = 0
        return True

    def _render(self, view: SnapshotView, chunk: Chunk) -> str:
        above = _titles_above(chunk)
        remarks = inline(" > ".join(above), 100) if above else "", _part_of_line(chunk)
        lines = chunk.first_line, chunk.last_line
        return cited(view, chunk.path, lines, chunk.text, self._remark(view, *remarks))

    def _beginning(self, view: SnapshotView, chunk: Chunk) -> str:
        """The best passage is shown in part rather than passed over."""

        def render(page: Page) -> str:
            lines = chunk.first_line, chunk.first_line + page.lines[1] - 1
            remark = self._remark(view, _part_of_line(chunk) or page.remark)
            shown = cited(view, chunk.path, lines, page.text, remark)
            return shown if page.next is None else f"{shown}\nCut short; read_file has the rest."

        return fitted(chunk.text, 0, len(chunk.text), self._budget, render)

    def _remark(self, view: SnapshotView, *remarks: str) -> str:
        repository = view.manifest.repository if self._name_repositories else ""
        return " · ".join(filter(None, (repository, *remarks)))


def _titles_above(chunk: Chunk) -> list[str]:
    """What the passage defines, or has as its own heading, needs no repeating."""
    if chunk.corpus is Corpus.CODE or chunk.role is Role.REFERENCE:
        return [name for name in chunk.trail if name not in chunk.symbols]
    first_lines = chunk.text[:_OPENING].split("\n")
    headings = {plain_title(line.rpartition(":: ")[2].strip("#= ")) for line in first_lines}
    return [title for title in chunk.trail if title not in headings]


def _part_of_line(chunk: Chunk) -> str:
    return "part of a long line" if chunk.partial else ""


def _joined(before: Chunk, after: Chunk) -> Chunk | None:
    """The two as one passage, if nothing but line ends lies between them."""
    if before.path != after.path or before.partial or after.partial:
        return None
    gap = after.start - before.start - len(before.text)
    if gap < 1 or gap != after.first_line - before.last_line:
        return None
    return replace(before, last_line=after.last_line, text=before.text + "\n" * gap + after.text)
