"""Following names through imports, re-exports and inheritance."""

import re
from collections.abc import Callable

from gitmcp.api.impl_blocks import Extensions, extensions_in
from gitmcp.api.model import ApiModel, SourceFile
from gitmcp.api.standard_library import is_standard, standard_symbol
from gitmcp.api.symbols import (
    BUILT_IN,
    THIS,
    Access,
    Kind,
    Symbol,
    Trait,
    Type,
    builtin,
    plain,
    unknown,
)
from gitmcp.text.fencing import inline

Found = Symbol | str
"""A member, or else why it may exist all the same. The text is empty if it surely does not."""
Imports = Callable[[str, str], Symbol | None]
"""Gives another package's module, by language and name."""

_DEEPEST = 80
_TYPES = Kind.CLASS, Kind.INTERFACE, Kind.ENUM
_ADDS_TO_CLASSES = re.compile(r"[^_].*|__(getattr|new|init|call|prepare)__")
_NO_TYPE = unknown("its type is not declared")
_CYCLE = unknown("its definition is circular or too deep to follow")


def language_of(symbol: Symbol) -> str:
    return str(symbol.file.language) if symbol.file else ""


class Resolver:
    """Remembers what it has worked out, so each comparison or check has its own."""

    def __init__(self, imports: Imports = lambda language, name: None) -> None:
        self._imports, self._depth = imports, 0
        self._real: dict[Symbol, Symbol] = {}
        self._shapes: dict[Symbol, Symbol] = {}
        self._bases: dict[Symbol, list[Symbol]] = {}
        self._lineages: dict[Symbol, list[Symbol]] = {}
        self._offered: dict[Symbol, dict[str, Symbol]] = {}
        self._extensions: dict[ApiModel, Extensions] = {}

    def real(self, symbol: Symbol) -> Symbol:
        """What an alias stands for."""
        if symbol.kind is not Kind.ALIAS:
            return symbol
        return self._once(
            self._real, symbol, lambda: self.real(self.resolve(symbol.target, symbol))
        )

    def shape(self, symbol: Symbol) -> Symbol:
        """The symbol that declares its members: for a value, its type."""
        if (symbol := self.real(symbol)).kind is not Kind.VALUE:
            return symbol
        return self._once(self._shapes, symbol, lambda: self._type_of(symbol))

    def resolve(self, reference: Type | None, scope: Symbol) -> Symbol:
        if not isinstance(reference, str):
            return reference or _NO_TYPE
        spec, colon, dotted = reference.rpartition(":")
        steps = dotted.split(".") if dotted else []
        found: Found
        if not colon:
            found = self._lexical(steps.pop(0), scope, is_last=not steps) if steps else ""
        elif language_of(scope) == "python" and spec not in scope.file.links and is_standard(spec):
            return standard_symbol(spec, dotted) or builtin()
        else:
            found = (
                self.module(scope.file, spec)
                or f"it comes from {inline(spec, 60)}, which was not read"
            )
        for number, step in enumerate(steps, 1):
            if isinstance(found, str):
                break
            if (
                found.kind is Kind.ALIAS
                and isinstance(found.target, str)
                and found.target[-1:] == ":"
            ):
                spec = found.target[:-1]  # As `typing.Generic`, after `import typing`.
                if language_of(found) == "python" and is_standard(spec):
                    *modules, name = steps[number - 1 :]
                    return standard_symbol(".".join([spec, *modules]), name) or builtin()
            key = f"{step}::" if language_of(scope) == "rust" and number < len(steps) else step
            found = self._find(self.shape(found), key, set(), scope)
        if isinstance(found, str):
            return unknown(found or f"{inline(reference, 60)} cannot be found")
        return found

    def module(self, file: SourceFile, spec: str) -> Symbol | None:
        model, language, name = file.model, file.language, file.links.get(spec)
        if name is not None and language == "rust":
            path, _, inline = name.partition(".rs ")
            module = model.module(language, f"{path}.rs" if inline else path)
            return (
                self.real(self.resolve(f"self.{inline}", module)) if module and inline else module
            )
        own = model.imported(language, spec) if name is None else model.module(language, name)
        is_shared = own is None or not own.file.path
        return (is_shared and not spec.startswith(".") and self._imports(language, spec)) or own

    def member(self, owner: Symbol, key: str) -> Found:
        """As a caller from outside would find it."""
        found = self._find(owner, key, set(), None)
        if found == "" and owner.file:
            name, loose = plain(key), owner.file.model.loose.get(language_of(owner))
            if loose and not loose.isdisjoint(_loose_forms(owner, name.rstrip("!"))):
                return "other code of the library may add it"
        return found

    def members(self, owner: Symbol) -> dict[str, Symbol]:
        """Those that are offered to callers, with the inherited ones."""
        if owner in self._offered:
            return self._offered[owner]
        offered = self._offered[owner] = {}
        seen, pending = {owner}, [owner]
        for each in pending:
            for key in (*each.members, *self._submodules(each)):
                own = each.members.get(key)
                # In Rust, the look-up would go on to a namesake in another namespace.
                if key in offered or (own and own.access and language_of(each) != "python"):
                    continue
                found = self._find(owner, key, set(), None)
                if isinstance(found, Symbol) and _is_offered(owner, key, found):
                    offered[key] = found
            pending += [base for base in self.bases(each) if base not in seen]
            seen.update(pending)
        return offered

    def bases(self, symbol: Symbol) -> list[Symbol]:
        if symbol not in self._bases:
            self._bases[symbol] = [_CYCLE]
            found = [self._base(symbol, each) for each in symbol.bases]
            if symbol.kind is Kind.MODULE and language_of(symbol) == "python":
                found.reverse()  # The last star import wins.
            elif symbol.kind is Kind.MODULE and symbol.target:  # `export =`
                found.append(whole := self.shape(symbol.members["default"]))
                found += [self.shape(whole.twin)] if whole.twin else []
            self._bases[symbol] = found
        if language_of(symbol) == "rust" and (symbol.kind in _TYPES or not symbol.parent):
            extended = self._extended(symbol.file.model)
            blanket = extended.get(None, []) if symbol.kind in (Kind.CLASS, Kind.ENUM) else []
            return self._bases[symbol] + extended.get(symbol, []) + blanket
        return self._bases[symbol]

    def lineage(self, symbol: Symbol, depth: int = 0) -> list[Symbol]:
        """A Python class and its ancestors, each before its own bases."""
        if symbol not in self._lineages:
            self._lineages[symbol] = [_CYCLE]
            bases = self.bases(symbol) if symbol.kind is Kind.CLASS else []
            bases = bases if depth < _DEEPEST else [_CYCLE] * bool(bases)
            inherited = [each for base in bases for each in self.lineage(base, depth + 1)]
            self._lineages[symbol] = [symbol, *reversed(dict.fromkeys(reversed(inherited)))]
        return self._lineages[symbol]

    def altered(self, symbol: Symbol) -> str:
        """Why its decorators or metaclass may make it other than it is written."""
        for reference in symbol.decorators:
            found = self.real(self.resolve(reference, symbol))
            if found.kind is Kind.CLASS:
                if (call := found.members.get("__call__")) and call.has(Trait.TRANSPARENT):
                    continue
                own = [each for each in self.lineage(found) if each.name not in ("type", "ABCMeta")]
                is_plain = not any(
                    e.open or any(map(_ADDS_TO_CLASSES.fullmatch, e.members)) for e in own
                )
            else:
                is_plain = found.has(Trait.TRANSPARENT)
            if not is_plain:
                return f"{inline(reference, 60)} may change it"
        return ""

    def _once(
        self, known: dict[Symbol, Symbol], symbol: Symbol, work: Callable[[], Symbol]
    ) -> Symbol:
        if symbol not in known and self._depth < _DEEPEST:
            known[symbol] = _CYCLE
            self._depth += 1
            known[symbol] = work()
            self._depth -= 1
        return known.get(symbol, _CYCLE)

    def _type_of(self, value: Symbol) -> Symbol:
        found = self.shape(self.resolve(value.target, value))
        if (
            value.has(Trait.CALLED)
            and self.real(self.resolve(value.target, value)).kind is not Kind.CLASS
        ):
            signatures = found.signatures if not self.altered(found) else []
            if len(signatures) != 1 or signatures[0].wrapper or signatures[0].returns == THIS:
                return _NO_TYPE
            found = self.shape(self.resolve(signatures[0].returns, found))
        is_class = found.kind is Kind.CLASS and language_of(found) == "python"
        is_descriptor = is_class and any("__get__" in each.members for each in self.lineage(found))
        return _NO_TYPE if is_descriptor else found

    def _base(self, symbol: Symbol, base: Type) -> Symbol:
        found = self.resolve(base, symbol)
        if symbol.kind is Kind.CLASS and self.real(found).kind is Kind.VALUE:
            return unknown("its base class is computed")
        if symbol.kind is Kind.MODULE and found.kind is Kind.ALIAS and found.access:
            # A private `use a::*`, which only the crate itself sees through.
            return Symbol(Kind.UNION, access=Access.HIDDEN, bases=[self.shape(found)])
        return self.shape(found)

    def _lexical(self, name: str, asker: Symbol, *, is_last: bool) -> Found:
        language, scope = language_of(asker), asker
        if language == "rust":
            return self._in_rust_module(name, asker, is_last=is_last)
        receivers = (THIS, "self") if language == "python" else (THIS,)
        while scope:
            if name in receivers and scope.kind in _TYPES:
                return scope
            is_rebound = language == "python" and name in scope.members
            found: Found | None = None if is_rebound else scope.members.get(f"~{name}")
            if not found and scope.kind is Kind.MODULE:
                found = self._find(scope, name, set(), asker)
                if not scope.parent and isinstance(found, str):
                    return (
                        standard_symbol("builtins", name) or found
                        if language == "python"
                        else found
                    )
            elif not found and language == "python" and scope is not asker:
                # In an annotation, `date: date` means the module's name.
                own = scope.members.get(name)
                found = (
                    own if own and (own.kind is Kind.CLASS or asker.kind is Kind.ALIAS) else None
                )
            if isinstance(found, Symbol) and found is not asker:
                return found
            scope = scope.parent
        return ""

    def _in_rust_module(self, name: str, asker: Symbol, *, is_last: bool) -> Found:
        scope = asker if asker.kind is Kind.MODULE else asker.parent
        while scope.kind is not Kind.MODULE:
            scope = scope.parent
        if name == "self":
            return scope
        if name not in ("crate", "super"):
            found = self._find(scope, name if is_last else f"{name}::", set(), asker)
            if isinstance(found, Symbol):
                return found
        elif name == "super" and scope.parent:
            return scope.parent  # type: ignore[no-any-return]
        return (
            self.module(scope.file, name) or f"it comes from {inline(name, 60)}, which was not read"
        )

    def _find(self, owner: Symbol, key: str, seen: set[Symbol], asker: Symbol | None) -> Found:
        """`asker` is the library's own symbol that names it, which also sees what is hidden."""
        if owner in seen or len(seen) > 50 * _DEEPEST:
            return ""
        seen.add(owner)
        language, name, why = language_of(owner), plain(key), ""
        if language == "rust" and name == "super" and asker:
            return self._in_rust_module(name, owner, is_last=False)
        if owner.kind is Kind.CLASS and language == "python":
            return self._inherited(owner, name)
        for each in _keys(key, language):
            found = owner.members.get(each)
            if found and found is not asker and (asker or found.access is not Access.HIDDEN):
                return found
        for base in self.bases(owner):
            if _hands_on(owner, base, name) and (
                asker or base.access is Access.PUBLIC or base.file
            ):
                inherited = self._find(base, key, seen, asker)
                if isinstance(inherited, Symbol):
                    return inherited
                why = _graver(why, inherited)
        if language == "python" and owner.kind is Kind.MODULE:
            if submodule := self._submodule(owner, name):
                return submodule
            if name in (owner.only or ()):
                return Symbol(Kind.VALUE, 1, name=name, parent=owner, file=owner.file)
        return _graver(why, _doubt(owner, name))

    def _inherited(self, owner: Symbol, name: str) -> Found:
        lineage = self.lineage(owner)
        for each in lineage:
            found = (
                each.members.get(name) if each.kind is not Kind.UNION else self.member(each, name)
            )
            if isinstance(found, Symbol):
                return found
        doubts = (
            _doubt(each, name)
            or self.altered(each)
            or (self.member(each, name) if each.kind is Kind.UNION else "")
            for each in lineage
        )
        return next(filter(None, doubts), "")

    def _submodules(self, module: Symbol) -> list[str]:
        is_package = module.kind is Kind.MODULE and language_of(module) == "python"
        return list(module.file.model.submodules.get(module.name, ())) if is_package else []

    def _submodule(self, package: Symbol, name: str) -> Symbol | None:
        dotted = f"{package.name}.{name}"
        own: Symbol | None = package.file.model.module("python", dotted)
        return self.module(package.file, dotted) if package.open else own

    def _extended(self, model: ApiModel) -> Extensions:
        if model not in self._extensions:
            self._extensions[model] = {}  # While they are found, types have only their own members.
            self._extensions[model] = extensions_in(
                model, lambda name, scope: self.real(self.resolve(name, scope))
            )
        return self._extensions[model]


