"""The definitions of C, C++, Go and Rust."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.finder import Finder, Name
from gitmcp.parsing.languages.nodes import child_of, children_of

_RECORDS = frozenset({"struct_specifier", "union_specifier", "enum_specifier"})
_CONSTANT = {"const", "constexpr", "constinit", "extern"}
_AFTER_MACRO = re.compile(r"\s(/[/*].*)")


class CFinder(Finder):
    """Finds the names inside the declarators of C and C++."""

    wrappers = frozenset({"template_declaration"})
    scopes = _RECORDS | frozenset(
        {"declaration_list", "field_declaration_list", "enumerator_list", "linkage_specification"}
        | {"preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif", "namespace_definition"}
        | {"compound_statement", "declaration", "field_declaration", "if_statement"}
        | {"else_clause", "try_statement"}
    )
    doc_markers = ("/",)

    def _names(self, node: Node) -> list[Name]:
        if node.type.endswith("_specifier") and self._body(node) is None:
            return []
        declarators = node.children_by_field_name("declarator")
        if node.type == "declaration" and not self._is_constant(node):
            declarators = [each for each in declarators if _unwrapped(each)[1]][:1]
        elif not node.type.endswith("declaration"):
            declarators = declarators[:1]
        names = [Name(self._text(name), at) for at in declarators if (name := _unwrapped(at)[0])]
        return super()._names(node) or names

    def _is_constant(self, declaration: Node) -> bool:
        """Or an `extern` variable. Other variables are mostly locals of a misread function."""
        specifiers = children_of(declaration, "type_qualifier", "storage_class_specifier")
        is_local = declaration.parent and declaration.parent.type == "compound_statement"
        return not is_local and any(self._text(each) in _CONSTANT for each in specifiers)

    def _comment_beside(self, node: Node) -> list[str]:
        if node.type == "preproc_def":  # It takes in the rest of its line.
            return _AFTER_MACRO.findall(self._text(node))[:1]
        return super()._comment_beside(node)

    def _is_value(self, node: Node) -> bool:
        declarator = node.child_by_field_name("declarator")
        is_method = declarator and _unwrapped(declarator)[1] and "(*" not in self._text(declarator)
        return super()._is_value(node) and not is_method

    def _members(self, node: Node, depth: int) -> list[Definition]:
        if node.type != "type_definition":
            return super()._members(node, depth)
        record = node.child_by_field_name("type")
        return super()._members(record, depth) if record and record.type in _RECORDS else []

    def _is_private_scope(self, node: Node) -> bool:
        parent = node.parent if node.type == "field_declaration_list" else None
        return parent is not None and parent.type == "class_specifier"


class GoFinder(Finder):
    """Gives a method to its receiver's type."""

    wrappers = frozenset({"type_declaration", "const_declaration", "var_declaration"})
    scopes = frozenset({"var_spec_list", "struct_type", "interface_type", "field_declaration_list"})
    doc_markers = ("/",)

    def _names(self, node: Node) -> list[Name]:
        return self._named(*(name for name in node.children_by_field_name("name") if name.is_named))

    def _define(self, node: Node, name: Name) -> Definition:
        definition = super()._define(node, name)
        if receiver := node.child_by_field_name("receiver"):
            words = re.findall(r"\w+", re.sub(r"\[.*\]", "", self._text(receiver)))
            definition.owner = words[-1] if words else ""
        return definition

    def _each(self, shared: Definition, node: Node, names: list[Name]) -> Iterator[Definition]:
        """In `a, b = 1, 2`, a name's value does not follow it."""
        return (replace(shared, name=name.text) for name in names)


class RustFinder(Finder):
    """Names an `impl` block after its type."""

    scopes = frozenset({"declaration_list", "field_declaration_list", "enum_variant_list"})
    annotations = ("attribute_item",)
    doc_markers = ("///", "/**")

    def _names(self, node: Node) -> list[Name]:
        return self._named(node.child_by_field_name("type" if node.type == "impl_item" else "name"))

    def _body(self, node: Node) -> Node | None:
        body = super()._body(node)
        is_tuple = node.type == "enum_variant" and not child_of(node, "field_declaration_list")
        return None if is_tuple else body

    def _define(self, node: Node, name: Name) -> Definition:
        definition = super()._define(node, name)
        definition.is_extension = node.type == "impl_item"
        return definition


def _unwrapped(declarator: Node) -> tuple[Node | None, bool]:
    """A declarator's name, and whether it has parameters."""
    named: Node | None = declarator
    is_function = False
    while named is not None and named.type.endswith("declarator"):
        is_function |= named.type == "function_declarator"
        named = named.child_by_field_name("declarator") or next(iter(named.named_children), None)
    return named, is_function
