"""The names that a Python module defines or imports, read without running it."""

import re
from collections.abc import Iterator

from pydantic import BaseModel
from tree_sitter import Node

from gitmcp.parsing.grammars import GRAMMARS
from gitmcp.text.lines import Lines

_SCOPES = frozenset(
    {"block", "if_statement", "else_clause", "elif_clause", "try_statement", "except_clause"}
)
_DOTTED = re.compile(r"[\w.]+")
_DEEPEST = 8


class Symbol(BaseModel):
    """A module, class, function or variable. Lines count from 0, and ranges leave out their end."""

    first: int = 0
    header_end: int = 0
    """Where its signature and docstring end."""
    end: int = 0
    is_documented: bool = False
    is_class: bool = False
    alias_of: str = ""
    """Another name in the same module."""
    imported_from: str = ""
    """A dotted name, with a relative import's leading dots."""
    bases: list[str] = []
    members: dict[str, "Symbol"] = {}
    starred: list[str] = []
    """The modules from which a module imports every name."""
    exported: list[str] = []
    """A module's `__all__`."""


def read_module(path: str, text: str) -> str:
    """Its `Symbol`, as JSON."""
    lines = Lines(text)
    root = GRAMMARS["py"].parser().parse(text.encode()).root_node
    module = Symbol(end=len(lines))
    if docstring := _docstring(root):
        module.first, module.header_end = docstring.start_point.row, _end(docstring)
        module.is_documented = True
    _add_members(module, root, lines, 0)
    return module.model_dump_json(exclude_defaults=True)


def _add_members(owner: Symbol, body: Node, lines: Lines, depth: int) -> None:
    for statement in body.named_children if depth < _DEEPEST else ():
        if statement.type in _SCOPES:
            _add_members(owner, statement, lines, depth + 1)
        for name, symbol in _bound(owner, statement, lines, depth):
            # Of overloads, a property's accessors and fallbacks, the documented one stands for all.
            known = owner.members.get(name)
            is_better = known and symbol.is_documented and not known.is_documented
            if not known or is_better or (known.imported_from and symbol.is_class):
                owner.members[name] = symbol


def _bound(owner: Symbol, node: Node, lines: Lines, depth: int) -> Iterator[tuple[str, Symbol]]:
    definition = node.child_by_field_name("definition") or node
    if definition.type in ("class_definition", "function_definition"):
        yield _field(definition, "name"), _defined(node, definition, lines, depth)
    elif node.type in ("import_statement", "import_from_statement"):
        yield from _imported(owner, node)
    elif node.type == "type_alias_statement":
        yield _field(node, "left").partition("[")[0], _variable(node, lines)
    elif node.type == "expression_statement":
        names, value = _assigned(node)
        if names == ["__all__"]:
            owner.exported += re.findall(r"""["'](\w+)["']""", _text(value))
        for name in filter(str.isidentifier, names):
            variable = _variable(node, lines)
            if value and value.type in ("identifier", "attribute") and not variable.is_documented:
                variable.alias_of = _text(value)
            yield name, variable


def _defined(outer: Node, definition: Node, lines: Lines, depth: int) -> Symbol:
    body = definition.child_by_field_name("body")
    docstring = _docstring(body) if body else None
    colon = next((child for child in definition.children if child.type == ":"), definition)
    symbol = Symbol(
        first=outer.start_point.row,
        header_end=_end(docstring or colon),
        end=_end(outer),
        is_documented=docstring is not None,
        is_class=definition.type == "class_definition",
    )
    if symbol.is_class and body:
        bases = definition.child_by_field_name("superclasses")
        named = (_DOTTED.match(_text(base)) for base in (bases.named_children if bases else ()))
        symbol.bases = [base[0] for base in named if base]
        _add_members(symbol, body, lines, depth + 1)
        _add_attributes(symbol, body, lines)
    return symbol


def _add_attributes(owner: Symbol, body: Node, lines: Lines) -> None:
    """Those that the constructor sets."""
    for method in body.named_children:
        statements = method.child_by_field_name("body")
        if statements and _field(method, "name") == "__init__":
            for statement in statements.named_children:
                for target in _assigned(statement)[0]:
                    name, variable = target.removeprefix("self."), _variable(statement, lines)
                    known = owner.members.get(name)
                    is_better = not known or (variable.is_documented and not known.is_documented)
                    if name != target and name.isidentifier() and is_better:
                        owner.members[name] = variable


def _imported(owner: Symbol, node: Node) -> Iterator[tuple[str, Symbol]]:
    module = _field(node, "module_name")
    prefix = module if module.endswith(".") or not module else f"{module}."
    if any(child.type == "wildcard_import" for child in node.children):
        owner.starred.append(module)
    for each in node.children_by_field_name("name"):
        name, alias = _field(each, "name") or _text(each), _field(each, "alias")
        name = name if alias else name.partition(".")[0]
        yield alias or name, Symbol(imported_from=prefix + name)


def _assigned(statement: Node) -> tuple[list[str], Node | None]:
    names, node = [], statement.named_child(0) if statement.named_child_count else None
    while node and node.type in ("assignment", "augmented_assignment"):
        names.append(_field(node, "left"))
        node = node.child_by_field_name("right")
    return names, node


def _variable(statement: Node, lines: Lines) -> Symbol:
    """Documented by `#:` comments above it or beside it, or by a string after it."""
    first = line = statement.start_point.row
    while first and lines.all[first - 1].lstrip().startswith("#:"):
        first -= 1
    following = statement.next_named_sibling
    string = _string_in(following) if following else None
    end = _end(string or statement)
    is_documented = first < line or string is not None or "#:" in lines.all[line]
    return Symbol(first=first, header_end=end, end=end, is_documented=is_documented)


def _docstring(body: Node) -> Node | None:
    statement = next((each for each in body.named_children if each.type != "comment"), None)
    return _string_in(statement) if statement else None


def _string_in(statement: Node) -> Node | None:
    is_expression = statement.type == "expression_statement" and statement.named_child_count
    inner = statement.named_child(0) if is_expression else None
    return inner if inner and inner.type == "string" else None


def _end(node: Node) -> int:
    return node.end_point.row + 1


def _field(node: Node, name: str) -> str:
    return _text(node.child_by_field_name(name))


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""
