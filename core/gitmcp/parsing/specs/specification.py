"""Telling a specification from other data and code, and cutting it."""

from dataclasses import dataclass, field

from gitmcp.parsing.definitions import Definition
from gitmcp.parsing.outline import Segment
from gitmcp.parsing.specs import helm_values, openapi, protobuf
from gitmcp.parsing.specs.yaml_tree import Node, read_tree
from gitmcp.text.lines import Lines


@dataclass(frozen=True)
class Specification:
    """A specification's passages, and the structure that its references point into."""

    docs: list[Segment]
    declarations: list[Definition] = field(default_factory=list)
    openapi: Node | None = None
    values: Node | None = None


def may_be_specification(path: str, text: str) -> bool:
    is_named = path.endswith(".proto") or helm_values.is_values_file(path)
    return is_named or openapi.may_be_openapi(path, text)


def read_specification(path: str, lines: Lines) -> Specification | None:
    """Raises ValueError, with the cause, for a malformed one."""
    if path.endswith(".proto"):
        declarations = protobuf.find_declarations(lines)
        return Specification(protobuf.cut_protobuf(lines, declarations), declarations)
    tree = read_tree(lines)
    if openapi.is_openapi(tree):
        return Specification(openapi.cut_openapi(lines, tree), openapi=tree)
    if helm_values.is_values_file(path):
        return Specification(helm_values.cut_values(lines, tree), values=tree)
    return None
