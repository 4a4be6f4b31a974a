"""The symbols of one file of a Rust crate. No macro is expanded."""

import re
from collections.abc import Iterator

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
from gitmcp.api.symbols import Access, Kind, Parameter, Signature, Symbol, Trait, Type, unknown
from gitmcp.parsing.grammars import GRAMMARS
from gitmcp.parsing.languages.nodes import child_of

_TYPES = {"struct_item": Kind.CLASS, "union_item": Kind.CLASS, "enum_item": Kind.ENUM}
_VALUES = {"const_item", "static_item", "associated_type"}
_WRAPS_ITEMS = re.compile(r"cfg\w*|\w+_cfg|feature|pin_project|if_\w+")
_MAKES_NAMES = {"paste", "include", "concat_idents", "include_proto", "item"}
_DECLARED = re.compile(r"\b(?:fn|struct|enum|type|const|static|trait|mod) +(\w+)|\bpub (\w+):")
_PUBLIC_ITEM = re.compile(r"\s*pub (?:const |async |unsafe )*(fn|struct|enum|trait) +(\w+)")
_TEST_ONLY = re.compile(r"#\[cfg\((?:all\()?(?:test|doctest)\b|#\[test\]")
_DERIVES_METHODS = re.compile(r"derive\([^)]*(?:Builder|Getters|Setters|\bnew\b|Is\w+|Enum\w+)")
_PATH = re.compile(r"(?:::)?((?:\w+::)*\w+)(?:<.*)?", re.DOTALL)
_DEEPEST = 12


