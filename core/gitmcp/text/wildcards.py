"""Matching names and hosts against patterns in which `*` stands for any text."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Letter case does not count. `?` and `[` stand for themselves, or they would widen a scope."""
    return any(fnmatchcase(name.lower(), re.sub(r"([?[])", r"[\1]", p.lower())) for p in patterns)


def host_matches(host: str, patterns: Sequence[str]) -> bool:
    """A pattern without a port allows any port."""
    return matches(host, patterns) or matches(re.sub(r":\d+$", "", host), patterns)
