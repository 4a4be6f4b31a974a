"""The symbols of a Python module or stub."""

import re

from tree_sitter import Node

from gitmcp.api.readers import python_idioms as idioms
from gitmcp.api.readers.python_types import DOTTED, annotated, signature_of
from gitmcp.api.readers.syntax import UNPARSED, children, field, flat, line, text
from gitmcp.api.symbols import (
    MAKES_NAMES,
    THIS,
    Access,
    Kind,
    Passing,
    Symbol,
    Trait,
    Type,
    builtin,
    unknown,
)

_BRANCHES = {"if_statement", "elif_clause", "else_clause", "try_statement", "except_clause"}
_BRANCHES |= {"finally_clause", "with_statement", "for_statement", "while_statement", "block"}
_LITERALS = {"string", "integer", "float", "true", "false", "list", "dictionary", "set", "tuple"}
_LITERALS |= {"concatenated_string", "list_comprehension", "dictionary_comprehension"}
_HARMLESS = frozenset(
    """staticmethod classmethod overload abstractmethod final override contextmanager lru_cache
    asynccontextmanager cache deprecated no_type_check total_ordering runtime_checkable unique
    type_check_only dataclass_transform disjoint_base ABCMeta EnumMeta""".split()  # noqa: SIM905
)
_RECORDS = {"dataclass", "define", "frozen", "mutable"}
_PROPERTY = re.compile(r"(?i).*property|cache_readonly|setter|getter|deleter")
_SETS_GLOBALS = re.compile(
    r"(?:globals|locals|vars)\(\)(?:\[.*\] *=[^=]|\.update|\.setdefault)|[=(,] *globals\(\)"
    r"|sys\.modules\[__name__\]|^ *exec\(|^__path__\b|\b__name__, *(?:\w+=)?[{\[]",
    re.MULTILINE,
)
_SETS_MEMBERS = re.compile(
    r"""set(?:attr|attr__)\(\s*(?:self|cls), (?!["']\w+["'],)"""
    r"|(?:\.__dict__|vars\(self\))(?:\.update|\.setdefault|\[\w+\] *=[^=]| *=[^=]|\n)"
)
_COPIES = {"__setstate__", "__getstate__", "__copy__", "__deepcopy__", "__setattr__", "copy"}
"""Methods that set only attributes which were set somewhere else first."""
_STORE = re.compile(rb"\.(\w+)(?= *[=:,][^=])")
_SETATTR = re.compile(r"""setattr(?:__)?\([^,()]+, *["'](\w+)["']""")
_COMMENT = re.compile(r"#[^\n\"']*\n")
_CONSTRUCTORS = "__init__", "__new__"


