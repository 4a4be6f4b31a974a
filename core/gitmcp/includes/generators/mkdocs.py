"""MkDocs: snippets, mdx_include, markdown-include, FastAPI's form, and mkdocstrings."""

import re
from collections.abc import Iterator
from itertools import takewhile

from gitmcp.includes.directives import (
    Base,
    Cut,
    Directive,
    Page,
    Step,
    arguments_of,
    line_ranges,
)

_SNIPPET = re.compile(r"""^[ \t>]*+-++8<-++[ \t]*+(?:(["'])([^\n]+?)\1)?[ \t]*$""", re.MULTILINE)
_SNIPPET_TARGET = re.compile(r"(.+?)(?::([-\d:,]*)|:([a-zA-Z][\w-]*))?")
_LONGEST_LINE = 1000
_INCLUDE = re.compile(
    r"(?<!\\)\{![-+]?>?[ \t]*+([^\s!|\[{}]++)([^!\n{}]{0,200})!(lines=[\d -]{1,200})?\}"
)
_VARIANTS = re.compile(r"^[ \t]*+\{\* *+(\S++)([^\n*]{0,300})\*\}", re.MULTILINE)
_LINES = re.compile(r"\bln\[([\d:, ]+)\]|\[ln:([\d.,\- ]+)\]")
_INCLUDE_MARKDOWN = re.compile(
    r"""(?<!\\)\{%-?\s*+include(?:-markdown)?\s++(["'])([^\n"']++)\1((?:(?![%{][%}]).){0,1000})%\}""",
    re.DOTALL,
)
_STUB = re.compile(r"^[ \t]*+(?:#{1,6} +)?::: ?([^\W\d][\w.]*+)[ \t]*$", re.MULTILINE)
_MEMBERS = re.compile(r"^ *members: *(.*)((?:\n *- .*)*)", re.MULTILINE)
_FILTERS = re.compile(r"^ *filters: *(\[.*|(?:\n *- .*)+)", re.MULTILINE)
_ITEM = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|^ *- +([^\s"']\S*)""", re.MULTILINE)
_INHERITED = re.compile(r"^ *inherited_members: *(true|yes)", re.MULTILINE | re.IGNORECASE)
_LONGEST_OPTIONS, _MOST_FILTERS = 500, 50


def snippets(page: Page) -> Iterator[Directive]:
    opened = None
    for line, found in page.matches(_SNIPPET) if "8<-" in page.text else ():
        if found[2]:
            yield from _snippet(page, line, found[2])
        elif opened is None:
            opened = line
        else:
            for listed in range(opened + 1, line):
                yield from _snippet(page, listed, page.lines.all[listed].strip())
            opened = None


def _snippet(page: Page, line: int, written: str) -> Iterator[Directive]:
    """A semicolon switches a snippet off."""
    parts = _SNIPPET_TARGET.fullmatch(written[:_LONGEST_LINE].strip())
    if parts and not written.startswith(";"):
        steps = ((Cut.LINES, parts[2]),) if parts[2] else ()
        steps = ((Cut.REGION, parts[3]),) if parts[3] else steps
        yield Directive(line, Base.SNIPPETS, parts[1], steps, page.in_code(line))


def markdown_includes(page: Page) -> Iterator[Directive]:
    for _, found in page.matches(_INCLUDE) if "{!" in page.text else ():
        steps = _lines_in(found[2])
        if found[3]:
            steps = [line_ranges(",".join(found[3].removeprefix("lines=").split()), "-")]
        yield page.directive(found, Base.MARKDOWN_INCLUDE, found[1], *steps)
    for line, found in page.matches(_VARIANTS) if "{*" in page.text else ():
        steps = _lines_in(found[2])
        # Smarty writes its comments in this way.
        is_doubtful = page.in_code(line) or "." not in found[1]
        yield Directive(line, Base.MARKDOWN_INCLUDE, found[1], (*steps,), True, is_doubtful)


def _lines_in(options: str) -> list[Step]:
    """A column, after a dot, is dropped: a passage is whole lines."""
    found = _LINES.search(options)
    return [line_ranges(re.sub(r"\.\d*", "", found[1] or found[2]), "-")] if found else []


def include_markdown(page: Page) -> Iterator[Directive]:
    for _, found in page.matches(_INCLUDE_MARKDOWN) if "{%" in page.text else ():
        given = arguments_of(found[3])
        steps = [
            (cut, given[name].replace("\\n", "\n").replace("\\", ""))
            for name, cut in (("start", Cut.START_AFTER), ("end", Cut.END_BEFORE))
            if given.get(name)
        ]
        base = Base.PAGE if found[2].startswith(("./", "../")) else Base.MKDOCS
        directive = page.directive(found, base, found[2], *steps)
        # A page about Jinja or Django shows such tags as examples.
        is_example = directive.is_code and "include-markdown" not in found[0]
        if not is_example or not found[2].endswith((".html", ".jinja", ".j2", ".twig", ".njk")):
            yield directive._replace(is_doubtful=directive.is_doubtful or is_example)


def api_stubs(page: Page) -> Iterator[Directive]:
    for line, found in page.matches(_STUB) if ":::" in page.text else ():
        if page.in_code(line):
            continue
        following = page.lines.all[line + 1 : line + _LONGEST_OPTIONS]
        options = _nested(following, _indent(page.lines.all[line]))
        # `::: warning` opens a container in VitePress and Pandoc, which `:::` closes.
        is_word = "." not in found[1]
        if not is_word or not any(row.strip() == ":::" for row in following):
            yield Directive(line, Base.PYTHON, found[1], (*_members(options),), True, is_word)


def _members(options: str) -> Iterator[Step]:
    """mkdocstrings shows every member by default. mkautodoc, which has `:docstring:`, none."""
    if ":members:" in options or ":docstring:" in options:
        if listed := re.search(r":members:(.*)", options):
            yield Cut.MEMBERS, ",".join(listed[1].split())
        return
    written = _MEMBERS.search(options)
    value = f"{written[1]} {written[2]}".strip() if written else "true"
    if value.lower() not in ("false", "no", "[]"):
        names = [] if value.lower() in ("true", "yes", "null") else re.findall(r"\w+", value)
        yield Cut.MEMBERS, ",".join(names)
        if filters := _FILTERS.search(options):
            yield Cut.FILTERS, "\n".join(map("".join, _ITEM.findall(filters[1])[:_MOST_FILTERS]))
        if _INHERITED.search(options):
            yield Cut.INHERITED_MEMBERS, ""


def _nested(rows: list[str], depth: int) -> str:
    return "\n".join(takewhile(lambda row: _indent(row) > depth or not row.strip(), rows))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
