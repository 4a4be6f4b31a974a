"""The outline of plain text, whose headings are a matter of custom."""

import re

from gitmcp.parsing.markup import markdown, restructured
from gitmcp.parsing.outline import Heading, Outline, plain_title
from gitmcp.text.lines import Lines

_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2}){0,4})\.?\s+[^\W\d].{0,70}(?<![.,;:])")
_MARKDOWN = re.compile(r"^(#{1,6} \S|```)", re.MULTILINE)


def outline(lines: Lines) -> Outline:
    result = restructured.outline(lines)
    if _MARKDOWN.search(lines.text) and (lines.text.startswith("#") or not result.headings):
        return markdown.outline(lines)
    if result.headings:
        return result
    for number, line in enumerate(map(str.rstrip, lines.all)):
        if not line[:1].strip() or (number > 0 and not lines.is_blank(number - 1)):
            continue
        alone = number + 1 < len(lines) and lines.is_blank(number + 1)
        if alone and (numbered := _NUMBERED.fullmatch(line)):
            result.headings[number] = Heading(numbered[1].count(".") + 1, plain_title(line))
        elif line.isupper() and 2 < len(line) <= 60 and not line.endswith((".", ",")):
            result.headings[number] = Heading(1, plain_title(line))
    return result
