"""The definitions of JavaScript and TypeScript."""

from tree_sitter import Node

from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.finder import Finder, Name
from gitmcp.parsing.languages.nodes import value_of

_FUNCTIONS = ("function_expression", "arrow_function", "generator_function", "class")


class JavaScriptFinder(Finder):
    """Also finds functions that are assigned to a name."""

    wrappers = frozenset(
        {"export_statement", "lexical_declaration", "variable_declaration"}
        | {"expression_statement", "ambient_declaration"}
    )
    scopes = frozenset(
        {"class_body", "interface_body", "enum_body", "object_type", "statement_block"}
        | {"if_statement", "else_clause", "try_statement", "parenthesized_expression"}
    )
    annotations = ("decorator",)
    doc_markers = ("/**",)

    def _names(self, node: Node) -> list[Name]:
        if node.type == "property_identifier":  # An enum member without a value.
            return self._named(node)
        if node.type == "assignment_expression" and not _function_in(node):
            return []
        value = value_of(node)
        if value and self._source.startswith(b"require(", value.start_byte):
            return []
        fields = map(node.child_by_field_name, ("name", "left", "property"))
        return [Name(text.strip("\"'"), at) for text, at in self._named(*fields)[:1]]

    def _is_value(self, node: Node) -> bool:
        return super()._is_value(node) and not _function_in(node)

    def _body(self, node: Node) -> Node | None:
        return super()._body(_function_in(node) or node)

    def _define(self, node: Node, name: Name) -> Definition:
        definition = super()._define(node, name)
        wrapper = self._outer(node)
        definition.exported = wrapper.type == "export_statement"
        return definition

    def _enters(self, node: Node, parent: Node) -> bool:
        return super()._enters(node, parent) or _is_module_closure(node, parent)


def _function_in(node: Node) -> Node | None:
    value = value_of(node)
    return value if value and value.type in _FUNCTIONS else None


def _is_module_closure(node: Node, parent: Node) -> bool:
    """`(function () { … })()`, in which older JavaScript keeps a whole module."""
    if node.type == "call_expression":
        called = node.child_by_field_name("function")
        return called is not None and called.type in (*_FUNCTIONS, "parenthesized_expression")
    return node.type in _FUNCTIONS and parent.type in (
        "parenthesized_expression",
        "call_expression",
    )
