"""A file's table of contents: its headings or its definitions, with their lines."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from gitmcp.parsing.definitions import Definition
from gitmcp.parsing.outline import Heading, Segment

_LONGEST_LABEL = 120


class Entry(NamedTuple):
    """Lines count from 1, and both ends belong to it."""

    depth: int
    first: int
    last: int
    label: str
    name: str = ""
    """A definition's name, after those of the definitions around it."""
    line: int = 0
    """Where a definition's signature starts. 0 if it only extends what is defined elsewhere."""


def of_headings(headings: Mapping[int, Heading], lines: int) -> list[Entry]:
    entries: list[Entry] = []
    above: list[tuple[int, int]] = []
    for line, (level, title) in sorted((n, (h.level, h.title)) for n, h in headings.items()):
        while above and above[-1][0] >= level:
            index = above.pop()[1]
            entries[index] = entries[index]._replace(last=line)
        entries.append(Entry(len(above), line + 1, lines, title))
        above.append((level, len(entries) - 1))
    return entries


def of_definitions(
    definitions: Sequence[Definition], depth: int = 0, around: str = ""
) -> Iterator[Entry]:
    for each in definitions:
        if not each.embedded:
            name = ".".join(filter(None, (around or each.owner, each.name)))
            label = " ".join(each.signature[: 4 * _LONGEST_LABEL].split()).rstrip(" :;{") or name
            label = label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
            yield Entry(
                depth,
                each.first + 1,
                each.end,
                label,
                name,
                0 if each.is_extension else each.line + 1,
            )
            yield from of_definitions(each.children, depth + 1, name)


def of_segments(segments: Sequence[Segment]) -> Iterator[Entry]:
    for trail, group in groupby(segments, lambda segment: segment.trail):
        if trail and (parts := list(group)):
            yield Entry(0, parts[0].first_line, parts[-1].last_line, " > ".join(trail))
