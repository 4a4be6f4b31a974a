"""What calling a function, a class or an object takes."""

from dataclasses import dataclass, field

from gitmcp.api.resolver import Resolver, language_of
from gitmcp.api.symbols import Kind, Parameter, Passing, Signature, Symbol, Trait

_FORWARDS_FOLLOWED = 6
_NOT_SHOWN = "its parameters are not declared"


@dataclass
class Callee:
    """Each signature with the symbol that declares it, and why there may be more."""

    signatures: list[tuple[Signature, Symbol]] = field(default_factory=list)
    open: str = ""


def callee_of(resolver: Resolver, symbol: Symbol, *, is_instance: bool, depth: int = 0) -> Callee:
    """`symbol` is a shape. A class that is no instance gives its constructor."""
    if symbol.kind is Kind.CLASS and language_of(symbol) == "python" and not is_instance:
        return _constructor(resolver, symbol)
    if symbol.kind is Kind.CLASS:
        method = resolver.member(symbol, "__call__" if is_instance else "constructor")
        if isinstance(method, str) or depth > _FORWARDS_FOLLOWED:
            return Callee(open=_NOT_SHOWN)
        return callee_of(resolver, resolver.shape(method), is_instance=True, depth=depth + 1)
    found = Callee([(each, symbol) for each in symbol.signatures], resolver.altered(symbol))
    if symbol.kind in (Kind.FUNCTION, Kind.UNKNOWN):
        found.open = found.open or symbol.open
    elif depth <= _FORWARDS_FOLLOWED and (symbol.kind is not Kind.MODULE or symbol.target):
        for base in resolver.bases(symbol)[:20]:
            is_object = is_instance or symbol.kind is Kind.INTERFACE
            other = callee_of(resolver, base, is_instance=is_object, depth=depth + 1)
            found.signatures += other.signatures
            found.open = found.open or (other.open if other.open != _NOT_SHOWN else "")
    return found if found.signatures else Callee(open=found.open or _NOT_SHOWN)


def _constructor(resolver: Resolver, symbol: Symbol, skip: int = 0) -> Callee:
    lineage = resolver.lineage(symbol)[skip:]
    altered = next(filter(None, map(resolver.altered, lineage)), "")
    for name in "__init__", "__new__":
        for each in lineage:
            if method := each.members.get(name):
                found = callee_of(resolver, resolver.shape(method), is_instance=True, depth=1)
                return Callee(found.signatures, found.open or altered)
            if each.has(Trait.RECORD):
                unread = (other.open for other in lineage if other.kind is Kind.UNKNOWN)
                return Callee([(_of_fields(lineage), each)], altered or next(unread, ""))
            if each.kind in (Kind.UNKNOWN, Kind.UNION) or (each.kind is Kind.BUILTIN and each.open):
                return Callee(open=each.open or _NOT_SHOWN)
    return Callee([(Signature(), symbol)], altered)


def _of_fields(lineage: list[Symbol]) -> Signature:
    parameters: dict[str, Parameter] = {}
    for each in reversed(lineage):
        after_marker = False
        for name, member in each.members.items() if each.has(Trait.RECORD) else ():
            if name == "_":  # `_: KW_ONLY`
                after_marker = True
            elif member.has(Trait.FIELD) or member.has(Trait.CALLED):
                by_name = after_marker or member.has(Trait.KEYWORD_ONLY)
                passing = Passing.KEYWORD if by_name else Passing.EITHER
                parameters[name] = Parameter(name, passing, not member.has(Trait.REQUIRED))
    return Signature(list(parameters.values()))


def keyword_of(resolver: Resolver, callee: Callee, name: str, depth: int = 0) -> Parameter | str:
    """The parameter, or else why the keyword may be taken all the same."""
    why = callee.open
    for signature, owner in reversed(callee.signatures):
        # attrs drops a private field's underscore.
        found = signature.keyword(name) or (
            owner.has(Trait.RECORD) and signature.keyword(f"_{name}")
        )
        if found:
            return found
    for signature, owner in callee.signatures:
        rest = next((p for p in signature.parameters if p.passing is Passing.KEYWORDS), None)
        if rest is None:
            continue
        if rest.type:
            listed = resolver.member(resolver.shape(resolver.resolve(rest.type, owner)), name)
            if isinstance(listed, Symbol):
                return Parameter(name, Passing.KEYWORD, True)
        elif signature.forwards and depth < _FORWARDS_FOLLOWED:
            later = keyword_of(
                resolver, _forwarded(resolver, signature.forwards, owner), name, depth + 1
            )
            if isinstance(later, Parameter):
                return later
        why = why or f"it takes `**{rest.name}`"
    return why


def _forwarded(resolver: Resolver, reference: str, function: Symbol) -> Callee:
    first, _, name = reference.partition(".")
    owner = function.parent
    if reference == "super.__init__" and owner.kind is Kind.CLASS:
        return _constructor(resolver, owner, skip=1)
    if first in ("self", "cls", "super"):
        ancestors = resolver.lineage(owner)[first == "super" :]
        found = next((each.members[name] for each in ancestors if name in each.members), None)
    else:
        found = resolver.resolve(reference, function)
    return callee_of(resolver, resolver.shape(found), is_instance=False) if found else Callee()
