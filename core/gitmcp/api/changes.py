"""Comparing two API models, by looking each public path of one up in the other."""

import re
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from gitmcp.api.calls import callee_of
from gitmcp.api.model import ApiModel
from gitmcp.api.resolver import Resolver, language_of
from gitmcp.api.signature_changes import signature_changes
from gitmcp.api.stored import ApiPackage, Entry
from gitmcp.api.symbols import BUILT_IN, Access, Kind, Symbol, Trait, Type, plain

_MOST_PAIRS = 300_000
_HAS_NO_MEMBERS = Kind.FUNCTION, Kind.BUILTIN, Kind.UNKNOWN
_TYPES_BIND = "go", "rust", "protobuf", "openapi"


class Verdict(StrEnum):
    """What became of a public path."""

    REMOVED = "removed"
    BREAKING = "breaking"
    DEMANDING = "demanding"
    """It is new, and whoever builds, implements or matches its owner must name it."""
    DEPRECATED = "deprecated"
    UNKNOWN = "unknown"
    CHANGED = "changed"
    ADDED = "added"


@dataclass
class Change:
    """`symbol` is the old one if the path is gone, and else the new."""

    verdict: Verdict
    path: str
    symbol: Symbol
    note: str = ""
    before: str = ""
    after: str = ""
    also: list[str] = field(default_factory=list)
    """Further paths to the same symbol, of which the same is true."""


class _Pair(NamedTuple):
    path: str
    old: Symbol
    new: Symbol
    is_output: bool = False


