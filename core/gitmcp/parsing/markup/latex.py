"""The outline of LaTeX, whose titles and verbatim text pylatexenc reads."""

import re
from functools import cache

from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.latexwalker import LatexWalker, LatexWalkerError

from gitmcp.parsing.outline import Heading, Outline, plain_title
from gitmcp.text.lines import Lines

_SECTIONS = "title part chapter section subsection subsubsection paragraph"
_LEVELS = {name: level for level, name in enumerate(_SECTIONS.split())}
_SECTION = re.compile(rf"\s*\\({'|'.join(_LEVELS)})\*?\s*(\[[^\]]{{0,200}}\])?\s*(?=\{{)")
_VERBATIM = re.compile(r"\s*\\begin\{([Vv]erbatim\*?|lstlisting|minted|alltt|comment)\}")
_LINES_OF_A_TITLE = 4


def outline(lines: Lines) -> Outline:
    result = Outline()
    opened, closer = 0, ""
    for number, line in enumerate(lines.all):
        if not closer and (verbatim := _VERBATIM.match(line)):
            opened, closer = number, f"\\end{{{verbatim[1]}}}"
        if closer:
            if closer in line:
                result.code_blocks[opened], closer = number + 1, ""
        elif result.code_blocks.get(opened) == number and line.lstrip().startswith("\\end{"):
            result.code_blocks[opened] += 1  # What was wrapped around the block ends with it.
        elif section := _SECTION.match(line):
            rest = "\n".join(lines.all[number : number + _LINES_OF_A_TITLE])[section.end() :]
            title, height = _argument(rest[:500])
            if section[1] == "title":
                result.title = title
            else:
                result.headings[number] = Heading(_LEVELS[section[1]], title, height)
    return result


def _argument(latex: str) -> tuple[str, int]:
    """The text of the group that opens it, and how many lines that takes."""
    try:
        group, _, size = LatexWalker(latex).get_latex_braced_group(0)
        text = _converter().nodelist_to_text([group])
    except (LatexWalkerError, LookupError, AttributeError, TypeError, RecursionError):
        return plain_title(latex.partition("\n")[0].strip("{}")), 1
    return plain_title(text), latex.count("\n", 0, size) + 1


@cache
def _converter() -> LatexNodes2Text:
    return LatexNodes2Text()
