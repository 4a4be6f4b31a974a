"""A tool's reply, its budget, and how a passage is cited in it."""

from dataclasses import dataclass, field
from typing import Any

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Reply:
    text: str
    paths: tuple[str, ...] = ()
    """The files that it quotes."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Keys that GitMCP's clients find beside a result's content."""
    found: bool = True
    degraded: bool = False
    """Made without something that may soon be back, so it is not worth keeping."""


def clipped(text: str, budget: int) -> str:
    """For our own words, where losing the end loses no quoted text."""
    return text if len(text) <= budget else text[: budget - 1] + "…"
