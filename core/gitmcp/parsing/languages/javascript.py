"""The definitions of JavaScript and TypeScript."""

from tree_sitter import Node

from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.finder import Finder, Name
from gitmcp.parsing.languages.nodes import child_of, first_named, last_line, value_of

_FUNCTIONS = ("function_expression", "arrow_function", "generator_function", "class")
_PARAMETERS = ("required_parameter", "optional_parameter")
_AROUND_OBJECT = {
    *("type_annotation", "function_type", "as_expression", "satisfies_expression", "arguments"),
}


class JavaScriptFinder(Finder):
    """Also finds functions that are assigned to a name."""

    wrappers = frozenset(
        {"export_statement", "lexical_declaration", "variable_declaration"}
        | {"expression_statement", "ambient_declaration"}
    )
    scopes = frozenset(
        {"class_body", "interface_body", "enum_body", "object_type", "statement_block"}
        | {"if_statement", "else_clause", "try_statement", "parenthesized_expression"}
        | {"intersection_type", "union_type", "parenthesized_type"}
    )
    annotations = ("decorator",)
    doc_markers = ("/**",)

    def _names(self, node: Node) -> list[Name]:
        if node.type == "property_identifier":  # An enum member without a value.
            return self._named(node)
        if node.type == "assignment_expression" and not _function_in(node):
            return []
        if node.type in _PARAMETERS and not child_of(node, "accessibility_modifier", "readonly"):
            return []
        value = value_of(node)
        if value and self._source.startswith(b"require(", value.start_byte):
            return []
        fields = map(node.child_by_field_name, ("name", "left", "property", "key", "pattern"))
        return [Name(text.strip("\"'"), at) for text, at in self._named(*fields)[:1]]

    def _is_value(self, node: Node) -> bool:
        if node.type.startswith(("method_", "abstract_method_")):
            return child_of(node, "get", "set") is not None
        return super()._is_value(node) and not _function_in(node)

    def _outer(self, node: Node) -> Node:
        """In `export const a = 1, b = 2`, the comment and the export apply to both."""
        parent = node.parent if node.type == "variable_declarator" else None
        shares_line = parent and parent.start_point[0] == last_line(parent)
        return super()._outer(parent if parent and shares_line else node)

    def _inner(self, node: Node, depth: int) -> list[Definition]:
        name, parameters = map(node.child_by_field_name, ("name", "parameters"))
        if name and parameters and self._text(name) == "constructor":
            return list(self._within(parameters, depth))
        # A key without documentation is data, of which a table has thousands.
        holders = map(_object_in, (value_of(node), node.child_by_field_name("type")))
        return [
            member
            for holder in holders
            if holder and self._source.find(b"/**", holder.start_byte, holder.end_byte) >= 0
            for member in self._within(holder, depth)
            if member.has_doc_comment or member.children
        ]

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


def _object_in(node: Node | None) -> Node | None:
    """An object or its type, also in `{ … } as const` and `Object.freeze({ … })`."""
    if node and node.type == "call_expression":
        node = node.child_by_field_name("arguments")
    while node and node.type in _AROUND_OBJECT:
        node = node.child_by_field_name("return_type") or first_named(node)
    return node if node and node.type in ("object", "object_type") else None


def _is_module_closure(node: Node, parent: Node) -> bool:
    """`(function () { … })()`, in which older JavaScript keeps a whole module."""
    if node.type == "call_expression":
        called = node.child_by_field_name("function")
        return called is not None and called.type in (*_FUNCTIONS, "parenthesized_expression")
    return node.type in _FUNCTIONS and parent.type in (
        "parenthesized_expression",
        "call_expression",
    )
