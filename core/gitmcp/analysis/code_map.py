"""A repository's packages, entry points and main public names, for its overview."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from pydantic import BaseModel

from gitmcp.analysis.inventory import Inventory
from gitmcp.analysis.package_manifests import is_manifest, read_manifest
from gitmcp.includes.files import Files, parents_of
from gitmcp.includes.inclusion import Unresolved
from gitmcp.snapshot import RESERVED, Passage, Role

CODE_MAP_PATH = f"{RESERVED}code-map.json"
_MOST_MANIFESTS, _MOST_NAMES = 200, 500
_PROGRAM = re.compile(r"(^|/)(__main__\.py|main\.(go|rs|dart|swift|c|cpp))$|/bin/\w+\.rs$")
# In a code span, after a dot, called, or in mixed case: so not as an ordinary word.
_MENTION = re.compile(r"\b(?:(?<=[`.])\w++|[A-Z]*+[a-z]++[A-Z]\w*+|\w++(?=\())")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_INDEX = re.compile(r"(^|/)(src|source|lib)/index\.[cm]?[jt]sx?$")
_EXPORT = re.compile(r"^export\s++(?:(?:type\s++)?\{[^{}]*+\}|[^\n=(]*+)", re.MULTILINE)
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

    found.names = _main_names(files, inventory, docs)[:_MOST_NAMES]
    return found


def _main_names(
    files: Files, inventory: Inventory, docs: Sequence[Passage]
) -> list[tuple[str, str]]:
    in_manual, in_comments = Counter[str](), Counter[str]()
    for passage in docs:
        if passage.role in (Role.MAIN, Role.REFERENCE):
            counted = in_manual if passage.role is Role.MAIN else in_comments
            counted.update(set(_MENTION.findall(passage.text)))
    members = Counter(each.name.partition(".")[0] for each in inventory.definitions)
    exported = _exported_by_folder(files)
    paths: dict[str, str] = {}
    # Of namesakes, the one nearest the root is the usual one.
    for path, _, name, _ in sorted(inventory.definitions, key=lambda each: each.path.count("/")):
        above = [exported[folder] for folder in parents_of(path) if folder in exported]
        is_hidden = above and above[-1] and _SCRIPT.search(path) and name not in above[-1]
        if "." not in name and files.entries[path].role is Role.MAIN and not is_hidden:
            paths.setdefault(name, path)
    ranked = sorted(paths, key=lambda name: (-in_manual[name], -members[name], -in_comments[name]))
    return [(paths[name], name) for name in ranked]


def _exported_by_folder(files: Files) -> dict[str, set[str]]:
    """The words in the exports of each `index` module. Empty where they may not be all."""
    found = {}
    for path in islice(filter(_INDEX.search, files.entries), _MOST_MANIFESTS):
        with suppress(Unresolved):
            text = files.lines(path).text
            words = re.findall(r"[\w$]+", " ".join(_EXPORT.findall(text)))
            found[next(parents_of(path))] = set() if "export *" in text else set(words)
    return found
