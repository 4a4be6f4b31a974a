"""The patterns of `include` and `exclude`: gitignore's, with a shell's `{a,b}`."""

import re
from collections.abc import Iterable

import bracex
import re2  # type: ignore[import-untyped]
from pathspec import GitIgnoreSpec

_MOST_ALTERNATIVES = 200


def expanded(patterns: Iterable[str]) -> list[str]:
    """Each also stays as it was written, since a file's name may hold braces."""
    found: list[str] = []
    for pattern in (pattern.removeprefix("./") for pattern in patterns):
        try:
            alternatives = bracex.expand(pattern, keep_escapes=True, limit=_MOST_ALTERNATIVES)
        except (bracex.ExpansionLimitException, RecursionError):
            raise ValueError(
                f"a pattern's braces give over {_MOST_ALTERNATIVES} alternatives; use * instead"
            ) from None
        found += dict.fromkeys([pattern, *alternatives])
    return found


def compiled(patterns: Iterable[str]) -> GitIgnoreSpec:
    return as_gitignore(expanded(patterns))


def as_gitignore(lines: Iterable[str]) -> GitIgnoreSpec:
    """Raises ValueError for one that is not valid."""
    try:
        # With Python's own engine, a pattern such as `*a*a*a*a*a*b` takes exponential time.
        return GitIgnoreSpec.from_lines(lines, backend="re2")
    except (re.error, re2.error):
        raise ValueError("a pattern is not valid or too complex; check its [ ] and *") from None
