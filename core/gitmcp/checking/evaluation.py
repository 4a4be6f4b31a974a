"""Following each step of a file through the API models."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from gitmcp.api.calls import Callee, callee_of
from gitmcp.api.resolver import Found, Resolver
from gitmcp.api.symbols import THIS, Kind, Symbol, Trait
from gitmcp.checking.arguments import Arguments
from gitmcp.checking.findings import Findings
from gitmcp.checking.libraries import FREE, Libraries
from gitmcp.checking.suggestions import moved_to, nearest, subtype_with
from gitmcp.checking.uses import NOTHING, Op, Step, Uses
from gitmcp.checking.verdicts import MAY_BE_ADDED, Use
from gitmcp.text.fencing import inline

_OF_EVERY_OBJECT = frozenset(
    "toString valueOf hasOwnProperty constructor prototype toLocaleString".split()  # noqa: SIM905
)
_OF_EVERY_FUNCTION = frozenset({"call", "apply", "bind", "name", "length", "mro"})
_LONGEST_CHAIN = 200
_SEARCHES = 200
"""Of a whole model, for a subtype or a suggestion."""


@dataclass(frozen=True)
class Value:
    """Something of a library's. `shape` declares its members, and `path` names it in findings."""

    shape: Symbol
    path: str
    is_instance: bool = False
    is_exact: bool = True
    """If not, its real class may extend the declared one."""
    wrapper: str = ""
    receiver: "Value | None" = None
    declared: Symbol | None = None
    """What its name means as a type."""
    own: frozenset[str] | None = None
    """For the caller's own subclass of it, the members that the caller declares."""


