"""The files that a run has read, as the resolver of includes asks about them."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from gitmcp.analysis.file_analysis import AnalysedPassage
from gitmcp.includes.directives import Directive
from gitmcp.includes.inclusion import Cause, Unresolved
from gitmcp.indexing.incremental import AnalysedFile, IncrementalReader
from gitmcp.indexing.parser_sandbox import PARSER_SANDBOX
from gitmcp.indexing.tree_reader import ReadFile
from gitmcp.snapshot import Corpus, FileEntry, FileKind, Passage
from gitmcp.text.lines import Lines

_TEXTS_KEPT = 64
_CHARACTERS_KEPT = 8_000_000


class ReadFiles:
    """Keeps a small repository's text. In a large one, an included file is read a second time."""

    def __init__(self, reader: IncrementalReader) -> None:
        self.entries: dict[str, FileEntry] = {}
        self.analysed_docs: dict[str, list[AnalysedPassage]] = {}
        self.specifications: set[str] = set()
        self.real_path = reader.real_path
        self.lines = lru_cache(_TEXTS_KEPT)(self._lines)
        self._reader = reader
        self._directives: dict[str, list[Directive]] = {}
        self._hashes: dict[str, int] = {}
        self._texts: dict[str, str] = {}
        self._room = _CHARACTERS_KEPT

    def add(self, file: ReadFile) -> None:
        path = file.entry.path
        self.entries[path] = file.entry
        if not isinstance(file, AnalysedFile):
            return
        made = file.analysis
        self._hashes[path] = hash(file.text)
        if file.text is not None and len(file.text) <= self._room:
            self._texts[path], self._room = file.text, self._room - len(file.text)
        docs = [each for each in made.passages if each.passage.corpus is Corpus.DOCS]
        if docs or made.directives:
            self.analysed_docs[path], self._directives[path] = docs, made.directives
        if made.is_specification:
            self.specifications.add(path)

    def docs(self, path: str) -> Sequence[Passage]:
        return [each.passage for each in self.analysed_docs.get(path, ())]

    def directives(self, path: str) -> Sequence[Directive]:
        return self._directives.get(path, ())

    def parsed(self, parse: Callable[[str, str], str], path: str) -> str | None:
        try:
            return PARSER_SANDBOX.call(parse, path, self.lines(path).text)
        except Unresolved:
            return None

    def _lines(self, path: str) -> Lines:
        entry = self.entries[path]
        if path not in self._hashes:
            raise Unresolved(entry.skip_reason, path)
        if entry.kind is FileKind.CONVERTED:
            raise Unresolved(Cause.CONVERTED, path)
        if path in self._texts:
            return Lines(self._texts[path])
        # A folder may be edited during the run, and a citation must be true of the stored text.
        if hash(text := self._reader.read_again(path)) != self._hashes[path]:
            raise Unresolved(Cause.CHANGED, path)
        return Lines(text)
