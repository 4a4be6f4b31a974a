"""The part of a snapshot that a search looks at: a file, a folder, or what a glob matches."""

from typing import NamedTuple


class Glob(NamedTuple):
    """A pattern, with the files of one snapshot that it matches."""

    pattern: str
    paths: frozenset[str]


Scope = str | Glob


def is_within(path: str, scope: Scope) -> bool:
    if isinstance(scope, Glob):
        return path in scope.paths
    return not scope or f"{path}/".startswith(f"{scope}/")


def as_written(scope: Scope) -> str:
    return scope.pattern if isinstance(scope, Glob) else scope
