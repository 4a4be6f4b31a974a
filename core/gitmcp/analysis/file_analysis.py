"""All that indexing makes of one file, which depends on no other file."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gitmcp.analysis import outlines
from gitmcp.analysis.inventory_builder import FileInventory, inventory_of
from gitmcp.analysis.passage_terms import embedded_text, prose_of, terms_of
from gitmcp.api.readers.files import file_api
from gitmcp.includes.directives import Directive
from gitmcp.includes.inclusion import only_names
from gitmcp.includes.scanner import find_directives
from gitmcp.parsing.files import ParsedFile
from gitmcp.parsing.outline import Segment
from gitmcp.snapshot import Corpus, FileEntry, FileKind, Passage, Role
from gitmcp.text import languages

_LONGEST_SECTION = 40
"""In passages. More under one heading is a generated list, which must not crowd the manual out."""
_TERSE_WORDS = 15
_STRAY_ACCENTS = 10
_ENGLISH_WORD = re.compile(r"\b(the|that|this|and|with|for|you)\b")


class AnalysedPassage(NamedTuple):
    """A passage with the search terms and the vector key that were made from it."""

    passage: Passage
    language: str
    terms: str
    """Split by spaces: a list would take ten times the memory while docs wait to be embedded."""
    vector_key: str


@dataclass(frozen=True)
class Analysis:
    """One file's passages, its part of the inventory, and what it includes."""

    passages: list[AnalysedPassage]
    inventory: FileInventory
    directives: list[Directive]
    is_specification: bool
    fault: str
    """Why a specification is not searched as one."""
    outline: str
    """As a snapshot stores it. Empty if the file has no headings or definitions."""
    api: str
    """Its part of the API model."""


def analyse(entry: FileEntry, parsed: ParsedFile) -> Analysis:
    passages = [
        AnalysedPassage(
            passage, language, " ".join(terms_of(passage, language)), vector_key_of(passage)
        )
        for passage, language in (*_docs_of(entry, parsed), *_code_of(entry, parsed))
    ]
    directives = find_directives(parsed.text, parsed.written_in) if parsed.written_in else []
    is_specification = parsed.specification is not None
    inventory, outline = inventory_of(entry, parsed), outlines.dump(parsed.entries)
    api = file_api(entry.path, parsed)
    return Analysis(passages, inventory, directives, is_specification, parsed.fault, outline, api)


def digest_of(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[
        :32
    ]


def vector_key_of(passage: Passage) -> str:
    return digest_of(embedded_text(passage)) if passage.corpus is Corpus.DOCS else ""


def _code_of(entry: FileEntry, parsed: ParsedFile) -> Iterator[tuple[Passage, str]]:
    if parsed.code:
        language = _language_of_code(parsed.text)
        for segment in parsed.code:
            yield _passage(entry, Corpus.CODE, entry.role, segment), language


def _docs_of(entry: FileEntry, parsed: ParsedFile) -> Iterator[tuple[Passage, str]]:
    if parsed.specification:
        # By its path it is data, which ranks low. As documentation it is the manual.
        role: Role = Role.MAIN if entry.role is Role.PROJECT else entry.role
        for segment in parsed.docs if role is not Role.TEST else ():
            passage = _passage(entry, Corpus.DOCS, role, segment)
            yield passage, _language_of_code(segment.text)
        return
    if entry.kind is FileKind.CODE:
        if entry.role is Role.MAIN:
            for segment in parsed.docs:
                passage = _passage(entry, Corpus.DOCS, Role.REFERENCE, segment)
                yield passage, _language_of_code(segment.text)
        return
    usual = languages.detect(prose_of(parsed.text[:20_000]))
    sections = Counter(segment.trail for segment in parsed.docs)
    for segment in parsed.docs:
        is_listing = entry.role is Role.MAIN and sections[segment.trail] > _LONGEST_SECTION
        role = Role.PROJECT if is_listing else entry.role
        yield _passage(entry, Corpus.DOCS, role, segment), _language(segment, usual)


def _passage(entry: FileEntry, corpus: Corpus, role: Role, segment: Segment) -> Passage:
    return Passage(
        -1, entry.path, corpus, role, *segment._replace(symbols=only_names(segment.symbols))
    )


def _language(segment: Segment, usual: str) -> str:
    """The detector takes a second to load, which a terse line of an English page is not worth."""
    prose = prose_of(segment.text)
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
