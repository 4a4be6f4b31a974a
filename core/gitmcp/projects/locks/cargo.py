"""`Cargo.lock`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gitmcp.projects.dependency import Dependency, Use
from gitmcp.projects.files import File, Unreadable
from gitmcp.projects.manifests import EXACT_SEMVER, cargo_requirements, cargo_workspace
from gitmcp.projects.ranges import admits


class _Member(NamedTuple):
    folder: str
    requirements: list[tuple[str, dict[str, Any]]]


def read_cargo(lock: File) -> Iterator[Dependency]:
    data = lock.toml()
    rows, (folders, members) = data["package"], _local_crates(lock)
    local = [row for row in lock.records(rows) if "source" not in row]
    needed = {each.split()[0] for row in local for each in row.get("dependencies", ())}
    # A version follows the name only where the lock holds several.
    users: dict[tuple[str, ...], list[_Member]] = defaultdict(list)
    for row in lock.records(local):
        is_known = row["name"] in members or row["name"] in needed
        if member := members.get(row["name"] if is_known else ""):
            for each in row.get("dependencies", ()):
                users[tuple(each.split()[:2])].append(member)
    for row in lock.records(rows):
        name, version, source = row["name"], row["version"], row.get("source", "")
        found = Dependency("cargo", name, version)
        for member in users[name,] + users[name, version]:
            found.used(_uses(member, found))
        older = data.get("metadata", {}).get(f"checksum {name} {version} ({source})")
        if source.startswith("git+"):
            found.git, found.ref = re.split("[?#]", source[4:])[0], source.partition("#")[2]
        elif source:
            found.registry = source
            found.hashes = [f"sha256:{digest}"] if (digest := row.get("checksum", older)) else []
        elif name in needed:
            found.path = folders.get(name, f"../{name}")
        else:
            continue
        yield found


def _uses(member: _Member, found: Dependency) -> list[Use]:
    """A member may have two versions of a crate, each under a name of its own."""
    names = [
        alias
        for alias, wanted in member.requirements
        if wanted.get("package", alias) == found.name
        and admits("cargo", wanted.get("version", ""), found.version)
    ]
    return [(member.folder, name) for name in names or [found.name]]


def _local_crates(lock: File) -> tuple[dict[str, str], dict[str, _Member]]:
    """The lock gives neither their folders nor the names under which crates are imported.
    The member named "" stands for a crate whose manifest is not found.
    """
    folders: dict[str, str] = {}
    members = {"": _Member(lock.folder, [])}
    for manifest in lock.files.named("Cargo.toml", lock.folder):
        with suppress(Unreadable), manifest.reading():
            name = manifest.toml().get("package", {}).get("name", "")
            folders.setdefault(name, manifest.folder or ".")
            if cargo_workspace(manifest)[0].folder == lock.folder:
                members[name] = _Member(manifest.folder, list(cargo_requirements(manifest)))
                folders[name] = manifest.folder or "."
    for alias, wanted in (each for member in members.values() for each in member.requirements):
        if "path" in wanted:
            folders[wanted.get("package", alias)] = wanted["path"]
    return folders, members


def declared(manifest: File) -> Iterator[Dependency]:
    for alias, wanted in cargo_requirements(manifest):
        found = Dependency("cargo", wanted.get("package", alias)).used([(manifest.folder, alias)])
        version = found.wanted = wanted.get("version", "").replace(" ", "")
        if "path" in wanted:
            found.path = wanted["path"]
        elif "git" in wanted:
            found.git, found.ref = wanted["git"], wanted.get("rev") or wanted.get("tag", "")
        elif (
            version[:1] == "=" and EXACT_SEMVER.fullmatch(version[1:]) and "registry" not in wanted
        ):
            found.version = version[1:]
        else:
            found.locked = False
        yield found
