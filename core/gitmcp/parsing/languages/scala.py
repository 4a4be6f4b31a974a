"""The definitions of Scala 2 and 3."""

import re

from tree_sitter import Node

from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.finder import Finder, Name
from gitmcp.parsing.languages.nodes import child_of, children_of, is_comment, last_line, value_of


class ScalaFinder(Finder):
    """Recovers the comments that the grammar puts at the end of the indented block before them."""

    wrappers = frozenset({"enum_case_definitions"})
    scopes = frozenset({"template_body", "with_template_body", "enum_body", "class_parameters"})
    comments_after_signature = ("comment", "block_comment")
    doc_markers = ("/**",)

    def _names(self, node: Node) -> list[Name]:
        match node.type:
            case "package_clause" if not self._body(node):
                return []
            case "class_parameter" if not _is_property(node):
                return []
            case "val_definition" | "var_definition" if bound := node.child_by_field_name(
                "pattern"
            ):
                several = children_of(bound, "identifier") if bound.type == "identifiers" else []
                return self._named(*several or [bound])
            case "val_declaration" | "var_declaration":
                return self._named(*children_of(node, "identifier", "operator_identifier"))
            case "extension_definition":
                receivers = children_of(child_of(node, "parameters"), "parameter")[:1]
                types = self._named(*(each.child_by_field_name("type") for each in receivers))
                return [Name(_words(text)[0], at) for text, at in types if _words(text)]
            case "given_definition" if not node.child_by_field_name("name"):
                # The name that the compiler gives it.
                types = self._named(node.child_by_field_name("return_type"))
                return [Name("_".join(["given", *_words(text)]), at) for text, at in types]
        return super()._names(node)

    def _body(self, node: Node) -> Node | None:
        if node.type in ("val_definition", "var_definition"):
            value = value_of(node)
            return value if value and last_line(value) > node.start_point[0] else None
        if node.type in ("simple_enum_case", "full_enum_case"):
            return child_of(node, "extends_clause")
        return super()._body(node)

    def _outer(self, node: Node) -> Node:
        """The comment on `case A, B` is on both."""
        return (node.parent or node) if node.type.endswith("_enum_case") else node

    def _define(self, node: Node, name: Name) -> Definition:
        definition = super()._define(node, name)
        definition.is_extension = node.type == "extension_definition"
        definition.embedded = node.type == "class_parameter"
        return definition

    def _previous(self, node: Node) -> Node | None:
        before = super()._previous(node)
        inner = before
        while inner and not is_comment(inner) and inner.child_count:
            self._linked(inner)
            inner = inner.children[-1]
        return inner if inner and is_comment(inner) else before

    def _last_line(self, node: Node) -> int:
        while not is_comment(node) and (code := [c for c in node.children if not is_comment(c)]):
            node = code[-1]
        return last_line(node)


def _is_property(parameter: Node) -> bool:
    owner = parameter.parent.parent if parameter.parent else None
    return bool(child_of(parameter, "val", "var") or (owner and child_of(owner, "case")))


def _words(written_type: str) -> list[str]:
    return re.findall(r"\w+", written_type)
