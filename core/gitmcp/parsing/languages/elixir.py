"""Elixir's definitions, which its grammar reads as ordinary calls."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.finder import MAX_DEPTH, MAX_SIGNATURE, NAME, Finder
from gitmcp.parsing.languages.nodes import child_of, children_of, is_comment, last_line

_MODULES = {"defmodule", "defprotocol", "defimpl"}
_STRUCTS = {"defstruct", "defexception"}
_TYPES = {"@type", "@typep", "@opaque"}
_PRIVATE = {"defp", "defmacrop", "defguardp", "defnp", "@typep"}
_FUNCTIONS = {
    *("def", "defmacro", "defguard", "defdelegate", "defn", "@callback", "@macrocallback"),
    *_TYPES,
    *_PRIVATE,
}
_DOCS = {"@doc", "@typedoc"}
_ANNOTATIONS = {*_DOCS, "@spec", "@impl", "@deprecated", "@since"}
_RESERVED = {
    *("@moduledoc", "@shortdoc", "@behaviour", "@compile", "@derive", "@dialyzer"),
    *("@enforce_keys", "@external_resource", "@optional_callbacks", "@before_compile"),
    *("@after_compile", "@on_load", "@on_definition", "@fallback_to_any", "@tag", "@moduletag"),
}
_BLOCKS = ("do_block", "else_block")


@dataclass
class _Preamble:
    """The attributes and comments that apply to the next definition."""

    first: int | None = None
    documentation: str = ""
    comments: list[str] = field(default_factory=list)
    hidden: bool = False
    annotated: bool = False


class ElixirFinder(Finder):
    """Joins a function's attributes and clauses into one definition."""

    def find(self, root: Node) -> list[Definition]:
        return self._block(root, 0)

    def _block(self, block: Node, depth: int) -> list[Definition]:
        found: list[Definition] = []
        preamble, previous_end = _Preamble(), -1
        for node in block.named_children if depth <= MAX_DEPTH else ():
            keyword, arguments = self._call(node)
            row = node.start_point[0]
            if not preamble.annotated and row > previous_end + 1:
                preamble = _Preamble()
            if preamble.first is None and row > previous_end:
                preamble.first = row
            previous_end = last_line(node)
            if keyword in _ANNOTATIONS:
                self._annotate(preamble, keyword, arguments)
            elif defined := list(self._defined(node, keyword, arguments, preamble, depth)):
                if found and _is_clause_of(found[-1], defined[0]):
                    found[-1].end = defined[0].end
                else:
                    found += defined
                preamble = _Preamble()
            elif is_comment(node):
                if preamble.first is not None:  # Or else it remarks on the line that it ends.
                    preamble.comments.append(self._text(node))
            elif not preamble.annotated:
                preamble = _Preamble()
        return found

    def _annotate(self, preamble: _Preamble, keyword: str, arguments: list[Node]) -> None:
        preamble.annotated = True
        value = self._text(arguments[0]) if arguments else ""
        if keyword in _DOCS and arguments and arguments[0].type != "keywords":
            preamble.hidden = value == "false"
            preamble.documentation = "" if preamble.hidden else value

    def _defined(
        self, node: Node, keyword: str, arguments: list[Node], preamble: _Preamble, depth: int
    ) -> Iterator[Definition]:
        if not arguments or not (keyword in _MODULES | _FUNCTIONS | _STRUCTS or keyword[:1] == "@"):
            yield from self._nested(node, keyword, depth)
            return
        head, row = arguments[0], node.start_point[0]
        definition = Definition(
            name=keyword[1:],
            owner="",
            first=row if preamble.first is None else preamble.first,
            end=last_line(node) + 1,
            line=row,
            signature=self._slice(node.start_byte, head.end_byte)[:MAX_SIGNATURE],
            header_end=last_line(head) + 1,
            documentation=preamble.documentation,
            node_type=keyword,
            exported=False,
            restricted=preamble.hidden or keyword in _PRIVATE,
            is_value=keyword in _TYPES,
            has_doc_comment=bool(preamble.documentation),
        )
        if keyword in _MODULES:
            yield self._module(definition, node, head, depth)
        elif keyword in _FUNCTIONS:
            definition.name, definition.arities = self._head(head)
            if keyword == "defmacro":
                definition.children = self._nested(node, "quote", depth)
            if NAME.fullmatch(definition.name):
                yield definition
        elif keyword in _STRUCTS:
            for name in self._fields(head):
                yield replace(definition, name=name, signature=f"{keyword} :{name}", is_value=True)
        elif keyword not in _RESERVED and not preamble.annotated:
            # A constant cannot have a `@doc`, so a comment is all that describes it.
            documentation = "\n".join(preamble.comments)
            yield replace(definition, documentation=documentation, restricted=True, is_value=True)

    def _nested(self, node: Node, keyword: str, depth: int) -> list[Definition]:
        """What is defined under `if` or `for`. A `quote` defines things in some other module."""
        blocks = [node] if node.type in ("ERROR", "else_block") else children_of(node, *_BLOCKS)
        found = [each for block in blocks for each in self._block(block, depth + 1)]
        return [replace(each, restricted=True) for each in found] if keyword == "quote" else found

    def _module(self, module: Definition, node: Node, alias: Node, depth: int) -> Definition:
        written = self._text(alias).removeprefix("__MODULE__.")
        qualified = written if NAME.fullmatch(written) else "_"
        module.owner, _, module.name = qualified.rpartition(".")
        module.children = self._nested(node, module.node_type, depth)
        if module.node_type == "defimpl":
            module.is_extension = module.restricted = True
        for attribute in children_of(child_of(node, "do_block"), "unary_operator"):
            keyword, arguments = self._call(attribute)
            if keyword == "@moduledoc" and arguments and arguments[0].type != "keywords":
                if (text := self._text(arguments[0])) == "false":
                    module.restricted = True
                else:
                    module.documentation, module.has_doc_comment = text, True
                    module.header_end = last_line(attribute) + 1
        return module

    def _call(self, node: Node) -> tuple[str, list[Node]]:
        """The name and arguments of a call, or of an attribute with its `@`."""
        prefix = ""
        if node.type == "unary_operator" and self._source.startswith(b"@", node.start_byte):
            prefix, node = "@", node.child_by_field_name("operand") or node
        target = node.child_by_field_name("target")
        if target is None or target.type != "identifier":
            return "", []
        arguments = child_of(node, "arguments")
        listed = arguments.named_children if arguments else []
        return prefix + self._text(target), [each for each in listed if not is_comment(each)]

    def _head(self, head: Node) -> tuple[str, range]:
        while self._operator(head) in ("when", "::") and (left := head.child_by_field_name("left")):
            head = left
        if operator := self._operator(head):
            arity = 2 if head.type == "binary_operator" else 1
            return operator, range(arity, arity + 1)
        if head.type == "identifier":
            return self._text(head), range(1)
        name, parameters = self._call(head)
        optional = sum(self._operator(parameter) == "\\\\" for parameter in parameters)
        arities = range(len(parameters) - optional, len(parameters) + 1)
        return "" if name == "unquote" else name, arities

    def _operator(self, node: Node) -> str:
        operator = node.child_by_field_name("operator")
        return self._text(operator) if operator else ""

    def _fields(self, fields: Node) -> list[str]:
        keywords = fields if fields.type == "keywords" else child_of(fields, "keywords")
        keys = (pair.child_by_field_name("key") for pair in children_of(keywords, "pair"))
        names = self._named(*children_of(fields, "atom"), *keys)
        return [name.text.strip().strip(":") for name in names]


def _is_clause_of(function: Definition, clause: Definition) -> bool:
    same = (function.node_type, function.name) == (clause.node_type, clause.name)
    arity = bool(clause.arities) and function.arities.stop == clause.arities.stop
    return same and arity and not clause.documentation
