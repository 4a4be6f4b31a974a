"""`pnpm-lock.yaml`, from version 5 on."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gitmcp.projects.dependency import Dependency, Use
from gitmcp.projects.files import File
from gitmcp.projects.locks.node import hashes_in, located, split_name
from gitmcp.projects.manifests import NODE_SECTIONS


def read_pnpm(lock: File) -> Iterator[Dependency]:
    data = lock.yaml()
    is_old = float(data["lockfileVersion"]) < 6

    def plain(key: str) -> str:
        """As `name@version`, without the peers that it was resolved with."""
        if is_old and key.startswith("/"):
            key = re.sub(r"^(/(?:@[^/]+/)?[^/]+)/([^_]+).*", r"\1@\2", key)
        return key.removeprefix("/").partition("(")[0]

    uses: dict[str, list[Use]] = defaultdict(list)
    for folder, importer in lock.entries(data.get("importers") or {".": data}):
        for section in NODE_SECTIONS:
            for name, wanted in lock.entries((importer or {}).get(section) or {}):
                use = lock.member(folder), name
                version = wanted if isinstance(wanted, str) else wanted["version"]
                if version.startswith("link:"):
                    path = lock.from_root(f"{folder}/{version[5:]}")
                    yield Dependency("npm", name, path=path).used([use])
                    continue
                # The version is a whole key for an alias, and in old files for any other origin.
                for key in version, f"/{name}{'/' if is_old else '@'}{version}":
                    uses[plain(key)].append(use)
    for key, row in lock.entries(data.get("packages") or {}):
        name, version = split_name(plain(key))
        name, resolution = row.get("name", name), row["resolution"]
        found = Dependency("npm", name, row.get("version", version)).used(uses[plain(key)])
        found.hashes = hashes_in(resolution.get("integrity", ""))
        found.folder = resolution.get("path", "").strip("/")
        if "repo" in resolution:
            found.git, found.ref = resolution["repo"], resolution["commit"]
        elif "directory" in resolution:
            found.path = lock.from_root(resolution["directory"])
        if ":" in found.version:
            found.version = ""
        if "variants" not in resolution:  # Those are builds of a runtime, such as Node itself.
            yield located(found, resolution.get("tarball", ""), lock)
