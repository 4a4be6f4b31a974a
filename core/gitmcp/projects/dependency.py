"""A project's dependencies, as its files state them."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

Ecosystem = Literal["pypi", "npm", "go", "cargo"]
ECOSYSTEMS: tuple[Ecosystem, ...] = ("pypi", "npm", "go", "cargo")
UNLOCKED = "Its version is neither locked nor installed. Lock or install it, or name a version."
Use = tuple[str, str]
"""A folder that asks for a package, and the name under which it does."""


def normalised(ecosystem: Ecosystem, name: str) -> str:
    """The one spelling under which names are compared."""
    if ecosystem == "pypi":
        return re.sub(r"[-_.]+", "-", name).lower()
    return name.lower().replace("_", "-") if ecosystem == "cargo" else name


@dataclass
class Dependency:
    """One version of one package. At most one of `url`, `git` and `path` is set."""

    ecosystem: Ecosystem
    name: str
    version: str = ""
    direct: bool = False
    file: str = ""
    """The lock file or manifest that names it."""
    locked: bool = True
    """If not, the version is the one that is installed."""
    hashes: list[str] = field(default_factory=list)
    """Each as `algorithm:digest`. The archive must match one of them."""
    registry: str = ""
    """Empty if the project names none."""
    url: str = ""
    git: str = ""
    ref: str = ""
    folder: str = ""
    """Where the package lies in its git repository or archive."""
    path: str = ""
    """From the project's root."""
    aliases: list[str] = field(default_factory=list)
    """Other names by which the project imports it."""
    used_by: list[str] = field(default_factory=list)
    """The folders whose manifests ask for this version, from the project's root, which is "".
    A workspace's members outside the project begin with `..`, and do not make it direct.
    """
    renamed_by: list[str] = field(default_factory=list)
    """Those of them that import it only under an alias."""
    wanted: str = ""
    """The range that a manifest asks for, if its lock must have a version in it."""
    note: str = ""
    """How a manifest and its lock disagree about it."""
    problem: str = ""
    """Why it cannot be read, with the remedy."""
    installed: str = ""
    """The place of a copy of this version on this machine."""
    installed_version: str = ""

    @property
    def label(self) -> str:
        return f"{self.ecosystem}:{self.name}" + (f"@{self.version}" if self.version else "")

    @property
    def has_drifted(self) -> bool:
        return bool(self.installed_version) and self.installed_version != self.version

    @property
    def is_from_registry(self) -> bool:
        return not (self.url or self.git or self.path)

    @property
    def key(self) -> tuple[Ecosystem, str]:
        """The same for each of its versions."""
        return self.ecosystem, normalised(self.ecosystem, self.name)

    @property
    def uses(self) -> list[Use]:
        return [(f, self.aliases[0] if f in self.renamed_by else self.name) for f in self.used_by]

    def used(self, uses: Iterable[Use]) -> Self:
        """Adds to those that it has."""
        uses = [*self.uses, *uses]
        own = {folder for folder, name in uses if name == self.name}
        self.used_by = sorted({folder for folder, _ in uses})
        self.renamed_by = [folder for folder in self.used_by if folder not in own]
        others = (name for _, name in uses if name != self.name)
        self.aliases = list(dict.fromkeys((*self.aliases, *others)))
        self.direct |= bool(uses)
        return self


@dataclass
class Dependencies:
    """All that a project depends on."""

    items: list[Dependency] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """One line for each file that could not be read."""
    scopes: dict[str, str] = field(default_factory=dict)
    """The registries that the project's files name: by ecosystem, or as `npm:@scope`."""

    def registry_for(self, ecosystem: Ecosystem, name: str) -> str:
        """For a package that no lock names. Its scope may be as private as a locked one's."""
        scope = name.partition("/")[0] if ecosystem == "npm" and "/" in name else ""
        siblings = (d.registry for d in self.items if scope and d.name.startswith(f"{scope}/"))
        named = self.scopes.get(f"{ecosystem}:{scope}"), *siblings, self.scopes.get(ecosystem)
        return next(filter(None, named), "")

    def dump(self) -> str:
        rows = [{k: v for k, v in vars(d).items() if v or k == "locked"} for d in self.items]
        return json.dumps([rows, self.problems, self.scopes])

    @classmethod
    def parse(cls, stored: str) -> Self:
        """Fields that a later release added are left out."""
        rows, problems, scopes, *_ = json.loads(stored)
        known = Dependency.__dataclass_fields__
        items = [Dependency(**{k: v for k, v in row.items() if k in known}) for row in rows]
        return cls(items, problems, scopes)


def merged(found: Iterable[Dependency]) -> list[Dependency]:
    """One entry for each version and origin. The first stands, and later ones add to it."""
    kept: dict[tuple[str, ...], Dependency] = {}
    for each in found:
        key = *each.key, each.version, each.url, each.git, each.ref, each.path
        if (first := kept.setdefault(key, each)) is each:
            continue
        first.used((f, first.name if name == each.name else name) for f, name in each.uses)
        first.direct |= each.direct
        first.aliases = list(dict.fromkeys(first.aliases + each.aliases))
        if first.registry == each.registry:
            first.hashes = first.hashes or each.hashes
    return [kept[key] for key in sorted(kept)]
