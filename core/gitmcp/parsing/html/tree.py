"""Parsing HTML, and reading and changing its tree in linear time."""

import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_DEEPEST = 128
_MOST_CLASSES = 40


class _ShallowSoup(BeautifulSoup):
    """Tags that are never closed nest without end, and the library's time grows with the depth."""

    def handle_starttag(self, *tag: Any, **details: Any) -> Tag | None:
        if len(self.tagStack) >= _DEEPEST:
            self.endData()
            while len(self.tagStack) > _DEEPEST // 2:
                self.popTag()
        return super().handle_starttag(*tag, **details)


def parse(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        # Doxygen and GitHub indent code outside `pre`, where the library would collapse spaces.
        return _ShallowSoup(html, "lxml", preserve_whitespace_tags={"html"})


def walk(root: Tag) -> Iterator[Tag]:
    """The tags under the root in document order, without those that the caller removes."""
    waiting = children(root)[::-1]
    while waiting:
        tag = waiting.pop()
        yield tag
        waiting += children(tag)[::-1]


def children(tag: Tag) -> list[Tag]:
    return [child for child in tag.contents if isinstance(child, Tag)]


def holders(tags: Iterable[Tag]) -> set[int]:
    """The `id()` of every ancestor of the tags. A tag's own hash would serialize it."""
    found: set[int] = set()
    for tag in tags:
        for parent in tag.parents:
            if id(parent) in found:
                break
            found.add(id(parent))
    return found


def reduce_to(tag: Tag, text: str, name: str = "span") -> None:
    """In place: taking a tag out would search through all its siblings."""
    tag.name, tag.attrs, tag.string = name, {}, text


def classes(tag: Tag) -> list[str]:
    found = tag.attrs.get("class")
    return found[:_MOST_CLASSES] if isinstance(found, list) else []


def attribute(tag: Tag, name: str) -> str:
    return str(tag.attrs.get(name, ""))


def number(tag: Tag, name: str, default: int = 1) -> int:
    written = attribute(tag, name)
    return int(written) if re.fullmatch("[0-9]{1,9}", written) else default


def words_of(tag: Tag) -> str:
    return " ".join(tag.get_text().split())
