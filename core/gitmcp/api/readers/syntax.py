"""Small questions about syntax trees, which all readers ask."""

import re

from tree_sitter import Node

UNPARSED = "part of its source could not be parsed"
DEPRECATED = "deprecated"
"""The message of a deprecation that gives none."""
_LONGEST = 300
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LOOSE_SPACE = re.compile(r"(?<=[(\[<]) |,? (?=[)\]])|, (?=>)")


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def field(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def line(node: Node) -> int:
    return node.start_point[0] + 1


def children(node: Node | None) -> list[Node]:
    """The named ones, without comments."""
    return [each for each in node.named_children if "comment" not in each.type] if node else []


def flat(written: str) -> str:
    return _LOOSE_SPACE.sub("", " ".join(written[: 10 * _LONGEST].split()))[:_LONGEST]


def without_comments(written: str) -> str:
    """For the languages that write them as C does."""
    return _COMMENT.sub("", written) if "/" in written else written


def head(node: Node, body: Node | None) -> str:
    """A declaration up to its body."""
    size = (body.start_byte if body else node.end_byte) - node.start_byte
    written = (node.text or b"")[: min(size, 20 * _LONGEST)].decode(errors="replace")
    return flat(without_comments(written)).rstrip(" ;,=")
