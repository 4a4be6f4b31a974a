"""Cutting source code along its definitions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby, islice

from gitmcp.parsing.definitions import Definition
from gitmcp.parsing.line_splitter import by_lines, trimmed
from gitmcp.parsing.outline import Segment
from gitmcp.text.lines import Lines

LONGEST = 2000
_SMALL = 120
_RUN_OF_SMALL = 600
_SHORTEST_DOCUMENTATION = 60
_FEWEST_WORDS, _FEWEST_FOR_A_FUNCTION = 2, 4
_LONGEST_DOCUMENTATION = 1500
_LONGEST_PREAMBLE = 100_000
# A Python docstring, Rust's inner comments, and Go's package comment in either form.
_MODULE_DOCUMENTATION = re.compile(
    r'^(?:r?""".*?(?:"""|\Z)|(?://![^\n]*\n)+|/\*(?:!|\s{0,4}Package ).*?(?:\*/|\Z)'
    r"|// Package [^\n]*\n(?://[^\n]*\n)*)",
    re.MULTILINE | re.DOTALL,
)
_LICENCE = re.compile(r"\A.{0,160}(Copyright|Licensed)", re.DOTALL)
# Tags, markup and directives to tools, which describe nothing.
_NOT_DESCRIPTION = re.compile(
    r"@(?:var|type) +\S+|@\w+|<[^<>]*>|\b(?:TODO|FIXME|nolint|rubocop)\b.*|:nodoc:"
)
_WORD = re.compile(r"[^\W\d_\u2e80-\ud7af]+|[\u2e80-\ud7af]")
_PRIVATE_NAME = re.compile(r"(?!.*__$|__(construct|call|callStatic|get|set|invoke|toString)$)_")
_PRIVATE = re.compile(r"\b(?:file)?private[\s\[]")

Trail = tuple[str, ...]


def cut_code(lines: Lines, definitions: list[Definition]) -> list[Segment]:
    merged: list[Segment] = []
    for segment in _cut(lines, 0, len(lines), definitions, ()):
        if merged and (together := _joined(merged[-1], segment, lines)):
            merged[-1] = together
        else:
            merged.append(segment)
    return _with_all_names(merged, definitions)


def documented(lines: Lines, definitions: list[Definition]) -> Iterator[Segment]:
    """The module's own documentation, then that of each definition with enough to answer from."""
    found = _MODULE_DOCUMENTATION.search(lines.text, 0, _LONGEST_PREAMBLE)
    if found and len(found[0]) >= 2 * _SHORTEST_DOCUMENTATION and not _LICENCE.search(found[0]):
        first, end = lines.at(found.start()), lines.at(found.end() - 1) + 1
        if not definitions or end <= definitions[0].first:
            yield from by_lines(lines, first, end, _LONGEST_DOCUMENTATION, ())
    yield from _documented(lines, definitions, ())


def _documented(lines: Lines, definitions: list[Definition], trail: Trail) -> Iterator[Segment]:
    brief: list[Definition] = []
    for definition, *namesakes in _by_declaration(definitions):
        own = _trail_of(definition, trail)
        members, is_described = definition.children, _is_described_value(definition)
        is_long = len(definition.documentation) >= _SHORTEST_DOCUMENTATION
        is_summarised = not definition.is_value and _has_words(definition, _FEWEST_FOR_A_FUNCTION)
        stands_alone = is_long or is_summarised or (is_described and bool(members))
        continues_run = definition.is_value and not (stands_alone or members)
        if brief and not (continues_run and _fits(lines, brief[0], definition)):
            yield from _brief_passage(lines, brief, trail)
            brief = []
        if stands_alone:
            end = _documentation_end(lines, definition)
            covered = [member for member in members if member.header_end <= end]
            members = [member for member in members if member.header_end > end]
            pieces = by_lines(lines, definition.first, end, _LONGEST_DOCUMENTATION, own)
            yield from _named(pieces, definition, *namesakes, *filter(_is_described_value, covered))
        elif is_described:
            brief += definition, *namesakes
        yield from _documented(lines, members, own)
    if brief:
        yield from _brief_passage(lines, brief, trail)


def _by_declaration(definitions: list[Definition]) -> Iterator[list[Definition]]:
    """Those without a private name. One declaration may define several, under one comment."""
    public = (d for d in definitions if not _PRIVATE_NAME.match(d.name))
    return (list(group) for _, group in groupby(public, lambda d: (d.first, d.end)))


def _is_described_value(definition: Definition) -> bool:
    return definition.is_value and _has_words(definition, _FEWEST_WORDS)


def _has_words(definition: Definition, fewest: int) -> bool:
    """A short comment counts only if it is a doc comment, on something public."""
    if not definition.has_doc_comment or definition.restricted:
        return False
    words = _WORD.findall(_NOT_DESCRIPTION.sub("", definition.documentation))
    return len(words) >= fewest and not _PRIVATE.search(definition.signature)


def _fits(lines: Lines, first: Definition, last: Definition) -> bool:
    return len(lines.slice(first.first, min(last.header_end, len(lines)))) <= _RUN_OF_SMALL


def _brief_passage(lines: Lines, values: list[Definition], trail: Trail) -> Iterator[Segment]:
    """Neighbours share a passage, so that a long enum does not fill a page of results."""
    first, last = values[0], values[-1]
    own = _trail_of(first, trail) if first.first == last.first else trail
    end = min(last.header_end, len(lines))
    pieces = by_lines(lines, first.first, end, _LONGEST_DOCUMENTATION, own)
    return _named(islice(pieces, 1), *values)


def _documentation_end(lines: Lines, definition: Definition) -> int:
    """The fields in a long signature, such as a Go struct's, get passages of their own."""
    end = min(definition.header_end, len(lines))
    if definition.children and len(lines.slice(definition.first, end)) > _LONGEST_DOCUMENTATION:
        starts = (c.first for c in definition.children if c.embedded and c.has_doc_comment)
        return min([end, *(start for start in starts if start > definition.line)])
    return end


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
        if _is_record(definition) and len(lines.slice(start, stop)) <= LONGEST:
            inner = []
        elif not _is_record(definition):
            inner = [child for child in inner if not child.embedded]
        yield from _named(_cut(lines, start, stop, inner, own), definition)
        first = stop
    yield from by_lines(lines, first, end, LONGEST, trail)


def _is_record(definition: Definition) -> bool:
    """A struct or an enum, which is best read whole."""
    return not definition.is_extension and all(child.is_value for child in definition.children)


def _with_all_names(segments: list[Segment], definitions: list[Definition]) -> list[Segment]:
    """A definition that has no passage of its own is defined by the one that holds its line."""
    ends = [segment.last_line for segment in segments]
    symbols = [dict.fromkeys(segment.symbols) for segment in segments]
    for definition in _flattened(definitions):
        start, at = bisect_right(ends, definition.first), bisect_right(ends, definition.line)
        if at < len(segments) and not (
            definition.is_extension or definition.name in symbols[start]
        ):
            symbols[at][definition.name] = None
    return [
        segment._replace(symbols=tuple(names)) if len(names) > len(segment.symbols) else segment
        for segment, names in zip(segments, symbols, strict=True)
    ]


def _flattened(definitions: list[Definition]) -> Iterator[Definition]:
    for definition in definitions:
        yield definition
        yield from _flattened(definition.children)


def _trail_of(definition: Definition, trail: Trail) -> Trail:
    return (*trail, *filter(None, (*definition.owner.split("."), definition.name)))


def _named(segments: Iterator[Segment], *definitions: Definition) -> Iterator[Segment]:
    """The first passage of a definition is where its name is defined."""
    names = (definition.name for definition in definitions if not definition.is_extension)
    for segment in segments:
        yield segment._replace(symbols=tuple(dict.fromkeys((*names, *segment.symbols))))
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