class PythonReader:
    """Reads one file. `imports` and `loose` are as in `FileApi`."""

    def __init__(self, path: str, root: Node) -> None:
        self._root, self._source = root, text(root)
        self._folders = {"", *path.split("/")[:-1]}
        self._is_package = path.rpartition("/")[2].startswith("__init__.")
        self._classes: dict[int, Symbol] = {}
        self._imported: set[str] = set()
        self._lazy: Node | None = None
        self._has_computed_exports = False
        self.module = Symbol(Kind.MODULE, 1)
        self.imports: set[str] = set()
        self.loose = set(_SETATTR.findall(self._source))

    def read(self) -> Symbol:
        module = self.module
        self._block(self._root, module, is_branch=False)
        self._stores()
        module.deprecated = idioms.deprecation_in(self._root)
        for names in re.findall(r"(?m)^ +global ([\w, ]+)", self._source):
            for name in re.findall(r"\w+", names):
                module.members.setdefault(name, Symbol(Kind.VALUE, 1, Access.UNLISTED))
        self._dynamic_names()
        self._exports()
        return module

    def _block(self, block: Node, owner: Symbol, *, is_branch: bool) -> None:
        for node in block.named_children:
            kind, decorators = node.type, []
            if kind == "decorated_definition":
                *decorators, node = children(node)
                kind = node.type
            if kind in ("function_definition", "class_definition"):
                read = self._class if kind == "class_definition" else self._function
                self._bind(owner, field(node, "name"), read(node, decorators, owner), is_branch)
            elif kind == "expression_statement":
                self._expression(node.named_children[0], owner, is_branch)
            elif kind in ("import_statement", "import_from_statement"):
                self._import(node, owner, is_branch)
            elif kind == "type_alias_statement":
                alias = Symbol(Kind.ALIAS, line(node), target=annotated(field(node, "right")))
                self._bind(owner, field(node, "left").partition("[")[0], alias, is_branch)
            elif kind == "delete_statement":
                for name in re.findall(r"[ ,(](\w+)(?![\w.\[])", text(node)):
                    if name in owner.members and is_branch:
                        owner.members[name].access = Access.UNLISTED
                    elif deleted := owner.members.pop(name, None):
                        owner.members[f"~{name}"], deleted.access = deleted, Access.HIDDEN
            elif kind == "ERROR":
                owner.open = UNPARSED
            elif kind in _BRANCHES and not field(node, "condition").startswith("__name__ =="):
                before = set(owner.members)
                self._block(node, owner, is_branch=True)
                is_for_checkers = node == block.child_by_field_name("consequence") and (
                    field(block, "condition").endswith(("TYPE_CHECKING", "MYPY"))
                )
                if kind == "for_statement" or (
                    is_for_checkers and "__getattr__" not in self._source
                ):
                    for name in owner.members.keys() - before:
                        owner.members[name].access = Access.UNLISTED

    def _bind(self, owner: Symbol, name: str, symbol: Symbol, is_branch: bool) -> None:
        if name.startswith("_") and name != "__version__":
            symbol.access = Access.UNLISTED
        earlier = owner.members.get(name)
        if earlier is None or earlier.type_text == "None":
            owner.members[name] = symbol
        elif earlier.kind is symbol.kind is Kind.FUNCTION:
            earlier.signatures += symbol.signatures
            earlier.decorators += symbol.decorators
            earlier.traits |= symbol.traits
            # An overload is deprecated alone. The last definition is the one that runs.
            earlier.deprecated = symbol.deprecated
        elif is_branch and symbol.type_text != "None" and earlier.target != (symbol.target or 0):
            access = min(earlier.access, symbol.access)
            owner.members[name] = Symbol(Kind.UNION, earlier.line, access, bases=[earlier, symbol])
        elif not is_branch and (symbol.target or earlier.kind is not Kind.VALUE):
            owner.members[name] = symbol

    def _function(self, node: Node, decorators: list[Node], owner: Symbol) -> Symbol:
        body, name = node.child_by_field_name("body") or node, field(node, "name")
        symbol = Symbol(Kind.FUNCTION, line(node))
        names = self._decorate(symbol, decorators)
        is_method = owner.kind is Kind.CLASS
        signature = signature_of(
            node,
            is_method=is_method and "staticmethod" not in names,
            is_context=any(each.endswith("contextmanager") for each in names),
        )
        if is_method and name not in _COPIES and _SETS_MEMBERS.search(text(body)):
            owner.open = "it sets attributes by computed names"
        symbol.deprecated = idioms.deprecation_in(body, signature) or symbol.deprecated
        if any(map(_PROPERTY.fullmatch, names)):
            symbol.kind, symbol.target, symbol.decorators = Kind.VALUE, signature.returns, []
            return symbol
        shown = ", ".join(_shown(each) for each in children(node.child_by_field_name("parameters")))
        symbol.text = flat(f"{'async ' * (node.children[0].type == 'async')}def {name}({shown})")
        symbol.signatures = [signature]
        if signature.takes(Passing.KEYWORDS):
            signature.forwards = _receiver_of(signature.parameters[-1].name, body)
        if not node.child_by_field_name("return_type") or name.endswith("enter__"):
            signature.returns = _evident_result(body) or signature.returns
        if node.has_error and not body.has_error:
            symbol.open = UNPARSED
        if not is_method and name == "__getattr__":
            self._lazy = node
        elif (not is_method or name == "__call__") and idioms.is_transparent(node):
            symbol.traits |= Trait.TRANSPARENT.value
        return symbol

    def _decorate(self, symbol: Symbol, decorators: list[Node]) -> list[str]:
        """Returns the last part of each one's name."""
        dotted = [re.split("[(#]", text(each)[1:])[0].strip() for each in decorators]
        names = [each.rpartition(".")[2] for each in dotted]
        known = _HARMLESS | _RECORDS
        symbol.decorators = [d for d, n in zip(dotted, names, strict=True) if n not in known]
        symbol.deprecated = idioms.deprecation_by(decorators)
        return names

    def _class(self, node: Node, decorators: list[Node], _: Symbol) -> Symbol:
        symbol = self._classes[node.id] = Symbol(Kind.CLASS, line(node))
        names, body = self._decorate(symbol, decorators), node.child_by_field_name("body") or node
        symbol.text = flat(f"class {field(node, 'name')}{field(node, 'superclasses')}")
        for base in children(node.child_by_field_name("superclasses")):
            written = text(base).partition("[")[0]
            if base.type != "keyword_argument":
                is_named = DOTTED.fullmatch(written)
                symbol.bases.append(written if is_named else unknown("its base class is computed"))
                names += ["dataclass"] * written.endswith("NamedTuple")
            elif field(base, "name") == "metaclass":
                metaclass = field(base, "value")
                symbol.decorators += [metaclass] * (metaclass.rpartition(".")[2] not in _HARMLESS)
        if _RECORDS.intersection(names):
            symbol.traits |= Trait.RECORD.value
        if body is not node:
            self._block(body, symbol, is_branch=False)
        if any("kw_only=True" in text(each) for each in decorators):
            for member in symbol.members.values():
                member.traits |= Trait.KEYWORD_ONLY.value
        written = text(body)
        if "__getattr__" in symbol.members or "__getattribute__" in symbol.members:
            symbol.open = "it has `__getattr__`"
        slots = re.search(r"__slots__[^=\n]*= *[(\[{][^)\]}]*", written)
        for name in idioms.QUOTED_NAME.findall(slots[0]) if slots else ():
            symbol.members.setdefault(name, Symbol(Kind.VALUE, line(node), Access.UNLISTED))
        mentioned = set(re.findall(r"\b(?:self|cls)\.([^\W_]\w*)", written))
        symbol.maybe = sorted(mentioned - symbol.members.keys())
        warnings = (symbol.members[n].deprecated for n in _CONSTRUCTORS if n in symbol.members)
        symbol.deprecated = symbol.deprecated or next(filter(None, warnings), "")
        symbol.deprecated = symbol.deprecated or idioms.deprecation_in(body)
        return symbol

    def _expression(self, node: Node, owner: Symbol, is_branch: bool) -> None:
        if node.type == "string":
            return
        if owner is self.module and (node.text or b"").startswith(b"__all__"):
            self._add_exports(node)
        elif node.type == "call":
            # A function that is handed a class may add to it.
            for argument in children(node.child_by_field_name("arguments"))[:1]:
                handed = owner.members.get(text(argument))
                if (
                    handed
                    and handed.kind is Kind.CLASS
                    and not re.match(r"[\w.]*register\(", text(node))
                ):
                    handed.open = handed.open or "it is changed after its definition"
        elif node.type == "assignment":
            targets, value = [], node
            while value.type == "assignment":
                targets.append(value.child_by_field_name("left") or value)
                value = value.child_by_field_name("right") or value.children[0]
            for target in targets:
                if target.type == "identifier":
                    self._bind(owner, text(target), _assigned(node, value, owner), is_branch)
                elif target.type.endswith(("pattern", "pattern_list")):
                    for name in re.findall(r"(?<![\w.])\w+(?![\w.\[])", text(target)):
                        self._bind(owner, name, Symbol(Kind.VALUE, line(node)), is_branch)

    def _add_exports(self, node: Node) -> None:
        written = _COMMENT.sub("\n", text(node) + "\n")
        rest = re.sub(r"""^__all__(: [^=]+|\.extend|\.append)?|["']\w+["']|#.*""", "", written)
        self._has_computed_exports |= bool(re.search(r"\w", rest))
        self.module.only = [*(self.module.only or ()), *idioms.QUOTED_NAME.findall(written)]

    def _import(self, node: Node, owner: Symbol, is_branch: bool) -> None:
        source = "".join(field(node, "module_name").split())
        if node.named_children[-1].type == "wildcard_import":
            self.imports.add(source)
            owner.bases.append(f"{source}:")
        for each in node.children_by_field_name("name"):
            name, alias = field(each, "name") or text(each), field(each, "alias")
            module = source or (name if alias else name.partition(".")[0])
            self.imports.add(module)
            is_own = bool(source) and source.partition(".")[0] in self._folders
            # By custom only a package's `__init__` hands names on, and only its own.
            is_offered = alias == name or (self._is_package and is_own)
            access = Access.PUBLIC if is_offered else Access.UNLISTED
            symbol = Symbol(
                Kind.ALIAS, line(each), access, target=f"{module}:{name * bool(source)}"
            )
            self._imported.add(local := alias or name.partition(".")[0])
            self._bind(owner, local, symbol, is_branch)

    def _stores(self) -> None:
        """By a pattern first, since walking every function's body would double the time."""
        root = self._root
        for found in _STORE.finditer(root.text or b""):
            start = root.start_byte + found.start(1)
            name = root.descendant_for_byte_range(start, start + 1)
            target = name.parent if name and name.type == "identifier" else None
            if target is None or target.type != "attribute" or not (store := target.parent):
                continue
            is_stored = store.type == "assignment" and store.children[0] == target
            if is_stored or store.type.endswith(("pattern", "pattern_list", "pattern_target")):
                self._store(field(target, "object"), text(name), store)

    def _store(self, receiver: str, name: str, store: Node) -> None:
        holder, method = store.parent, None
        while holder and holder.type != "class_definition":
            method = holder if holder.type == "function_definition" else method
            holder = holder.parent
        owner = self._classes.get(holder.id) if holder and receiver in ("self", "cls") else None
        if owner is None:
            self.loose.update([name, f":{name}"] if receiver in self._imported else [name])
            return
        value = store.child_by_field_name("right")
        made = _assigned(store, value, None) if value else Symbol(Kind.VALUE, line(store))
        if made.kind is Kind.ALIAS:  # To a local name, which is known if it is a parameter.
            given = children(method.child_by_field_name("parameters")) if method else ()
            types = (field(p, "type") for p in given if text(p).partition(":")[0] == made.target)
            made = Symbol(Kind.VALUE, made.line, target=annotated(next(types, "")))
        made.access = Access.UNLISTED if name.startswith("_") else Access.PUBLIC
        earlier = owner.members.setdefault(name, made)
        is_inferred = earlier.kind is Kind.VALUE and (
            earlier.has(Trait.CALLED) or earlier.type_text
        )
        if is_inferred and earlier.target != made.target:
            earlier.target = None

    def _dynamic_names(self) -> None:
        module, source = self.module, self._source
        own = module.members.keys() - self._imported
        served = idioms.lazy_names(self._lazy, self._root, own) if self._lazy else None
        if served is not None:
            module.maybe = sorted(served - module.members.keys())
            source = source.replace(text(self._lazy), "")
        elif "__getattr__" in module.members:
            module.open = "its module has `__getattr__`"
        if _SETS_GLOBALS.search(source):
            module.open = module.open or MAKES_NAMES

    def _exports(self) -> None:
        module = self.module
        if module.only is None:
            return
        listed = set(module.only)
        for name, member in module.members.items():
            if name in listed and not name.startswith("_"):
                member.access = Access.PUBLIC
            elif member.kind is Kind.ALIAS and not self._has_computed_exports:
                member.access = max(member.access, Access.UNLISTED)
        if self._has_computed_exports:
            module.maybe, module.only = [*module.maybe, *listed - module.members.keys()], None


