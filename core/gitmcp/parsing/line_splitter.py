"""Turning a range of lines into passages that are never too long."""

from collections.abc import Iterator

from gitmcp.parsing.outline import Segment
from gitmcp.text.lines import Lines

_SHARED_LINE = 300


def trimmed(lines: Lines, first: int, end: int) -> tuple[int, int]:
    while first < end and lines.is_blank(first):
        first += 1
    while first < end and lines.is_blank(end - 1):
        end -= 1
    return first, end


def whole(
    lines: Lines, first: int, end: int, trail: tuple[str, ...], symbols: tuple[str, ...] = ()
) -> Segment:
    return Segment(lines.start(first), first + 1, end, lines.slice(first, end), trail, symbols)


def by_lines(
    lines: Lines, first: int, end: int, limit: int, trail: tuple[str, ...]
) -> Iterator[Segment]:
    """Pieces of at most `limit` characters, ending at a blank line where one is near."""
    first, end = trimmed(lines, first, end)
    while first < end:
        stop = min(end, lines.at(lines.start(first) + limit + 1))
        if stop == first:
            begin, line_end = lines.start(first), lines.start(first + 1) - 1
            yield from _pieces_of_line(lines, first, limit, trail, begin, line_end)
            stop += 1
        else:
            if stop < end:
                later_half = range(stop, (first + stop) // 2, -1)
                stop = next((line for line in later_half if lines.is_blank(line)), stop)
            yield whole(lines, *trimmed(lines, first, stop), trail)
        first, end = trimmed(lines, stop, end)


def by_offsets(
    lines: Lines, start: int, end: int, limit: int, trail: tuple[str, ...]
) -> Iterator[Segment]:
    """Whole lines, unless the range lies within one very long line, as in minified JSON."""
    first, last = lines.at(start), min(lines.at(max(end - 1, start)), len(lines) - 1)
    if first == last and len(lines.all[first]) > _SHARED_LINE:
        return _pieces_of_line(lines, first, limit, trail, start, end)
    return by_lines(lines, first, last + 1, limit, trail)


def _pieces_of_line(
    lines: Lines, number: int, limit: int, trail: tuple[str, ...], begin: int, end: int
) -> Iterator[Segment]:
    line, start = lines.text[begin:end], 0
    while start < len(line):
        stop = start + limit
        if stop < len(line):
            breaks = (
                line.rfind(mark, start + limit // 2, stop) + 1 for mark in (". ", "。", " ", ",")
            )
            stop = next(filter(None, breaks), stop)
        if line[start:stop].strip():
            offset = begin + start
            yield Segment(offset, number + 1, number + 1, line[start:stop], trail, partial=True)
        start = stop
