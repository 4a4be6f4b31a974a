"""Sharing a budget between the parts of a comparison."""

from dataclasses import dataclass
from typing import NamedTuple

from gitmcp.replies.reply import Citation, Quote

_ROOM_FOR_THE_COUNT = len(" (first 1000000 of 1000000)")


class Row(NamedTuple):
    """One item of a comparison."""

    path: str
    text: str
    citation: Citation | None = None


@dataclass
class Part:
    """One headed list of a comparison, and how much of it is shown."""

    title: str
    share: float
    """Of the budget, kept for this part however long the ones before it are."""
    rows: list[Row]
    shown: int = 0

    @property
    def lines(self) -> list[str | Quote]:
        total = len(self.rows)
        count = f"first {self.shown} of {total}" if self.shown < total else total
        rows = (Quote(r.text, r.citation) if r.citation else r.text for r in self.visible)
        return [f"\n## {self.title} ({count})", *rows]

    @property
    def visible(self) -> list[Row]:
        return self.rows[: self.shown]

    def grow(self, room: int) -> int:
        """Shows as many more rows as fit, and returns the characters that they take."""
        used = 0
        for row in self.rows[self.shown :]:
            heading = 0 if self.shown else len(f"\n\n## {self.title}") + _ROOM_FOR_THE_COUNT
            cost = heading + len(row.text) + 1
            if used + cost > room:
                break
            used, self.shown = used + cost, self.shown + 1
        return used


def share_out(parts: list[Part], budget: int) -> None:
    """Each part gets its share, and what is left goes to the earliest."""
    whole = max(1, sum(part.share for part in parts if part.rows))
    left = budget - sum(part.grow(int(budget * part.share / whole)) for part in parts)
    for part in parts:
        left -= part.grow(left)
