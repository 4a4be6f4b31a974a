"""The definitions of Ruby, PHP and shell scripts."""

import re

from tree_sitter import Node

from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.finder import LONGEST_VALUE, Finder, Name
from gitmcp.parsing.languages.nodes import children_of

_ATTRIBUTES = ("attr", "attr_reader", "attr_writer", "attr_accessor")
_DEFINE = re.compile(rb"""\\?define\(\s*['"](\w+)['"](?=\s*,)""")


class RubyFinder(Finder):
    """Also finds constants, and the attributes that `attr_reader` and its like declare."""

    scopes = frozenset({"body_statement", "singleton_class"})
    doc_markers = ("#",)

    def _names(self, node: Node) -> list[Name]:
        if node.type == "call":
            return self._symbols(node, *_ATTRIBUTES)
        if node.type == "assignment":
            left = node.child_by_field_name("left")
            is_constant = left and left.type in ("constant", "scope_resolution")
            return self._named(left) if is_constant else []
        return super()._names(node)

    def _members(self, node: Node, depth: int) -> list[Definition]:
        members = super()._members(node, depth)
        calls = children_of(self._body(node), "call")
        private = {name.text for call in calls for name in self._symbols(call, "private_constant")}
        for member in members:
            # The `private` label applies to methods only.
            if member.node_type == "assignment" or member.name in private:
                member.restricted = member.name in private
        return members

    def _symbols(self, call: Node, *methods: str) -> list[Name]:
        method = call.child_by_field_name("method")
        if not method or self._text(method) not in methods or call.child_by_field_name("receiver"):
            return []
        symbols = children_of(call.child_by_field_name("arguments"), "simple_symbol")
        return [Name(self._text(symbol)[1:], symbol) for symbol in symbols]


class PhpFinder(Finder):
    """Keeps a property's `$`, which tells it from a method of the same name."""

    wrappers = frozenset({"expression_statement"})
    scopes = frozenset(
        {"declaration_list", "enum_declaration_list", "namespace_definition", "compound_statement"}
        | {"if_statement", "else_clause", "try_statement"}
    )

    def _names(self, node: Node) -> list[Name]:
        if node.type == "function_call_expression":
            defined = _DEFINE.match(self._source, node.start_byte, node.end_byte)
            return [Name(defined[1].decode(), node)] if defined else []
        elements = children_of(node, "const_element", "property_element")
        return self._declared(elements) or super()._names(node)

    def _long_value(self, node: Node, declarator: Node, stop: int) -> int | None:
        defined = _DEFINE.match(self._source, node.start_byte, stop)
        if defined and stop - defined.end() > LONGEST_VALUE:
            return defined.end()
        return super()._long_value(node, declarator, stop)

    def _inner(self, node: Node, depth: int) -> list[Definition]:
        parameters = node.child_by_field_name("parameters")
        return list(self._within(parameters, depth)) if parameters else []


class ShellFinder(Finder):
    """Also finds functions that are defined under a condition."""

    scopes = frozenset({"if_statement", "else_clause", "elif_clause", "compound_statement"})
