"""The text of highlighted code, without its line numbers, buttons and tooltips."""

import re

from bs4 import Tag
from bs4.element import NavigableString

from gitmcp.parsing.html.tree import attribute, classes

_GUTTER = re.compile(
    r"(^|[-_])(line-?(nos?|nodiv|num|numbers?)|gutter|ln|lnt)($|[-_])|^blob-num$|LineNumber",
    re.IGNORECASE,
)
# Chroma and Pygments can write styles in place of classes.
_GUTTER_STYLE = re.compile(r"user-select: ?none|padding-left: 5px; padding-right: 5px")
_NUMBERS = re.compile(r"[\d\s.:|]*")
_CONTROLS = {"button", "script", "style", "svg", "template", "summary", "clipboard-copy"}
_CONTROL_CLASS = re.compile(
    r"(code-?)?copy(-?(btn|button|code|code-button))?|buttons|test-arrow|ttc"
    r"|twoslash-popup-container|(code-)?lang(uage)?-label"
)
_LINE_CLASSES = {"line", "ec-line", "token-line", "code-line", "cm-line"}
_BLOCKS = {"div", "p", "li", "tr", "pre"}
_COMMENT_OPENERS = ("#", "//", "--", ";;", "%")


def is_gutter(tag: Tag) -> bool:
    """Some of these classes also mark a whole numbered block, so the text must be only numbers."""
    is_marked = (
        any(_GUTTER.search(name) for name in classes(tag))
        or tag.has_attr("data-nosnippet")
        or _GUTTER_STYLE.search(attribute(tag, "style"))
    )
    if not is_marked or tag.name == "code" or not _LINE_CLASSES.isdisjoint(classes(tag)):
        return False
    return is_numbers(tag) and not tag.find("code")


def is_numbers(tag: Tag) -> bool:
    return all(map(_NUMBERS.fullmatch, tag.strings))


def code_in(block: Tag, *, preformatted: bool = True) -> str:
    reader = _Reader(preformatted)
    reader.read(block)
    return "".join(reader.parts).replace("\xa0", " ").replace("\r\n", "\n")


class _Reader:
    """A line's end may be a newline, a `br`, the end of an element, or several of these at once."""

    def __init__(self, preformatted: bool) -> None:
        self._preformatted = preformatted
        self.parts: list[str] = []
        self._line_ended = False
        self._after_callout = False

    def read(self, tag: Tag) -> None:
        for child in tag.contents:
            if isinstance(child, Tag):
                self._element(child)
            elif type(child) is NavigableString:
                self._write(child if self._preformatted else self._unwrapped(child))

    def _unwrapped(self, text: str) -> str:
        """Outside `pre`, a newline in the markup is only a space."""
        text = text if self._is_within_line() else re.sub(r"^\n[\n\t ]*", "", text)
        return re.sub(r"\n[\n\t ]*", " ", text)

    def _element(self, tag: Tag) -> None:
        names = classes(tag)
        if tag.name == "br":
            self._write("\n")
            self.read(tag)
        elif "conum" in names or (self._after_callout and tag.name == "b"):
            self._callout(tag)
        elif _is_control(tag) or is_gutter(tag):
            return
        elif (is_line := not _LINE_CLASSES.isdisjoint(names)) or tag.name in _BLOCKS:
            if self._line_ended or self._is_within_line():
                self._write("\n")
            count = len(self.parts)
            self.read(tag)
            self._line_ended |= self._is_within_line() or (is_line and len(self.parts) == count)
        else:
            self.read(tag)

    def _callout(self, tag: Tag) -> None:
        """Asciidoctor's mark stays only in a comment, where it does not change the code."""
        last = self.parts[-1] if self.parts else ""
        if last[-8:].rstrip(" ").endswith(_COMMENT_OPENERS):
            self._write(tag.get_text())
        elif last.endswith(" "):
            self.parts[-1:] = filter(None, [last.rstrip(" ")])
        self._after_callout = tag.name == "i"  # An icon, which its number follows in bold.

    def _is_within_line(self) -> bool:
        return bool(self.parts) and not self.parts[-1].endswith("\n")

    def _write(self, text: str) -> None:
        if text:
            if self._line_ended and not text.startswith("\n"):
                self.parts.append("\n")
            self.parts.append(text)
            self._line_ended = self._after_callout = False


def _is_control(tag: Tag) -> bool:
    names = classes(tag)
    return (
        tag.name in _CONTROLS
        or any(map(_CONTROL_CLASS.fullmatch, names))
        or ("tooltip" in names and tag.get_text() == "ⓘ")
    )
