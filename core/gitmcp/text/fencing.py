"""Quoting a stranger's text in Markdown so that it cannot pass for our own words."""

import re
from collections.abc import Sequence


def fenced(text: str, language: str = "") -> str:
    """A code block whose fence is longer than any in the text, so the text cannot close it."""
    runs = re.findall("`{3,}", text) if "```" in text else ()
    fence = "`" * (max(map(len, runs), default=2) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def inline(text: str, limit: int = 300) -> str:
    """A code span on one line, shortened in the middle if it is over the limit."""
    return f"`{one_line(text, limit)}`"


def one_line(text: str, limit: int) -> str:
    flat = text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
    if len(flat) > limit:
        flat = f"{flat[: limit // 3]}…{flat[-(limit - limit // 3 - 1) :]}"
    return flat.replace("`", "'")


def listed(texts: Sequence[str], most: int, limit: int) -> str:
    """The first few as code spans, and the number of the rest."""
    return first_of([inline(text, limit) for text in texts[:most]], len(texts))


def first_of(shown: Sequence[str], total: int) -> str:
    named = ", ".join(shown)
    return f"{named} and {total - len(shown):,} more" if total > len(shown) else named
