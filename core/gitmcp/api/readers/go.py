"""The symbols of one file of a Go package."""

import re

from tree_sitter import Node

from gitmcp.api.readers.syntax import (
    DEPRECATED,
    UNPARSED,
    children,
    field,
    flat,
    head,
    line,
    text,
    without_comments,
)
from gitmcp.api.symbols import Access, Kind, Parameter, Passing, Signature, Symbol, Trait, Type
from gitmcp.api.symbols import builtin as builtin_type
from gitmcp.parsing.languages.nodes import child_of

_IMPORT = re.compile(r'([\w.]+)? *"([^"]+)"')
_PREDECLARED = re.compile(r"u?int\d*|uintptr|float\d+|complex\d+|string|bool|byte|rune|any")
_SYNONYMS = {"interface{}": "any", "uint8": "byte", "int32": "rune"}
_STANDARD = {
    "error": "Error",
    "fmt.Stringer": "String",
    "io.Closer": "Close",
    "io.Reader": "Read",
    "io.Writer": "Write",
    "http.Handler": "ServeHTTP",
    "context.Context": "Deadline Done Err Value",
    "sync.Mutex": "Lock TryLock Unlock",
    "sync.RWMutex": "Lock RLock RLocker RUnlock TryLock TryRLock Unlock",
}
"""The types of the standard library that are often embedded, with their methods."""
_NOTE = re.compile(r"(?m)^\W*Deprecated:(.*(?:\n// *\S.*)*)")


def package_name(import_path: str) -> str:
    """By custom. Only the package's own files could tell for sure."""
    last = re.sub(r"[/.]v\d+$", "", import_path).rpartition("/")[2]
    return re.sub(r"^go-|[-.]go$", "", last).replace("-", "")


class GoReader:
    """Reads one file. A method stands under an extension of its type."""

    def __init__(self, root: Node) -> None:
        self._root = root
        self._packages: dict[str, str] = {}
        self.module = Symbol(Kind.MODULE, 1)
        self.name = ""

    def read(self) -> Symbol:
        for node, comment in _with_comments(self._root):
            if node.type == "package_clause":
                self.name, self.module.line = text(children(node)[0]), line(node)
                self.module.deprecated = _deprecation(comment)
            elif node.type == "import_declaration":
                for alias, path in _IMPORT.findall(without_comments(text(node))[6:]):
                    self._packages[alias or package_name(path)] = path
            elif node.type == "ERROR":
                self.module.open = UNPARSED
            elif node.type == "method_declaration":
                receiver = re.findall(r"\w+", field(node, "receiver").partition("[")[0])
                owner = self.module.members.setdefault(
                    "".join(receiver[-1:]), Symbol(Kind.EXTENSION)
                )
                _add(owner, field(node, "name"), self._function(node), comment)
            elif node.type == "function_declaration":
                _add(self.module, field(node, "name"), self._function(node), comment)
            else:
                for spec, own in _with_comments(child_of(node, "var_spec_list") or node):
                    self._spec(spec, own or comment)
        return self.module

    def _spec(self, node: Node, comment: str) -> None:
        if node.type in ("type_spec", "type_alias"):
            symbol, name = self._type(node), field(node, "name")
            if methods := self.module.members.get(name):
                symbol.absorb(methods)
            _add(self.module, name, symbol, comment)
        elif node.type in ("const_spec", "var_spec"):
            for each in node.children_by_field_name("name"):
                if each.is_named:
                    _add(self.module, text(each), self._value(node), comment)

    def _type(self, node: Node) -> Symbol:
        written = node.child_by_field_name("type") or node
        symbol = Symbol(Kind.CLASS, line(node), text=f"type {head(node, None).partition(' {')[0]}")
        if node.type == "type_alias":
            symbol.kind, symbol.target = Kind.ALIAS, self._named(written)
        elif written.type == "struct_type":
            self._fields(symbol, written)
        elif written.type == "interface_type":
            self._methods(symbol, written)
        else:
            symbol.bases, symbol.type_text = [self._named(written)], _type_text(written)
        if node.has_error:
            symbol.open = UNPARSED
        return symbol

    def _fields(self, owner: Symbol, struct: Node) -> None:
        for node, comment in _with_comments(child_of(struct, "field_declaration_list")):
            names = [text(each) for each in node.children_by_field_name("name") if each.is_named]
            if not names and (embedded := node.child_by_field_name("type")):
                owner.bases.append(self._named(embedded))
                names = re.findall(r"\w+", text(embedded).partition("[")[0])[-1:]
            for name in names:
                _add(owner, name, self._value(node), comment)

    def _methods(self, owner: Symbol, interface: Node) -> None:
        owner.kind = Kind.INTERFACE
        for node, comment in _with_comments(interface):
            if node.type != "method_elem":
                owner.bases += [self._named(each) for each in children(node)]
                continue
            method = self._function(node)
            method.traits = Trait.REQUIRED.value
            _add(owner, field(node, "name"), method, comment)
            if method.access is Access.HIDDEN:
                owner.traits = Trait.SEALED.value

    def _value(self, node: Node) -> Symbol:
        written = node.child_by_field_name("type")
        symbol = Symbol(Kind.VALUE, line(node), type_text=_type_text(written))
        symbol.text = head(
            node, node.child_by_field_name("tag") or node.child_by_field_name("value")
        )
        if written and written.type == "struct_type":
            symbol.target, symbol.type_text = Symbol(Kind.CLASS, line(node)), "struct"
            self._fields(symbol.target, written)
        elif written:
            symbol.target = self._named(written)
        return symbol

    def _function(self, node: Node) -> Symbol:
        result = node.child_by_field_name("result")
        is_list = result is not None and result.type == "parameter_list"
        results = [each.text for each in _parameters(result)] if is_list else [_type_text(result)]
        signature = Signature(
            _parameters(node.child_by_field_name("parameters")), None, ", ".join(results)
        )
        if result and not is_list:
            signature.returns = self._named(result)
        shown = head(node, node.child_by_field_name("body"))
        return Symbol(Kind.FUNCTION, line(node), signatures=[signature], text=shown)

    def _named(self, node: Node) -> Type:
        if methods := _STANDARD.get(text(node).lstrip("*")):
            members = {name: Symbol(Kind.BUILTIN, 0, Access.UNLISTED) for name in methods.split()}
            return Symbol(Kind.INTERFACE, members=members)
        found = re.fullmatch(r"\*?(?:(\w+)\.)?(\w+)(\[.*\])?", text(node), re.DOTALL)
        if not found or found[2] == "map" or _PREDECLARED.fullmatch(found[2]):
            return Symbol(Kind.CLASS) if node.type != "type_identifier" or found else builtin_type()
        return f"{self._packages.get(found[1], found[1])}:{found[2]}" if found[1] else found[2]


