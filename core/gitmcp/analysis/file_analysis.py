"""All that indexing makes of one file, which depends on no other file."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gitmcp.analysis.inventory_builder import FileStock, stock_of
from gitmcp.analysis.passage_terms import embedded_text, prose_of, terms_of
from gitmcp.parsing.files import ParsedFile
from gitmcp.parsing.outline import Passage
from gitmcp.snapshot import Chunk, Corpus, FileEntry, FileKind, Role
from gitmcp.text import languages

_LONGEST_SECTION = 40
"""In passages. More under one heading is a generated list, which must not crowd the manual out."""
_TERSE_WORDS = 15
_STRAY_ACCENTS = 10
_ENGLISH_WORD = re.compile(r"\b(the|that|this|and|with|for|you)\b")


class AnalysedChunk(NamedTuple):
    chunk: Chunk
    language: str
    terms: str
    """Split by spaces: a list would take ten times the memory while docs wait to be embedded."""
    vector_key: str


@dataclass(frozen=True)
class Analysis:
    chunks: list[AnalysedChunk]
    stock: FileStock


def analyse(entry: FileEntry, parsed: ParsedFile) -> Analysis:
    chunks = [
        AnalysedChunk(chunk, language, " ".join(terms_of(chunk, language)), _vector_key(chunk))
        for chunk, language in (*_docs_of(entry, parsed), *_code_of(entry, parsed))
    ]
    return Analysis(chunks, stock_of(entry, parsed))


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _vector_key(chunk: Chunk) -> str:
    return digest_of(embedded_text(chunk)) if chunk.corpus is Corpus.DOCS else ""


def _code_of(entry: FileEntry, parsed: ParsedFile) -> Iterator[tuple[Chunk, str]]:
    if parsed.code:
        language = _language_of_code(parsed.text)
        for passage in parsed.code:
            yield _chunk(entry.path, Corpus.CODE, entry.role, passage), language


def _docs_of(entry: FileEntry, parsed: ParsedFile) -> Iterator[tuple[Chunk, str]]:
    if entry.kind is FileKind.CODE:
        if entry.role is Role.MAIN:
            for passage in parsed.docs:
                chunk = _chunk(entry.path, Corpus.DOCS, Role.REFERENCE, passage)
                yield chunk, _language_of_code(passage.text)
        return
    usual = languages.detect(prose_of(parsed.text[:20_000]))
    sections = Counter(passage.trail for passage in parsed.docs)
    for passage in parsed.docs:
        is_listing = entry.role is Role.MAIN and sections[passage.trail] > _LONGEST_SECTION
        role = Role.PROJECT if is_listing else entry.role
        yield _chunk(entry.path, Corpus.DOCS, role, passage), _language(passage, usual)


def _language(passage: Passage, usual: str) -> str:
    """The detector takes a second to load, which a terse line of an English page is not worth."""
    prose = prose_of(passage.text)
    plain = usual == languages.ENGLISH and prose.isascii()
    if plain and (len(prose.split()) < _TERSE_WORDS or _ENGLISH_WORD.search(prose)):
        return usual
    return languages.detect(prose, usual)


def _language_of_code(code: str) -> str:
    """Nor are a few accents in a long file, which are mostly a name or test data."""
    accents = len(code) - len(code.encode("ascii", "ignore"))
    if accents <= min(_STRAY_ACCENTS, len(code) // 500):
        return languages.ENGLISH
    return languages.detect_in_code(code)


def _chunk(path: str, corpus: Corpus, role: Role, passage: Passage) -> Chunk:
    return Chunk(
        id=-1,
        path=path,
        corpus=corpus,
        role=role,
        start=passage.start,
        first_line=passage.first_line,
        last_line=passage.last_line,
        text=passage.text,
        trail=passage.trail,
        symbols=passage.symbols,
        partial=passage.partial,
    )
