"""A project's files, and how one that cannot be read is reported."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from gitmcp.text.decoding import decode
from gitmcp.text.fencing import one_line

T = TypeVar("T")

MAX_BYTES = 50_000_000
_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
_DEEPEST_YAML = 100


class Unreadable(Exception):
    """A file is not what its name says."""

    def __init__(self, path: str, cause: str, line: int = 0) -> None:
        self.path, self.cause, self.line = path, cause, line

    def described(self, remedy: str) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{one_line(place, 200)}: {one_line(self.cause, 160)}. {remedy}"


class ProjectFiles:
    """`read` gives at most `MAX_BYTES + 1` bytes, or None for a file that is absent."""

    def __init__(self, paths: Collection[str], read: Callable[[str], bytes | None]) -> None:
        self.paths = paths
        self._read = read
        self._opened: dict[str, File | None] = {}
        self.faults: list[Unreadable] = []
        """Those that cost only a part of what was being read."""

    def open(self, path: str) -> "File | None":
        """None for a file that is absent, or outside the project."""
        path = posixpath.normpath(path)
        if path not in self._opened:
            raw = None if is_outside(path) else self._read(path)
            self._opened[path] = None if raw is None else File(self, path, raw)
        return self._opened[path]

    def named(self, name: str, within: str) -> Iterator["File"]:
        prefix = f"{within}/" if within else ""
        found = (p for p in self.paths if p.startswith(prefix) and posixpath.basename(p) == name)
        return filter(None, map(self.open, found))


class File:
    """A lock file or manifest. Its methods raise `Unreadable`."""

    def __init__(self, files: ProjectFiles, path: str, raw: bytes) -> None:
        self.files, self.path, self.folder = files, path, posixpath.dirname(path)
        self._raw, self._text, self._entry = raw, "", ""
        self._table: dict[str, Any] = {}

    @property
    def text(self) -> str:
        if len(self._raw) > MAX_BYTES:
            raise Unreadable(self.path, f"it is larger than {MAX_BYTES // 1_000_000} MB")
        if self._raw:
            if (text := decode(self._raw)) is None:
                raise Unreadable(self.path, "it is not text")
            if "<<<<<<<" in text and (marker := _CONFLICT.search(text)):
                line = text.count("\n", 0, marker.start()) + 1
                raise Unreadable(self.path, "a merge conflict is unresolved", line)
            self._raw, self._text = b"", text
        return self._text

    def mentions(self, word: str) -> bool:
        """Also for a file that cannot be read."""
        return word in self._text or word.encode() in self._raw

    def beside(self, name: str) -> "File | None":
        return self.files.open(posixpath.join(self.folder, name))

    def from_root(self, written: str) -> str:
        """A path that this file gives from its own folder."""
        return posixpath.normpath(posixpath.join(self.folder, written.replace("\\", "/")))

    def member(self, written: str) -> str:
        """The same for a folder of `used_by`."""
        return "" if (folder := self.from_root(written)) == "." else folder

    def json(self, text: str | None = None) -> Any:
        try:
            return json.loads(self.text if text is None else text)
        except json.JSONDecodeError as error:
            raise Unreadable(self.path, f"not valid JSON ({error.msg})", error.lineno) from None

    def toml(self) -> dict[str, Any]:
        try:
            self._table = self._table or tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            cause, _, place = str(error).partition(" (at ")
            line = int(at[1]) if (at := re.match(r"line (\d+)", place)) else self._last_line
            raise Unreadable(self.path, f"not valid TOML ({cause})", line) from None
        return self._table

    def yaml(self) -> Any:
        """The last document, with every scalar as text: `1.10` is a version, not a number."""
        import yaml

        opened: list[list[Any]] = [[]]
        try:
            for event in yaml.parse(self.text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
                if isinstance(event, yaml.CollectionStartEvent):
                    opened.append([])
                    if len(opened) > _DEEPEST_YAML:
                        raise RecursionError
                elif isinstance(event, yaml.CollectionEndEvent):
                    items = opened.pop()
                    is_map = isinstance(event, yaml.MappingEndEvent)
                    pairs = zip(items[::2], items[1::2], strict=False)
                    opened[-1].append(dict(pairs) if is_map else items)
                elif isinstance(event, yaml.NodeEvent):
                    opened[-1].append(getattr(event, "value", ""))
        except yaml.YAMLError as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "")
            line = min(mark.line + 1, self._last_line) if mark else 0
            raise Unreadable(self.path, f"not valid YAML ({problem})", line) from None
        return next(filter(None, reversed(opened[0])), {})

    def entries(self, table: Mapping[str, T]) -> Iterator[tuple[str, T]]:
        """Its items, noting which is in hand so that a fault can be placed."""
        for self._entry, value in table.items():
            yield self._entry, value

    def records(self, rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """The same for a TOML array of packages."""
        for row in rows:
            self._entry = f'name = "{row["name"]}"'
            yield row

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around code that takes the file's structure on trust."""
        try:
            yield
        except RecursionError:
            raise Unreadable(self.path, "it is nested too deeply", 1) from None
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            is_missing = isinstance(error, KeyError)
            cause = f"{error} is missing" if is_missing else "a value has an unexpected form"
            line = self._text.count("\n", 0, max(self._text.find(self._entry), 0)) + 1
            raise Unreadable(self.path, cause, line) from None

    @contextmanager
    def tolerating(self) -> Iterator[None]:
        """Around a part that the rest can do without. Its fault is reported all the same."""
        try:
            with self.reading():
                yield
        except Unreadable as fault:
            self.files.faults.append(fault)

    @property
    def _last_line(self) -> int:
        return self._text.rstrip("\n").count("\n") + 1


def upward(folder: str) -> list[str]:
    """The folder, and each one above it as far as the root."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]


def is_outside(path: str) -> bool:
    """For a normalised path from the project's root."""
    return path.startswith(("/", "../", "~")) or path == ".." or path[1:2] == ":"
