"""The parts of the API model, which are the same for every language."""

from collections.abc import Iterator
from enum import IntEnum, IntFlag, StrEnum
from typing import Any

from msgspec import Struct


class Kind(StrEnum):
    """What a symbol is."""

    MODULE = "module"
    CLASS = "class"
    INTERFACE = "interface"
    ENUM = "enum"
    VARIANT = "variant"
    FUNCTION = "function"
    VALUE = "value"
    """Its `target` is its type."""
    ALIAS = "alias"
    UNION = "union"
    """It has what any of its `bases` has."""
    EXTENSION = "extension"
    """Members that belong to a type which is declared elsewhere."""
    BUILTIN = "builtin"
    """A type of the language, and not of the library."""
    UNKNOWN = "unknown"


class Access(IntEnum):
    """Who may name a symbol."""

    PUBLIC = 0
    UNLISTED = 1
    """Callers can reach it, but it is not offered to them."""
    HIDDEN = 2


class Trait(IntFlag):
    """Facts about a symbol that need no text."""

    REQUIRED = 1
    """Whoever builds, implements or matches its owner must name it."""
    SEALED = 2
    """Callers cannot build, implement or match it in full."""
    CALLED = 4
    """Its `target` is called to make it."""
    RECORD = 8
    """Its fields are its constructor's parameters."""
    FIELD = 16
    KEYWORD_ONLY = 32
    TRANSPARENT = 64
    """As a decorator, it changes neither parameters nor members."""
    GLOBAL = 128
    """It is named from its crate's root."""
    GENERATED = 256
    """A macro seems to declare it."""


class Passing(IntEnum):
    """How an argument reaches a parameter."""

    POSITION = 0
    EITHER = 1
    KEYWORD = 2
    REST = 3
    KEYWORDS = 4


THIS = "this"
"""The reference to the type on which a method is called."""
BUILT_IN = "it is partly a type of the language"
"""Why a union such as `string | Options` is open. It does not make more options."""
MAKES_NAMES = "its module makes names as it runs"
"""Why a module is open, unless a stub lists them."""


class Parameter(Struct, omit_defaults=True):
    """One parameter. `text` is its type as written, where a change of that breaks callers."""

    name: str
    passing: Passing = Passing.POSITION
    optional: bool = False
    type: "Type | None" = None
    text: str = ""
    deprecated: str = ""


class Signature(Struct, omit_defaults=True):
    """One way to call a function, without the receiver."""

    parameters: list[Parameter] = []
    returns: "Type | None" = None
    text: str = ""
    """Its result and receiver as written, where a change of those breaks callers."""
    wrapper: str = ""
    """`await` or `with`, if the result must pass through that."""
    forwards: str = ""
    """The function that is handed its other keywords."""

    @property
    def positional(self) -> list[Parameter]:
        return [each for each in self.parameters if each.passing <= Passing.EITHER]

    def takes(self, passing: Passing) -> bool:
        return any(each.passing is passing for each in self.parameters)

    def keyword(self, name: str) -> Parameter | None:
        by_name = Passing.EITHER, Passing.KEYWORD
        return next((p for p in self.parameters if p.name == name and p.passing in by_name), None)


class Symbol(Struct, omit_defaults=True, eq=False):
    """A module, type, function or value.

    A reference is a dotted name in the symbol's scope, or `module:name` as the file imports it.
    """

    kind: Kind
    line: int = 0
    access: Access = Access.PUBLIC
    traits: int = 0
    members: "dict[str, Symbol]" = {}
    """Where a language has several namespaces, a key has a mark: see `plain`."""
    bases: "list[Type]" = []
    """What it inherits, embeds or re-exports whole."""
    target: "Type | None" = None
    twin: "Symbol | None" = None
    """The value that shares a type's name."""
    signatures: list[Signature] = []
    decorators: list[str] = []
    """What may change it from how it is written: decorators, a metaclass, macros or a trait."""
    text: str = ""
    """Its declaration, on one line."""
    type_text: str = ""
    """Its type as written, where a change of that breaks callers."""
    deprecated: str = ""
    open: str = ""
    """Why it may have members or parameters that the source does not show."""
    maybe: list[str] = []
    """Names that it may have, though nothing declares them."""
    only: list[str] | None = None
    """A module's `__all__`, or the names that a type picks from its bases."""
    without: list[str] = []

    # These are filled in when the symbol is loaded.
    name: str = ""
    parent: Any = None
    file: Any = None

    def has(self, trait: Trait) -> bool:
        return bool(self.traits & trait.value)

    def parts(self) -> "Iterator[tuple[str, Symbol]]":
        """Its members, and then the unnamed symbols that it holds."""
        yield from self.members.items()
        held = [*self.bases, self.target, self.twin]
        for signature in self.signatures:
            held += [signature.returns, *(each.type for each in signature.parameters)]
        yield from (("", each) for each in held if isinstance(each, Symbol))

    def absorb(self, other: "Symbol") -> None:
        """Takes in another declaration of the same thing."""
        for key, member in other.members.items():
            own = self.members.setdefault(key, member)
            if own.kind is Kind.EXTENSION and own is not member:
                self.members[key] = member
                member.absorb(own)
            elif own is not member and member.kind in (Kind.EXTENSION, own.kind):
                own.absorb(member)
        self.bases = [*self.bases, *other.bases]
        self.maybe = [*self.maybe, *other.maybe]
        self.open, self.deprecated = self.open or other.open, self.deprecated or other.deprecated


Type = str | Symbol


class FileApi(Struct, omit_defaults=True):
    """All that a reader makes of one file."""

    symbols: str = ""
    """The module, as JSON, which linking need not open."""
    imports: list[str] = []
    loose: list[str] = []
    """Names that the file adds to things which it does not declare."""
    declares: list[str] = []
    """Modules that it names itself: a Go or protobuf package, or ambient TypeScript modules."""
    manifest: dict[str, Any] = {}


def unknown(why: str) -> Symbol:
    return Symbol(Kind.UNKNOWN, open=why)


def builtin() -> Symbol:
    return Symbol(Kind.BUILTIN, open=BUILT_IN)


def union(types: list[Type]) -> Type:
    return types[0] if len(types) == 1 else Symbol(Kind.UNION, bases=types)


def plain(key: str) -> str:
    """`~a` is a local name, `a::` a Rust module, and `a.` a Rust field."""
    return key.lstrip("~").rstrip(":.")
