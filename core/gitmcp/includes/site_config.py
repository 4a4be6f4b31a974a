"""The few settings of a generator that say where its targets lie. Nothing in them is run."""

import json
import re
from collections.abc import Iterator

from gitmcp.parsing.specs.yaml_tree import Node, read_tree
from gitmcp.text.lines import Lines

Settings = dict[str, list[str]]
"""Values by their keys, which are joined with slashes. A list's positions are left out."""

_ASSIGNMENT = re.compile(
    r"""\b(srcDir|contentDir|base_path|docs_dir)["']?\s*+[:=]\s*+(\[[^\]]{0,1000}\]|["'][^"'\n]*+["'])"""
)
_DEFAULT_MEMBERS = re.compile(
    r"""^autodoc_default_(options|flags)\b[^}\]]{0,1000}?["']members["'](?!\s*:\s*False)""", re.M
)
DEFAULT_MEMBERS = "autodoc members"


def read_settings(path: str, text: str) -> str:
    """`Settings`, as JSON."""
    settings: Settings = {}
    for key, value in _of_yaml(text) if path.endswith((".yml", ".yaml")) else _of_program(text):
        settings.setdefault(key, []).append(value)
    return json.dumps(settings)


def _of_yaml(text: str) -> Iterator[tuple[str, str]]:
    try:
        return _leaves(read_tree(Lines(text)), "")
    except ValueError:
        return iter(())


def _leaves(node: Node, key: str) -> Iterator[tuple[str, str]]:
    if not node.children:
        yield key, node.text
    for name, child in node.children.items():
        if name != "nav":
            yield from _leaves(child, key if node.is_list else f"{key}/{name}".lstrip("/"))


def _of_program(text: str) -> Iterator[tuple[str, str]]:
    for found in _ASSIGNMENT.finditer(text):
        yield from ((found[1], value) for value in re.findall(r"""["']([^"']*)["']""", found[2]))
    if _DEFAULT_MEMBERS.search(text):
        yield DEFAULT_MEMBERS, "all"
