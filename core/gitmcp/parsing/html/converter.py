"""Writing a simplified tree as Markdown."""

import re
from typing import Any

from bs4 import Tag
from bs4.element import NavigableString
from markdownify import MarkdownConverter

from gitmcp.parsing.html import tables
from gitmcp.parsing.html.code_blocks import LANGUAGE
from gitmcp.parsing.html.tree import HEADINGS, attribute, holders, number, walk
from gitmcp.text.fencing import fenced

_BLANK_LINE = "\0"
"""Stands on each blank line of code until the blank lines of prose have been collapsed."""
_SAME_AS = {"tt": "code", "strike": "del", "var": "em", "menu": "ul"} | dict.fromkeys(
    ("details", "summary", "figure", "aside", "header", "footer", "address", "center", "legend"),
    "div",
)
_INLINE = {"b", "strong", "i", "em", "del", "s", "code", "kbd", "samp", "q", "dt"}
_BLOCK_SYNTAX = re.compile(r"(?<=\n)(?=#{1,6}(\s|$)|```|~~~|<!--|(=+|-{2,}) ?$)", re.MULTILINE)


def convert(root: Tag) -> str:
    tags = list(walk(root))
    blocks = [tag for tag in tags if tag.name == "pre" or _is_section_heading(tag)]
    block_holders = holders(blocks)
    table_holders = holders(tag for tag in tags if tag.name == "table")
    skipped: dict[int, int] = {}
    for tag in tags:
        tag.name = _SAME_AS.get(tag.name, tag.name)
        if tag.name in _INLINE and id(tag) in block_holders:
            tag.name = "div"
        elif tag.name == "table" and (id(tag) in block_holders or id(tag) in table_holders):
            tables.unroll(tag, block_holders)
        elif tag.name == "table":
            skipped |= {id(cell): count for cell, _, count in tables.placed_cells(tag)}
    text = _Converter(block_holders, skipped).convert_soup(root).replace("\r", " ")
    return re.sub(f"(?<! ) *{_BLANK_LINE}", "", re.sub(r"\n{3,}", "\n\n", text)).strip()


def _is_section_heading(tag: Tag) -> bool:
    return tag.name in HEADINGS and tag.parent is not None and tag.parent.name != "th"


class _Converter(MarkdownConverter):
    """Replaces the library's methods that change the text or take quadratic time."""

    def __init__(self, block_holders: set[int], skipped_columns: dict[int, int]) -> None:
        super().__init__(heading_style="ATX", escape_underscores=False, escape_asterisks=False)
        self._block_holders, self._skipped_columns = block_holders, skipped_columns
        self._last_numbers: dict[int, int] = {}
        self._tables_seen: set[int] = set()
        self._library: Any = super()  # Its type stubs leave out most of its methods.

    def process_text(self, el: NavigableString, parent_tags: set[str]) -> str:
        if "pre" in parent_tags:
            return ""  # `convert_pre` reads it, with the white space that the library would trim.
        text: str = self._library.process_text(el, parent_tags).replace("\xad", "")
        if "_noformat" in parent_tags:
            return text.replace("\xa0", " ").replace("\n", " ")
        if "_inline" in parent_tags:
            return text
        before = el.previous_sibling
        if before is None:
            opens_line = el.parent is not None and el.parent.name in ("p", "div", "li", "dd")
        else:
            opens_line = isinstance(before, Tag) and before.name == "br"
        # Prose must not turn into a heading or open a fence.
        return _BLOCK_SYNTAX.sub(r"\\", "\n" * opens_line + text)[opens_line:]

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if id(el) not in self._block_holders:
            return str(self._library.convert_a(el, text, parent_tags))
        target = attribute(el, "href")
        return text if target[:1] in ("", "#") else f"{text}\n\n[{target}]({target})\n\n"

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        text = text.replace("\xa0", " ").replace("\u200b", "")
        return str(self._library.convert_hN(n, el, text, parent_tags)) if text.strip() else ""

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if label := attribute(el, tables.LABEL):
            gap = "\n\n" if id(el) in self._block_holders or "\n" in text.strip() else " "
            text = f"**{label}:**{gap}{text.strip()}"
        return str(self._library.convert_div(el, text, parent_tags))

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # Indented under a term, a fence or a heading would not be one in CommonMark.
        if id(el) in self._block_holders:
            return f"\n\n{text.strip()}\n\n"
        return str(self._library.convert_dd(el, text, parent_tags))

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        bullet, text = "- ", text.strip()
        if el.parent is not None and el.parent.name == "ol":
            last = self._last_numbers.get(id(el.parent), number(el.parent, "start") - 1)
            self._last_numbers[id(el.parent)] = own = number(el, "value", last + 1)
            bullet = f"{own}. "
        elif id(el) in self._block_holders and text.startswith("#"):
            return f"\n\n{text}\n\n"  # A heading in a list item would head no section.
        indented = re.sub(r"\n(?=.)", "\n" + " " * len(bullet), text)
        return f"{bullet}{indented}\n" if indented else "\n"

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        cell = text.strip().replace("\n", " ").replace("|", r"\|")
        return " |" * self._skipped_columns.get(id(el), 0) + f" {cell}" + " |" * tables.width_of(el)

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        table = id(next((tag for tag in el.parents if tag.name == "table"), None))
        if table in self._tables_seen:
            return f"|{text}\n"
        self._tables_seen.add(table)
        return f"|{text}\n|{' --- |' * sum(map(tables.width_of, tables.cells_of(el)))}\n"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        code = el.get_text().rstrip().lstrip("\n")
        if not code or "_inline" in parent_tags:
            return code
        code = re.sub(r"\n(?=\n)", f"\n{_BLANK_LINE}", code)
        return f"\n\n{fenced(code, attribute(el, LANGUAGE))}\n\n"