def _assigned(node: Node, value: Node, owner: Symbol | None) -> Symbol:
    symbol, annotation = Symbol(Kind.VALUE, line(node)), field(node, "type")
    callee = field(value, "function") if value.type == "call" else ""
    if annotation.endswith("TypeAlias") or (value.type == "subscript" and owner and not annotation):
        return Symbol(Kind.ALIAS, line(node), target=annotated(text(value)))
    if annotation and not annotation.endswith("Final"):
        symbol.target = annotated(annotation)
        if owner and owner.kind is Kind.CLASS and "ClassVar" not in annotation:
            symbol.traits = _field_traits(node, callee, value).value
    elif value.type in ("identifier", "attribute") and DOTTED.fullmatch(written := text(value)):
        symbol.kind, symbol.target = Kind.ALIAS, written
    elif DOTTED.fullmatch(callee):
        symbol.target, symbol.traits = callee, Trait.CALLED.value
        if callee.endswith(("TypeVar", "ParamSpec", "getLogger")):
            symbol.access = Access.UNLISTED
    elif value.type in _LITERALS:
        symbol.target, symbol.type_text = builtin(), "literal"
    elif value.type == "none":
        symbol.type_text = "None"
    return symbol


def _field_traits(node: Node, callee: str, value: Node) -> Trait:
    options = text(value) if callee.endswith(("field", "Field", "ib")) else ""
    if "init=False" in options:
        return Trait(0)
    has_default = (
        re.search("default|factory", options) if options else node.child_by_field_name("right")
    )
    traits = Trait.FIELD if has_default else Trait.FIELD | Trait.REQUIRED
    return traits | Trait.KEYWORD_ONLY if "kw_only=True" in options else traits


