"""Dart's definitions, whose annotations, signature and body are siblings in the tree."""

import re

from tree_sitter import Node

from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.finder import Finder, Name
from gitmcp.parsing.languages.nodes import child_of, children_of, is_comment, last_line

_VARIABLES = ("static_final_declaration_list", "initialized_identifier_list", "identifier_list")
# What stands before a top-level variable's name.
_VARIABLE_TYPE = {
    *("const_builtin", "final_builtin", "inferred_type", "type_identifier", "type_arguments"),
    *("function_type", "record_type", "nullable_type", "void_type"),
}


class DartFinder(Finder):
    """Joins a signature to the body that follows it."""

    scopes = frozenset({"class_body", "extension_body", "enum_body"})
    bodies = ("class_body", "initializers", "redirection", "argument_part")
    annotations = ("annotation", "marker_annotation")

    def _names(self, node: Node) -> list[Name]:
        inner = _declared_by(node)
        if inner.type in _VARIABLES:
            return self._declared([each for each in inner.named_children if not is_comment(each)])
        if "constructor" in inner.type:
            return self._named(*_before(inner, "identifier", "formal_parameter_list")[-1:])
        match inner.type:
            case "operator_signature":
                return [Name("operator", inner)]
            case "type_alias":
                return self._named(*_before(inner, "type_identifier", "=")[-1:])
            case "library_name":
                return [Name("library", inner)]
            case "extension_declaration" if not inner.child_by_field_name("name"):
                return self._named(inner.child_by_field_name("class"))
        return super()._names(inner) or self._named(child_of(inner, "identifier"))

    def _is_value(self, node: Node) -> bool:
        return super()._is_value(_declared_by(node))

    def _start(self, node: Node) -> Node:
        if node.type in _VARIABLES:
            while (before := self._before.get(node.id)) and before.type in _VARIABLE_TYPE:
                node = before
        return node

    def _last_line(self, node: Node) -> int:
        after = self._after.get(node.id) if node.type.endswith("_signature") else None
        while after and is_comment(after):
            after = self._after.get(after.id)
        return last_line(after if after and after.type == "function_body" else node)

    def _define(self, node: Node, name: Name) -> Definition:
        definition = super()._define(node, name)
        definition.is_extension = node.type == "library_name"
        if node.type == "extension_declaration" and not node.child_by_field_name("name"):
            # An extension without a name cannot be imported.
            definition.is_extension = definition.restricted = True
        if name.text == "operator" and (
            sign := re.search(r"operator\s*([^\s(]+)", self._text(node))
        ):
            definition.name = f"operator{sign[1]}"
        return definition


def _declared_by(node: Node) -> Node:
    """The signature or the list of variables inside a member's node."""
    if node.type in ("declaration", "method_signature", "class_definition"):
        for child in node.named_children:
            if child.type.endswith((*_VARIABLES, "_signature", "mixin_application_class")):
                return child
    return node


def _before(node: Node, wanted: str, limit: str) -> list[Node]:
    stop = child_of(node, limit)
    return [c for c in children_of(node, wanted) if not stop or c.start_byte < stop.start_byte]
