"""A repository's packages, entry points and main public names, for its overview."""

import json
import re
from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from gitmcp.analysis.inventory import Inventory
from gitmcp.analysis.package_manifests import is_manifest, read_manifest
from gitmcp.includes.files import Files
from gitmcp.snapshot import RESERVED, Passage, Role

CODE_MAP_PATH = f"{RESERVED}code-map.json"
_MOST_MANIFESTS, _MOST_NAMES = 200, 500
_PROGRAM = re.compile(r"(^|/)(__main__\.py|main\.(go|rs|dart|swift|c|cpp))$|/bin/\w+\.rs$")
# In a code span, after a dot, called, or in mixed case: so not as an ordinary word.
_MENTION = re.compile(r"(?<=[`.])\w++|\b\w++(?=\()|\b[A-Za-z]+[a-z][A-Z]\w*+")
_SHIPPED = Role.MAIN, Role.PROJECT


class CodeMap(BaseModel):
    """Each item is the file that it comes from, and its text."""

    packages: list[tuple[str, str]] = []
    entry_points: list[tuple[str, str]] = []
    names: list[tuple[str, str]] = []
    """The one that the manual mentions most comes first."""


def code_map_of(files: Files, inventory: Inventory, docs: Sequence[Passage]) -> CodeMap:
    shipped = [
        path for path, entry in files.entries.items() if entry.role in _SHIPPED and entry.lines
    ]
    shipped.sort(key=lambda path: path.count("/"))
    found = CodeMap()
    for path in list(filter(is_manifest, shipped))[:_MOST_MANIFESTS]:
        if read := files.parsed(read_manifest, path):
            name, *entry_points = json.loads(read)
            found.packages.append((path, name))
            found.entry_points += ((path, each) for each in entry_points[:_MOST_MANIFESTS])
    found.entry_points += ((path, path) for path in shipped if _PROGRAM.search(path))

    mentions = Counter[str]()
    for passage in docs:
        if passage.role is Role.MAIN:
            mentions.update(set(_MENTION.findall(passage.text)))
    members = Counter(each.name.partition(".")[0] for each in inventory.definitions)
    current = (each for each in inventory.definitions if files.entries[each.path].role is Role.MAIN)
    outermost = {each.name: each.path for each in reversed([*current]) if "." not in each.name}
    ranked = sorted(outermost, key=lambda name: (-mentions[name], -members[name], name))
    found.names = [(outermost[name], name) for name in ranked[:_MOST_NAMES]]
    return found
