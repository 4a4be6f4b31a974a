"""VitePress and VuePress: imported snippets and included Markdown."""

import re
from collections.abc import Iterator

from gitmcp.includes.directives import Base, Cut, Directive, Page, Step, line_ranges

_SNIPPET = re.compile(r"^[ \t]*+<<< *+([^\s#{\[<]++)(?:#([\w.-]++))?", re.MULTILINE)
_INCLUDE = re.compile(r"<!--\s*+@include:\s*+([^\s#{>]+?)(?:#([^\s{>]+?))?(\{\d*,\d*\})?\s*-->")
_VUEPRESS = re.compile(
    r"^[ \t]*+@\[code(?:\{(\d*-?\d*)\})?[^\]\n]{0,100}\]\(([^)\n]{1,500})\)", re.MULTILINE
)


def includes(page: Page) -> Iterator[Directive]:
    """A snippet's braces only highlight lines. An include's choose them."""
    for line, found in page.matches(_SNIPPET) if "<<<" in page.text else ():
        if not page.in_code(line):
            region = ((Cut.REGION, found[2]),) if found[2] else ()
            yield Directive(line, Base.VITEPRESS, found[1], region, True, "/" not in found[1])
    for _, found in page.matches(_INCLUDE) if "@include" in page.text else ():
        steps: list[Step] = [(Cut.HEADING, found[2])] if found[2] else []
        steps += [line_ranges(found[3].strip("{}"), ",")] if found[3] else []
        yield page.directive(found, Base.VITEPRESS, found[1], *steps)
    for line, found in page.matches(_VUEPRESS) if "@[code" in page.text else ():
        if not page.in_code(line):
            lines = (line_ranges(found[1], "-"),) if found[1] else ()
            yield Directive(line, Base.VITEPRESS, found[2], lines, is_code=True)
