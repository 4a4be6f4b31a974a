"""Following each step of a file through the API models."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from gitmcp.api.calls import Callee, callee_of, keyword_of
from gitmcp.api.readers.syntax import DEPRECATED
from gitmcp.api.resolver import Found, Resolver
from gitmcp.api.symbols import BUILT_IN, THIS, Kind, Parameter, Passing, Signature, Symbol, Trait
from gitmcp.checking.findings import Finding, Findings, Verdict
from gitmcp.checking.libraries import FREE, Libraries
from gitmcp.checking.suggestions import moved_to, nearest, subtype_with
from gitmcp.checking.uses import NOTHING, Keyword, Op, Step, Uses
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
                self._values[number] = self._import(number, step)
            elif step.op is not Op.FREE and (given := self._given(step, depth)):
                self._values[number] = self._apply(number, step, given)
        return self._values.get(number)

    def _given(self, step: Step, depth: int) -> Value | None:
        """A free name counts only before a dot, where it is likely a module that was left out."""
        source = self._uses.steps[step.of] if step.of != NOTHING else None
        if source and source.op is Op.FREE and step.op in (Op.MEMBER, Op.TYPE):
            module = self._libraries.for_callers(self._uses.language, FREE + source.name)
            return self._of(self._resolver.real(module), source.name) if module else None
        return self._value(step.of, depth + 1)

    def _apply(self, number: int, step: Step, given: Value) -> Value | None:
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
            return (
                replace(given, own=own)
                if given.shape.kind is Kind.CLASS and not given.is_instance
                else None
            )
        if step.op is Op.INSTANCE:
            instance = Value(given.declared or given.shape, given.path, True, False, own=given.own)
            self._keys(number, step.keywords, [instance.shape], given.path, "")
            return instance
        if step.op is Op.CALL:
            return self._call(number, step, given)
        if step.op is Op.TYPE and given.declared and given.declared.kind is Kind.MODULE:
            given = replace(given, shape=given.declared)
        return self._member(number, step, given, step.name)

    def _import(self, number: int, step: Step) -> Value | None:
        language, name = self._uses.language, step.name
        if module := self._libraries.for_callers(language, name):
            self._found(number, "", step.line, name, module, module.deprecated)
            return self._of(module, name)
        if self._is_python and "." in name:
            package, _, last = name.rpartition(".")
            parent = self._import(
                number, Step(Op.IMPORT, NOTHING, package, step.line, step.is_guarded)
            )
            return parent and self._member(number, step, parent, last)
        root = "/".join(name.split("/")[: 1 + name.startswith("@")])
        if (
            not self._is_python
            and root != name
            and (module := self._libraries.for_callers(language, root))
        ):
            own = next(p for p in module.file.model.index.packages if root in p.entries)
            if name not in own.entries and "." not in name.removeprefix(root):
                why = "" if own.is_closed else "the package does not list its entry points"
                self._missing(
                    number,
                    "",
                    step.line,
                    name,
                    why,
                    module,
                    "entry point",
                    nearest(name, own.entries),
                )
        else:
            self._libraries.note_unchecked(language, root)
        return None

    def _member(self, number: int, step: Step, owner: Value, name: str) -> Value | None:
        resolver, shape, path = self._resolver, owner.shape, f"{owner.path}.{name}"
        if name in (owner.own or ()):
            return None
        found: Found = resolver.member(shape, name)
        if isinstance(found, Symbol):
            real = resolver.real(found)
            self._found(
                number,
                "",
                step.line,
                path,
                real if real.file else found,
                found.deprecated or real.deprecated,
            )
            return replace(
                self._of(real, owner.path if name == "default" else path), receiver=owner
            )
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
        self._missing(
            number, "", step.line, path, why, cited if cited.file else shape, "name", suggestion
        )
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
            return "this code or a plugin may add it"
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

    def _call(self, number: int, step: Step, function: Value) -> Value | None:
        if function.own is not None:  # Its constructor and fields are the caller's own.
            return None if function.is_instance else replace(function, is_instance=True)
        callee = self._callee(function)
        if self._is_python:
            for keyword in step.keywords:
                self._keyword(number, keyword, function, callee)
        else:
            for position in {each.position for each in step.keywords}:
                keys = [each for each in step.keywords if each.position == position]
                self._keys(
                    number, keys, self._types_at(callee, position), function.path, f"{position}"
                )
        fitting = [each for each in callee.signatures if not _misfit(each[0], step)]
        if callee.signatures and not callee.open and step.positional >= 0:
            self._arguments(number, step, function.path, callee, fitting)
        if function.shape.kind is Kind.CLASS and not function.is_instance:
            return Value(function.shape, function.path, is_instance=True)
        return self._result(function, Callee(fitting or callee.signatures, callee.open))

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

    def _keyword(self, number: int, keyword: Keyword, function: Value, callee: Callee) -> None:
        name, path = keyword.name, f"{function.path}({keyword.name}=…)"
        found = keyword_of(self._resolver, callee, name)
        cited = callee.signatures[-1][1] if callee.signatures else function.shape
        if found and isinstance(found, str) and function.shape.kind is Kind.CLASS:
            # As pydantic and the like do, an open constructor takes the class's fields.
            field = self._resolver.member(function.shape, name)
            found = (
                Parameter(name) if isinstance(field, Symbol) and field.kind is Kind.VALUE else found
            )
        if isinstance(found, Parameter):
            self._found(number, name, keyword.line, path, cited, found.deprecated)
        else:
            names = (
                p.name for s, _ in callee.signatures for p in s.parameters if s.keyword(p.name)
            )
            suggestion = "" if found else nearest(name, set(names))
            self._missing(number, name, keyword.line, path, found, cited, "keyword", suggestion)

    def _types_at(self, callee: Callee, position: int) -> list[Symbol]:
        resolver = self._resolver
        found = [Symbol(Kind.UNKNOWN, open=callee.open)] * bool(callee.open)
        for signature, owner in callee.signatures:
            if any(each.passing is Passing.REST for each in signature.parameters[: position + 1]):
                found.append(Symbol(Kind.UNKNOWN, open="it takes any further arguments"))
            elif position < len(signature.parameters):
                found.append(
                    resolver.shape(resolver.resolve(signature.parameters[position].type, owner))
                )
        return found

    def _keys(
        self, number: int, keys: list[Keyword], types: list[Symbol], path: str, within: str
    ) -> None:
        """The keys of an object, which must be of one of the types."""
        resolver = self._resolver
        types = [each for each in types if each.kind not in (Kind.BUILTIN, Kind.FUNCTION)]
        for key in keys if types else ():
            place, shown = (
                f"{within}.{key.name}",
                f"{path}({{{f'{within}.{key.name}'.partition('.')[2]}}})",
            )
            answers = [resolver.member(each, key.name) for each in types]
            if members := [each for each in answers if isinstance(each, Symbol)]:
                is_deprecated = all(each.deprecated for each in members)
                self._found(
                    number,
                    place,
                    key.line,
                    shown,
                    members[0],
                    members[0].deprecated * is_deprecated,
                )
                inner = [shape for each in types for shape in self._types_of(each, key.name)]
                self._keys(number, key.keys, inner, path, place)
                continue
            why = next((str(each) for each in answers if each and each != BUILT_IN), "")
            names = {name for each in types for name in resolver.members(each)}
            why = why or (
                "this code or a plugin may add it" if key.name in (self._added or ()) else ""
            )
            why = why or ("" if names else "its type lists no keys")
            self._missing(
                number,
                place,
                key.line,
                shown,
                why,
                types[0],
                "option",
                "" if why else nearest(key.name, names),
            )

    def _types_of(self, owner: Symbol, key: str, depth: int = 0) -> list[Symbol]:
        """Each side of a union may give the key another type."""
        resolver = self._resolver
        if key in owner.members or not owner.bases or depth > 8:
            found = resolver.member(owner, key)
            if isinstance(found, Symbol):
                return [resolver.shape(found)]
            return [Symbol(Kind.UNKNOWN, open=found)] if found not in ("", BUILT_IN) else []
        return [
            each
            for base in resolver.bases(owner)[:20]
            for each in self._types_of(base, key, depth + 1)
        ]

    def _arguments(
        self,
        number: int,
        step: Step,
        path: str,
        callee: Callee,
        fitting: list[tuple[Signature, Symbol]],
    ) -> None:
        signature, owner = (fitting or callee.signatures)[-1]
        order = [each.name for each in signature.positional]
        bound = (*order[: step.positional], "", *(p.name for p in signature.parameters))
        message = "" if fitting else f"In {owner.file.model.label}, it {_misfit(signature, step)}."
        verdict = Verdict.FINE if fitting or step.is_guarded else Verdict.BROKEN
        is_plain = self._is_python and len(callee.signatures) == 1
        self._findings[number, "()"] = Finding(
            step.line,
            f"{path}(…)",
            verdict,
            message,
            owner,
            is_of_arguments=True,
            bound=bound * is_plain,
        )

    def _may_search(self) -> bool:
        self._searches += 1
        return self._searches <= _SEARCHES

    def _found(
        self, number: int, key: str, line: int, path: str, symbol: Symbol, deprecated: str
    ) -> None:
        finding = Finding(line, path, Verdict.FINE, cited=symbol)
        if (
            deprecated
            and not self._uses.steps[number].is_guarded
            and line not in self._uses.ignored
        ):
            said = "." if deprecated == DEPRECATED else f": {inline(deprecated, 200)}."
            finding = replace(
                finding, verdict=Verdict.DEPRECATED, message=f"It is deprecated{said}"
            )
        self._findings[number, key] = finding

    def _missing(
        self,
        number: int,
        key: str,
        line: int,
        path: str,
        why: str,
        cited: Symbol,
        what: str,
        suggestion: str,
    ) -> None:
        if not why and (self._uses.steps[number].is_guarded or line in self._uses.ignored):
            why = "the code allows for that"
        if why:
            absent = "the source does not declare it, but " * bool(
                cited.file and cited.kind is not Kind.UNKNOWN
            )
            finding = Finding(line, path, Verdict.UNKNOWN, f"Cannot tell: {absent}{why}.", cited)
        else:
            hint = f" Did you mean {inline(suggestion, 100)}?" * bool(suggestion)
            if what == "name" and "." in suggestion:
                hint = f" There is one at {inline(suggestion, 100)}."
            message = f"{cited.file.model.label} has no such {what}.{hint}"
            finding = Finding(line, path, Verdict.BROKEN, message, cited, suggestion)
        self._findings[number, key] = finding


def _misfit(signature: Signature, step: Step) -> str:
    """Why the number of arguments is wrong."""
    positional = signature.positional
    if step.positional < 0:
        return ""
    if step.positional > len(positional) and not signature.takes(Passing.REST):
        return f"takes at most {len(positional)} by position"
    given = {each.name for each in positional[: step.positional]}
    given |= {each.name for each in step.keywords if signature.keyword(each.name)}
    lacking = (p.name for p in signature.parameters if not p.optional and p.name not in given)
    return f"requires {inline(name, 60)}" if (name := next(lacking, "")) else ""
