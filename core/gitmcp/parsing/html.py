"""A web page's main content as Markdown."""

import re
import warnings
from collections import Counter
from itertools import islice
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from gitmcp.text.fencing import fenced

# Told apart in one pass over the tags: a CSS selector for each would take half of a page's time.
_NOISE = {
    "head",
    "script",
    "style",
    "noscript",
    "template",
    "svg",
    "iframe",
    "button",
    "select",
    "nav",
}
_NOISE_ROLES = {"navigation", "search", "banner", "contentinfo"}
_NOISE_CLASSES = {"headerlink", "sphinxsidebar"}
_PAGE_FRAME = {"header", "footer", "aside"}
_WIDEST_CELL = 20
_DEEPEST = 128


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
        return _ShallowSoup(html, "lxml")


def to_markdown(page: BeautifulSoup) -> str:
    """Takes the page apart, so read anything else from it first."""
    title = page.title.get_text(" ", strip=True) if page.title else ""
    for tag in page.find_all(True):
        if _is_noise(tag):
            _reduce_to(tag, "")
        elif tag.name == "img" and str(tag.get("src", "")).startswith("data:"):
            _reduce_to(tag, str(tag.get("alt", "")))
    main = _main_content(page)
    text = re.sub(r"\n{3,}", "\n\n", _Converter().convert_soup(main).replace("\r", " ")).strip()
    if title and text and main.find("h1") is None:
        text = f"# {' '.join(title.split())}\n\n{text}"
    return text + "\n" if text else ""


def _is_noise(tag: Tag) -> bool:
    return (
        tag.name in _NOISE
        or (tag.name in _PAGE_FRAME and tag.parent is not None and tag.parent.name == "body")
        or tag.get("role") in _NOISE_ROLES
        or tag.get("aria-hidden") == "true"
        or not _NOISE_CLASSES.isdisjoint(tag.get_attribute_list("class"))
    )


def _main_content(page: BeautifulSoup) -> Tag:
    """The first kind of container of which the page has just one."""
    tags = page.find_all(True)
    articles = [tag for tag in tags if tag.name == "article"]
    kinds = (
        [tag for tag in articles if any(parent.name == "main" for parent in tag.parents)],
        [tag for tag in tags if tag.get("role") == "main"],
        [tag for tag in tags if tag.name == "main"],
        articles,
        [tag for tag in tags if tag.get("id") == "content"],
    )
    return next((found[0] for found in kinds if len(found) == 1), page)


def _reduce_to(tag: Tag, text: str) -> None:
    """In place: taking a tag out would search through all its siblings."""
    tag.name, tag.attrs, tag.string = "span", {}, text


class _Converter(MarkdownConverter):
    """Lists, tables and code blocks, on which the library's own methods take quadratic time."""

    def __init__(self) -> None:
        super().__init__(heading_style="ATX", escape_underscores=False, escape_asterisks=False)
        self._items_seen = Counter[int]()
        self._tables_seen: set[int] = set()

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        bullet = "- "
        if el.parent is not None and el.parent.name == "ol":
            number = _number(el.parent, "start") + self._items_seen[id(el.parent)]
            self._items_seen[id(el.parent)] += 1
            bullet = f"{number}. "
        indented = re.sub(r"\n(?=.)", "\n" + " " * len(bullet), text.strip())
        return f"{bullet}{indented}\n" if indented else "\n"

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return " " + text.strip().replace("\n", " ") + " |" * _columns(el)

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        table = id(next((tag for tag in el.parents if tag.name == "table"), None))
        if table in self._tables_seen:
            return f"|{text}\n"
        self._tables_seen.add(table)
        columns = sum(map(_columns, el.find_all(["td", "th"], recursive=False)))
        return f"|{text}\n|{' --- |' * columns}\n"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        code = text.rstrip().lstrip("\n")
        return f"\n\n{fenced(code, _language(el))}\n\n" if code else ""


def _columns(cell: Tag) -> int:
    return max(1, min(_number(cell, "colspan"), _WIDEST_CELL))


def _number(tag: Tag, attribute: str) -> int:
    written = str(tag.get(attribute, ""))
    return int(written) if re.fullmatch("[0-9]{1,9}", written) else 1


def _language(block: Tag) -> str:
    around = [block, block.find("code"), *islice(block.parents, 2)]
    classes = " ".join(" ".join(tag.get_attribute_list("class")) for tag in around if tag)
    found = re.search(r"\b(?:language|lang|highlight)-(?!default)([\w+#]+)", classes)
    return found[1] if found else ""
