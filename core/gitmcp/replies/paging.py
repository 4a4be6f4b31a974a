"""Serving a long text a page at a time. The pages rejoin to the whole."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from gitmcp.errors import InvalidInput
from gitmcp.replies.reply import CHARACTERS_PER_TOKEN, Quote, Reply

R = TypeVar("R", Reply, Quote)
_FENCE_OR_BREAK = re.compile(r"^[ \t]*(```|~~~)|\n(?=\n)", re.MULTILINE)


@dataclass(frozen=True)
class Page:
    """The part of a text that one reply holds."""

    text: str
    """Without its last line end."""
    lines: tuple[int, int]
    starts_within_line: bool
    ends_within_line: bool
    next: int | None
    """The offset at which the next page starts."""

    @property
    def remark(self) -> str:
        return {
            (False, False): "",
            (True, False): "starts within a line",
            (False, True): "ends within a line",
            (True, True): "starts and ends within a line",
        }[self.starts_within_line, self.ends_within_line]


def fitted(text: str, start: int, end: int, budget: int, render: Callable[[Page], R]) -> R:
    """The rendering of the longest page of `text[start:end]` that keeps to the budget."""
    room = budget
    while room > 0:
        page = _page(text, start, end, room)
        rendered = render(page)
        if len(rendered.text) <= budget:
            return rendered
        # Backticks lengthen the fence too, so the excess can overstate what has to go.
        room = max(len(page.text) - (len(rendered.text) - budget), len(page.text) // 2)
    raise too_small(budget)


def cursor_at(text: str, offset: int) -> str:
    return f"{offset}-{_digest(text)}"


def offset_of(cursor: str | None, text: str) -> int:
    if not cursor:
        return 0
    parts = re.fullmatch(r"([0-9]{1,12})-([0-9a-f]{6})", cursor)
    if parts and parts[2] != _digest(text):
        raise InvalidInput("The text has changed since that cursor was given. Start without it.")
    if not parts or int(parts[1]) >= len(text):
        raise InvalidInput(
            "cursor: not one that this tool gave. Pass it as given, or leave it out."
        )
    return int(parts[1])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]


def _page(text: str, start: int, end: int, room: int) -> Page:
    last = end - 1 if text.endswith("\n", start, end) else end
    stop = last if last - start <= room else _break_before(text, start, start + room)
    within_line = stop < last and text[stop] != "\n"
    first_line = text.count("\n", 0, start) + 1
    return Page(
        text=text[start:stop],
        lines=(first_line, first_line + text.count("\n", start, stop)),
        starts_within_line=start > 0 and text[start - 1] != "\n",
        ends_within_line=within_line,
        next=None if stop == last else stop + (not within_line),
    )


def _break_before(text: str, start: int, limit: int) -> int:
    """A paragraph's end outside code if one is near, else a line's end, else the limit."""
    in_code, paragraph_end = False, 0
    for mark in _FENCE_OR_BREAK.finditer(text, start, limit + 1):
        if mark[1]:
            in_code = not in_code
        elif not in_code:
            paragraph_end = mark.start()
    if paragraph_end > start + (limit - start) * 2 // 3:
        return paragraph_end
    line_end = text.rfind("\n", start, limit + 1)
    return line_end if line_end >= 0 else limit


def too_small(budget: int) -> InvalidInput:
    tokens = budget // CHARACTERS_PER_TOKEN
    return InvalidInput(f"max_tokens={tokens} leaves no room beside the citation. Raise it.")