class RustReader:
    """Reads one file. `imports` are its `mod` declarations, each as `mod` and a path or a name."""

    def __init__(self, root: Node) -> None:
        self._root = root
        self.module = Symbol(Kind.MODULE, 1)
        self.imports: set[str] = set()
        self.loose: set[str] = set()

    def read(self) -> Symbol:
        self._items(self._root, self.module, "", 0)
        return self.module

    def _items(self, block: Node | None, owner: Symbol, folder: str, depth: int) -> None:
        for node, attributes in _with_attributes(block):
            node = node.named_children[0] if node.type == "expression_statement" else node
            if node.type == "inner_attribute_item":
                _marked(owner, text(node).replace("#!", "#"))
            elif node.type == "ERROR" or depth > _DEEPEST:
                owner.open = UNPARSED
            elif node.type == "macro_invocation":
                self._macro(node, owner, folder, depth)
            elif node.type == "foreign_mod_item":
                self._items(node.child_by_field_name("body"), owner, folder, depth + 1)
            elif node.type == "impl_item":
                self._impl(node, attributes, owner, depth)
            elif not _TEST_ONLY.search(attributes):
                for key, symbol in self._symbols(node, attributes, folder, depth):
                    is_open = owner.kind is Kind.INTERFACE or symbol.has(Trait.GLOBAL)
                    symbol.access = max(symbol.access, Access.PUBLIC if is_open else _access(node))
                    _add(owner, key, _marked(symbol, attributes))

    def _symbols(
        self, node: Node, attributes: str, folder: str, depth: int
    ) -> Iterator[tuple[str, Symbol]]:
        name, body = field(node, "name").removeprefix("r#"), node.child_by_field_name("body")
        symbol = Symbol(
            Kind.VALUE, line(node), text=head(node, body or node.child_by_field_name("value"))
        )
        if node.type == "use_declaration":
            yield from _uses(node.child_by_field_name("argument") or node, "")
            return
        if node.type == "mod_item":
            symbol.kind, name = Kind.MODULE, f"{name}::"
            if body:
                self._items(body, symbol, f"{folder}{name[:-2]}/", depth + 1)
            else:
                given = re.search(r'\bpath *= *"([^":]+)"', attributes)
                self.imports.add(spec := f"mod {folder}{given[1] if given else name[:-2]}")
                symbol.kind, symbol.target = Kind.ALIAS, f"{spec}:"
        elif node.type in _TYPES:
            symbol.kind = _TYPES[node.type]
            _add_parts(symbol, body)
            if _DERIVES_METHODS.search(attributes):
                symbol.open = "a derive macro adds to it"
        elif node.type == "trait_item":
            symbol.kind = Kind.INTERFACE
            self._items(body, symbol, folder, depth + 1)
            if re.search(r"(?i)sealed|private", field(node, "bounds")):
                symbol.traits = Trait.SEALED.value
        elif node.type in ("function_item", "function_signature_item"):
            symbol.kind, symbol.signatures = Kind.FUNCTION, [_signature(node)]
            symbol.traits = Trait.REQUIRED.value * (body is None)
        elif node.type == "type_item":
            symbol.kind, symbol.target = Kind.ALIAS, _named(field(node, "type"))
        elif node.type == "extern_crate_declaration":
            target = "crate" if name == "self" else f"{name}:"
            symbol.kind, symbol.target, name = Kind.ALIAS, target, field(node, "alias") or name
        elif node.type == "macro_definition":
            self.loose.update("".join(each) for each in _DECLARED.findall(_code(node)))
            symbol.text, name = f"macro_rules! {name}", f"{name}!"
            symbol.decorators = sorted(set(re.findall(r"\b\w+!", _code(node))))
            if len(children(node)) == 2 and not re.search(r"\bimpl\b[^;{(]*\{", _code(node)):
                symbol.members = dict(_generated(node))
            symbol.traits = Trait.GLOBAL.value * ("macro_export" in attributes)
        elif node.type in _VALUES:
            symbol.type_text = _type_text(field(node, "type"))
            has_none = node.type != "static_item" and not node.child_by_field_name("value")
            symbol.traits = Trait.REQUIRED.value * has_none
        else:
            return
        if derived := re.search(r"proc_macro(?:_derive\((\w+)|_attribute)?\]?", attributes):
            name = f"{derived[1] or name}!"
        yield name, symbol

    def _impl(self, node: Node, attributes: str, owner: Symbol, depth: int) -> None:
        if _TEST_ONLY.search(attributes):
            return
        extension = Symbol(Kind.EXTENSION, line(node), Access.HIDDEN)
        written = field(node, "type")
        is_blanket = re.search(rf"[<,]\s*{re.escape(written)}\b", field(node, "type_parameters"))
        extension.target = None if is_blanket else _named(written)
        self._items(node.child_by_field_name("body"), extension, "", depth + 1)
        if trait := field(node, "trait"):
            # They can be called, but what the trait offers is compared under the trait.
            if re.match(r"[\w:]*Deref\b", trait):
                target = re.search(r"\btype Target = ([^;]*)", text(node))
                extension.bases = [_named(target[1] if target else "")]
            extension.decorators = [each for each in [_named(trait)] if isinstance(each, str)]
            for member in extension.members.values():
                member.access = Access.UNLISTED
            if is_blanket:  # Its bounds decide which types have them.
                extension.members, extension.bases, extension.open = {}, [], ""
        for member in extension.members.values():
            _marked(member, attributes)
        if extension.members or extension.decorators or extension.open:
            owner.members[f"~impl {line(node)} {len(owner.members)}"] = extension

    def _macro(self, node: Node, owner: Symbol, folder: str, depth: int) -> None:
        name, body = field(node, "macro").rpartition("::")[2], child_of(node, "token_tree")
        if body and _WRAPS_ITEMS.fullmatch(name):
            inner = re.sub(rb"^\s*#!\[.*\]", b"", (body.text or b"")[1:-1], count=1)
            root = GRAMMARS["rs"].parser().parse(b"\n" * body.start_point[0] + inner).root_node
            if not root.has_error:
                self._items(root, owner, folder, depth + 1)
                return
        if name in _MAKES_NAMES:
            owner.open = "a macro declares some of it"
        names = set(re.findall(r"[^\W\d]\w*", _code(node)))
        owner.maybe = sorted(names.union(owner.maybe))
        if owner.kind is Kind.EXTENSION:
            owner.decorators.append(f"{name}!")
        elif owner.kind is Kind.INTERFACE:
            owner.open = "a macro declares some of it"
        for key, symbol in _generated(node) if owner.kind is Kind.MODULE else ():
            if symbol.kind is Kind.CLASS:
                _add(owner, key, symbol)
        if re.search(r"\bimpl\b", _code(node)):
            self.loose.update("".join(each) for each in _DECLARED.findall(_code(node)))


def _generated(macro: Node) -> Iterator[tuple[str, Symbol]]:
    """The public items that stand in a macro's definition or arguments."""
    for number, written in enumerate(text(macro).split("\n"), line(macro)):
        if found := _PUBLIC_ITEM.match(written):
            kind, why = Kind.FUNCTION if found[1] == "fn" else Kind.CLASS, "a macro declares it"
            yield found[2], Symbol(kind, number, traits=Trait.GENERATED.value, open=why)


def _code(node: Node) -> str:
    return without_comments(re.sub(r'"(?:[^"\\\n]|\\.)*"', "", text(node)))


def _with_attributes(block: Node | None) -> Iterator[tuple[Node, str]]:
    attributes = ""
    for node in children(block):
        if node.type == "attribute_item":
            attributes += text(node)
        else:
            yield node, attributes
            attributes = ""


def _access(node: Node) -> Access:
    is_public = text(child_of(node, "visibility_modifier")) == "pub"
    return Access.PUBLIC if is_public else Access.HIDDEN


