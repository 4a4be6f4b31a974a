"""The definitions of Java, Kotlin and C#."""

import re

from tree_sitter import Node

from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.finder import Finder, Name
from gitmcp.parsing.languages.nodes import child_of, children_of


class JavaFinder(Finder):
    """Finds each name of a field declaration."""

    scopes = frozenset(
        {"class_body", "interface_body", "enum_body", "enum_body_declarations"}
        | {"annotation_type_body"}
    )

    def _names(self, node: Node) -> list[Name]:
        return super()._names(node) or self._declared(node.children_by_field_name("declarator"))

    def _body(self, node: Node) -> Node | None:
        # Callers do not see an enum constant's arguments.
        return node.child_by_field_name("arguments") or super()._body(node)


class KotlinFinder(Finder):
    """Also finds the properties that a primary constructor declares."""

    scopes = frozenset(
        {"class_body", "enum_class_body", "companion_object", "primary_constructor"}
        | {"class_parameters"}
    )
    bodies = (
        *("class_body", "enum_class_body", "function_body", "getter", "setter", "block"),
        *("property_delegate", "value_arguments", "constructor_delegation_call"),
    )

    def _names(self, node: Node) -> list[Name]:
        match node.type:
            case "property_declaration":
                return self._declared(children_of(node, "variable_declaration"))
            case "secondary_constructor":
                return self._named(child_of(node, "constructor"))
            case "class_parameter" if not child_of(node, "val", "var"):
                return []
        return super()._names(node) or self._named(child_of(node, "identifier"))

    def _define(self, node: Node, name: Name) -> Definition:
        definition = super()._define(node, name)
        definition.embedded = node.type == "class_parameter"
        return definition

    def _is_private_scope(self, node: Node) -> bool:
        modifiers = child_of(node, "modifiers") if node.type == "companion_object" else None
        return bool(modifiers and re.search(r"\b(private|internal)\b", self._text(modifiers)))


class CSharpFinder(Finder):
    """Finds each name of a field or event declaration."""

    scopes = frozenset(
        {"declaration_list", "enum_member_declaration_list", "preproc_if", "preproc_else"}
        | {"preproc_elif", "file_scoped_namespace_declaration"}
    )

    def _names(self, node: Node) -> list[Name]:
        if variables := child_of(node, "variable_declaration"):
            return self._declared(children_of(variables, "variable_declarator"))
        return super()._names(node) or self._named(child_of(node, "this"))

    def _body(self, node: Node) -> Node | None:
        if node.type in ("event_declaration", "indexer_declaration"):
            return child_of(node, "accessor_list", "arrow_expression_clause")
        return super()._body(node)
