"""Cutting source code along its definitions."""

import re
from collections.abc import Iterator

from gitmcp.parsing.definitions import Definition
from gitmcp.parsing.line_splitter import by_lines, trimmed
from gitmcp.parsing.outline import Segment
from gitmcp.text.lines import Lines

LONGEST = 2000
_SMALL = 120
_RUN_OF_SMALL = 600
_SHORTEST_DOCUMENTATION = 60
_LONGEST_DOCUMENTATION = 1500
_LONGEST_PREAMBLE = 100_000
# A Python docstring, Rust's inner comments, and Go's package comment in either form.
_MODULE_DOCUMENTATION = re.compile(
    r'^(?:r?""".*?(?:"""|\Z)|(?://![^\n]*\n)+|/\*(?:!|\s{0,4}Package ).*?(?:\*/|\Z)'
    r"|// Package [^\n]*\n(?://[^\n]*\n)*)",
    re.MULTILINE | re.DOTALL,
)
_LICENCE = re.compile(r"\A.{0,160}(Copyright|Licensed)", re.DOTALL)

Trail = tuple[str, ...]


def cut_code(lines: Lines, definitions: list[Definition]) -> list[Segment]:
    merged: list[Segment] = []
    for segment in _cut(lines, 0, len(lines), definitions, ()):
        if merged and (together := _joined(merged[-1], segment, lines)):
            merged[-1] = together
        else:
            merged.append(segment)
    return merged


def documented(lines: Lines, definitions: list[Definition]) -> Iterator[Segment]:
    """The module's own documentation, then that of each definition with enough to answer from."""
    found = _MODULE_DOCUMENTATION.search(lines.text, 0, _LONGEST_PREAMBLE)
    if found and len(found[0]) >= 2 * _SHORTEST_DOCUMENTATION and not _LICENCE.search(found[0]):
        first, end = lines.at(found.start()), lines.at(found.end() - 1) + 1
        if not definitions or end <= definitions[0].first:
            yield from by_lines(lines, first, end, _LONGEST_DOCUMENTATION, ())
    yield from _documented(lines, definitions, ())


def _documented(lines: Lines, definitions: list[Definition], trail: Trail) -> Iterator[Segment]:
    for definition in definitions:
        private = definition.name.startswith("_") and not definition.name.endswith("__")
        if private:
            continue
        own = _trail_of(definition, trail)
        if len(definition.documentation) >= _SHORTEST_DOCUMENTATION:
            end = min(definition.header_end, len(lines))
            pieces = by_lines(lines, definition.first, end, _LONGEST_DOCUMENTATION, own)
            yield from _named(pieces, definition)
        yield from _documented(lines, definition.children, own)


def _cut(
    lines: Lines, first: int, end: int, definitions: list[Definition], trail: Trail
) -> Iterator[Segment]:
    for definition in definitions:
        start, stop = trimmed(lines, max(definition.first, first), min(definition.end, end))
        if start >= stop:
            continue  # It shares a line with the one before.
        yield from by_lines(lines, first, start, LONGEST, trail)
        own = _trail_of(definition, trail)
        inner = [child for child in definition.children if child.first > start]
        yield from _named(_cut(lines, start, stop, inner, own), definition)
        first = stop
    yield from by_lines(lines, first, end, LONGEST, trail)


def _trail_of(definition: Definition, trail: Trail) -> Trail:
    return (*trail, *filter(None, (definition.owner, definition.name)))


def _named(segments: Iterator[Segment], definition: Definition) -> Iterator[Segment]:
    """The first passage of a definition is where its name is defined."""
    for segment in segments:
        # An impl block adds to a type that is defined elsewhere.
        defines = definition.node_type != "impl_item"
        yield segment._replace(symbols=(definition.name, *segment.symbols)) if defines else segment
        break
    yield from segments


def _joined(before: Segment, after: Segment, lines: Lines) -> Segment | None:
    """Constants, fields and closing braces are too small to stand alone."""
    size = after.start + len(after.text) - before.start
    if before.partial or after.partial or size > LONGEST:
        return None
    shared = 0
    while shared < min(len(before.trail), len(after.trail)):
        if before.trail[shared] != after.trail[shared]:
            break
        shared += 1
    if not any(map(str.isalnum, after.text)) or before.trail == after.trail:
        trail = before.trail
    elif size <= _RUN_OF_SMALL and len(after.text) <= _SMALL and "\n" not in after.text:
        continues_run = before.last_line + 2 >= after.first_line and shared >= len(before.trail) - 1
        if not continues_run or (shared < len(before.trail) and "\n" in before.text):
            return None
        trail = before.trail[:shared]
    else:
        return None
    return before._replace(
        last_line=after.last_line,
        text=lines.text[before.start : before.start + size],
        trail=trail,
        symbols=tuple(dict.fromkeys(before.symbols + after.symbols)),
    )
