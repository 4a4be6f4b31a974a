"""Finding a source file's definitions with tree-sitter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from tree_sitter import Node

from gitmcp.parsing.grammars import Grammar

_MAX_DEPTH = 24
_MAX_SIGNATURE = 4000
_COMMENTS_KEPT = 100
_COMMENT_RUN = re.compile(rb"\n[ \t]*+#.*+(?:\n[ \t]*+(?:#.*+|(?=\n))){%d,}+" % _COMMENTS_KEPT)

# Nodes that dress one definition, and start where it is taken to start.
_WRAPPERS = {
    *("decorated_definition", "export_statement", "lexical_declaration", "variable_declaration"),
    *("expression_statement", "template_declaration", "type_declaration", "const_declaration"),
    *("var_declaration", "ambient_declaration"),
}
# Nodes that definitions stand in. A function's body is not among them: its locals are its own.
_PASSED_THROUGH = _WRAPPERS | {
    *("block", "class_body", "interface_body", "enum_body", "enum_body_declarations"),
    *("declaration_list", "field_declaration_list", "body_statement", "statement_block"),
    *("if_statement", "else_clause", "elif_clause", "try_statement", "except_clause"),
    *("preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif", "linkage_specification"),
    *("var_spec_list", "singleton_class", "companion_object", "namespace_definition"),
    *("compound_statement", "declaration", "parenthesized_expression", "ERROR"),
}
_ABOVE = ("comment", "attribute_item", "decorator")
_FUNCTIONS = ("function_expression", "arrow_function", "generator_function", "class")
_LABELS = {"private": True, "protected": False, "public": False}
_LONGEST_VALUE = 60
_NAME = re.compile(r"[^\s()\[\]{}\"',]{1,120}")


@dataclass
class Definition:
    """Lines count from 0, and ranges leave out their end."""

    name: str
    owner: str
    """A type that the definition names as its own, as a Go method does its receiver."""
    first: int
    """Where it starts, with its comments and decorators."""
    end: int
    line: int
    """Where its signature starts."""
    signature: str
    header_end: int
    """Where its signature and documentation end."""
    documentation: str
    node_type: str
    exported: bool
    restricted: bool = False
    """Whether it follows a `private` label, in Ruby or C++."""
    children: list["Definition"] = field(default_factory=list)


def find_definitions(text: str, grammar: Grammar) -> list[Definition]:
    source = text.encode()
    parsed = _COMMENT_RUN.sub(_thinned, source) if grammar.name == "python" else source
    root = grammar.parser().parse(parsed).root_node
    return list(_Finder(source, grammar).within(root, 0))


def _thinned(run: re.Match[bytes]) -> bytes:
    """At each comment, Python's grammar reads on to the end of the run. Spaces cost it nothing."""
    lines = run[0].split(b"\n")
    for number, line in enumerate(lines[:-_COMMENTS_KEPT]):
        if b'"""' not in line and b"'''" not in line:  # It may be the end of a string.
            lines[number] = b" " * len(line)
    return b"\n".join(lines)