def _shown(parameter: Node) -> str:
    """Without its annotation, which would fill a reply."""
    if default := field(parameter, "value"):
        return f"{field(parameter, 'name')}={default if len(default) < 16 else '…'}"
    return text(parameter).partition(":")[0]


def _receiver_of(keywords: str, body: Node) -> str:
    at = (body.text or b"").rfind(f"**{keywords}".encode())
    splat = body.descendant_for_byte_range(body.start_byte + at, body.start_byte + at + 3)
    call = splat.parent.parent if at >= 0 and splat and splat.parent else None
    callee = re.sub(r"^super\(.*\)", "super", field(call, "function")) if call else ""
    return callee if DOTTED.fullmatch(callee) else ""


def _evident_result(body: Node) -> Type | None:
    """For a function whose one `return` is its last statement, and gives `self` or a call."""
    written = body.text or b""
    last = body.named_children[-1] if body.named_child_count else body
    if last.type != "return_statement" or written.count(b"return ") > 1 or b"yield" in written:
        return None
    result = last.named_children[0] if last.named_child_count else last
    if result.type == "call" and DOTTED.fullmatch(callee := field(result, "function")):
        return Symbol(Kind.VALUE, traits=Trait.CALLED.value, target=callee)
    return THIS if text(result) == "self" else None
