"""What exists in one version, as a graph of names, and what another version has lost of it.

A graph, since one class is reached by many paths and a type may lead back to itself. The node
`""` is the root. A node that has the name `*` has more names than the oracle can list.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

Names = tuple[str, ...]


class Edge(TypedDict, total=False):
    thing: str
    """The same on every path to one declaration."""
    public: bool
    members: list[str]
    """Nodes whose names are API in their own right."""
    types: list[str]
    """Nodes that a claim may pass through, but in which no removals are sought."""
    positions: list[str]
    """Of a parameter, which is the same one under another name."""


Table = dict[str, dict[str, Edge]]


@dataclass
class Removal:
    thing: str
    paths: list[Names] = field(default_factory=list)
    is_public: bool = False


def is_removed(path: Sequence[str], old: Table, new: Table) -> bool | None:
    """Whether it resolves in the old and not in the new; None if the tables cannot show it."""
    before, after, verdict = [""], [""], False
    for name in path:
        if not (edges := _edges(old, before, name)):
            return None if _edges(old, before, "*") else False
        positions = [each for edge in edges for each in edge.get("positions", ())]
        kept = [edge for each in (name, *positions) for edge in _edges(new, after, each)]
        if after and not kept:
            verdict = None if _edges(new, after, "*") else True
        before, after = _targets(edges), _targets(kept)
        if kept and not after:
            after = ["a leaf"]
    return verdict


def removals(old: Table, new: Table) -> list[Removal]:
    """The outermost only, and each once."""
    found: dict[str, Removal] = {}
    for path, edge in _lost(old, new, (), ("",), [""]):
        if thing := edge.get("thing"):
            removal = found.setdefault(thing, Removal(thing))
            removal.paths.append(path)
            removal.is_public |= edge.get("public", False)
    return [each for each in found.values() if each.is_public]


def _lost(
    old: Table, new: Table, path: Names, trail: tuple[str, ...], after: list[str]
) -> Iterator[tuple[Names, Edge]]:
    for name, edge in old[trail[-1]].items():
        if kept := _edges(new, after, name):
            for node in edge.get("members", ()):
                if node not in trail:
                    yield from _lost(old, new, (*path, name), (*trail, node), _targets(kept))
        elif not _edges(new, after, "*"):
            yield (*path, name), edge


def _edges(table: Table, nodes: list[str], name: str) -> list[Edge]:
    return [table[node][name] for node in nodes if name in table.get(node, ())]


def _targets(edges: list[Edge]) -> list[str]:
    return [node for edge in edges for node in (*edge.get("members", ()), *edge.get("types", ()))]
