"""Gathering a snapshot's inventory while its files are read."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, Self

from gitmcp.analysis.dart_exports import Export, exported_definitions, exports_of
from gitmcp.analysis.inventory import Inventory, PublicDefinition, Section
from gitmcp.analysis.public_api import listed_in_all, public_definitions
from gitmcp.parsing.definitions import Definition
from gitmcp.parsing.files import ParsedFile
from gitmcp.snapshot import FileEntry, FileKind, Role

_STRING = r""""(?:[^"\\\n]|\\.){0,200}"|'(?:[^'\\\n]|\\.){0,200}'"""
_HASH_COMMENT = re.compile(rf"({_STRING})|#[^\n]*")
_SLASH_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LOOSE_SPACE = re.compile(r"(?<=[(\[]) |,? (?=[)\]])")
_ASSIGNED = re.compile(r"^([^(=]*) = .*")
_PRIVATE_MODULE = re.compile(r"(^|/)_(?!_init__)")


class FileInventory(NamedTuple):
    """One file's part of the inventory."""

    definitions: Sequence[PublicDefinition] = ()
    sections: Sequence[Section] = ()
    changelog: str = ""
    """A digest, if the file is one."""
    offered: Sequence[str] = ()
    """Names that a Python package may hand on from its private modules."""
    starred: Sequence[str] = ()
    """Modules from which it hands on all that they list."""
    listed: Sequence[str] = ()
    """A Python module's `__all__`."""
    exports: Sequence[Export] = ()
    """A Dart file's `export` and `part` directives."""

    @classmethod
    def from_json(cls, fields: list[Any]) -> Self:
        definitions, sections, *rest, exports = fields
        return cls(
            [PublicDefinition(*row) for row in definitions],
            [Section(*row) for row in sections],
            *rest,
        )._replace(exports=[Export(*row) for row in exports])


def inventory_of(entry: FileEntry, parsed: ParsedFile) -> FileInventory:
    path, text = entry.path, parsed.text
    if entry.role is Role.CHANGELOG:
        return FileInventory(changelog=_digest(text))
    if entry.kind is not FileKind.CODE:
        return FileInventory(
            sections=list(_sections(path, parsed)) if entry.role is Role.MAIN else ()
        )
    # An old major version that is still shipped is still called.
    if entry.role not in (Role.MAIN, Role.ARCHIVE):
        return FileInventory()
    definitions = list(_definitions(path, parsed))
    if path.endswith((".swift", ".ex", ".cs")):
        definitions = _one_per_condition(definitions)
    if path.endswith(".dart"):
        return FileInventory(definitions, exports=list(exports_of(path, text)))
    if path.endswith("__init__.py"):
        offered, starred = re.findall(r"\w+", text), re.findall(r"\b(\w+) import \*", text)
        return FileInventory(definitions, offered=sorted(set(offered)), starred=starred)
    return FileInventory(
        definitions, listed=sorted(listed_in_all(text)) if path[-3:] == ".py" else ()
    )


class InventoryBuilder:
    """Collects each file's inventory, and drops what no package exports."""

    def __init__(self) -> None:
        self._inventory = Inventory()
        self._offered: set[str] = set()
        self._starred: set[str] = set()
        self._listed: dict[str, set[str]] = defaultdict(set)
        self._exports: dict[str, Sequence[Export]] = {}

    def add(self, path: str, inventory: FileInventory) -> None:
        self._inventory.definitions += inventory.definitions
        self._inventory.sections += inventory.sections
        if inventory.changelog:
            self._inventory.changelogs[path] = inventory.changelog
        self._offered.update(inventory.offered)
        self._starred.update(inventory.starred)
        if inventory.exports:
            self._exports[path] = inventory.exports
        if inventory.listed:
            self._listed[path.rpartition("/")[2].removesuffix(".py")].update(inventory.listed)

    def finish(self) -> Inventory:
        found = exported_definitions(self._inventory.definitions, self._exports)
        self._offered.update(*(self._listed[module] for module in self._starred))
        # What a public class inherits is public too.
        bases = (d.signature for d in found if d.signature[:6] == "class " and self._is_offered(d))
        self._offered.update(re.findall(r"\w+", " ".join(bases)))
        self._inventory.definitions = list(filter(self._is_offered, found))
        return self._inventory

    def _is_offered(self, definition: PublicDefinition) -> bool:
        private = definition.path.endswith(".py") and _PRIVATE_MODULE.search(definition.path)
        return not private or definition.name.partition(".")[0] in self._offered


def _sections(path: str, parsed: ParsedFile) -> Iterator[Section]:
    for trail, grouped in groupby(parsed.docs, lambda segment: segment.trail):
        segments = list(grouped)
        digest = _digest(" ".join(segment.text for segment in segments))
        yield Section(path, segments[0].first_line, " > ".join(trail), digest)


def _definitions(path: str, parsed: ParsedFile) -> Iterator[PublicDefinition]:
    comment = _HASH_COMMENT if path.endswith((".py", ".pyi", ".rb")) else _SLASH_COMMENT
    for name, definition in public_definitions(path, parsed.text, parsed.definitions):
        if path.endswith(".ex"):
            yield from _by_arity(path, name, definition)
            continue
        bare = comment.sub(r"\1", definition.signature)
        if path.endswith(".go") and definition.node_type == "type_spec":
            bare = _exported_members(bare)
        signature = _LOOSE_SPACE.sub("", " ".join(bare.split())).rstrip(" :;{=")
        yield PublicDefinition(path, definition.line + 1, name, signature)


def _one_per_condition(definitions: list[PublicDefinition]) -> list[PublicDefinition]:
    """What each branch of an `#if` defines is one thing, which stays when a branch goes."""
    first: dict[tuple[str, str], PublicDefinition] = {}
    for definition in definitions:
        declared = _ASSIGNED.sub(r"\1", definition.signature)
        first.setdefault((definition.name, declared), definition)
    return list(first.values())


def _by_arity(path: str, name: str, definition: Definition) -> Iterator[PublicDefinition]:
    """An Elixir function is its name and arity. The patterns of its clauses are its own affair."""
    line, keyword = definition.line + 1, definition.node_type.removesuffix("delegate")
    if not definition.arities:
        yield PublicDefinition(path, line, name, " ".join(definition.signature.split()))
    for arity in definition.arities:
        signature = f"{keyword} {definition.name}/{arity}"
        yield PublicDefinition(path, line, f"{name}/{arity}", signature)


def _exported_members(go_type: str) -> str:
    head, *rest = go_type.split("\n")
    members = [line.strip() for line in rest if line.lstrip("\t *")[:1].isupper()]
    return f"{head} {'; '.join(members)} }}" if rest else head


def _digest(text: str) -> str:
    """Wrapping a paragraph anew does not change it."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:12]
