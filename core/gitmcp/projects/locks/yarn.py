"""`yarn.lock`: Yarn 1's own format, and the YAML of later versions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from urllib.parse import unquote

from gitmcp.projects.dependency import Dependency
from gitmcp.projects.files import File, Unreadable
from gitmcp.projects.locks.node import hashes_in, located, split_name
from gitmcp.projects.manifests import node_requirements

_FIELD = re.compile(r'  (\w+) "?([^"]*)"?')
_NESTED = re.compile(r"    \S+ \S.*|  \w+:")


def read_yarn(lock: File) -> Iterator[Dependency]:
    is_berry = re.search(r"^__metadata:", lock.text, re.MULTILINE) is not None
    rows = lock.yaml() if is_berry else _classic_rows(lock)
    rows.pop("__metadata", None)
    asked = {
        descriptor.strip(' "'): key
        for key, _ in lock.entries(rows)
        for descriptor in key.split(",")
    }
    direct: set[str] = set()
    for name, wanted in _declared(lock):
        if key := asked.get(f"{name}@{wanted}") or asked.get(f"{name}@npm:{wanted}"):
            direct.add(key)
        else:  # A catalog or a resolution has replaced the range.
            direct |= {key for each, key in asked.items() if each.startswith(f"{name}@")}
    for key, row in lock.entries(rows):
        alias, wanted = split_name(key.split(",")[0].strip('"'))
        if is_berry:
            name, place = split_name(row["resolution"])
            if place.startswith("patch:") or place == "workspace:.":
                continue  # What is patched has an entry of its own.
            archive = unquote(place.partition("__archiveUrl=")[2].partition("&")[0])
            place = archive if place.startswith("npm:") else place
        else:
            name = split_name(wanted[4:])[0] if wanted.startswith("npm:") else alias
            place = row.get("resolved") or (wanted if re.match("file:|link:", wanted) else "")
        version = "" if row["version"] == "0.0.0-use.local" else row["version"]
        found = Dependency("npm", name, version, key in direct, aliases=[alias] * (alias != name))
        # Later Yarns keep only a checksum of their own repacking, which no archive matches.
        found.hashes = hashes_in(row.get("integrity", ""))
        yield located(found, place, lock)


def _classic_rows(lock: File) -> dict[str, dict[str, str]]:
    rows: dict[str, dict[str, str]] = {}
    row = None
    for number, line in enumerate(map(str.rstrip, lock.text.split("\n")), 1):
        if not line or line.lstrip().startswith("#"):
            continue
        if not line[0].isspace() and line.endswith(":"):
            row = rows[line[:-1]] = {}
        elif row is not None and (field := _FIELD.fullmatch(line)):
            row[field[1]] = field[2]
        elif row is None or not _NESTED.fullmatch(line):
            raise Unreadable(lock.path, "this line is not in Yarn's format", number)
    return rows


def _declared(lock: File) -> Iterator[tuple[str, str]]:
    if (root := lock.beside("package.json")) is None:
        return
    with root.reading():
        workspaces = root.json().get("workspaces", [])
        patterns = workspaces.get("packages", []) if isinstance(workspaces, dict) else workspaces
        patterns = [f"{lock.from_root(pattern)}/package.json" for pattern in patterns]
    yield from node_requirements(root).items()
    for manifest in lock.files.named("package.json", lock.folder):
        if any(fnmatch(manifest.path, pattern) for pattern in patterns):
            with suppress(Unreadable):  # Its dependencies are still listed, as indirect ones.
                yield from node_requirements(manifest).items()
