"""`package-lock.json` and `npm-shrinkwrap.json`, in all three versions."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gitmcp.projects.dependency import Dependency, Use
from gitmcp.projects.files import File
from gitmcp.projects.locks.node import hashes_in, located, split_name
from gitmcp.projects.manifests import NODE_SECTIONS, node_requirements

_MODULES = "node_modules/"

Rows = dict[str, dict[str, Any]]


def read_npm(lock: File) -> Iterator[Dependency]:
    data = lock.json()
    if (rows := data.get("packages")) is None:
        if "lockfileVersion" not in data:
            raise KeyError("lockfileVersion")
        tree = data.get("dependencies", {})
        rows = {"": {"dependencies": tree}} | _flattened(lock, tree, "")
        if manifest := lock.beside("package.json"):
            with manifest.tolerating():
                rows[""] = {"dependencies": node_requirements(manifest)}
    uses: dict[str, list[Use]] = defaultdict(list)
    for folder, row in lock.entries(rows):
        if _MODULES not in folder and not row.get("extraneous"):
            for name in (name for section in NODE_SECTIONS for name in row.get(section, {})):
                uses[_found_from(folder, name, rows)].append((lock.member(folder), name))
    for place, row in lock.entries(rows):
        if _MODULES not in place or row.get("extraneous"):
            continue
        alias, resolved = place.rpartition(_MODULES)[2], row.get("resolved") or ""
        if row.get("link"):
            row, resolved = rows.get(resolved, {}), f"link:{resolved}"
        name = row.get("name", alias)
        found = Dependency("npm", name, row.get("version", ""), aliases=[alias] * (alias != name))
        found.hashes = hashes_in(row.get("integrity", ""))
        found.installed = lock.from_root(place)
        yield located(found.used(uses[place]), resolved, lock)


def _flattened(lock: File, tree: Rows, parent: str) -> Rows:
    """Version 1 nests its entries, and writes an origin in place of the version."""
    rows = {}
    for name, row in lock.entries(tree):
        place, version = f"{parent}{_MODULES}{name}", row["version"]
        if version.startswith("npm:"):
            row["name"], row["version"] = split_name(version[4:])
        elif ":" in version:
            row["resolved"], row["version"] = version, ""
        rows[place] = row
        rows |= _flattened(lock, row.get("dependencies", {}), f"{place}/")
    return rows


def _found_from(folder: str, name: str, rows: Rows) -> str:
    """As Node looks for a module: in the nearest `node_modules` above."""
    while (place := posixpath.join(folder, _MODULES + name)) not in rows and folder.strip("/"):
        folder = posixpath.dirname(folder)
    return place
