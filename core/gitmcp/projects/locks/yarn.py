"""`yarn.lock`: Yarn 1's own format, and the YAML of later versions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from gitmcp.projects.dependency import Dependency, Use
from gitmcp.projects.files import File, Unreadable
from gitmcp.projects.locks.node import hashes_in, located, split_name
from gitmcp.projects.manifests import node_requirements, only_peers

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
    manifests = _workspaces(lock, re.findall(r'resolution: ".+@workspace:(.+)"', lock.text))
    # Yarn 1 leaves its workspace's members out of the lock.
    members = {} if is_berry else {each.name: each for each in _members(lock, manifests)}
    uses: dict[str, list[Use]] = defaultdict(list)
    for manifest in manifests:
        with manifest.tolerating():  # Its dependencies are still listed, as indirect ones.
            peers = only_peers(manifest)
            for name, wanted in node_requirements(manifest).items():
                use = manifest.folder, name
                if key := asked.get(f"{name}@{wanted}") or asked.get(f"{name}@npm:{wanted}"):
                    uses[key].append(use)
                elif name in members:
                    members[name].used([use])
                elif name not in peers:  # A catalog or a resolution has replaced the range.
                    for key in {key for each, key in asked.items() if each.startswith(f"{name}@")}:
                        uses[key].append(use)
    yield from members.values()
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
        found = Dependency("npm", name, version, aliases=[alias] * (alias != name)).used(uses[key])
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


def _workspaces(lock: File, recorded: list[str]) -> list[File]:
    """The manifests of the root and its members. Later Yarns record their folders in the lock."""
    found = [lock.beside(f"{folder}/package.json") for folder in (".", *recorded)]
    if (root := found[0]) and not recorded[1:]:
        with root.tolerating():
            given = root.json().get("workspaces", [])
            if patterns := given.get("packages", []) if isinstance(given, dict) else given:
                from gitmcp.text.globs import compiled

                globs = compiled(
                    f"{'!' * each.startswith('!')}/{lock.from_root(each.lstrip('!'))}/package.json"
                    for each in patterns
                )
                nested = lock.files.named("package.json", lock.folder)
                found += [each for each in nested if globs.match_file(each.path)]
    return list(dict.fromkeys(filter(None, found)))


def _members(lock: File, manifests: list[File]) -> Iterator[Dependency]:
    for manifest in manifests:
        with manifest.tolerating():
            data = manifest.json()
            if manifest.folder != lock.folder and "name" in data:
                version = str(data.get("version", ""))
                yield Dependency("npm", str(data["name"]), version, path=manifest.folder)
