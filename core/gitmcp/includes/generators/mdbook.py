"""mdBook's links preprocessor."""

import re
from collections.abc import Iterator

from gitmcp.includes.directives import Base, Cut, Directive, Page

_LINK = re.compile(
    r"(?<!\\)\{\{\s*+#(include|rustdoc_include|playground|playpen)\s++([^\s}:]++)(?::([^\s}]*+))?"
    r"[^}\n]{0,200}\}\}"
)


def includes(page: Page) -> Iterator[Directive]:
    """`rustdoc_include` hides the lines outside its range, so a reader sees the same."""
    for _, found in page.matches(_LINK) if "{{" in page.text else ():
        part = found[3] or ""
        cut = Cut.LINES if re.fullmatch(r"[\d:]+", part) else Cut.REGION
        steps = [(cut, part)] if part.strip(":") else []
        directive = page.directive(found, Base.PAGE, found[2], *steps)
        yield directive._replace(is_code=directive.is_code or found[1] != "include")
