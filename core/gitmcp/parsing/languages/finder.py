"""The walk over a syntax tree that finds definitions, which each language adjusts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from gitmcp.parsing.grammars import Grammar
from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.nodes import child_of, first_named, is_comment, last_line, value_of

MAX_DEPTH = 24
MAX_SIGNATURE = 4000
_MAX_NAMES = 200
LONGEST_VALUE = 60
NAME = re.compile(r"[^\s()\[\]{}\"',]{1,120}")
_LABELS = {"private": True, "protected": False, "public": False}


class Name(NamedTuple):
    """A name, and the part of a declaration that is its alone: `*b = 0` in `int a, *b = 0`."""

    text: str
    declarator: Node


class Finder:
    """Finds the definitions in one file."""

    wrappers: frozenset[str] = frozenset()
    """Nodes that enclose one definition, and start where it is taken to start."""
    scopes: frozenset[str] = frozenset()
    """Nodes that definitions stand in. A function's body is not one: its locals are its own."""
    bodies: tuple[str, ...] = ()
    """Nodes that end a signature, where the grammar has no `body` field."""
    annotations: tuple[str, ...] = ()
    """Nodes that stand between a definition and its comment."""
    comments_after_signature: tuple[str, ...] = ("comment",)
    doc_markers: tuple[str, ...] = ("///", "/**", "/*!", "//!")

    def __init__(self, source: bytes, grammar: Grammar) -> None:
        self._source = source
        self._containers = set(grammar.containers.split())
        self._values = set(grammar.values.split())
        self._defining = self._containers | self._values | set(grammar.leaves.split())
        self._entered = self.wrappers | self.scopes | {"ERROR"}
        # By a node's id. The library's own look-up slows with each comment before the node.
        self._before: dict[int, Node] = {}
        self._after: dict[int, Node] = {}

    def find(self, root: Node) -> list[Definition]:
        return list(self._within(root, 0))

    def _within(self, parent: Node, depth: int, restricted: bool = False) -> Iterator[Definition]:
        if depth > MAX_DEPTH:
            return
        restricted = restricted or self._is_private_scope(parent)
        for node in self._linked(parent):
            if node.type in ("access_specifier", "identifier"):
                restricted = _LABELS.get(self._text(node), restricted)
            elif node.type in self._defining and (names := self._valid_names(node)):
                definition = self._define(node, names[0])
                definition.restricted = restricted
                if node.type in self._containers:
                    definition.children = self._members(node, depth + 1)
                    if self._body(node) is None:
                        for child in definition.children:
                            child.embedded = True
                elif inner := self._inner(node, depth + 1):
                    definition.children = [replace(child, embedded=True) for child in inner]
                yield from self._each(definition, node, names) if names[1:] else [definition]
            elif self._enters(node, parent):
                yield from self._within(node, depth + 1, restricted)

    def _linked(self, parent: Node) -> list[Node]:
        children = parent.named_children
        for before, node in pairwise(children):
            self._before[node.id], self._after[before.id] = before, node
        return children

    def _members(self, node: Node, depth: int) -> list[Definition]:
        return list(self._within(node, depth))

    def _inner(self, node: Node, depth: int) -> list[Definition]:
        """Properties that something other than a type declares, such as a constructor."""
        return []

    def _enters(self, node: Node, parent: Node) -> bool:
        return node.type in self._entered

    def _is_private_scope(self, node: Node) -> bool:
        return False

    def _is_value(self, node: Node) -> bool:
        return node.type in self._values

    def _names(self, node: Node) -> list[Name]:
        return self._named(node.child_by_field_name("name"))

    def _named(self, *nodes: Node | None) -> list[Name]:
        return [Name(self._text(node), node) for node in nodes if node]

    def _declared(self, declarators: list[Node]) -> list[Name]:
        """Of declarators that each start with their name."""
        return [Name(self._text(first_named(node) or node), node) for node in declarators]

    def _valid_names(self, node: Node) -> list[Name]:
        names = (
            Name(re.sub(r"(?<=\w)\s*<.*", "", text, flags=re.DOTALL).strip("`"), declarator)
            for text, declarator in self._names(node)[:_MAX_NAMES]
        )
        return [name for name in names if NAME.fullmatch(name.text)]

    def _body(self, node: Node) -> Node | None:
        return node.child_by_field_name("body") or (
            child_of(node, *self.bodies) if self.bodies else None
        )

    def _start(self, node: Node) -> Node:
        """The first node of the signature."""
        return node

    def _last_line(self, node: Node) -> int:
        return last_line(node)

    def _outer(self, node: Node) -> Node:
        while self.wrappers and (parent := node.parent) and parent.type in self.wrappers:
            if not _only(node, parent):
                break
            node = parent
        return node

    def _define(self, node: Node, name: Name) -> Definition:
        outer, start, is_value = self._outer(node), self._start(node), self._is_value(node)
        first, comments = self._comments_above(start if outer is node else outer)
        end = self._last_line(outer) + 1
        if is_value and not comments:
            comments = self._comment_beside(outer)
        stop = self._signature_end(node, name)
        signature = self._slice(start.start_byte, stop)
        header_end = min(end, start.start_point[0] + signature.count("\n") + 1)
        if (cut := self._long_value(node, name.declarator, stop)) is not None:
            signature = self._slice(start.start_byte, cut)
        *owners, own = re.split(r"::|\.(?:prototype\.)?", name.text)
        return Definition(
            name=own or name.text,
            owner=owners[-1] if owners and own else "",
            first=first,
            end=end,
            line=start.start_point[0],
            signature=signature[:MAX_SIGNATURE],
            header_end=header_end,
            documentation="\n".join(comments),
            node_type=node.type,
            exported=False,
            is_value=is_value,
            has_doc_comment=any(comment.startswith(self.doc_markers) for comment in comments),
        )

    def _each(self, shared: Definition, node: Node, names: list[Name]) -> Iterator[Definition]:
        """`int a, b` gives `int a` and `int b`, so that a third name changes neither."""
        starts = [name.declarator.start_byte for name in names]
        prefix = self._source[self._start(node).start_byte : starts[0]].decode(errors="replace")
        stops = [*starts[1:], self._signature_end(node, names[-1])]
        for name, start, stop in zip(names, starts, stops, strict=True):
            own = self._slice(start, self._long_value(node, name.declarator, stop) or stop)
            signature = (prefix + own.rstrip(","))[:MAX_SIGNATURE]
            yield replace(shared, name=name.text, signature=signature)

    def _signature_end(self, node: Node, name: Name) -> int:
        body = self._body(node)
        stop = body.start_byte if body else node.end_byte
        comments = (c.start_byte for c in node.children if c.type in self.comments_after_signature)
        return next((at for at in comments if name.declarator.start_byte < at < stop), stop)

    def _long_value(self, node: Node, declarator: Node, stop: int) -> int | None:
        """Where a value starts that is too long to be part of a signature."""
        if stop - declarator.start_byte <= LONGEST_VALUE or not self._is_value(node):
            return None
        value = value_of(node)
        if value and declarator.start_byte < value.start_byte < stop:
            return value.start_byte if value.end_byte - value.start_byte > LONGEST_VALUE else None
        for part in (*declarator.children, *node.children):
            if part.type == "=" and declarator.start_byte < part.end_byte < stop - LONGEST_VALUE:
                return part.end_byte
        return None

    def _comments_above(self, node: Node) -> tuple[int, list[str]]:
        """With the line on which they and the annotations start."""
        first, comments = node.start_point[0], []
        above = self._previous(node)
        while above and (is_comment(above) or above.type in self.annotations):
            if last_line(above) < first - 1:
                break
            before = self._previous(above)
            follows_code = before and self._last_line(before) == above.start_point[0]
            if follows_code and before and before.type not in self.annotations:
                break  # It remarks on the line that it ends.
            first = above.start_point[0]
            if is_comment(above):
                comments.append(self._text(above))
            above = before
        return first, comments[::-1]

    def _comment_beside(self, node: Node) -> list[str]:
        after = self._after.get(node.id)
        if after and is_comment(after) and after.start_point[0] == last_line(node):
            return [text] if (text := self._text(after)).startswith(self.doc_markers) else []
        return []

    def _previous(self, node: Node) -> Node | None:
        """Some grammars put the comment on a body's first definition before the body."""
        if before := self._before.get(node.id):
            return before
        parent = node.parent
        opens_it = parent is not None and parent.start_byte == node.start_byte
        return self._before.get(parent.id) if parent and opens_it else None

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def _slice(self, start: int, stop: int) -> str:
        return self._source[start:stop].decode(errors="replace").rstrip()


def _only(node: Node, parent: Node) -> bool:
    if parent.named_child_count > 12:
        return False
    return sum(sibling.type == node.type for sibling in parent.named_children) == 1
