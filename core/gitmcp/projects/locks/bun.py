"""`bun.lock`, which is JSON with comments and trailing commas."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gitmcp.projects.dependency import Dependency, Use
from gitmcp.projects.files import File, Unreadable
from gitmcp.projects.locks.node import hashes_in, located, split_name
from gitmcp.projects.manifests import NODE_SECTIONS

_STRING_OR_EXTRA = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//.*|,(?=\s*+[\]}])')


def read_bun(lock: File) -> Iterator[Dependency]:
    data = lock.json(_STRING_OR_EXTRA.sub(lambda found: found[1] or "", lock.text))
    rows = data.get("packages", {})
    uses: dict[str, list[Use]] = defaultdict(list)
    for folder, workspace in lock.entries(data["workspaces"]):
        for name in (name for section in NODE_SECTIONS for name in workspace.get(section, {})):
            own = f"{workspace.get('name')}/{name}"
            uses[own if own in rows else name].append((lock.member(folder), name))
    for key, (resolution, *rest) in lock.entries(rows):
        name, place = split_name(resolution)
        found = Dependency("npm", name).used(uses[key])
        found.hashes = hashes_in(rest[-1]) if rest and isinstance(rest[-1], str) else []
        if place[:1].isdigit():
            found.version, place = place, rest[0]
        if not place.startswith("root:"):
            yield located(found, f"file:{place}" if place[:1] in ("/", ".") else place, lock)


def read_binary_bun(lock: File) -> Iterator[Dependency]:
    if lock.beside("bun.lock"):
        return iter(())
    raise Unreadable(lock.path, "Bun's binary format is not read")
