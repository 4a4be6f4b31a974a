"""What a directive leads to, as a passage carries it.

An inclusion is stored among the passage's `symbols`, behind a mark that begins no name. So the
stores' format stays as it was, and a reply needs no further read.
"""

import json
from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from gitmcp.snapshot import RESERVED, Passage
from gitmcp.stores.base import Snapshot

_MARK = "\n"
INCLUDERS_PATH = f"{RESERVED}includers"
"""For each included file, the folders of the pages that include it."""


class Cause(StrEnum):
    """Why a target is not shown, besides the reasons for which a file is skipped."""

    MISSING = "missing"
    OUTSIDE = "outside the repository"
    COMPUTED = "named by a variable"
    NO_SUCH_PART = "no such lines or region"
    NO_SUCH_NAME = "no such definition in the repository"
    CYCLE = "a cycle"
    TOO_DEEP = "nested too deeply"
    TOO_MUCH = "over the size limit"
    CONVERTED = "stored only as Markdown"
    TEMPLATE = "a template"
    CHANGED = "changed while it was read"


class Unresolved(Exception):
    """A directive leads nowhere. `target` is the file, if that much is known."""

    def __init__(self, cause: str, target: str = "") -> None:
        self.cause, self.target = cause, target


class Inclusion(NamedTuple):
    """Lines count from 1. One without text is only named."""

    line: int
    """Of the directive, in the including page."""
    path: str
    first: int = 0
    last: int = 0
    title: str = ""
    cause: str = ""
    is_code: bool = True
    partial: bool = False
    text: str = ""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.first}-{self.last}" if self.first else self.path

    def covers(self, other: "Inclusion") -> bool:
        if self.path != other.path or not other.first:
            return False
        is_within = self.first <= other.first and other.last <= self.last
        return is_within and (not self.partial or (bool(other.text) and other.text in self.text))


def only_names(symbols: Iterable[str]) -> tuple[str, ...]:
    """A quoted name may begin with anything, and must not pass for an inclusion."""
    return tuple(name for name in symbols if not name.startswith(_MARK))


def with_inclusions(passage: Passage, inclusions: Iterable[Inclusion]) -> Passage:
    packed = (f"{_MARK}{json.dumps(each[:-1])}\n{each.text}" for each in inclusions)
    return replace(passage, symbols=(*passage.symbols, *packed))


def inclusions_of(passage: Passage) -> list[Inclusion]:
    if not passage.symbols:
        return []
    packed = (each[1:].partition("\n") for each in passage.symbols if each.startswith(_MARK))
    return [Inclusion._make([*json.loads(fields), text]) for fields, _, text in packed]


def stands_for(passage: Passage) -> Inclusion | None:
    """What a passage includes first, if it is nothing but the directive's line."""
    if passage.first_line != passage.last_line:
        return None
    return next((each for each in inclusions_of(passage) if each.text), None)


def text_as_read(passage: Passage) -> str:
    """With all that it includes."""
    included = (each[1:].partition("\n")[2] for each in passage.symbols if each.startswith(_MARK))
    return "\n".join((passage.text, *included)) if passage.symbols else passage.text


def listing_path(page: str) -> str:
    """Where a snapshot names what each of a page's directives leads to."""
    return f"{RESERVED}includes/{page}"


def listed_inclusions(snapshot: Snapshot, page: str) -> list[Inclusion]:
    return parse_listing(snapshot.read(listing_path(page)) or "")


def parse_listing(stored: str) -> list[Inclusion]:
    return [Inclusion(*row) for row in json.loads(stored or "[]")]


def is_included_within(snapshot: Snapshot, path: str, folder: str) -> bool:
    includers = json.loads(snapshot.read(INCLUDERS_PATH) or "{}").get(path, ())
    return any(f"{each}/".startswith(f"{folder}/") for each in includers)