class _Finder:
    def __init__(self, source: bytes, grammar: Grammar) -> None:
        self._source = source
        self._containers = set(grammar.containers.split())
        self._defining = self._containers | set(grammar.leaves.split())
        self._before: dict[int, Node] = {}
        """By a node's id. The library's own look-up slows with each comment before the node."""

    def within(self, parent: Node, depth: int) -> Iterator[Definition]:
        if depth > _MAX_DEPTH:
            return
        restricted = parent.parent is not None and parent.parent.type == "class_specifier"
        children = parent.named_children
        self._before |= {node.id: before for before, node in pairwise(children)}
        for node in children:
            if node.type in ("access_specifier", "identifier"):
                restricted = _LABELS.get(self._text(node), restricted)
            elif node.type in self._defining and (name := self._name(node)):
                definition = self._define(node, name)
                definition.restricted = restricted
                if node.type in self._containers:
                    definition.children = list(self.within(node, depth + 1))
                yield definition
            elif node.type in _PASSED_THROUGH or _is_module_closure(node, parent):
                yield from self.within(node, depth + 1)

    def _name(self, node: Node) -> str | None:
        if node.type.endswith("_specifier") and node.child_by_field_name("body") is None:
            return None
        value = _value(node)
        if node.type == "assignment_expression" and not (value and value.type in _FUNCTIONS):
            return None
        if (
            node.type == "variable_declarator"
            and value
            and self._text(value).startswith("require(")
        ):
            return None
        named = next(filter(None, map(node.child_by_field_name, _name_fields(node))), None)
        is_function = False
        while named is not None and named.type.endswith("declarator"):
            is_function |= named.type == "function_declarator"
            named = (
                named.child_by_field_name("declarator")
                or named.child_by_field_name("name")
                or next(iter(named.named_children), None)
            )
        if named is None or (node.type == "declaration" and not is_function):
            return None
        name = re.sub(r"<.*", "", self._text(named), flags=re.DOTALL)
        return name if _NAME.fullmatch(name) else None

    def _define(self, node: Node, written: str) -> Definition:
        outer, exported = node, False
        while (parent := outer.parent) and parent.type in _WRAPPERS and _only(outer, parent):
            outer, exported = parent, exported or parent.type == "export_statement"
        first, comments = outer.start_point[0], []
        above = self._previous(outer)
        while above and above.type.endswith(_ABOVE) and _last_line(above) == first - 1:
            before = self._previous(above)
            if before and _last_line(before) == above.start_point[0]:
                break  # It remarks on the line that it ends.
            first = above.start_point[0]
            if above.type.endswith("comment"):
                comments.append(self._text(above))
            above = before

        value = _value(node)
        holder = value if value and value.type in _FUNCTIONS else node
        body = holder.child_by_field_name("body") or next(
            (child for child in node.children if child.type == "function_body"), None
        )
        stop = body.start_byte if body else node.end_byte
        inner = (c.start_byte for c in node.children if c.type == "comment" and c.start_byte < stop)
        signature = self._source[node.start_byte : next(inner, stop)].decode().rstrip()
        header_end = node.start_point[0] + signature.count("\n") + 1
        is_data = value and not body and node.type != "type_alias_declaration"
        if value and is_data and value.end_byte - value.start_byte > _LONGEST_VALUE:
            signature = self._source[node.start_byte : value.start_byte].decode().rstrip()
        documentation = "\n".join(reversed(comments))
        if docstring := _docstring(body):
            header_end, documentation = _last_line(docstring) + 1, self._text(docstring)

        *owners, name = re.split(r"::|\.(?:prototype\.)?", written)
        if receiver := node.child_by_field_name("receiver"):
            owners = re.findall(r"\w+", re.sub(r"\[.*\]", "", self._text(receiver)))
        return Definition(
            name=name or written,
            owner=owners[-1] if owners else "",
            first=first,
            end=_last_line(outer) + 1,
            line=node.start_point[0],
            signature=signature[:_MAX_SIGNATURE],
            header_end=header_end,
            documentation=documentation,
            node_type=node.type,
            exported=exported,
        )

    def _previous(self, node: Node) -> Node | None:
        """Some grammars put the comment on a body's first definition before the body."""
        if before := self._before.get(node.id):
            return before
        parent = node.parent
        opens_it = parent is not None and parent.start_byte == node.start_byte
        return self._before.get(parent.id) if parent and opens_it else None

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")


def _name_fields(node: Node) -> tuple[str, ...]:
    return ("type",) if node.type == "impl_item" else ("name", "declarator", "left", "property")


def _value(node: Node) -> Node | None:
    return node.child_by_field_name("value") or node.child_by_field_name("right")


def _only(node: Node, parent: Node) -> bool:
    if parent.named_child_count > 12:
        return False
    return sum(sibling.type == node.type for sibling in parent.named_children) == 1


def _last_line(node: Node) -> int:
    row, column = node.end_point
    return row - 1 if column == 0 and row > node.start_point[0] else row


def _docstring(body: Node | None) -> Node | None:
    if body is None or body.type != "block" or not body.named_child_count:
        return None
    statement = body.named_child(0)
    if statement is None or statement.type != "expression_statement":
        return None
    string = statement.named_child(0)
    return string if string and string.type == "string" else None


def _is_module_closure(node: Node, parent: Node) -> bool:
    """`(function () { … })()`, in which older JavaScript keeps a whole module."""
    if node.type == "call_expression":
        called = node.child_by_field_name("function")
        return called is not None and called.type in (*_FUNCTIONS, "parenthesized_expression")
    return node.type in _FUNCTIONS and parent.type in (
        "parenthesized_expression",
        "call_expression",
    )
