"""AsciiDoc's include directive. `bases` reads Antora's resource ids."""

import re
from collections.abc import Iterator

from gitmcp.includes.directives import Base, Cut, Directive, Page, Step, arguments_of, line_ranges
from gitmcp.parsing.markup import asciidoc

_LINE = re.compile(r"^(?::([\w-]++):[ \t]++(.*)|include::([^\[\n]++)\[(.*)\][ \t]*$)", re.MULTILINE)
_REFERENCE = re.compile(r"\{([\w-]+)\}")
_LONGEST_VALUE = 1000


def substituted(text: str, attributes: dict[str, str]) -> str:
    """A reference to an unknown attribute stays."""
    text = text[:_LONGEST_VALUE]
    return _REFERENCE.sub(lambda name: attributes.get(name[1], name[0]), text)[:_LONGEST_VALUE]


def includes(page: Page) -> Iterator[Directive]:
    if "include::" not in page.text:
        return
    blocks = asciidoc.outline(page.lines).code_blocks.items()
    quoted = {line for first, end in blocks for line in range(first, end)}
    comments = [(first, end) for first, end in blocks if page.lines.all[first].startswith("////")]
    hidden = {line for first, end in comments for line in range(first, end)}
    attributes: dict[str, str] = {}
    for line, found in page.matches(_LINE):
        if found[1] and line not in quoted:
            attributes[found[1]] = substituted(found[2].strip(), attributes)
        elif found[3] and line not in hidden:
            given = arguments_of(substituted(found[4], attributes))
            is_optional = "optional" in given.get("opts", "")
            target = substituted(found[3].strip(), attributes)
            yield Directive(line, Base.ASCIIDOC, target, _steps(given), line in quoted, is_optional)


def _steps(given: dict[str, str]) -> tuple[Step, ...]:
    if given.get("lines"):
        return (line_ranges(given["lines"].replace(";", ","), ".."),)
    tags = given.get("tags") or given.get("tag")
    return ((Cut.TAGS, tags.replace(",", ";")),) if tags else ()
