"""Python's definitions, with docstrings and documented attributes."""

import re
from dataclasses import replace

from tree_sitter import Node

from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.finder import Finder, Name
from gitmcp.parsing.languages.nodes import children_of, first_named, is_comment, last_line

_PROPERTY = re.compile(rb"@[\w.]*property\s")


class PythonFinder(Finder):
    """Reads attribute documentation as Sphinx does: a `#:` comment, or a string that follows."""

    wrappers = frozenset({"decorated_definition", "expression_statement"})
    scopes = frozenset(
        {"block", "if_statement", "else_clause", "elif_clause", "try_statement", "except_clause"}
    )
    doc_markers = ("#:",)

    def _names(self, node: Node) -> list[Name]:
        return self._named(node.child_by_field_name("name") or node.child_by_field_name("left"))

    def _define(self, node: Node, name: Name) -> Definition:
        definition = super()._define(node, name)
        if docstring := self._docstring(node):
            decorators = self._source[self._outer(node).start_byte : node.start_byte]
            definition.is_value |= _PROPERTY.search(decorators) is not None
            definition.header_end = last_line(docstring) + 1
            definition.end = max(definition.end, definition.header_end)
            definition.documentation, definition.has_doc_comment = self._text(docstring), True
        return definition

    def _docstring(self, node: Node) -> Node | None:
        if body := self._body(node):
            statement = first_named(body)
        else:
            statement = self._after.get(self._outer(node).id)
            if statement and is_comment(statement):
                statement = self._after.get(statement.id)
        if statement is None or statement.type != "expression_statement":
            return None
        string = first_named(statement)
        return string if string and string.type == "string" else None

    def _members(self, node: Node, depth: int) -> list[Definition]:
        members = super()._members(node, depth)
        for method in children_of(self._body(node), "function_definition"):
            if self._names(method)[0].text == "__init__" and (body := self._body(method)):
                self._linked(method)  # The first attribute's comment stands before the body.
                members += (
                    replace(found, owner="", embedded=True)
                    for found in self._within(body, depth + 1)
                    if found.owner == "self" and found.has_doc_comment
                )
        return sorted(members, key=lambda member: member.first)
