"""The outline of AsciiDoc."""

import re

from gitmcp.parsing.outline import Heading, Outline, plain_title
from gitmcp.text.lines import Lines

_HEADING = re.compile(r"(={1,6}|#{1,6})\s+(\S.*)")
_VERBATIM = re.compile(r"(-{4,}|\.{4,}|/{4,}|\+{4,})|(```)[^`]*")
_ATTRIBUTE = re.compile(r":!?[\w-]+!?:( .*)?|\[\[[^\]]*\]\]|\[#[^\]]*\]|(ifn?def|endif)::.*")
_ANCHOR = re.compile(r"\[\[[^\[\]]*\]\]")
_UNDERLINE = re.compile(r"([=\-~^+])\1+")
_UNDERLINES_BY_LEVEL = "=-~^+"


def outline(lines: Lines) -> Outline:
    result = Outline()
    opened, delimiter = 0, ""
    for number, line in enumerate(map(str.rstrip, lines.all)):
        if delimiter:
            if line == delimiter:
                result.code_blocks[opened] = number + 1
                delimiter = ""
        elif _underlines_title(lines, number):
            level = _UNDERLINES_BY_LEVEL.index(line[0]) + 1
            result.headings[number - 1] = Heading(level, plain_title(lines.all[number - 1]), 2)
        elif block := _VERBATIM.fullmatch(line):
            opened, delimiter = number, block[1] or block[2]
        elif heading := _HEADING.fullmatch(line):
            title = _ANCHOR.sub("", heading[2].rstrip("="))
            result.headings[number] = Heading(len(heading[1]), plain_title(title))
        elif _ATTRIBUTE.fullmatch(line):
            result.hidden.add(number)
    return result


def _underlines_title(lines: Lines, number: int) -> bool:
    """The older, two-line title. Only its length tells the underline from a block's delimiter."""
    underline = lines.all[number].rstrip()
    if number == 0 or not _UNDERLINE.fullmatch(underline) or underline == "--":
        return False
    title = lines.all[number - 1].rstrip()
    stands_apart = number == 1 or lines.is_blank(number - 2) or lines.all[number - 2][0] == "["
    is_title = title[:1].isalnum() and not title.endswith((":", "."))
    return is_title and stands_apart and abs(len(title) - len(underline)) <= 1
