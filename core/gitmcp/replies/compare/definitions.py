"""Pairing the public definitions of two versions."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from gitmcp.analysis.inventory import PublicDefinition

Pair = tuple[PublicDefinition, PublicDefinition]

# From the surest match to the loosest, so that overloads and namesakes each find their own.
_MATCHES: tuple[Callable[[PublicDefinition], Hashable], ...] = (
    lambda d: (d.name, d.path, d.signature),
    lambda d: (d.name, d.path),
    lambda d: (d.name, d.signature),
    lambda d: (d.name, posixpath.dirname(d.path)),
    lambda d: (d.name, posixpath.basename(d.path).partition(".")[0]),
)


@dataclass(frozen=True)
class Changes:
    """The definitions that were removed, changed, moved and added."""

    removed: list[PublicDefinition]
    changed: list[Pair]
    moved: list[Pair]
    added: list[PublicDefinition]


def changes_between(old: list[PublicDefinition], new: list[PublicDefinition]) -> Changes:
    pairs: list[Pair] = []
    in_old, in_new = (set(map(_reopening, each)) for each in (old, new))
    for key in _MATCHES:
        waiting = defaultdict(list)
        for definition in reversed(new):
            waiting[key(definition)].append(definition)
        unmatched = []
        for definition in old:
            if candidates := waiting.get(key(definition)):
                pairs.append((definition, candidates.pop()))
            else:
                unmatched.append(definition)
        old, new = unmatched, sorted(d for rest in waiting.values() for d in rest)
    pairs.sort(key=lambda pair: pair[1])
    old = [d for d in old if not (_reopening(d) and _reopening(d) in in_new)]
    new = [d for d in new if not (_reopening(d) and _reopening(d) in in_old)]
    moved = {a: b for a, b in pairs if _home(a) != _home(b) and a.signature == b.signature}
    return Changes(
        list(_outermost(old)),
        [(a, b) for a, b in pairs if a.signature != b.signature],
        [(a, moved[a]) for a in _outermost(list(moved))],
        list(_outermost(new)),
    )


def _reopening(definition: PublicDefinition) -> str:
    """A Ruby module or a partial class is one thing, however many files add to it."""
    reopens = r"(module|class) " if definition.path.endswith(".rb") else r"[\w ]*\bpartial "
    return definition.name if re.match(reopens, definition.signature) else ""


def _home(definition: PublicDefinition) -> str:
    """A Go name is imported from its folder, whichever file holds it."""
    path = definition.path
    return posixpath.dirname(path) if path.endswith(".go") else posixpath.splitext(path)[0]


def _outermost(definitions: list[PublicDefinition]) -> Iterator[PublicDefinition]:
    """A class that came or went stands for its members."""
    names = {(definition.path, definition.name) for definition in definitions}
    return (d for d in definitions if (d.path, d.name.rpartition(".")[0]) not in names)
