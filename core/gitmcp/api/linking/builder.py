"""Writing a snapshot's API model while its files are read."""

import posixpath
from collections import defaultdict
from collections.abc import Callable

import msgspec

from gitmcp.api.languages import language_of
from gitmcp.api.linking.compiled import link_go, link_rust
from gitmcp.api.linking.python import link_python
from gitmcp.api.linking.tree import SourceTree
from gitmcp.api.linking.typescript import TypeScriptLinker
from gitmcp.api.stored import INDEX_PATH, ApiPackage, Entry, StoredFile, page_path
from gitmcp.api.symbols import FileApi

_PAGE_CHARACTERS = 500_000
_DECODER = msgspec.json.Decoder(FileApi)


class ApiBuilder:
    """`name` stands for a package that no manifest names."""

    def __init__(self, write: Callable[[str, str], None], name: str, *, is_package: bool) -> None:
        self._write, self._tree = write, SourceTree(name, is_package)
        self._rows: list[str] = []
        self._page = self._size = 0

    def add(self, path: str, file_api: str = "") -> None:
        """For every file, since a module that was not read must not be called absent."""
        self._tree.paths.append(path)
        if not file_api:
            return
        self._tree.read[path] = facts = _DECODER.decode(file_api)
        if facts.symbols:
            self._tree.places[path] = StoredFile(self._page, len(self._rows), {})
            self._rows.append(facts.symbols)
            self._size, facts.symbols = self._size + len(facts.symbols), ""
        if self._size >= _PAGE_CHARACTERS:
            self._turn_page()

    def finish(self) -> None:
        tree = self._tree
        self._turn_page()
        link_python(tree)
        TypeScriptLinker(tree).link()
        link_go(tree)
        link_rust(tree)
        loose = defaultdict(set)
        for path, facts in tree.read.items():
            language = language_of(path) or self._link_specification(path, facts)
            if path in tree.index.files or facts.declares or ".d." in path:
                loose[language].update(facts.loose)
        tree.index.loose = {language: sorted(names) for language, names in loose.items()}
        self._write(INDEX_PATH, msgspec.json.encode(tree.index).decode())

    def _link_specification(self, path: str, facts: FileApi) -> str:
        """All descriptions make one API, so that an operation may move between files."""
        if not facts.declares:
            return ""
        (language, module), index = facts.declares, self._tree.index
        folder = posixpath.dirname(path) if language == "helm" else ""
        name = (
            self._tree.manifests("helm").get(folder, {}).get("name", "")
            if language == "helm"
            else ""
        )
        module = name or module
        self._tree.add(language, module, path)
        same = (p for p in index.packages if (p.language, p.folder) == (language, folder))
        if (package := next(same, None)) is None:
            index.packages.append(package := ApiPackage(language, name, folder, is_closed=True))
        package.entries[module] = Entry(module)
        return language

    def _turn_page(self) -> None:
        if self._rows:
            self._write(page_path(self._page), "\n".join(self._rows))
            self._rows, self._page, self._size = [], self._page + 1, 0
