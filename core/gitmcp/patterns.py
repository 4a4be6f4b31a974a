"""The patterns of `include` and `exclude`: gitignore's, with a shell's `{a,b}`."""

from collections.abc import Iterable

import bracex
from pathspec import GitIgnoreSpec

_MOST_ALTERNATIVES = 200


def expanded(patterns: Iterable[str]) -> list[str]:
    """Each also stays as it was written, since a file's name may hold braces."""
    found: list[str] = []
    for pattern in (pattern.removeprefix("./") for pattern in patterns):
        try:
            alternatives = bracex.expand(pattern, keep_escapes=True, limit=_MOST_ALTERNATIVES)
        except bracex.ExpansionLimitException:
            raise ValueError(
                f"a pattern's braces give over {_MOST_ALTERNATIVES} alternatives; use * instead"
            ) from None
        found += dict.fromkeys([pattern, *alternatives])
    return found


def compiled(patterns: Iterable[str]) -> GitIgnoreSpec:
    """Raises ValueError for one that is not valid."""
    return GitIgnoreSpec.from_lines(expanded(patterns))
