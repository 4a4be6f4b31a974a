"""What a snapshot records for comparing it with another, so that a gateway parses nothing."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from gitmcp.snapshot import RESERVED, Manifest
from gitmcp.stores.base import Snapshot

INVENTORY_PATH = f"{RESERVED}inventory.json"
_LAST_ANALYSER_WITHOUT_PROPERTIES = 2
ALWAYS_COMPARABLE = (".py", ".pyi", ".go")
"""Files whose public definitions every analyser has recorded alike."""


def same_definition_rules(one: Manifest, other: Manifest) -> bool:
    """If not, a name that only one snapshot has may be in the source of both."""
    return len({m.analyser > _LAST_ANALYSER_WITHOUT_PROPERTIES for m in (one, other)}) == 1


class PublicDefinition(NamedTuple):
    """A function, type or constant that callers of the library can use."""

    path: str
    line: int
    name: str
    """With the types that it belongs to: `Client.send`."""
    signature: str
    """On one line, without comments."""


class Section(NamedTuple):
    """A section of the manual, with a digest of its text."""

    path: str
    line: int
    title: str
    """The trail of headings."""
    digest: str


@dataclass
class Inventory:
    """A snapshot's public definitions, docs sections and changelogs."""

    definitions: list[PublicDefinition] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    """Of the current manual."""
    changelogs: dict[str, str] = field(default_factory=dict)
    """From path to digest."""

    def dump(self) -> str:
        return json.dumps([self.definitions, self.sections, self.changelogs], separators=(",", ":"))

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self | None:
        if (stored := snapshot.read(INVENTORY_PATH)) is None:
            return None
        definitions, sections, changelogs = json.loads(stored)
        return cls(
            [PublicDefinition(*row) for row in definitions],
            [Section(*row) for row in sections],
            changelogs,
        )
