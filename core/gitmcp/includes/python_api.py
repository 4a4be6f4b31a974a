"""Following a dotted name to its definition, through imports, aliases and base classes."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import re2  # type: ignore[import-untyped]

from gitmcp.includes.directives import Cut
from gitmcp.includes.files import Excerpt, Files, joined, parents_of
from gitmcp.includes.inclusion import Cause, Unresolved
from gitmcp.includes.python_module import Symbol, read_module
from gitmcp.snapshot import FileKind, Role

_MOST_HOPS = 2000
"""For one name. Imports may form cycles."""
_DEEPEST = 40
_ENDINGS = (".py", "/__init__.py", ".pyi", "/__init__.pyi")
_LONGEST_FIELDS = 60
_PASSED_ON = Cut.EXCEPT_MEMBERS, Cut.SPECIAL_MEMBERS, Cut.UNDOCUMENTED_MEMBERS, Cut.FILTERS


class _Found(NamedTuple):
    path: str
    symbol: Symbol
    is_module: bool = False


class PythonApi:
    """Reads only the modules that some stub leads through."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._modules: dict[str, Symbol] = {}
        self._hops = 0
        self._cause: Unresolved | None = None

    def documentation(self, page: str, names: str, options: Mapping[Cut, str]) -> list[Excerpt]:
        """Of the first name that is defined, and of its members. Raises `Unresolved`."""
        self._cause = None
        for name in names.split():
            self._hops = 0
            if found := self._absolute(name, page, 0):
                return list(self._excerpts(found, name, options, is_member=False))
        tops = (name.partition(".")[0] for name in names.split())
        is_foreign = "." in names and not any(top in self._tops for top in tops)
        raise self._cause or Unresolved(Cause.OUTSIDE if is_foreign else Cause.NO_SUCH_NAME)

    def definition(self, path: str, name: str) -> range:
        """All of its lines, as `:pyobject:` shows them."""
        symbol: Symbol | None = self._module(path)
        for part in name.split("."):
            symbol = symbol and symbol.members.get(part)
        return range(symbol.first, symbol.end) if symbol else range(0)

    def _excerpts(
        self, found: _Found, name: str, options: Mapping[Cut, str], *, is_member: bool
    ) -> Iterator[Excerpt]:
        path, symbol, _ = found
        yield Excerpt(path, symbol.first, symbol.header_end, name, is_member)
        if symbol.is_class and Cut.MEMBERS in options:
            yield from _fields(path, symbol, name, is_member)
        if symbol.is_class and (constructor := symbol.members.get("__init__")):
            yield Excerpt(path, constructor.first, constructor.header_end, name, is_member)
        if Cut.MEMBERS not in options:
            return
        listed = list(filter(None, options[Cut.MEMBERS].split(",")))
        left_out = {"__init__", *options.get(Cut.EXCEPT_MEMBERS, "").split(",")}
        special = list(filter(None, options.get(Cut.SPECIAL_MEMBERS, "").split(",")))
        kept = _filtered(self._public(found, Cut.INHERITED_MEMBERS in options), options)
        inner = {cut: options[cut] for cut in _PASSED_ON if cut in options} | {Cut.MEMBERS: ""}
        for part in [*(listed or kept), *special]:
            self._hops = 0
            member = None if part in left_out else self._member(found, part, 0)
            is_asked_for = listed or part in special or Cut.UNDOCUMENTED_MEMBERS in options
            if (
                member
                and not member.is_module
                and (is_asked_for or _is_worth_showing(member.symbol))
            ):
                own = inner if found.is_module else {}
                yield from self._excerpts(member, f"{name}.{part}", own, is_member=True)

    def _public(self, found: _Found, inherited: bool) -> list[str]:
        if found.symbol.exported:
            return found.symbol.exported
        owners = [found]
        for owner in owners if inherited else ():
            self._hops = 0
            owners += (b for b in self._bases(owner, 0) if len(owners) < _DEEPEST)
        members = (item for owner in owners for item in owner.symbol.members.items())
        names = (name for name, each in members if not each.imported_from and name[0] != "_")
        return list(dict.fromkeys(names))

    def _absolute(self, name: str, near: str, depth: int) -> _Found | None:
        top, *rest = name.split(".")
        nearest = sorted(
            self._tops.get(top, ()),
            key=lambda stem: (self._is_unusual(stem), -len(posixpath.commonpath([stem, near]))),
        )
        found = (self._walk(self._at(stem), rest, depth) for stem in nearest)
        return next(filter(None, found), None)

    def _walk(self, found: _Found | None, parts: list[str], depth: int) -> _Found | None:
        for part in parts:
            found = found and self._member(found, part, depth)
        return found

    def _member(self, owner: _Found, name: str, depth: int) -> _Found | None:
        self._hops += 1
        if self._hops > _MOST_HOPS or depth > _DEEPEST:
            return None
        symbol = owner.symbol.members.get(name)
        submodule = None
        if owner.is_module and "__init__" in owner.path.rpartition("/")[2]:
            submodule = self._at(joined(next(parents_of(owner.path)), name))
        if symbol and symbol.imported_from:
            # `from . import name` leads back here.
            is_own = submodule and symbol.imported_from.rpartition(".")[2] == name and depth > 1
            imported = None if is_own else self._import(owner.path, symbol.imported_from, depth + 1)
            return imported or submodule
        if symbol and symbol.alias_of not in ("", name):
            scopes = owner, _Found(owner.path, self._module(owner.path), True)
            meant = (self._walk(scope, symbol.alias_of.split("."), depth + 1) for scope in scopes)
            return next(filter(None, meant), _Found(owner.path, symbol))
        if symbol or submodule:
            return _Found(owner.path, symbol) if symbol else submodule
        starred = (self._import(owner.path, each, depth + 1) for each in owner.symbol.starred)
        others = filter(None, starred if owner.is_module else self._bases(owner, depth + 1))
        return next(filter(None, (self._member(o, name, depth + 1) for o in others)), None)

    def _bases(self, owner: _Found, depth: int) -> Iterator[_Found]:
        module = _Found(owner.path, self._module(owner.path), True)
        bases = (self._walk(module, base.split("."), depth) for base in owner.symbol.bases)
        return (base for base in bases if base and base.symbol is not owner.symbol)

    def _import(self, path: str, name: str, depth: int) -> _Found | None:
        rest = name.lstrip(".")
        if rest == name:
            if name.partition(".")[0] not in self._tops:
                self._cause = self._cause or Unresolved(Cause.OUTSIDE, name)
            return self._in_package(name, path, depth) or self._absolute(name, path, depth)
        package = next(iter(list(parents_of(path))[len(name) - len(rest) - 1 :]), None)
        return None if package is None else self._below(package, rest, depth)

    def _in_package(self, name: str, path: str, depth: int) -> _Found | None:
        top, _, rest = name.partition(".")
        own = (stem for stem in self._tops.get(top, ()) if path.startswith(f"{stem}/"))
        return next(filter(None, (self._below(stem, rest, depth) for stem in own)), None)

    def _below(self, package: str, name: str, depth: int) -> _Found | None:
        """An import names modules by their files, whatever names a package binds."""
        parts = list(filter(None, name.split(".")))
        while len(parts) > 1 and self._at(joined(package, parts[0])):
            package = joined(package, parts.pop(0))
        return self._walk(self._at(package), parts, depth)

    def _at(self, stem: str) -> _Found | None:
        entries = self._files.entries
        if path := next((stem + end for end in _ENDINGS if stem + end in entries), None):
            if entries[path].kind is FileKind.SKIPPED:
                self._cause = Unresolved(entries[path].detail, path)
            return _Found(path, self._module(path), True)
        is_namespace = stem in self._packages
        return _Found(joined(stem, "__init__.py"), Symbol(), True) if is_namespace else None

    def _module(self, path: str) -> Symbol:
        if path not in self._modules:
            read = self._files.parsed(read_module, path) if path in self._files.entries else None
            self._modules[path] = Symbol.model_validate_json(read or "{}")
        return self._modules[path]

    def _is_unusual(self, stem: str) -> tuple[bool, bool]:
        """A folder without `__init__.py`, and an example or a test, may share a package's name."""
        entry = next(filter(None, (self._files.entries.get(stem + e) for e in _ENDINGS)), None)
        return entry is None, entry is not None and entry.role is not Role.MAIN

    @cached_property
    def _packages(self) -> set[str]:
        modules = (path for path in self._files.entries if path.endswith((".py", ".pyi")))
        return {folder for path in modules for folder in parents_of(path)}

    @cached_property
    def _tops(self) -> dict[str, list[str]]:
        """By name, the packages and modules that no package holds."""
        entries, tops = self._files.entries, defaultdict(list)
        modules = {path.rpartition(".")[0] for path in entries if path.endswith((".py", ".pyi"))}
        for stem in sorted(modules | self._packages):
            folder, _, name = stem.rpartition("/")
            if not folder or f"{folder}/__init__.py" not in entries:
                tops[name].append(stem)
        return tops


