"""The symbols of a TypeScript or JavaScript module, or of a declaration file."""

import re

from tree_sitter import Node

from gitmcp.api.model import AMBIENT
from gitmcp.api.readers import typescript_types as types
from gitmcp.api.readers.syntax import UNPARSED, children, field, head, line, text
from gitmcp.api.symbols import Access, Kind, Symbol, unknown
from gitmcp.parsing.grammars import Grammar
from gitmcp.parsing.languages.nodes import child_of

_FUNCTIONS = {"function_declaration", "function_signature", "generator_function_declaration"}
_CLASSES = {"class_declaration", "abstract_class_declaration"}
_VALUES = Kind.VALUE, Kind.ALIAS, Kind.FUNCTION
_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["']([^"'\n:]+)["']""")
_NEWER_SYNTAX = re.compile(
    rb"(?<=[<,\s])(?:in |out )+(?=\w+ ?(?:[,>=]|extends\b))|(?<=export )type(?= \*)"
)
_EXPORTED = re.compile(r"(?:module\.)?exports(?:\.([\w$]+))?")
_REEXPORT = re.compile(r"""[\w.]*__export(?:Star)?\(require\(["']([^"':]+)["']\)""")
_DEFINED = re.compile(r"""Object\.defineProperty\(exports, *["']([\w$]+)""")
_SETS_MEMBERS = re.compile(r"Object\.(assign|definePropert\w+)\(this\b|\bthis\[|new Proxy")
_STORE = re.compile(r"(?<!\bthis)(?<!\bexports)\.([A-Za-z_$][\w$]*) *=(?![=>])")


def repaired(root: Node, grammar: Grammar) -> Node:
    """Parsed again without the syntax that the grammar does not know yet, on the same lines."""
    if not root.has_error:
        return root
    source = b"\n" * root.start_point[0] + (root.text or b"")
    blanked, count = _NEWER_SYNTAX.subn(lambda found: b" " * len(found[0]), source)
    return grammar.parser().parse(blanked).root_node if count else root


class TypeScriptReader:
    """Reads one file. A name that is not exported has a key that begins with `~`."""

    def __init__(self, path: str, root: Node) -> None:
        self._root, self._source = root, text(root)
        self._is_declaration = bool(re.search(r"\.d\.[cm]?ts$", path))
        self._is_script = bool(re.search(r"\.[cm]?jsx?$", path))
        self._exports_seen = 0
        self.module = Symbol(Kind.MODULE, 1)
        self.imports = set(_IMPORT.findall(self._source))
        self.loose = {
            f":{name}" for name in (_STORE.findall(self._source) if self._is_script else ())
        }
        self.declares: list[str] = []

    def read(self) -> Symbol:
        self._block(self._root, self.module, is_ambient=self._is_declaration)
        if self._is_script and not child_of(self._root, "export_statement"):
            mentions = len(
                re.findall(
                    r"(?<![\w$ ])exports\b(?!\.[\w$]+(?! *=[^=]))|[=,] exports\b(?!\.)",
                    self._source,
                )
            )
            if mentions > self._exports_seen or not self._exports_seen:
                self.module.open = "its module makes its exports as it runs"
        return self.module

    def _block(self, block: Node | None, owner: Symbol, *, is_ambient: bool) -> None:
        statements = types.with_comments(block)
        is_selective = any(
            node.type == "export_statement"
            and (child_of(node, "export_clause", "=") or node.child_by_field_name("value"))
            for node, _ in statements
        )
        for node, comment in statements:
            if node.type == "export_statement":
                self._export(node, comment, owner, is_ambient)
            elif node.type == "import_statement":
                self._import(node, owner)
            elif node.type == "ERROR":
                owner.open = UNPARSED
            elif node.type == "expression_statement" and self._is_script:
                self._statement(node.named_children[0], comment, owner)
            else:
                mark = "" if is_ambient and not is_selective else "~"
                self._declare(node, comment, owner, mark, is_ambient)

    def _declare(
        self, node: Node, comment: str, owner: Symbol, mark: str, is_ambient: bool
    ) -> list[str]:
        """Returns the names."""
        name, body = field(node, "name"), node.child_by_field_name("body")
        match node.type:
            case "ambient_declaration" | "expression_statement" if inner := children(node):
                is_ambient |= node.type == "ambient_declaration"
                return self._declare(inner[0], comment, owner, mark, is_ambient)
            case "lexical_declaration" | "variable_declaration":
                names = []
                for declarator in children(node):
                    for name, symbol in _variables(declarator):
                        _add(owner, mark + name, types.documented(symbol, comment))
                        names.append(name)
                return names
            case kind if kind in _FUNCTIONS:
                symbol = types.function_of(node)
                earlier = owner.members.get(mark + name)
                if body and earlier and earlier.signatures:  # Its overloads stand for it.
                    return [name]
            case kind if kind in _CLASSES:
                symbol = types.class_of(node)
                if self._is_script and _SETS_MEMBERS.search(text(body)):
                    symbol.open = "it sets members by computed names"
            case "interface_declaration":
                symbol = types.declared(Kind.INTERFACE, node)
                extended = children(child_of(node, "extends_type_clause"))
                symbol.bases = [base for each in extended if (base := types.type_of(each))]
                symbol.text = head(node, body)
                types.add_members(symbol, body)
            case "type_alias_declaration":
                symbol = types.declared(Kind.INTERFACE, node)
                value = types.type_of(node.child_by_field_name("value"))
                symbol.bases, symbol.text = [value or unknown("it has no values")], head(node, None)
            case "enum_declaration":
                symbol = Symbol(Kind.ENUM, line(node), text=head(node, body))
                for each, note in types.with_comments(body):
                    variant = types.documented(Symbol(Kind.VARIANT, line(each)), note)
                    symbol.members[(field(each, "name") or text(each)).strip("\"'")] = variant
            case "internal_module" | "module" | "statement_block":
                return self._namespace(node, comment, owner, mark, is_ambient)
            case "import_alias":
                name, target = map(text, children(node)[:2])
                symbol = Symbol(Kind.ALIAS, line(node), target=target)
            case _:
                return []
        if node.has_error and not (body and body.has_error and node.type in _FUNCTIONS | _CLASSES):
            symbol.open = UNPARSED
        _add(owner, mark + name, types.documented(symbol, comment))
        return [name]

    def _namespace(
        self, node: Node, comment: str, owner: Symbol, mark: str, is_ambient: bool
    ) -> list[str]:
        name, symbol = field(node, "name"), Symbol(Kind.MODULE, line(node))
        self._block(node.child_by_field_name("body") or node, symbol, is_ambient=is_ambient)
        if name[:1] in "\"'":  # A module's name, or `declare global`.
            if name and not child_of(self._root, "export_statement", "import_statement"):
                self.declares.append(name[1:-1])
                _add(owner, AMBIENT + name[1:-1], symbol)
            else:
                self.loose.update(_names_within(symbol))
            return []
        outermost, *inner = name.split(".")
        for part in reversed(inner):
            symbol = Symbol(Kind.MODULE, symbol.line, members={part: symbol})
        _add(owner, mark + outermost, types.documented(symbol, comment))
        return [outermost]

    def _import(self, node: Node, owner: Symbol) -> None:
        def bind(local: str, name: str) -> None:
            _add(owner, f"~{local}", Symbol(Kind.ALIAS, line(node), target=f"{source}:{name}"))

        clause = child_of(node, "import_clause", "import_require_clause")
        source = _source(node) or (_source(clause) if clause else "")
        for each in children(clause):
            if each.type == "identifier":
                bind(text(each), "default" if clause and clause.type == "import_clause" else "")
            elif each.type == "namespace_import":
                bind(text(children(each)[0]), "")
            for specifier in children(each) if each.type == "named_imports" else ():
                name = field(specifier, "name").strip("\"'")
                bind(field(specifier, "alias") or name, name)

    def _export(self, node: Node, comment: str, owner: Symbol, is_ambient: bool) -> None:
        source, is_default = _source(node), child_of(node, "default") is not None
        if node.has_error and not node.child_by_field_name("declaration"):
            owner.open = UNPARSED
        if declaration := node.child_by_field_name("declaration"):
            names = self._declare(declaration, comment, owner, "~" * is_default, is_ambient)
            for name in names if is_default else ():
                owner.members["default"] = Symbol(Kind.ALIAS, line(node), target=name)
        elif clause := child_of(node, "export_clause"):
            for each, note in types.with_comments(clause):
                name = field(each, "name").strip("\"'")
                alias = Symbol(
                    Kind.ALIAS, line(each), target=f"{source}:{name}" if source else name
                )
                key = field(each, "alias").strip("\"'") or name
                _add(owner, key, types.documented(alias, note or comment))
        elif whole := child_of(node, "namespace_export"):
            alias = Symbol(Kind.ALIAS, line(node), target=f"{source}:")
            _add(owner, text(children(whole)[0]), types.documented(alias, comment))
        elif source:
            owner.bases.append(f"{source}:")
        elif (is_default or child_of(node, "=")) and (given := children(node)):
            value = types.documented(types.expression_of(given[-1]), comment)
            owner.members["default"] = value
            if not is_default:
                owner.target = "default"

    def _statement(self, node: Node, comment: str, owner: Symbol) -> None:
        """CommonJS exports, and what a script adds to its own functions and objects."""
        if node.type == "call_expression":
            if found := _REEXPORT.match(text(node)):
                owner.bases.append(f"{found[1]}:")
                self._exports_seen += 1
            elif found := _DEFINED.match(text(node)):
                _add(owner, found[1], Symbol(Kind.VALUE, line(node)))
                self._exports_seen += 1
        while node.type == "assignment_expression":
            target, value = (
                field(node, "left"),
                node.child_by_field_name("right") or node.children[0],
            )
            symbol = types.documented(types.expression_of(value), comment)
            if exported := _EXPORTED.fullmatch(target):
                self._exports_seen += 1
                owner.members.pop(key := exported[1] or "default", None)
                _add(owner, key, symbol)
                owner.target = owner.target if exported[1] else "default"
            elif found := re.fullmatch(r"([\w$]+)(?:\.prototype)?\.([\w$]+)", target):
                holder = owner.members.get(f"~{found[1]}") or owner.members.get(found[1])
                holder = holder.target if holder and isinstance(holder.target, Symbol) else holder
                if holder:
                    _add(holder, found[2], symbol)
            node = value


def _source(node: Node) -> str:
    return field(node, "source").strip("\"'").replace(":", "/")


def _variables(declarator: Node) -> list[tuple[str, Symbol]]:
    pattern, symbol = declarator.child_by_field_name("name"), types.value_of(declarator)
    if pattern is None or pattern.type == "identifier":
        return [(text(pattern), symbol)] if pattern else []
    found = []
    whole = (
        symbol.target if symbol.kind is Kind.ALIAS and pattern.type == "object_pattern" else None
    )
    for each in children(pattern):
        key, local = field(each, "key") or text(each), field(each, "value") or text(each)
        name = re.sub(r"^\.\.\.|\s*=.*", "", local, flags=re.DOTALL)
        is_plain = isinstance(whole, str) and types.DOTTED.fullmatch(key)
        target = f"{whole}.{key}".replace(":.", ":") if is_plain else None
        found.append(
            (name, Symbol(Kind.ALIAS if target else Kind.VALUE, line(each), target=target))
        )
    return found


def _add(owner: Symbol, key: str, symbol: Symbol) -> None:
    """Declarations of one name merge, as in TypeScript."""
    if key.startswith("~"):
        symbol.access = Access.HIDDEN
    elif key.startswith("_"):
        symbol.access = Access.UNLISTED
    earlier = owner.members.get(key)
    if earlier is None or earlier.kind is symbol.kind is Kind.FUNCTION:
        types.add_overload(owner, key, symbol)
    elif earlier.kind in _VALUES and symbol.kind not in _VALUES:
        owner.members[key], symbol.twin = symbol, earlier
    elif symbol.kind in _VALUES:
        if earlier.twin and earlier.twin.kind is symbol.kind is Kind.FUNCTION:
            earlier.twin.signatures += symbol.signatures
        earlier.twin = earlier.twin or symbol
    else:
        earlier.absorb(symbol)
        earlier.signatures += symbol.signatures
        earlier.kind = symbol.kind if symbol.kind is Kind.CLASS else earlier.kind


def _names_within(symbol: Symbol) -> list[str]:
    inner = (name for member in symbol.members.values() for name in _names_within(member))
    return [*symbol.members, *inner]
