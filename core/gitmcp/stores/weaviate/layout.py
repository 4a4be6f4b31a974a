"""The objects of a snapshot's tenant.

A passage is one object. All else is a blob, which is compressed and cut into parts. Ids follow from
names, so nothing has to be listed, a repeated write is harmless, and a missing object is noticed.
"""

import base64
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple, fields
from typing import Any, NamedTuple
from urllib.parse import quote
from uuid import UUID, uuid5

from pydantic import BaseModel, TypeAdapter

from gitmcp.snapshot import (
    FORMAT,
    Corpus,
    FileEntry,
    FileKind,
    IndexedPassage,
    Passage,
    Role,
    Vector,
)

COLLECTION = f"GitMcpSnapshotsV{FORMAT}"
VECTOR = "default"
CANARY = "disk-canary"
"""The one tenant that is no snapshot. It also holds the term filters."""

TERMS = {Corpus.DOCS: "docs_terms", Corpus.CODE: "code_terms"}
CORPUS, ROLE, SCOPES, PASSAGE, VECTOR_KEY = "corpus", "role", "scopes", "chunk", "vector_key"
DATA, PARTS = "data", "parts"

MANIFEST, SUMMARY, FILES = "manifest", "summary", "files"
PART_BYTES = 256 * 1024

_PASSAGE = TypeAdapter(Passage)
_NAMESPACE = UUID("6d0c1f0e-8f5b-4c57-9a53-1b7e3c2a9d41")


class Record(NamedTuple):
    """One object to write."""

    id: str
    properties: dict[str, Any]
    vector: Vector | None = None


class CorpusSummary(BaseModel):
    """The counts of one corpus that BM25 needs."""

    chunks: int = 0
    terms: int = 0
    vectors: int = 0
    pages: int = 0
    """How many blobs the vocabulary is spread over."""


class Summary(BaseModel):
    """What the writer counted, since the server's own counts mix the corpora."""

    objects: int
    corpora: dict[Corpus, CorpusSummary]


def file_blob(path: str) -> str:
    return f"file/{scope(path)}"


def vocabulary_blob(corpus: Corpus, page: int) -> str:
    return f"vocabulary/{corpus}/{page}"


def filter_blob(snapshot: str, corpus: Corpus) -> str:
    return f"filter/{snapshot}/{corpus}"


def part_id(blob: str, part: int) -> str:
    return str(uuid5(_NAMESPACE, f"blob/{part}/{blob}"))


def passage_id(number: int) -> str:
    return str(uuid5(_NAMESPACE, f"chunk/{number}"))


def scope(path: str) -> str:
    """Escaped, because the `field` tokenisation trims white space."""
    return quote(path, errors="surrogatepass")


def blob_records(blob: str, content: bytes) -> Iterator[Record]:
    # Compressed, even nothing has a length; the server refuses an empty blob.
    packed = zlib.compress(content, 1)
    starts = range(0, len(packed), PART_BYTES)
    for part, start in enumerate(starts):
        data = base64.b64encode(packed[start : start + PART_BYTES]).decode()
        yield Record(part_id(blob, part), {DATA: data, PARTS: len(starts)})


def blob_content(parts: Iterable[str]) -> bytes:
    return zlib.decompress(b"".join(map(base64.b64decode, parts)))


def passage_record(indexed: IndexedPassage) -> Record:
    passage = indexed.passage
    steps = scope(passage.path).split("/")
    properties = {
        CORPUS: passage.corpus.value,
        ROLE: passage.role.value,
        # The file and each folder above it: a filter by prefix would have to use wildcards.
        SCOPES: ["/".join(steps[:depth]) for depth in range(1, len(steps) + 1)],
        PASSAGE: json.dumps(
            {field.name: getattr(passage, field.name) for field in fields(passage)},
            ensure_ascii=False,
        ),
        TERMS[passage.corpus]: " ".join(indexed.terms),
        VECTOR_KEY: indexed.vector_key,
    }
    return Record(passage_id(passage.id), properties, indexed.vector)


def parse_passage(stored: str) -> Passage:
    return _PASSAGE.validate_json(stored)


def pack_files(entries: Iterable[FileEntry]) -> bytes:
    return json.dumps(sorted(map(astuple, entries))).encode()


def parse_files(content: bytes) -> list[FileEntry]:
    return [
        FileEntry(path, FileKind(kind), Role(role), lines, detail)
        for path, kind, role, lines, detail in json.loads(content)
    ]
