"""The outline of Org, as orgparse reads it."""

import re

import orgparse

from gitmcp.parsing.outline import Heading, Outline, plain_title
from gitmcp.text.lines import Lines

_TITLE = re.compile(r"^#\+title:(.*)", re.IGNORECASE | re.MULTILINE)
_BLOCK_EDGE = re.compile(r"\s*#\+(begin|end)_(src|example)\b", re.IGNORECASE)


def outline(lines: Lines) -> Outline:
    title = _TITLE.search(lines.text)
    result, opened = Outline(title=plain_title(title[1]) if title else ""), None
    # The library sees only headings: it raises on a date or a property that it cannot read.
    headings = [line[:300] if line.startswith("*") else "" for line in lines.all]
    for number, line in enumerate(lines.all):
        edge = _BLOCK_EDGE.match(line)
        if edge and edge[1].lower() == "begin":
            opened = number if opened is None else opened
        elif edge and opened is not None:
            result.code_blocks[opened], opened = number + 1, None
    for first, end in result.code_blocks.items():
        headings[first:end] = [""] * (end - first)
    for node in orgparse.loadi(headings)[1:]:
        result.headings[node.linenumber - 1] = Heading(node.level, plain_title(node.heading))
    return result
