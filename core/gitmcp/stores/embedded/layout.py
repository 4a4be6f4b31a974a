"""The files of an embedded snapshot. Numbers are stored little-endian."""

import json
from json.encoder import encode_basestring_ascii
from typing import Any

from gitmcp.snapshot import Corpus, Passage, Role

MANIFEST = "manifest.json"
DATABASE = "content.sqlite"
VECTORS = "vectors.f32"
CHECKSUMS = "checksums.json"
FILTERS = {Corpus.DOCS: "docs.filter", Corpus.CODE: "code.filter"}
"""Outside the checksums: the first release compares their whole list, and a filter may be lost."""
UNFINISHED = ".partial"

SCHEMA = """
CREATE TABLE files (path TEXT PRIMARY KEY, kind TEXT, role TEXT, lines INT, detail TEXT, text BLOB);
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, path TEXT, corpus TEXT, role TEXT, start INT, first_line INT,
    last_line INT, text TEXT, trail TEXT, symbols TEXT, partial INT
);
CREATE TABLE spans (path TEXT PRIMARY KEY, first_id INT, last_id INT) WITHOUT ROWID;
CREATE TABLE postings (corpus TEXT, term TEXT, pairs BLOB, PRIMARY KEY (corpus, term))
    WITHOUT ROWID;
CREATE TABLE vector_keys (row INTEGER PRIMARY KEY, key TEXT);
CREATE TABLE columns (name TEXT PRIMARY KEY, numbers BLOB);
"""
NUMBER = "<u4"
FLOAT = "<f4"

# Spelt out, because stored snapshots depend on these numbers.
CORPUS_CODES = {Corpus.DOCS: 0, Corpus.CODE: 1}
ROLE_CODES = {
    Role.MAIN: 0,
    Role.EXAMPLE: 1,
    Role.CHANGELOG: 2,
    Role.PROJECT: 3,
    Role.ARCHIVE: 4,
    Role.TRANSLATION: 5,
    Role.TEST: 6,
    Role.REFERENCE: 7,
}

# A search decodes over a hundred rows, which the usual conveniences would make its largest cost.
_CORPORA = {corpus.value: corpus for corpus in Corpus}
_ROLES = {role.value: role for role in Role}
_DECODER = json.JSONDecoder()


def passage_to_row(passage: Passage) -> tuple[Any, ...]:
    place = passage.path, passage.corpus, passage.role, passage.start
    lines, labels = (passage.first_line, passage.last_line), (passage.trail, passage.symbols)
    return passage.id, *place, *lines, passage.text, *map(_stored, labels), passage.partial


def passage_from_row(row: tuple[Any, ...]) -> Passage:
    number, path, corpus, role, start, first, last, text, trail, symbols, partial = row
    place = path, _CORPORA[corpus], _ROLES[role], start, first, last
    return Passage(number, *place, text, _names(trail), _names(symbols), bool(partial))


def _names(stored: str) -> tuple[str, ...]:
    return () if stored == "[]" else tuple(_DECODER.raw_decode(stored)[0])


def _stored(names: tuple[str, ...]) -> str:
    return f"[{','.join(map(encode_basestring_ascii, names))}]"
