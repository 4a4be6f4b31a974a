"""Small questions about a syntax tree's nodes."""

from tree_sitter import Node


def last_line(node: Node) -> int:
    row, column = node.end_point
    return row - 1 if column == 0 and row > node.start_point[0] else row


def child_of(node: Node, *types: str) -> Node | None:
    return next((child for child in node.children if child.type in types), None)


def children_of(node: Node | None, *types: str) -> list[Node]:
    return [child for child in node.children if child.type in types] if node else []


def value_of(node: Node) -> Node | None:
    return node.child_by_field_name("value") or node.child_by_field_name("right")


def is_comment(node: Node) -> bool:
    return node.type.endswith("comment")


def first_named(node: Node) -> Node | None:
    return node.named_child(0) if node.named_child_count else None
