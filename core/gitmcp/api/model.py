"""One snapshot's API model, whose modules are decoded as they are needed."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import msgspec

from gitmcp.api.stored import INDEX_PATH, ApiIndex, Entry, page_path
from gitmcp.api.symbols import MAKES_NAMES, Access, Kind, Symbol, plain

AMBIENT = "~module "
"""Begins the key of a TypeScript module that a file declares by name."""
_DECODER = msgspec.json.Decoder(Symbol)
_UNREAD = "its module is compiled, generated or too large to read"


@dataclass(frozen=True, eq=False)
class SourceFile:
    """The file that a symbol stands in."""

    path: str
    language: str
    links: dict[str, str]
    model: "ApiModel"


class ApiModel:
    """Safe to share between threads. `label` names the version in replies."""

    def __init__(self, read: Callable[[str], str | None], label: str, version: str) -> None:
        self.index = msgspec.json.decode(read(INDEX_PATH) or "{}", type=ApiIndex)
        self.loose = {language: frozenset(names) for language, names in self.index.loose.items()}
        self.label, self.version = label, version
        self._read, self._lock = read, threading.RLock()
        self._pages: dict[int, list[str]] = {}
        self._modules: dict[str, Symbol] = {}

    @cached_property
    def _entries(self) -> dict[tuple[str, str], Entry]:
        packages = reversed(self.index.packages)
        return {(p.language, name): entry for p in packages for name, entry in p.entries.items()}

    def imported(self, language: str, name: str) -> Symbol | None:
        """The module that a caller gets under this name."""
        if language == "python":
            return self.module(language, name)
        entry = self._entries.get((language, name))
        return self.module(language, entry.module) if entry else None

    def module(self, language: str, name: str) -> Symbol | None:
        key = f"{language} {name}"
        if key in self._modules or key not in self.index.modules:
            return self._modules.get(key)
        with self._lock:
            return self._modules.get(key) or self._modules.setdefault(
                key, self._load(language, name)
            )

    def modules(self, language: str, holding: str = "") -> Iterator[Symbol]:
        """All of a language, or those whose stored form holds a text."""
        for key, paths in self.index.modules.items():
            kind, _, name = key.partition(" ")
            is_wanted = kind == language and (
                not holding or any(holding in self._row(p) for p in paths)
            )
            if is_wanted and (module := self.module(language, name)):
                yield module

    @cached_property
    def submodules(self) -> dict[str, list[str]]:
        """Python's, by their package."""
        found = defaultdict(list)
        for key in self.index.modules:
            if key.startswith("python "):
                package, _, name = key.removeprefix("python ").rpartition(".")
                found[package].append(name)
        return dict(found)

    def _row(self, path: str) -> str:
        stored = self.index.files[path]
        if stored.page >= 0 and stored.page not in self._pages:
            self._pages[stored.page] = (self._read(page_path(stored.page)) or "").split("\n")
        return self._pages[stored.page][stored.row] if stored.page >= 0 else ""

    def _load(self, language: str, name: str) -> Symbol:
        paths = self.index.modules[f"{language} {name}"]
        links = {k: v for path in paths for k, v in self.index.files[path].links.items()}
        parts = [self._read_file(SourceFile(path, language, links, self)) for path in paths]
        if not parts:
            why = "other packages may add to its namespace" if language == "python" else _UNREAD
            parts = [Symbol(Kind.MODULE, open=why, file=SourceFile("", language, {}, self))]
        module, *others = parts
        if language == "typescript" and paths and name != paths[0]:
            module = module.members[AMBIENT + name.removeprefix(f"{paths[0]} ")]
            module.access = Access.PUBLIC
        for other in others:
            if other.open == MAKES_NAMES and paths[0].endswith(".pyi"):
                other.open = ""
            module.absorb(other)
            module.only = module.only if other.only is None else [*(module.only or ()), *other.only]
            for member in other.members.values():
                member.parent = module
        module.name = name
        return module

    def _read_file(self, file: SourceFile) -> Symbol:
        row = self._row(file.path)
        top = _DECODER.decode(row) if row else Symbol(Kind.MODULE, 1, open=_UNREAD)
        pending = [top]
        for symbol in pending:
            symbol.file = file
            for key, part in symbol.parts():
                part.name, part.parent, part.line = plain(key), symbol, part.line or symbol.line
                pending.append(part)
        return top
