"""The outline of a man page, written with the man or the mdoc macros."""

import re

from gitmcp.parsing.outline import Heading, Outline, plain_title
from gitmcp.text.lines import Lines

_SIGN = re.compile(r"""^[.'](TH|SH|Dt|Sh)\b""", re.MULTILINE)
_REQUEST = re.compile(r"""[.']\s*(\w{1,8}|\\")\s*(.*)""")
_LEVELS = {"SH": 1, "Sh": 1, "SS": 2, "Ss": 2}
_VERBATIM = {"nf": "fi", "EX": "EE", "Bd": "Ed", "Vb": "Ve"}
_DEFINITIONS = ("de", "de1", "ig", "am")
_SILENT = re.compile(
    r"\\[f*](\(..|\[[^\]\n]{0,20}\]|.)|\\s[-+]?\d|\\[&%:|^,/c]|^[.']\w{1,3}\b", re.M
)
_DASH = re.compile(r"\\-|\\\((mi|hy|en|em)")
_SYMBOL = re.compile(r"\\(\(..|\[[^\]\n]{0,20}\]|[e ~])")


def is_roff(text: str) -> bool:
    return _SIGN.search(text) is not None


def as_read(roff: str) -> str:
    """Without font changes, which would glue a letter to each word that they touch."""
    return _SYMBOL.sub(" ", _DASH.sub("-", _SILENT.sub("", roff)))


def outline(lines: Lines) -> Outline:
    result = Outline()
    opened, closer, paragraph = 0, "", ""
    for number, line in enumerate(lines.all):
        request = _REQUEST.fullmatch(line)
        name, rest = request.groups() if request else ("", "")
        if closer == "..":
            result.hidden.add(number)
            closer = "" if line.startswith("..") else closer
        elif name in _LEVELS:
            written = rest or "".join(lines.all[number + 1 : number + 2])
            title = plain_title(as_read(written).replace('"', ""))
            result.headings[number], closer = Heading(_LEVELS[name], title), ""
        elif name in ("TH", "Dt"):
            result.title = plain_title(as_read(rest).replace('"', "").partition(" ")[0])
        elif name in _DEFINITIONS:
            result.hidden.add(number)
            closer = ".."
        elif name in _VERBATIM and not closer:
            opened, closer = number, _VERBATIM[name]
        elif closer and name == closer:
            result.code_blocks[opened], closer = number + 1, ""
        elif name in ("TP", "HP", "IP", "PP", "P", "LP", "It", "Pp") and not closer:
            # help2man puts an option in `.HP`, and its description in the `.IP` that follows.
            if (paragraph, name) != ("HP", "IP"):
                result.paragraphs.add(number)
            paragraph = name
    # All before the first section sets up the typesetter.
    result.hidden.update(range(min(result.headings, default=0)))
    return result
