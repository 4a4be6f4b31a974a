"""Telling a page's content from its menus, controls and decoration."""

import re

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString

from gitmcp.parsing.html.tree import (
    HEADINGS,
    attribute,
    classes,
    holders,
    number,
    reduce_to,
    walk,
    words_of,
)

# Told apart in one pass over the tags: a CSS selector for each would take half of a page's time.
_NOISE = {"head", "script", "style", "noscript", "template", "svg", "iframe", "select", "nav"}
_NOISE |= {"clipboard-copy", "rp"}
_NOISE_ROLES = {"navigation", "search", "banner", "contentinfo"}
_NOISE_CLASSES = {"headerlink", "sphinxsidebar", "hash-link", "sl-anchor-link", "hideme"}
_DOXYGEN_MENUS = {
    "titlearea",
    "main-nav",
    "nav-path",
    "MSearchResultsWindow",
    "MSearchSelectWindow",
}
_PAGE_FRAME = {"header", "footer", "aside"}
_TEXT_BLOCKS = HEADINGS | {"p", "pre", "table", "li", "dl"}
_PANEL = re.compile(r"(^|[-_])(tabs?|tabpanel|pane|panel|collaps|accordion)", re.IGNORECASE)
_UNSEEN_CLASSES = {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"}
_PERMALINK = re.compile(r"[¶#§🔗◆⚓↩\u200b\ufe0e\ufe0f ]+|\[?permalink\]?", re.IGNORECASE)
_COPY = re.compile("copy|clipboard", re.IGNORECASE)


def main_content(page: BeautifulSoup) -> Tag:
    tags = list(walk(page))
    text_holders = holders(tag for tag in tags if tag.name in _TEXT_BLOCKS)
    controlled = {attribute(tag, "aria-controls") for tag in tags} - {""}
    for tag in walk(page):
        if _is_noise(tag) or _is_decoration(tag, text_holders, controlled):
            reduce_to(tag, _icon_label(tag))
        elif tag.name in HEADINGS or tag.get("role") == "heading":
            _clean_heading(tag)
        elif tag.name == "button":
            _keep_if_text(tag, text_holders)
        elif tag.name == "img" and attribute(tag, "src").startswith("data:"):
            reduce_to(tag, attribute(tag, "alt"))
        elif tag.name == "input" and tag.get("type") == "checkbox" and _is_task(tag):
            reduce_to(tag, "[x]" if tag.has_attr("checked") else "[ ]")
    return _container(page)


def _is_noise(tag: Tag) -> bool:
    return (
        tag.name in _NOISE
        or (tag.name in _PAGE_FRAME and tag.parent is not None and tag.parent.name == "body")
        or tag.get("role") in _NOISE_ROLES
        or tag.get("id") in _DOXYGEN_MENUS
        or (not _NOISE_CLASSES.isdisjoint(classes(tag)) and not _is_whole_heading(tag))
        or (tag.name == "a" and _is_permalink(tag))
    )


def _is_permalink(link: Tag) -> bool:
    return "#" in attribute(link, "href") and bool(_PERMALINK.fullmatch(words_of(link)))


def _is_whole_heading(tag: Tag) -> bool:
    parent = tag.parent
    return parent is not None and parent.name in HEADINGS and len(parent.contents) == 1


def _is_decoration(tag: Tag, text_holders: set[int], controlled: set[str]) -> bool:
    """An icon is hidden from screen readers for good, but a panel only until it is opened."""
    if tag.get("aria-hidden") != "true":
        return False
    return tag.get("role") == "dialog" or not (
        tag.name in _TEXT_BLOCKS
        or id(tag) in text_holders
        or tag.get("role") in ("tabpanel", "region")
        or attribute(tag, "id") in controlled
        or (tag.name not in ("span", "i") and any(map(_PANEL.search, classes(tag))))
    )


def _icon_label(tag: Tag) -> str:
    """In a table, an icon is often all that says yes or no."""
    if tag.name != "svg" or tag.parent is None or tag.parent.name != "td":
        return ""
    return attribute(tag, "aria-label") or (words_of(tag.title) if tag.title else "")


def _is_task(box: Tag) -> bool:
    return box.has_attr("disabled") and box.find_parent("li") is not None


def _clean_heading(heading: Tag) -> None:
    if heading.name not in HEADINGS:
        heading.name = f"h{max(1, min(number(heading, 'aria-level', 2), 6))}"
    whole = len(words_of(heading))
    for tag in walk(heading):
        is_unseen = not _UNSEEN_CLASSES.isdisjoint(classes(tag))
        is_copy = tag.name == "button" and _is_copy_button(tag)
        if (is_unseen or is_copy) and len(words_of(tag)) < whole:
            reduce_to(tag, "")
        elif tag.name == "button":
            tag.name = "span"
        elif tag.name == "a" and attribute(tag, "href").startswith("#"):
            del tag["href"]
            if _PERMALINK.fullmatch(words_of(tag)):
                reduce_to(tag, "")
            elif len(words_of(tag)) == whole:
                tag.attrs = {}


def _is_copy_button(button: Tag) -> bool:
    names = (attribute(button, name) for name in ("id", "title", "aria-label"))
    return any(map(_COPY.search, (*classes(button), *names, words_of(button)[:4])))


def _keep_if_text(button: Tag, text_holders: set[int]) -> None:
    """A button is content if it titles a collapsed section or stands in a sentence."""
    opens = button.has_attr("aria-expanded") or button.has_attr("aria-controls")
    opens = (opens or any(map(_PANEL.search, classes(button)))) and not button.get("aria-haspopup")
    before = button.previous_sibling
    if opens or id(button) in text_holders:
        button.name = "div"
    elif not (type(before) is NavigableString and before.strip()) or _is_copy_button(button):
        reduce_to(button, "")


def _container(page: BeautifulSoup) -> Tag:
    """The first kind of container of which the page has just one."""
    tags = list(walk(page))
    articles = [tag for tag in tags if tag.name == "article"]
    kinds = (
        [tag for tag in articles if any(parent.name == "main" for parent in tag.parents)],
        [tag for tag in tags if tag.get("role") == "main"],
        [tag for tag in tags if tag.name == "main"],
        articles,
        [tag for tag in tags if tag.get("id") == "content"],
    )
    single = (found[0] for found in kinds if len(found) == 1)
    return next((tag for tag in single if not _is_card(tag, page)), page)


def _is_card(tag: Tag, page: Tag) -> bool:
    """An `article` that is a small part of the content, and lies under the page's title."""
    if tag.name != "article" or tag.find("h1"):
        return False
    around = tag.find_parent("main") or page
    return around.find("h1") is not None and 2 * len(words_of(tag)) < len(words_of(around))
