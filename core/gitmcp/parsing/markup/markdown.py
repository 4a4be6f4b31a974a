"""The outline of Markdown and MDX."""

import re
from functools import cache
from html import unescape

from markdown_it import MarkdownIt

from gitmcp.parsing.markup.fences import code_blocks
from gitmcp.parsing.markup.front_matter import read_front_matter
from gitmcp.parsing.outline import Heading, Outline, plain_title
from gitmcp.text.lines import Lines

_HTML_HEADING = re.compile(
    r"^[ \t]*(?:<(?:summary|a|div|p|center)\b[^<>\n]*>[ \t]*){0,3}<h([1-6])\b[^<>]{0,300}>"
    r"((?:(?!<h[1-6]).){0,600}?)</h\1>",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_IMPORT = re.compile(r"""import\s+(["'{*]|[\w$]+\s*(,|from\s)|type\s)""")
_EXPORT = re.compile(r"export\s+(const|default|function|let|async|\{|\*)")
_QUOTE = re.compile(r" {0,3}>")
_LONGEST_OPTIONS = 30
_COMMENT_EDGE = re.compile(r"^\s{0,3}<!--|-->")


def outline(lines: Lines, *, mdx: bool = False) -> Outline:
    result = Outline()
    body = read_front_matter(lines, result)
    result.code_blocks = code_blocks(lines, body, len(lines))
    visible = list(lines.all)
    for first, end in [(0, body), *result.code_blocks.items()]:
        visible[first:end] = [""] * (end - first)
    _blank_comments(visible)
    _blank_colon_fences(visible)
    _take_html_headings(visible, result)
    if mdx:
        visible = [line.lstrip() for line in visible]
    # Option-space on a Mac types a no-break space, which is easily left after a heading's #.
    visible = [line.replace("#\xa0", "# ") for line in visible]
    # A rule ends a paragraph as a quotation would, and heads nothing either.
    visible = ["***" if _QUOTE.match(line) else line.replace("\r", " ") for line in visible]
    tokens = _parser().parse("\n".join(visible))
    for position, token in enumerate(tokens):
        if token.map is None:
            continue
        first, end = token.map
        if token.type == "heading_open" and token.level == 0:
            title = plain_title(tokens[position + 1].content)
            result.headings[first] = Heading(int(token.tag[1]), title, end - first)
        elif token.type == "code_block":
            if not any(line in result.code_blocks for line in range(first, end)):
                result.code_blocks[first] = end
        elif mdx and token.type == "paragraph_open" and _IMPORT.match(lines.all[first]):
            exports = (line for line in range(first, end) if _EXPORT.match(lines.all[line]))
            result.hidden.update(range(first, next(exports, end)))
    return result


def _take_html_headings(visible: list[str], result: Outline) -> None:
    if not any("<h" in line or "<H" in line for line in visible):
        return
    page = Lines("\n".join(visible) + "\n")
    for tag in _HTML_HEADING.finditer(page.text):
        first, end = page.at(tag.start()), page.at(tag.end() - 1) + 1
        is_indented_code = visible[first].startswith("    ") and first and page.is_blank(first - 1)
        if (title := plain_title(unescape(tag[2]))) and not is_indented_code:
            result.headings[first] = Heading(int(tag[1]), title, end - first)
            visible[first:end] = [""] * (end - first)


def _blank_comments(visible: list[str]) -> None:
    """A heading that is commented out heads nothing."""
    opened = None
    for number, line in enumerate(visible):
        for edge in _COMMENT_EDGE.findall(line):
            if edge != "-->":
                opened = number if opened is None else opened
            elif opened is not None:
                visible[opened : number + 1] = [""] * (number + 1 - opened)
                opened = None


def _blank_colon_fences(visible: list[str]) -> None:
    """MyST puts a directive's options between two rules, which underline no heading."""
    for number, line in enumerate(visible):
        if line.startswith(":::"):
            below = visible[number + 1 : number + _LONGEST_OPTIONS]
            has_options = "{" in line and below[:1] == ["---"] and "---" in below[1:]
            count = below.index("---", 1) + 2 if has_options else 1
            visible[number : number + count] = [""] * count


@cache
def _parser() -> MarkdownIt:
    # The rule for quotations takes quadratic time when quoted and plain lines alternate.
    unneeded = ["inline", "text_join", "reference", "blockquote"]
    return MarkdownIt("commonmark", {"html": False}).disable(unneeded)
