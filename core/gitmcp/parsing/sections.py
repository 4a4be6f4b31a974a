"""Cutting a document along its headings, with each code block whole."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from gitmcp.parsing.line_splitter import by_lines, whole
from gitmcp.parsing.outline import Heading, Outline, Segment
from gitmcp.text.lines import Lines

TARGET = 800
"""Small passages match more sharply, and more of them fit in a reply."""
LONGEST_PROSE = 1500
LONGEST_CODE = 6000
"""A block of this size still fits the default budget of a search."""

_EMBEDDED_DATA = re.compile(r";base64,[A-Za-z0-9+/]{200}")
_INCLUDE = re.compile(
    r"\s*(\{[*!] ?[\w.>]|\{\{ ?#|-+8<-|<<< |include::|\.\. (literal)?include::|<!--\s*@include"
    r"|(\{\{[<%]|\{%-?) *(include|read[fF]ile))"
)


class _Kind(Enum):
    HEADING = auto()
    PROSE = auto()
    CODE = auto()


class _Block(NamedTuple):
    kind: _Kind
    first: int
    end: int
    after_gap: bool
    """Hidden lines lie before it, which no passage may span."""


def cut_document(lines: Lines, outline: Outline) -> list[Segment]:
    segments: list[Segment] = []
    open_headings: list[Heading] = [Heading(0, outline.title)] if outline.title else []
    pending: list[_Block] = []

    def close() -> None:
        if not pending:
            return
        trail = tuple(dict.fromkeys(h.title for h in open_headings if h.title))
        first, end = pending[0].first, pending[-1].end
        if lines.size(first, end) <= _longest(pending):
            segments.append(whole(lines, first, end, trail))
        else:
            segments.extend(by_lines(lines, first, end, LONGEST_PROSE, trail))
        pending.clear()

    for block in _blocks(lines, outline):
        if pending and not _belongs(block, pending, lines):
            close()
        if block.kind is _Kind.HEADING:
            heading = outline.headings[block.first]
            open_headings[:] = [*(h for h in open_headings if h.level < heading.level), heading]
        pending.append(block)
    close()
    return segments


def _longest(blocks: list[_Block]) -> int:
    return LONGEST_CODE if any(block.kind is _Kind.CODE for block in blocks) else LONGEST_PROSE


def _belongs(block: _Block, pending: list[_Block], lines: Lines) -> bool:
    if block.after_gap:
        return False
    size = lines.size(pending[0].first, block.end)
    if pending[-1].kind is _Kind.HEADING:
        if block.kind is _Kind.HEADING:
            return size <= TARGET // 4
        return block.kind is _Kind.PROSE or size <= LONGEST_CODE
    if block.kind is _Kind.HEADING:
        return False
    # An example stays with the sentence that introduces it.
    introduced = block.kind is _Kind.CODE and pending[-1].kind is _Kind.PROSE
    return size <= (LONGEST_PROSE if introduced else TARGET)


def _blocks(lines: Lines, outline: Outline) -> Iterator[_Block]:
    hidden = set(outline.hidden)
    if ";base64," in lines.text:
        hidden.update(n for n, line in enumerate(lines.all) if _EMBEDDED_DATA.search(line))
    starts = outline.headings.keys() | outline.code_blocks.keys() | hidden | outline.paragraphs
    first, after_gap = 0, False
    while first < len(lines):
        if first in hidden or lines.is_blank(first):
            after_gap |= first in hidden
            first += 1
            continue
        if first in outline.headings:
            kind, end = _Kind.HEADING, first + outline.headings[first].lines
        elif first in outline.code_blocks:
            kind, end = _Kind.CODE, outline.code_blocks[first]
            end = next((line for line in range(first, end) if line in hidden), end)
        else:
            # An include stands for an example, and stays with its sentence as one would.
            kind = _Kind.CODE if _INCLUDE.match(lines.all[first]) else _Kind.PROSE
            end = first + 1
            while end < len(lines) and end not in starts and not lines.is_blank(end):
                end += 1
        yield _Block(kind, first, min(end, len(lines)), after_gap)
        first, after_gap = end, False
