"""What each language's linker works on."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gitmcp.api.languages import language_of
from gitmcp.api.readers.manifests import LANGUAGES
from gitmcp.api.stored import ApiIndex, StoredFile
from gitmcp.api.symbols import FileApi


@dataclass
class SourceTree:
    """`paths` has every file, and `read` those that a reader made something of."""

    name: str
    is_package: bool
    paths: list[str] = field(default_factory=list)
    read: dict[str, FileApi] = field(default_factory=dict)
    places: dict[str, StoredFile] = field(default_factory=dict)
    index: ApiIndex = field(default_factory=ApiIndex)

    def sources(self, language: str) -> list[str]:
        return [path for path in self.paths if language_of(path) == language]

    def manifests(self, language: str) -> dict[str, dict[str, Any]]:
        """By folder."""
        found: dict[str, dict[str, Any]] = {}
        for path, facts in self.read.items():
            folder, name = posixpath.split(path)
            if LANGUAGES.get(name) == language and not found.get(folder, {}).get("name"):
                found[folder] = facts.manifest
        return found

    def add(self, language: str, module: str, path: str = "") -> StoredFile:
        """Without a path, the module is a folder that other packages may add to."""
        files = self.index.modules.setdefault(f"{language} {module}", [])
        if not path:
            return StoredFile()
        files += [path] * (path not in files)
        return self.index.files.setdefault(path, self.places.get(path) or StoredFile())


def folders_above(path: str) -> Iterator[str]:
    """The nearest first, and the root last."""
    while path:
        yield (path := posixpath.dirname(path))


def joined(folder: str, path: str) -> str:
    return "" if (found := posixpath.normpath(posixpath.join(folder, path))) == "." else found
