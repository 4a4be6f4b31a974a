"""What a snapshot is made of, whichever store keeps it."""

import secrets
import time
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from gitmcp.errors import NewerFormat

FORMAT = 1
"""The version of what stores hold. A change needs a migration."""

RESERVED = "/"
"""No tree holds a path that begins so. Listings leave such paths out."""

TOO_LARGE_TO_SEARCH = "too large to search"
CUT_BY_LINES = "\n(cut by lines)"
"""The `detail` of a file on which its parser failed. No title holds a line end."""

Vector = NDArray[np.float32]
"""Of unit length, so that a dot product is a cosine."""


def short_commit(commit: str) -> str:
    return commit[:7]


def ref_at_commit(ref: str, commit: str) -> str:
    return f"{ref} at {short_commit(commit)}" if ref else short_commit(commit)


class Corpus(StrEnum):
    """Which of the two searches a passage belongs to."""

    DOCS = "docs"
    CODE = "code"


class Role(StrEnum):
    """What a file is for, which sets how high it may rank."""

    MAIN = "main"
    EXAMPLE = "example"
    CHANGELOG = "changelog"
    PROJECT = "project"
    ARCHIVE = "archive"
    TRANSLATION = "translation"
    TEST = "test"
    REFERENCE = "reference"
    """A docstring, standing in the documentation."""


class FileKind(StrEnum):
    """How a file was taken into the snapshot."""

    DOCS = "docs"
    CONVERTED = "converted"
    CODE = "code"
    DATA = "data"
    LINK = "link"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class FileEntry:
    """A file in a snapshot's listing."""

    path: str
    kind: FileKind
    role: Role = Role.MAIN
    lines: int = 0
    detail: str = ""
    """A document's title, a link's target, or why the file was skipped."""

    @property
    def skip_reason(self) -> str:
        """Without the particulars that may follow it, as in `unreadable: no text layer`."""
        return self.detail.partition(": ")[0]


@dataclass(frozen=True, slots=True)
class Passage:
    """A passage: `text` is the file's text from offset `start`, on the lines given."""

    id: int
    """Counts up from 0. Neighbours in a file and a corpus have neighbouring ids."""
    path: str
    corpus: Corpus
    role: Role
    start: int
    first_line: int
    last_line: int
    text: str
    trail: tuple[str, ...] = ()
    """The headings, or the definitions, that the passage lies under."""
    symbols: tuple[str, ...] = ()
    """The names that the passage defines, then what it includes (see `includes.inclusion`)."""
    partial: bool = False
    """True for a piece of one very long line."""

    def numbered(self, number: int) -> "Passage":
        """As `dataclasses.replace` would, in a third of the time."""
        place = self.path, self.corpus, self.role, self.start, self.first_line, self.last_line
        return Passage(number, *place, self.text, self.trail, self.symbols, self.partial)

    def __hash__(self) -> int:
        return self.id ^ hash(self.path)


@dataclass(frozen=True, slots=True)
class IndexedPassage:
    """A passage with the terms and the vector that find it."""

    passage: Passage
    terms: list[str]
    """Analysed, in lower case and free of white space. A repeat counts."""
    vector: Vector | None = None
    vector_key: str = ""
    """A digest of the text that was embedded, by which later snapshots reuse the vector."""


class Manifest(BaseModel):
    """Written last: a snapshot that has one is whole."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    name: str
    repository: str
    commit: str
    ref: str = ""
    version: str = ""
    """Empty for the snapshot that answers calls which name no ref."""
    created: datetime
    analyser: int
    languages: tuple[str, ...] = ()
    model: str = ""
    model_fingerprint: str = ""
    """Empty in a keyword-only snapshot."""
    partial_fingerprint: str = ""
    """The model of the vectors that a keyword-only snapshot keeps for the next run to finish."""
    dimensions: int = 0
    files: int = 0
    chunks: int = 0
    skipped: dict[str, int] = {}
    warning: str = ""
    keywords: str = ""
    """Its most distinctive words, by which a search of many judges it if it has no filter."""
    code_from: str = ""
    """This and the next two are for a package, as in `PublishedSnapshot`."""
    manual_from: str = ""
    pending_manual: str = ""

    @property
    def is_package(self) -> bool:
        return bool(self.code_from)

    @property
    def cited_version(self) -> str:
        return self.ref if self.is_package else short_commit(self.commit)

    @property
    def semantic(self) -> bool:
        return bool(self.model_fingerprint)

    @classmethod
    def parse(cls, stored: str | bytes) -> Self:
        version = _Versioned.model_validate_json(stored).format
        if version > FORMAT:
            raise NewerFormat(
                f"A snapshot has format {version}, and this release reads up to {FORMAT}. "
                "Upgrade gitmcp-platform."
            )
        return cls.model_validate_json(stored)


class _Versioned(BaseModel):
    format: int


class SnapshotName(NamedTuple):
    """One attempt's name. It gives the owner and age of even a half-written snapshot."""

    owner: str
    """A digest of the resource."""
    identity: str
    """A digest of all that decides the content."""
    started: int
    attempt: str

    @classmethod
    def new(cls, owner: str, identity: str) -> Self:
        return cls(owner, identity, int(time.time()), secrets.token_hex(3))

    @classmethod
    def parse(cls, name: str) -> Self | None:
        match name.split("-"):
            case [owner, identity, started, attempt] if started.isdecimal():
                return cls(owner, identity, int(started), attempt)
        return None

    def __str__(self) -> str:
        return "-".join(map(str, self))
