"""Hugo's shortcodes and Jekyll's tags.

Hugo has no include of its own. These are the names that its themes and manuals give to one.
"""

import re
from collections.abc import Iterator

from gitmcp.includes.directives import Base, Directive, Page, arguments_of, line_ranges

_SHORTCODE = re.compile(
    r"\{\{[<%]\s*+(include(?:[-_]?(?:md|file|code|html))?|read[-_]?file|code[-_]?(?:sample|new)"
    r"|reuse|[\w-]{0,20}(?:code|file|snippet)[\w-]{0,20})\s((?:(?![>%{][}{]).){1,1000})[>%]\}\}",
    re.DOTALL | re.IGNORECASE,
)
_POSITIONAL = re.compile(r"""\s*["`]?([^\s"`=]++)(?!=)""")
_TAG = re.compile(
    r"""\{%-?\s*+(?:((?:end)?(?:raw|comment))\s*+-?%\}|include(_relative|_cached)?\s++([^\s%"']++))"""
)


def hugo(page: Page) -> Iterator[Directive]:
    for _, found in page.matches(_SHORTCODE) if "{{" in page.text else ():
        name, given = found[1].lower(), arguments_of(found[2])
        target = given.get("file") or given.get("path") or given.get("src") or given.get("page")
        # Other names may only take a file's name for a caption.
        is_usual = name.startswith(("include", "read", "reuse")) or name.endswith(("sample", "new"))
        if not target and is_usual and (first := _POSITIONAL.match(found[2])):
            target = first[1]
        steps = [line_ranges(given["lines"], "-")] if given.get("lines") else []
        directive = page.directive(found, Base.HUGO, target or "", *steps)
        is_code = "code" in name or given.get("code") == "true" or "language" in given
        yield directive._replace(
            is_code=directive.is_code or is_code,
            is_doubtful=directive.is_doubtful or not is_usual,
        )


def jekyll(page: Page) -> Iterator[Directive]:
    """Liquid leaves alone what stands within `raw`, and drops what stands within `comment`."""
    is_raw = False
    for _, found in page.matches(_TAG) if "{%" in page.text else ():
        if found[1]:
            is_raw = not found[1].startswith("end")
        elif not is_raw:
            base = Base.PAGE if found[2] == "_relative" else Base.JEKYLL
            yield page.directive(found, base, found[3])
