"""A tool's reply, its budget, and how a passage is cited in it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

CHARACTERS_PER_TOKEN = 4
LAST_PAGE = 100


class Citation(NamedTuple):
    """Where a quoted passage is from."""

    repository: str
    commit: str
    path: str
    first: int
    last: int
    page_url: str
    converted: bool
    line: int = 0
    """Where it stands in the reply, counting from 0."""


class Quote(NamedTuple):
    """A passage as a reply shows it: its citation line, then its fenced text."""

    text: str
    citation: Citation


@dataclass(frozen=True)
class Reply:
    """What a tool returns."""

    text: str
    paths: tuple[str, ...] = ()
    """The files that it quotes."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Keys that GitMCP's clients find beside a result's content."""
    found: bool = True
    degraded: bool = False
    """Made without something that may soon be back, so it is not worth keeping."""
    citations: tuple[Citation, ...] = ()

    @classmethod
    def of(cls, parts: Iterable[str | Quote], separator: str = "\n\n", **fields: Any) -> Self:
        """Joins the parts that are not empty."""
        text, citations = "", []
        for part in filter(None, parts):
            text += separator if text else ""
            if isinstance(part, Quote):
                citations.append(part.citation._replace(line=text.count("\n")))
            text += part.text if isinstance(part, Quote) else part
        return cls(text, citations=tuple(citations), **fields)


def clipped(text: str, budget: int) -> str:
    """For our own words, where losing the end loses no quoted text."""
    return text if len(text) <= budget else text[: budget - 1] + "…"