class Evaluation:
    """`added` are members that the caller's own code gives to things.

    They are None for an upgrade, where nothing excuses the loss of what the old version had.
    """

    def __init__(
        self, uses: Uses, resolver: Resolver, libraries: Libraries, added: Collection[str] | None
    ) -> None:
        self._uses, self._resolver, self._libraries = uses, resolver, libraries
        self._added, self._is_python = added, uses.language == "python"
        self._values: dict[int, Value | None] = {NOTHING: None}
        self._findings: Findings = {}
        self._searches = 0

    def findings(self) -> Findings:
        for number in range(len(self._uses.steps)):
            self._value(number, 0)
        return self._findings

    def _value(self, number: int, depth: int) -> Value | None:
        if number not in self._values and depth < _LONGEST_CHAIN:
            self._values[number], step = None, self._uses.steps[number]
            if step.op is Op.IMPORT:
                self._values[number] = self._import(self._use(number), step.name)
            elif step.op is not Op.FREE and (given := self._given(step, depth)):
                self._values[number] = self._apply(self._use(number), given)
        return self._values.get(number)

    def _given(self, step: Step, depth: int) -> Value | None:
        """A free name counts only before a dot, where it is likely a module that was left out."""
        source = self._uses.steps[step.of] if step.of != NOTHING else None
        if source and source.op is Op.FREE and step.op in (Op.MEMBER, Op.TYPE):
            module = self._libraries.for_callers(self._uses.language, FREE + source.name)
            return self._of(self._resolver.real(module), source.name) if module else None
        return self._value(step.of, depth + 1)

    def _apply(self, use: Use, given: Value) -> Value | None:
        step = use.step
        if step.op is Op.AWAIT:
            return replace(given, wrapper="") if given.wrapper == "await" else given
        if step.op is Op.SAME:
            return given
        if step.op is Op.ENTER:
            return self._entered(given)
        if given.wrapper or given.shape.kind is Kind.BUILTIN:
            return None
        if step.op is Op.SUBCLASS:
            own = (given.own or frozenset()) | {each.name for each in step.keywords}
            is_class = given.shape.kind is Kind.CLASS and not given.is_instance
            return replace(given, own=own) if is_class else None
        if step.op is Op.INSTANCE:
            instance = Value(given.declared or given.shape, given.path, True, False, own=given.own)
            self._arguments(use, given.path).check_keys(step.keywords, [instance.shape])
            return instance
        if step.op is Op.CALL:
            return self._call(use, given)
        if step.op is Op.TYPE and given.declared and given.declared.kind is Kind.MODULE:
            given = replace(given, shape=given.declared)
        return self._member(use, given, step.name)

    def _import(self, use: Use, name: str) -> Value | None:
        language, libraries = self._uses.language, self._libraries
        if module := libraries.for_callers(language, name):
            use.found(name, module, module.deprecated)
            return self._of(module, name)
        if self._is_python and "." in name:
            package, _, last = name.rpartition(".")
            parent = self._import(use, package)
            return parent and self._member(use, parent, last)
        root = "/".join(name.split("/")[: 1 + name.startswith("@")])
        if root == name or not (module := libraries.for_callers(language, root)):
            libraries.note_unchecked(language, root)
            return None
        packages = module.file.model.index.packages
        own = next((each for each in packages if root in each.entries), packages[0])
        if name not in own.entries and "." not in name.removeprefix(root):
            why = "" if own.is_closed else "the package does not list its entry points"
            use.missing(name, module, why, "entry point", nearest(name, own.entries))
        return None

    def _member(self, use: Use, owner: Value, name: str) -> Value | None:
        resolver, shape, path = self._resolver, owner.shape, f"{owner.path}.{name}"
        if name in (owner.own or ()):
            return None
        found: Found = resolver.member(shape, name)
        if isinstance(found, Symbol):
            real = resolver.real(found)
            use.found(path, real if real.file else found, found.deprecated or real.deprecated)
            value = self._of(real, owner.path if name == "default" else path)
            return replace(value, receiver=owner)
        if name == "default" and shape.kind is Kind.MODULE and not self._is_python:
            return owner  # Under interop, a CommonJS module is its own default.
        if self._is_universal(owner, name):
            return None
        if owner.own is not None and self._added is not None:
            return None  # A mixin, or a subclass in another file, may have it.
        why = found or self._doubt(owner, name)
        suggestion, cited = "", shape
        if not why and self._may_search():
            members = resolver.members(shape)
            suggestion = nearest(name, members)
            cited = resolver.real(members[suggestion]) if suggestion else shape
            if shape.kind is Kind.MODULE and (moved := moved_to(shape, name)):
                suggestion, cited = moved
        use.missing(path, cited if cited.file else shape, why, "name", suggestion)
        return None

    def _is_universal(self, owner: Value, name: str) -> bool:
        if self._is_python:
            is_special = name.startswith("__") and name != "__version__"
            return is_special or (name == "mro" and not owner.is_instance)
        is_callable = owner.shape.kind is Kind.CLASS and not owner.is_instance
        is_callable |= name in _OF_EVERY_FUNCTION and bool(self._callee(owner).signatures)
        return name in _OF_EVERY_OBJECT or (is_callable and name in _OF_EVERY_FUNCTION)

    def _doubt(self, owner: Value, name: str) -> str:
        shape = owner.shape
        if name in (self._added or ()) or (not owner.is_exact and name in self._uses.declared):
            return MAY_BE_ADDED
        if shape.kind is Kind.FUNCTION and (self._is_python or not shape.file.path.endswith("ts")):
            return "a function can be given any attribute"
        if (
            self._is_python
            and owner.is_instance
            and not owner.is_exact
            and "Protocol" in shape.text
        ):
            return "its declared type is a protocol"
        if not (owner.is_exact or self._may_search()):
            return "there are too many faults to look into each"
        for each in [] if owner.is_exact else self._alternatives(shape):
            if each.file and (subtype := subtype_with(self._resolver, each, name)):
                return f"only its subtype {inline(subtype, 60)} has it"
        return ""

    def _alternatives(self, shape: Symbol) -> list[Symbol]:
        return self._resolver.bases(shape) if shape.kind is Kind.UNION else [shape]

    def _of(self, symbol: Symbol, path: str) -> Value:
        resolver = self._resolver
        meant = resolver.real(symbol.twin) if symbol.twin else symbol
        shape = resolver.shape(meant)
        if symbol.twin and symbol.kind is not Kind.INTERFACE:
            shape = Symbol(Kind.UNION, symbol.line, bases=[shape, symbol], file=symbol.file)
        is_instance = meant.kind is Kind.VALUE and not meant.type_text.startswith("typeof ")
        is_exact = not is_instance or (meant.has(Trait.CALLED) and self._is_python)
        return Value(shape, path, is_instance, is_exact, declared=resolver.shape(symbol))

    def _callee(self, value: Value) -> Callee:
        return callee_of(self._resolver, value.shape, is_instance=value.is_instance)

    def _call(self, use: Use, function: Value) -> Value | None:
        if function.own is not None:  # Its constructor and fields are the caller's own.
            return None if function.is_instance else replace(function, is_instance=True)
        callee, arguments = self._callee(function), self._arguments(use, function.path)
        if self._is_python:
            arguments.check_keywords(function.shape, callee)
        else:
            arguments.check_objects(callee)
        fitting = arguments.check_number(callee, has_names=self._is_python)
        if function.shape.kind is Kind.CLASS and not function.is_instance:
            return Value(function.shape, function.path, is_instance=True)
        return self._result(function, fitting)

    def _result(self, function: Value, callee: Callee) -> Value | None:
        resolver, signatures = self._resolver, callee.signatures
        # Overloads are written for callers, whatever decorates the function behind them.
        is_overloaded = len(function.shape.signatures) > 1
        if signatures and all(each.returns == THIS for each, _ in signatures) and function.receiver:
            return replace(function.receiver, is_instance=True, wrapper=signatures[0][0].wrapper)
        typed = [each for each in signatures if each[0].returns] or signatures
        shapes = list(
            dict.fromkeys(resolver.shape(resolver.resolve(s.returns, at)) for s, at in typed)
        )
        if not shapes or (callee.open and self._is_python and not is_overloaded):
            shapes = [Symbol(Kind.UNKNOWN, open="its type is not declared")]
        if all(each.kind is Kind.BUILTIN for each in shapes):
            return None
        shape = (
            shapes[0]
            if len(shapes) == 1
            else Symbol(Kind.UNION, bases=list(shapes), file=signatures[0][1].file)
        )
        root = function.path.partition(".")[0]
        path = f"{root}.{shape.name}" if shape.name and shape.file else f"{function.path}()"
        return Value(shape, path, True, False, signatures[0][0].wrapper if signatures else "")

    def _entered(self, manager: Value) -> Value | None:
        if manager.wrapper:
            return replace(manager, wrapper="") if manager.wrapper == "with" else None
        for name in "__enter__", "__aenter__":
            if isinstance(method := self._resolver.member(manager.shape, name), Symbol):
                function = Value(self._resolver.shape(method), manager.path, receiver=manager)
                entered = self._result(function, self._callee(function))
                return entered and replace(entered, wrapper="")
        return None

    def _use(self, number: int) -> Use:
        step = self._uses.steps[number]
        return Use(self._findings, number, step, self._uses.ignored, step.line)

    def _arguments(self, use: Use, path: str) -> Arguments:
        return Arguments(self._resolver, use, path, self._added or ())

    def _may_search(self) -> bool:
        self._searches += 1
        return self._searches <= _SEARCHES