def _keys(key: str, language: str) -> tuple[str, ...]:
    if language != "rust" or key.endswith("."):
        return (key,)
    name = plain(key).rstrip("!")
    return key, name, f"{name}::", f"{name}!"


def _hands_on(owner: Symbol, base: Symbol, name: str) -> bool:
    if owner.kind is not Kind.MODULE:
        return name not in owner.without and (owner.only is None or name in owner.only)
    if language_of(owner) == "python":
        return (
            name in base.only
            if base.only is not None
            else not re.match(r"_(?!_)", name) or bool(base.open)
        )
    return name != "default" or bool(owner.target)


def _loose_forms(owner: Symbol, name: str) -> list[str]:
    """A colon marks what is assigned to a Python module, or to an object in JavaScript."""
    if language_of(owner) == "python":
        return [f":{name}" if owner.kind is Kind.MODULE else name]
    return [name, f":{name}"] if owner.file.path.endswith(("js", "jsx")) else [name]


def _graver(one: str, other: str) -> str:
    return other or one if one in ("", BUILT_IN) else one


def _doubt(owner: Symbol, name: str) -> str:
    if name in owner.without or (
        owner.kind is not Kind.MODULE and name not in (owner.only or [name])
    ):
        return ""
    is_mentioned = name.rstrip("!") in owner.maybe
    return "it may be made by a macro or as the code runs" if is_mentioned else owner.open


def _is_offered(owner: Symbol, key: str, found: Symbol) -> bool:
    if owner.kind is not Kind.MODULE or language_of(owner) != "python":
        return found.access is Access.PUBLIC and not (key == "default" and owner.target)
    if key.startswith("_") and key != "__version__":
        return False
    if found.kind is Kind.MODULE and not found.parent:
        return key not in ("tests", "conftest")
    if found.parent is owner:
        return found.access is Access.PUBLIC
    if owner.only is not None:
        return key in owner.only
    return found.access is Access.PUBLIC and (
        "__init__." in owner.file.path or found.parent.name.rpartition(".")[2].startswith("_")
    )
