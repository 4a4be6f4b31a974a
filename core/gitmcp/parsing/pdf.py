"""A PDF's text layer as Markdown, with a mark where each page begins."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import pypdfium2 as pdfium

from gitmcp.parsing.outline import Heading, MalformedFile, Outline, Segment, plain_title
from gitmcp.text.lines import Lines

MOST_PAGES = 3000
_PAGE_MARK = re.compile(r"<!-- (page \d+) -->")
_HEADING = re.compile(r"(#{1,6}) (.*)")
_LARGER_THAN_BODY = 1.15
_LONGEST_HEADING = 120
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


class _Line(NamedTuple):
    text: str
    size: float
    after_gap: bool


def to_markdown(raw: bytes) -> str:
    """Raises `MalformedFile`, with the cause, for a file that gives no text."""
    try:
        with pdfium.PdfDocument(raw) as document:
            if len(document) > MOST_PAGES:
                raise MalformedFile(f"more than {MOST_PAGES:,} pages")
            pages, bookmarks = [_lines_of(page) for page in document], _bookmarks(document)
    except pdfium.PdfiumError as error:
        locked = "password" in str(error).lower()
        raise MalformedFile("it needs a password" if locked else "not a valid PDF") from None
    if not any(pages):
        raise MalformedFile("no text layer")
    levels = {} if bookmarks else _levels_by_size([line for page in pages for line in page])
    return "\n".join(
        f"<!-- page {index + 1} -->\n{_rendered(page, bookmarks.get(index, []), levels)}\n"
        for index, page in enumerate(pages)
    )


def outline(lines: Lines) -> Outline:
    """A page's mark is hidden, so that no passage spans two pages."""
    result = Outline()
    for number, line in enumerate(lines.all):
        if _PAGE_MARK.fullmatch(line):
            result.hidden.add(number)
        elif heading := _HEADING.fullmatch(line):
            result.headings[number] = Heading(len(heading[1]), plain_title(heading[2]))
    return result


def with_page(segment: Segment, text: str) -> Segment:
    """Its page ends its trail."""
    mark = text.rfind("\n<!-- page ", 0, segment.start) + 1
    page = _PAGE_MARK.match(text, mark)
    return segment._replace(trail=(*segment.trail, page[1])) if page else segment


def _lines_of(page: pdfium.PdfPage) -> list[_Line]:
    layer, found, above = page.get_textpage(), [], None
    for row in re.finditer(r"\S[^\r\n]*", layer.get_text_range()):
        index = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(layer, row.start())
        if index >= 0 and (text := _CONTROL.sub("", row[0]).translate(_LIGATURES).strip()):
            _, bottom, _, top = layer.get_charbox(index, loose=True)
            gap = above is not None and not -(top - bottom) < above - top < (top - bottom) * 0.6
            found.append(_Line(text, round(top - bottom), gap))
            above = bottom
    page.close()
    return found


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, list[Heading]]:
    found = defaultdict(list)
    for mark in document.get_toc():
        if (place := mark.get_dest()) and (index := place.get_index()) is not None:
            title = plain_title(_CONTROL.sub(" ", mark.get_title()))
            found[index].append(Heading(min(mark.level + 1, 6), title))
    return found


def _levels_by_size(lines: list[_Line]) -> dict[float, int]:
    characters = Counter[float]()
    for line in lines:
        characters[line.size] += len(line.text)
    body = characters.most_common(1)[0][0]
    larger = sorted((size for size in characters if size > body * _LARGER_THAN_BODY), reverse=True)
    return {size: min(level, 6) for level, size in enumerate(larger, 1)}


def _rendered(page: list[_Line], bookmarks: list[Heading], levels: dict[float, int]) -> str:
    marked: dict[int, int] = {}
    rows = []
    for bookmark in bookmarks:
        named = (n for n, line in enumerate(page) if _is_title(line.text, bookmark.title))
        # A running header repeats the title, in smaller type.
        if (row := max(named, key=lambda n: page[n].size, default=None)) is not None:
            marked[row] = bookmark.level
        elif not marked:
            rows.append(f"\n{'#' * bookmark.level} {bookmark.title}\n")
    for row, line in enumerate(page):
        is_short = len(line.text) <= _LONGEST_HEADING and any(map(str.isalpha, line.text))
        if level := marked.get(row) or (is_short and levels.get(line.size)):
            mark, is_next = f"\n{'#' * level} ", row and page[row - 1].size == line.size
            if is_next and row not in marked and rows[-1].startswith(mark):  # A wrapped title.
                rows[-1] = f"{rows[-1].rstrip()} {line.text}\n"
            else:
                rows.append(f"{mark}{line.text}\n")
        else:
            # Indented, a line of the page cannot pass for a heading or for a page's mark.
            indent = " " if line.text.startswith(("#", "<!--")) else ""
            rows.append("\n" * line.after_gap + indent + line.text)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(rows))


def _is_title(line: str, title: str) -> bool:
    """The page may number a heading that its bookmark does not, or the reverse."""
    written, wanted = (re.sub(r"^[\d.\s]+|\W", "", text).casefold() for text in (line, title))
    return bool(wanted) and written == wanted
