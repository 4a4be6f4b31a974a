"""The outline of reStructuredText.

Docutils is not used: it rejects Sphinx's directives, follows includes, and loses line numbers.
"""

import re

from gitmcp.parsing.outline import Heading, Outline, plain_title
from gitmcp.text.lines import Lines

_RULE = re.compile(r"""([=\-~^"'`#*+_.:<>!$%&])\1+\s*""")
_CODE = re.compile(
    r"\s*\.\. (code|code-block|sourcecode|parsed-literal|doctest|testcode|ipython|math)::.*"
)
_OBJECT = re.compile(
    r"\.\. (?:\w+:)?(?:data|class|function|method|attribute|exception|envvar|option|confval"
    r"|setting|describe|decorator|macro|type|member)::\s+(\S.*)"
)
_LABEL = re.compile(r"\.\. _[^:]+:\s*|\.\. (currentmodule|highlight|index)::.*")
_BELOW_EVERY_SECTION = 99


def outline(lines: Lines) -> Outline:
    result = Outline()
    styles: list[tuple[str, int]] = []
    number = 0
    while number < len(lines):
        line = lines.all[number]
        if found := _section_title(lines, number):
            title, mark, height = found
            if (mark, height) not in styles:
                styles.append((mark, height))
            level = styles.index((mark, height)) + 1
            result.headings[number] = Heading(level, plain_title(title), height)
            number += height
            continue
        if _LABEL.fullmatch(line):
            result.hidden.add(number)
        elif described := _OBJECT.fullmatch(line):
            result.headings[number] = Heading(_BELOW_EVERY_SECTION, plain_title(described[1]))
        elif _CODE.fullmatch(line) or (
            line.rstrip().endswith("::") and not line.lstrip().startswith("..")
        ):
            end = result.code_blocks[number] = _end_of_indented(lines, number)
            number = end
            continue
        number += 1
    return result


def _section_title(lines: Lines, number: int) -> tuple[str, str, int] | None:
    """The title at this line, its underline's character, and how many lines it takes."""
    first, second, third = [*lines.all[number : number + 3], "", ""][:3]
    if _RULE.fullmatch(first):
        overlined = second.strip() and third.strip() == first.strip()
        return (second, first[0], 3) if overlined and not _RULE.fullmatch(second) else None
    underlined = _RULE.fullmatch(second) and len(second.strip()) >= min(3, len(first.strip()))
    return (first, second[0], 2) if first[:1].strip() and underlined else None


def _end_of_indented(lines: Lines, opener: int) -> int:
    depth, end = _indent(lines.all[opener]), opener + 1
    for number in range(opener + 1, len(lines)):
        if not lines.is_blank(number):
            if _indent(lines.all[number]) <= depth:
                break
            end = number + 1
    return end


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())
