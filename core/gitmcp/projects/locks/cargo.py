"""`Cargo.lock`."""

import re
from collections.abc import Iterator
from contextlib import suppress

from gitmcp.projects.dependency import Dependency
from gitmcp.projects.files import File, Unreadable
from gitmcp.projects.manifests import EXACT_SEMVER, cargo_requirements


def read_cargo(lock: File) -> Iterator[Dependency]:
    data = lock.toml()
    rows, (folders, aliases) = data["package"], _local_crates(lock)
    # A version follows the name only where the lock holds several.
    wanted = {
        tuple(each.split()[:2])
        for row in lock.records(rows)
        if "source" not in row
        for each in row.get("dependencies", ())
    }
    for row in lock.records(rows):
        name, version, source = row["name"], row["version"], row.get("source", "")
        found = Dependency("cargo", name, version, bool({(name,), (name, version)} & wanted))
        found.aliases = aliases.get(name, [])
        older = data.get("metadata", {}).get(f"checksum {name} {version} ({source})")
        if source.startswith("git+"):
            found.git, found.ref = re.split("[?#]", source[4:])[0], source.partition("#")[2]
        elif source:
            found.registry = source
            found.hashes = [f"sha256:{digest}"] if (digest := row.get("checksum", older)) else []
        elif found.direct:
            found.path = folders.get(name, f"../{name}")
        else:
            continue
        yield found


def _local_crates(lock: File) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The lock gives neither their folders nor the names under which crates are imported."""
    folders: dict[str, str] = {}
    aliases: dict[str, list[str]] = {}
    for manifest in lock.files.named("Cargo.toml", lock.folder):
        with suppress(Unreadable), manifest.reading():
            for alias, wanted in cargo_requirements(manifest):
                name = wanted.get("package", alias)
                aliases.setdefault(name, []).extend([alias] * (alias != name))
                if "path" in wanted:
                    folders.setdefault(name, manifest.from_root(wanted["path"]))
            folders[manifest.toml()["package"]["name"]] = manifest.folder or "."
    return folders, aliases


def declared(manifest: File) -> Iterator[Dependency]:
    """For a `Cargo.toml` that no lock file covers."""
    for alias, wanted in cargo_requirements(manifest):
        found = Dependency("cargo", wanted.get("package", alias), direct=True)
        version = wanted.get("version", "").replace(" ", "")
        if "path" in wanted:
            found.path = manifest.from_root(wanted["path"])
        elif "git" in wanted and (ref := wanted.get("rev") or wanted.get("tag")):
            found.git, found.ref = wanted["git"], ref
        elif (
            version[:1] == "=" and EXACT_SEMVER.fullmatch(version[1:]) and "registry" not in wanted
        ):
            found.version = version[1:]
        else:
            found.locked = False
        yield found
