"""Finding code in the markup of each generator, and reducing it to a plain `pre`."""

import re
from itertools import islice

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString

from gitmcp.parsing.html.code_text import code_in, is_gutter, is_numbers
from gitmcp.parsing.html.tables import cells_of, rows_of
from gitmcp.parsing.html.tree import attribute, children, classes, reduce_to, walk, words_of

LANGUAGE = "data-language"
_LANGUAGE_CLASS = re.compile(
    r"(?:^| )(?:(?:language|lang|highlight(?:-source|-text)?)-(?!default)|sourceCode (?=[a-z]+$)"
    r"|(?=rust\b))([\w+#]{1,30})"
)
_CODE_CELL = re.compile(r"(^|-)code($|-)")
_LABEL = re.compile(
    r"(code-?)?(lang|language)(-(label|name|tag))?|(.*[-_])?(copy|clipboard)(btn|[-_].*)?"
    r"|toolbar|test-arrow|tooltip|sr-only",
    re.IGNORECASE,
)
_LONGEST_LABEL = 40
_WRAPPERS = 3


def simplify_code(page: BeautifulSoup) -> None:
    for tag in list(page.find_all("table")):  # First, because Rouge puts its table in a `pre`.
        _simplify_table(page, tag)
    wrappers: dict[int, Tag] = {}
    for tag in walk(page):
        if tag.name in ("div", "pre") and is_gutter(tag) and _is_beside_code(tag):
            reduce_to(tag, "")
        elif (code := _code_of(tag)) is not None:
            _reduce_to_code(tag, code, _language(tag))
            wrappers |= {id(parent): parent for parent in islice(tag.parents, _WRAPPERS)}
    for wrapper in wrappers.values():
        _remove_labels(wrapper)


def _is_beside_code(tag: Tag) -> bool:
    beside = filter(None, (tag.find_next_sibling(), tag.find_previous_sibling()))
    return any(other.name == "pre" or other.find("pre") for other in beside)


def _code_of(tag: Tag) -> str | None:
    if tag.name == "pre":
        _remove_implied_main(tag)
        return code_in(tag)
    if tag.name == "div" and "fragment" in classes(tag):
        lines = tag.find_all("div", class_="line")
        return "\n".join(map(_doxygen_line, lines)) if lines else None
    if tag.name == "code" and tag.find("br") and not tag.find("pre"):
        return code_in(tag, preformatted=False)
    return None


def _doxygen_line(line: Tag) -> str:
    numbered = line.find("span", class_="lineno")
    # Before 1.9, a no-break space parts the number from the code.
    after = numbered.next_sibling if numbered else None
    is_padded = isinstance(after, NavigableString) and after.startswith("\xa0")
    code = code_in(line)[is_padded:].rstrip("\n")
    return code if code.strip() else ""


def _remove_implied_main(block: Tag) -> None:
    """mdBook wraps an example in hidden lines that its author did not write."""
    hidden = block.find_all("span", class_="boring")
    ends = [*hidden[:2], *hidden[-1:]]
    if list(map(words_of, ends)) == ["#![allow(unused)]", "fn main() {", "}"]:
        for line in ends:
            reduce_to(line, "")


def _simplify_table(page: BeautifulSoup, table: Tag) -> None:
    """A table of line numbers and code, in one row or in a row for each line."""
    rows = [cells for row in rows_of(table) if (cells := cells_of(row))]
    titles = rows.pop(0) if rows and "filename" in classes(rows[0][0]) else []
    if not rows or not all(map(_is_numbered_code, rows)):
        return
    code = "\n".join(code_in(_code_holder(cells[-1])).removesuffix("\n") for cells in rows)
    language = _language(_code_holder(rows[0][-1])) or _language(table)
    reduce_to(table, " ".join(map(words_of, titles)), "div")
    table.append(block := page.new_tag("pre"))
    _reduce_to_code(block, code, language)


def _is_numbered_code(cells: list[Tag]) -> bool:
    *gutters, code = cells
    if not gutters or not all(map(is_numbers, gutters)):
        return False
    if all(is_gutter(cell) or cell.has_attr("data-line-number") for cell in gutters):
        return bool(code.find("pre")) or any(map(_CODE_CELL.search, classes(code)))
    numbers = gutters[0].find("pre")
    if numbers is None or code.find("pre") is None:
        return False
    return len(numbers.get_text().split()) > 1 or any(map(is_gutter, walk(gutters[0])))


def _code_holder(cell: Tag) -> Tag:
    return cell.find("pre") or cell


def _reduce_to_code(tag: Tag, code: str, language: str) -> None:
    reduce_to(tag, code, "pre")
    tag[LANGUAGE] = language


def _language(block: Tag) -> str:
    inner = (block.find("code"), block.find("pre"))
    for tag in (block, *filter(None, inner), *islice(block.parents, _WRAPPERS)):
        named = attribute(tag, LANGUAGE) or attribute(tag, "data-lang")
        named = named or (attribute(tag, "lang") if tag.name == "pre" else "")
        if re.fullmatch(r"[\w+#-]{1,30}", named):
            return named
        if found := _LANGUAGE_CLASS.search(" ".join(name[:60] for name in classes(tag))):
            return found[1]
    return ""


def _remove_labels(wrapper: Tag) -> None:
    """A language's name or a copy button, beside the code or in a bar above it."""
    beside = children(wrapper)
    bars = (tag for tag in beside if tag.name in ("div", "figcaption", "header"))
    for tag in (*beside, *(inner for bar in bars for inner in children(bar))):
        if (
            wrapper.name in ("div", "figure")
            and tag.name in ("span", "div", "a", "label")
            and any(_LABEL.fullmatch(name[:60]) for name in classes(tag))
            and len(words_of(tag)) <= _LONGEST_LABEL
            and tag.find(["pre", "p"]) is None
        ):
            reduce_to(tag, "")