def _marked(symbol: Symbol, attributes: str) -> Symbol:
    if note := re.search(
        r"#\[deprecated\b((?:\"(?:[^\"\\]|\\.)*\"|[^\]])*)", attributes, re.DOTALL
    ):
        said = re.search(r'(?:note *=|^ *=) *"(.*?)(?<!\\)"', note[1], re.DOTALL)
        symbol.deprecated = flat(said[1].replace("\\\n", "")) if said else DEPRECATED
    # What is hidden because it is deprecated was public, and is still called.
    if "#[doc(hidden)]" in attributes and not note:
        symbol.access = max(symbol.access, Access.UNLISTED)
    if "non_exhaustive" in attributes:
        symbol.traits |= Trait.SEALED.value
    return symbol


def _add(owner: Symbol, key: str, symbol: Symbol) -> None:
    """Of those under different `cfg`s, or in different namespaces, a public one stands."""
    if key == "*":
        owner.bases.append(symbol)
    elif key not in owner.members or symbol.access < owner.members[key].access:
        if hidden := owner.members.get(key):
            owner.members[f"~{key}"] = hidden
        owner.members[key] = symbol


def _add_parts(owner: Symbol, body: Node | None) -> None:
    """Fields or variants."""
    if body and body.type == "ordered_field_declaration_list":
        types = body.children_by_field_name("type")
        for number, node in enumerate(types):
            is_public = owner.kind is Kind.VARIANT or text(node.prev_named_sibling) == "pub"
            _add_field(owner, str(number), node, text(node), is_public=is_public)
        return
    for node, attributes in _with_attributes(body):
        name = field(node, "name").removeprefix("r#")
        if node.type == "enum_variant":
            variant = Symbol(Kind.VARIANT, line(node), traits=Trait.REQUIRED.value)
            variant.text = head(node, None)
            _add_parts(variant, node.child_by_field_name("body"))
            owner.members[name] = _marked(variant, attributes)
        elif node.type == "field_declaration":
            is_public = owner.kind is Kind.VARIANT or _access(node) is Access.PUBLIC
            _marked(
                _add_field(owner, name, node, field(node, "type"), is_public=is_public), attributes
            )
        else:
            owner.open = UNPARSED


def _add_field(owner: Symbol, name: str, node: Node, written: str, *, is_public: bool) -> Symbol:
    symbol = Symbol(Kind.VALUE, line(node), traits=Trait.REQUIRED.value, text=head(node, None))
    symbol.type_text = _type_text(written)
    if is_public:
        owner.members[f"{name}."] = symbol
    else:
        owner.traits |= Trait.SEALED.value
    return symbol


def _uses(node: Node, prefix: str) -> Iterator[tuple[str, Symbol]]:
    def path(written: str) -> str:
        steps = f"{prefix}::{written}".replace("r#", "").split("::")
        steps = [step.strip() for step in steps if step.strip() not in ("", "*")]
        return ".".join(steps[:-1] if steps[1:] and steps[-1] == "self" else steps)

    if node.type in ("use_list", "scoped_use_list"):
        within = f"{prefix}::{field(node, 'path')}"
        for each in children(node.child_by_field_name("list") or node):
            yield from _uses(each, within)
        return
    target = path(field(node, "path") if node.type == "use_as_clause" else text(node))
    name = "*" if node.type == "use_wildcard" else field(node, "alias") or target.rpartition(".")[2]
    if name != "_":
        yield name, Symbol(Kind.ALIAS, line(node), target=target)


def _named(written: str) -> Type:
    found = _PATH.fullmatch(written)
    return found[1].replace("::", ".") if found else unknown("its type has no name")


def _type_text(written: str) -> str:
    """Without paths and lifetimes, which change more often than the types that they stand in."""
    return re.sub(
        r"<>|\b\w+::|'\w+(?:,? |(?=>))| \+ '\w+", "", flat(without_comments(written))
    ).replace("<>", "")


def _signature(node: Node) -> Signature:
    parameters, receiver = [], ""
    for each in children(node.child_by_field_name("parameters")):
        name = field(each, "pattern")
        if each.type == "self_parameter" or name == "self":
            receiver = _type_text(text(each)).removeprefix("mut ")
        elif each.type == "parameter":
            parameters.append(Parameter(name, text=_type_text(field(each, "type"))))
    modifiers = text(child_of(node, "function_modifiers"))
    returned = _type_text(field(node, "return_type"))
    future = re.fullmatch(r"impl Future<Output = (.*)>( \+ \w+)*", returned)
    result = f"{'unsafe ' * ('unsafe' in modifiers)}{receiver} -> "
    result += (future[1] if future else returned).removesuffix("()")
    return Signature(parameters, None, result, "await" * bool(future or "async" in modifiers))