class Comparison:
    """`unread` are the files that the new version has but could not parse."""

    def __init__(self, old: ApiModel, new: ApiModel, unread: Collection[str] = ()) -> None:
        self._old, self._new, self._unread = old, new, unread
        self._resolver = Resolver()
        self._changes: dict[tuple[Verdict, Symbol, str], Change] = {}
        self._seen: set[tuple[Symbol, Symbol, bool]] = set()
        self._opened: set[tuple[Symbol, Symbol, bool]] = set()
        # A type is compared under its own name, before any value that has it.
        self._named, self._unnamed = deque[_Pair](), deque[_Pair]()
        self.kept: dict[str, list[str]] = {}
        """The paths that a module offers in both versions, by their last part."""
        self.is_whole = True

    def changes(self, packages: list[tuple[ApiPackage | None, ApiPackage | None]]) -> list[Change]:
        """The shortest paths come first."""
        for old, new in packages:
            self._entries(old, new)
        while self.is_whole and (queue := self._named or self._unnamed):
            self._members(queue.popleft())
            self.is_whole = len(self._seen) < _MOST_PAIRS
        return list(self._changes.values())

    def _entries(self, old: ApiPackage | None, new: ApiPackage | None) -> None:
        before, after = _entries_of(old), _entries_of(new)
        for key in sorted(before.keys() | after.keys(), key=lambda key: (len(key), key)):
            name, entry = before.get(key) or after[key]
            if not entry.is_public:
                continue
            was = self._old.module(old.language, entry.module) if old and key in before else None
            now = (
                self._new.module(new.language, after[key][1].module)
                if new and key in after
                else None
            )
            path = entry.shown or name
            if was and now:
                self._symbols(
                    path if was.file.language not in ("helm", "openapi") else "", was, now
                )
            elif was:
                why = "its source cannot be found" if key in after else ""
                self._gone(name or was.file.path, was, why)
            elif now and key not in before:
                self._note(Verdict.ADDED, name or now.file.path, now)

    def _symbols(self, path: str, old: Symbol, new: Symbol, *, is_output: bool = False) -> None:
        resolver = self._resolver
        was, now = resolver.real(old), resolver.real(new)
        if (note := new.deprecated or now.deprecated) and not (old.deprecated or was.deprecated):
            self._note(Verdict.DEPRECATED, path, now if now.file else new, note)
        if not was.file or (was, now, is_output) in self._seen:
            return
        self._seen.add((was, now, is_output))
        language = language_of(was)
        if now.has(Trait.GENERATED) and not was.has(Trait.GENERATED):
            self._note(Verdict.UNKNOWN, path, was, "a macro now declares it")
            return
        if (
            language in _TYPES_BIND
            and was.type_text != now.type_text
            and was.type_text
            and now.type_text
        ):
            self._note(
                Verdict.BREAKING,
                path,
                now,
                "changed its type",
                was.text or was.type_text,
                now.text or now.type_text,
            )
        if was.twin or now.twin:
            self._value(path, was.twin or was, now.twin or now)
        if was.kind in (Kind.VALUE, Kind.FUNCTION):
            self._value(path, was, now.twin or now)
            return
        self._calls(path, was, now)
        is_output = language == "openapi" and (is_output or now.has(Trait.SEALED))
        self._named.append(_Pair(path, was, resolver.shape(now), is_output))

    def _value(self, path: str, was: Symbol, now: Symbol) -> None:
        was, now = self._resolver.real(was), self._resolver.real(now)
        before, after, language = (
            self._resolver.shape(was),
            self._resolver.shape(now),
            language_of(was),
        )
        if was.kind is Kind.FUNCTION or language == "typescript":
            self._calls(path, was, now)
        # An annotation may name a base of the real class, and a named Go type has its own path.
        is_exact = was.has(Trait.CALLED) and now.has(Trait.CALLED)
        if language == "typescript" or is_exact or was.type_text == "struct":
            self._queue(path, before, after)

    def _queue(self, path: str, old: Symbol, new: Symbol) -> None:
        if old.kind not in _HAS_NO_MEMBERS and new.kind not in _HAS_NO_MEMBERS:
            self._unnamed.append(_Pair(path, old, new))

    def _calls(self, path: str, was: Symbol, now: Symbol) -> None:
        resolver, language = self._resolver, language_of(was)
        if was.kind is Kind.CLASS and language != "python":
            return  # Its constructor is one of its members.
        old, new = (
            callee_of(resolver, resolver.shape(each), is_instance=each.kind is Kind.VALUE)
            for each in (was, now)
        )
        if not (old.signatures and new.signatures):
            return
        (first, before), (second, after) = old.signatures[-1], new.signatures[-1]
        notes = signature_changes(resolver, old, new, language)
        if notes.breaking or notes.harmless:
            verdict = Verdict.BREAKING if notes.breaking else Verdict.CHANGED
            said = "; ".join(notes.breaking + notes.harmless)
            self._note(verdict, path, after, said, before.text, after.text)
        for name, message in notes.deprecated:
            self._note(Verdict.DEPRECATED, f"{path}({name}=…)", after, message)
        for place, one in enumerate(first.parameters):
            # Any overload may still take a key.
            others = [
                resolver.shape(resolver.resolve(each.type, owner))
                for signature, owner in new.signatures
                for each in signature.parameters[place : place + 1]
            ]
            if one.type and one.name in [
                each.name for each in second.parameters[place : place + 1]
            ]:
                shapes: list[Type] = [*dict.fromkeys(others)]
                taken = others[0] if len(shapes) == 1 else Symbol(Kind.UNION, bases=shapes)
                self._queue(
                    f"{path}({one.name})", resolver.shape(resolver.resolve(one.type, before)), taken
                )

    def _members(self, pair: _Pair) -> None:
        path, old, new, is_output = pair
        if (old, new, is_output) in self._opened:
            return
        self._opened.add((old, new, is_output))
        resolver, before = self._resolver, self._resolver.members(old)
        if before and new.kind in (Kind.UNKNOWN, Kind.BUILTIN):
            self._note(
                Verdict.UNKNOWN, path, old, f"its members, since {new.open or 'it is built in'}"
            )
            return
        for key, member in before.items():
            found, inner = resolver.member(new, key), _joined(path, key, member)
            is_namesake = isinstance(found, Symbol) and _is_namesake(key, resolver.real(found))
            if is_namesake or (found == BUILT_IN and language_of(old) == "typescript"):
                found = ""
            if isinstance(found, str):
                self._gone(inner, member, found)
                continue
            if old.kind is Kind.MODULE:
                self.kept.setdefault(plain(key), []).append(inner)
            if (
                old.kind is new.kind
                and _demands(new, found, is_output)
                and not member.has(Trait.REQUIRED)
            ):
                self._note(Verdict.DEMANDING, inner, found, "now required")
            self._symbols(inner, member, found, is_output=is_output)
        if new.has(Trait.SEALED) and not old.has(Trait.SEALED) and language_of(new) == "rust":
            self._note(
                Verdict.BREAKING,
                path,
                new,
                "can no longer be built, implemented or matched in full",
            )
        for key, member in resolver.members(new).items():
            if key not in before and resolver.member(old, key) == "":
                demands = _demands(new, member, is_output) and not old.has(Trait.SEALED)
                demands &= old.kind is new.kind
                verdict = Verdict.DEMANDING if demands else Verdict.ADDED
                self._note(
                    verdict, _joined(path, key, member), member, "new and required" * demands
                )

    def _gone(self, path: str, symbol: Symbol, why: str) -> None:
        why = why or ("its file could not be parsed" if symbol.file.path in self._unread else "")
        self._note(Verdict.UNKNOWN if why else Verdict.REMOVED, path, symbol, why)

    def _note(
        self,
        verdict: Verdict,
        path: str,
        symbol: Symbol,
        note: str = "",
        before: str = "",
        after: str = "",
    ) -> None:
        real = self._resolver.real(symbol)
        symbol = real if real.file and real.file.path else symbol
        key = verdict, symbol, path.rpartition("(")[2] if path.endswith("=…)") else ""
        if (earlier := self._changes.get(key)) is None:
            self._changes[key] = Change(verdict, path, symbol, note, before, after)
        elif path != earlier.path:
            earlier.also.append(path)


def _entries_of(package: ApiPackage | None) -> dict[str, tuple[str, Entry]]:
    """By a name without Go's major version."""
    if package is None:
        return {}
    is_go = package.language == "go"
    return {
        name.removeprefix(package.name) if is_go else name: (name, entry)
        for name, entry in package.entries.items()
    }


def _joined(path: str, key: str, member: Symbol) -> str:
    language = language_of(member)
    if language == "openapi":
        is_operation = re.fullmatch(r"[A-Z]+ \S+", path)
        return f"{path}{' ' if is_operation else '.'}{key}" if path else member.text
    return f"{path}{'::' if language == 'rust' else '.'}{plain(key)}" if path else key


def _is_namesake(key: str, found: Symbol) -> bool:
    """In Rust, a function does not stand in for the module of the same name."""
    return key.endswith("::") and found.kind is Kind.FUNCTION


def _demands(owner: Symbol, member: Symbol, is_output: bool) -> bool:
    holder = member.parent
    is_own = holder is owner or (holder is not None and holder in owner.bases)
    return (
        member.has(Trait.REQUIRED)
        and member.access is Access.PUBLIC
        and (is_own or language_of(owner) in ("go", "openapi"))
        and not (is_output or owner.has(Trait.SEALED) or language_of(owner) == "python")
        and not (language_of(owner) == "go" and owner.kind is not Kind.INTERFACE)
    )
