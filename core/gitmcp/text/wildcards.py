"""Matching names and hosts against patterns in which `*` stands for any text."""

import re
from collections.abc import Iterable, Sequence


def matches(name: str, patterns: Iterable[str]) -> bool:
    """`*` stands for any text, and letter case does not count."""
    name = name.lower()
    return any(_fits(name, pattern.lower().split("*")) for pattern in patterns)


def host_matches(host: str, patterns: Sequence[str]) -> bool:
    """A pattern without a port allows any port."""
    return matches(host, patterns) or matches(re.sub(r":\d+$", "", host), patterns)


def _fits(name: str, pieces: list[str]) -> bool:
    if len(pieces) == 1:
        return name == pieces[0]
    first, *middle, last = pieces
    position = len(first)
    for piece in middle:
        if (position := name.find(piece, position)) < 0:
            return False
        position += len(piece)
    return name.startswith(first) and name.endswith(last) and position <= len(name) - len(last)