def _filtered(names: list[str], options: Mapping[Cut, str]) -> list[str]:
    """As in mkdocstrings: the last filter that matches decides, and `!` leaves a name out."""
    quiet = re2.Options()
    quiet.log_errors = False
    filters = []
    for written in filter(None, options.get(Cut.FILTERS, "").split("\n")):
        with suppress(re2.error):
            filters.append((re2.compile(written.removeprefix("!"), quiet), written[0] != "!"))
    usual = not filters or not all(keeps for _, keeps in filters)
    return [n for n in names if next((k for f, k in reversed(filters) if f.search(n)), usual)]


def _is_worth_showing(symbol: Symbol) -> bool:
    return symbol.is_documented or symbol.is_class


def _fields(path: str, owner: Symbol, name: str, is_member: bool) -> Iterator[Excerpt]:
    """The fields that open a dataclass, a model or an enum are its signature."""
    end = owner.header_end
    for member in sorted(owner.members.values(), key=lambda each: each.first):
        is_field = member.header_end == member.end and not member.is_documented
        if (
            not is_field
            or member.first > end + 2
            or member.end > owner.header_end + _LONGEST_FIELDS
        ):
            break
        end = max(end, member.end)
    if end > owner.header_end:
        yield Excerpt(path, owner.header_end, end, name, is_member)
