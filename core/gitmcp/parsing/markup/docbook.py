"""The outline of DocBook, as lxml reads it."""

import re

from lxml import etree

from gitmcp.parsing.outline import Heading, Outline, plain_title
from gitmcp.text.lines import Lines

_SECTIONS = (
    r"book|part|chapter|article|appendix|preface|section|simplesect|sect\d"
    r"|refentry|refsection|refsect\d"
)
_ROOT = re.compile(rf"<({_SECTIONS})[\s>]")
_FIRST_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(?=\w)", re.DOTALL)
_VERBATIM = ("programlisting", "screen", "literallayout", "synopsis")


def is_docbook(text: str) -> bool:
    tags = (found for found in _FIRST_TAG.finditer(text, 0, 5000) if found[0] == "<")
    first = next(tags, None)
    return bool(first and _ROOT.match(text, first.start()) and re.search("<(sim)?para[ >]", text))


def outline(lines: Lines) -> Outline:
    result = Outline()
    parser = etree.XMLParser(recover=True, resolve_entities=False, encoding="utf-8")
    root = etree.fromstring(lines.text.encode(), parser)
    for element in () if root is None else root.iter(etree.Element):
        name, number = _name(element), element.sourceline - 1
        if name in ("title", "refentrytitle", *_VERBATIM):
            text, above = "".join(element.itertext()), list(map(_name, element.iterancestors()))
            owner = next((a for a in above if not a.endswith(("info", "refmeta"))), "")
            if name in _VERBATIM:
                result.code_blocks[number] = number + text.count("\n") + 1
            elif re.fullmatch(_SECTIONS, owner):
                level = sum(bool(re.fullmatch(_SECTIONS, each)) for each in above)
                result.headings[number] = Heading(level, plain_title(text))
    return result


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]
