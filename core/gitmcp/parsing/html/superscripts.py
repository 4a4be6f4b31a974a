"""Superscripts and subscripts as plain text: `2^31`, `x_i`, and `[1]` for a footnote."""

import re
from collections.abc import Iterable
from itertools import islice

from bs4 import Tag
from bs4.element import NavigableString, PageElement

from gitmcp.parsing.html.tree import HEADINGS, attribute, classes, reduce_to, words_of

_NEEDS_NO_MARK = re.compile(r"[®™©℠°*†‡§¶′″]+|TM|SM|\((R|TM)\)|\[.*\]")
_ORDINAL = re.compile("st|nd|rd|th")
_ONE_TERM = re.compile(r"[-+−]?([0-9]+(\.[0-9]+)?|[^\W_]+)|[0-9]*[-+−]")
_FOOTNOTE = re.compile("footnote|noteref|fnref|^reference$", re.IGNORECASE)
_ENDS_A_LINE = HEADINGS | {"p", "div", "li", "td", "th", "dt", "dd", "br", "pre"}
_NEAR = 8


def write_scripts(page: Tag) -> None:
    for tag in reversed(page.find_all(["sup", "sub"])):  # The inner ones first.
        if (text := words_of(tag)) and (written := _written(tag, text)):
            reduce_to(tag, written)


def _written(tag: Tag, text: str) -> str | None:
    """None for what is only small print."""
    before = _nearest_text(tag.previous_elements)[-1:].strip()
    after = str(tag.next_sibling)[:1] if isinstance(tag.next_sibling, NavigableString) else ""
    if tag.name == "sub":
        runs_on = after.isalnum() and after.isdigit() == text[-1].isdigit()
        return f"_{_grouped(text, runs_on)}" if before else None
    if _is_footnote(tag) or (text[0].isdigit() and before and before in '.,;:!?"”'):
        return f"[{text.strip('[]')}]"
    if _NEEDS_NO_MARK.fullmatch(text) or (before.isdigit() and _ORDINAL.fullmatch(text)):
        return None
    if not before and len(text) > 1 and not text.lstrip("-+−").isdigit():
        return None
    return f"^{_grouped(text, bool(before) and after.isalnum())}"


def _grouped(text: str, runs_on: bool) -> str:
    return text if _ONE_TERM.fullmatch(text) and not runs_on else f"({text})"


def _is_footnote(tag: Tag) -> bool:
    for near in (tag, tag.find("a"), tag.parent):
        if near is None or (near is tag.parent and near.name != "a"):
            continue
        names = (*classes(near), attribute(near, "id"), attribute(near, "role"))
        if attribute(near, "href").startswith("#") or any(_FOOTNOTE.search(n[:80]) for n in names):
            return True
    return False


def _nearest_text(elements: Iterable[PageElement]) -> str:
    for element in islice(elements, _NEAR):
        if isinstance(element, Tag) and element.name in _ENDS_A_LINE:
            break
        if type(element) is NavigableString and element:
            return element
    return ""
