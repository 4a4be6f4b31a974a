"""What a document format reports of a text, and the passages that are cut from it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

_MAX_TITLE = 120


@dataclass(frozen=True)
class Heading:
    """A document's heading, and how many lines it takes."""

    level: int
    title: str
    lines: int = 1


@dataclass
class Outline:
    """Keyed by line, counting from 0."""

    headings: dict[int, Heading] = field(default_factory=dict)
    code_blocks: dict[int, int] = field(default_factory=dict)
    """From a block's first line to the line after its last."""
    hidden: set[int] = field(default_factory=set)
    """Lines that say nothing to a reader, such as imports and layout settings."""
    paragraphs: set[int] = field(default_factory=set)
    """Lines that begin a paragraph although no blank line comes before them."""
    title: str = ""
    """A title that front matter gives, above every heading."""


class Segment(NamedTuple):
    """`text` stands in the file at offset `start`. Line numbers count from 1."""

    start: int
    first_line: int
    last_line: int
    text: str
    trail: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    partial: bool = False


class MalformedFile(ValueError):
    """The file is not what its name says. The message is the cause, in a few words."""


@lru_cache(1024)
def plain_title(markup: str) -> str:
    text = markup[: _MAX_TITLE * 8]
    text = re.sub(
        r"!\[[^\[\]]*\]\([^()]*\)|\{[#:/][^{}]*\}|\[#[^\[\]]*\]|</?[a-z][^<>]*>", "", text
    )
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text)
    text = re.sub(r":[\w:]{1,20}:(?=`)|`|\*\*|¶", "", text)
    return " ".join(text.split())[:_MAX_TITLE]
