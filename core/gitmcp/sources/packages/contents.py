"""A package's files, held in memory within limits. None is ever written to disk."""

import re
from collections.abc import Callable, Mapping
from typing import Self

from gitmcp.analysis.skip_rules import Skip, SkipRules
from gitmcp.errors import RepositoryTooLarge
from gitmcp.settings import Settings
from gitmcp.sources.base import TreeFile

_RULES = SkipRules.for_packages()
_NATIVE = re.compile(r"\.(node|pyd|lib|so(\.\d+)*|rlib|bin)$")
# Each repeats a file that is kept, in another module format.
_TWINS = (
    (".d.cts", ".d.ts"),
    (".d.mts", ".d.ts"),
    (".d.cts", ".d.mts"),
    (".cjs", ".js"),
    (".cjs", ".mjs"),
)


class Contents:
    """A `Tree`. A file that is left out keeps its entry, so that replies can name it."""

    def __init__(self, label: str, settings: Settings) -> None:
        self._label, self._settings = label, settings
        self._room = settings.max_text_mb * 1_000_000
        self.by_path: dict[str, bytes | Skip] = {}
        self.provenance: Mapping[str, str] = {}

    def add(self, path: str, size: int, read: Callable[[], bytes]) -> None:
        """The first of a name stands. A path that leads outside is dropped."""
        parts = path.split("/")
        if path in self.by_path or "\\" in path or "\0" in path or {"", ".", ".."} & set(parts):
            return
        skip = Skip.BINARY if _NATIVE.search(path) else _RULES.by_name(path)
        skip = skip or (Skip.OVERSIZED if size > self._settings.max_file_bytes else None)
        self._room -= 0 if skip else size
        if self._room < 0 or len(self.by_path) >= self._settings.max_files:
            raise RepositoryTooLarge(
                f"{self._label} unpacks to more than {self._settings.max_text_mb:,} MB or "
                f"{self._settings.max_files:,} files. Raise GITMCP_MAX_TEXT_MB or GITMCP_MAX_FILES."
            )
        self.by_path[path] = skip or read()

    def wants(self, path: str) -> bool:
        """Whether a file is worth fetching, as far as its name tells."""
        return not (_NATIVE.search(path) or _RULES.by_name(path))

    def put(self, path: str, content: bytes | None) -> None:
        """None for one that was too large to read."""
        size = self._settings.max_file_bytes + 1 if content is None else len(content)
        self.add(path, size, lambda: content or b"")

    def take(self, other: "Contents", prefix: str = "") -> None:
        for path, content in other.by_path.items():
            self.by_path.setdefault(prefix + path, content)

    def within(self, folder: str) -> Self:
        if prefix := folder.strip("/.") and f"{folder.strip('/')}/".removeprefix("./"):
            inside = (each for each in self.by_path.items() if each[0].startswith(prefix))
            self.by_path = {path[len(prefix) :]: content for path, content in inside}
        return self

    def get(self, path: str) -> bytes:
        content = self.by_path.get(path)
        return content if isinstance(content, bytes) else b""

    @property
    def files(self) -> list[TreeFile]:
        return [TreeFile(path, len(self.get(path)), skip=self._skip(path)) for path in self.by_path]

    def read(self, file: TreeFile) -> bytes:
        return self.get(file.path)

    def _skip(self, path: str) -> str:
        content = self.by_path[path]
        if isinstance(content, Skip):
            return content
        is_twin = any(
            path.endswith(own) and path.removesuffix(own) + kept in self.by_path
            for own, kept in _TWINS
        )
        is_script = path.endswith((".js", ".cjs", ".mjs", ".css"))
        is_minified = is_script and len(content) > 500 * (content.count(b"\n") + 4)
        return Skip.GENERATED if is_twin or is_minified or path.endswith(".map") else ""