def _parameters(listing: Node | None) -> list[Parameter]:
    found = []
    for node in children(listing):
        is_rest = node.type == "variadic_parameter_declaration"
        written = _type_text(node.child_by_field_name("type"))
        names = [text(each) for each in node.children_by_field_name("name") if each.is_named]
        for name in names or [written]:
            passing = Passing.REST if is_rest else Passing.POSITION
            found.append(Parameter(name, passing, is_rest, None, written))
    return found


def _type_text(node: Node | None) -> str:
    """Without what does not change the type: synonyms, and the names of a function's parameters."""
    written = flat(without_comments(text(node)))
    written = re.sub(
        r"interface\{\}|\buint8\b|\bint32\b", lambda found: _SYNONYMS[found[0]], written
    )
    return re.sub(r"(?:(?<=\()|(?<=, ))(?!chan )\w+ (?=[\w*\[.<])", "", written)


def _with_comments(block: Node | None) -> list[tuple[Node, str]]:
    found, comment, last = [], "", -1
    for node in block.named_children if block else ():
        comment = comment if node.start_point[0] <= last + 1 else ""
        if node.type != "comment":
            found.append((node, comment))
            comment = ""
        elif not found or node.start_point[0] > found[-1][0].end_point[0]:
            comment += text(node) + "\n"
        last = node.end_point[0]
    return found


def _deprecation(comment: str) -> str:
    note = _NOTE.search(comment) if "Deprecated:" in comment else None
    return (flat(note[1].replace("\n//", "")) or DEPRECATED) if note else ""


def _add(owner: Symbol, name: str, symbol: Symbol, comment: str) -> None:
    symbol.access = Access.PUBLIC if name[:1].isupper() else Access.HIDDEN
    symbol.deprecated = _deprecation(comment)
    if symbol.access is Access.PUBLIC or symbol.kind not in (Kind.FUNCTION, Kind.VALUE):
        owner.members[name] = symbol
