"""The outline of markup that has no parser in Python, and marks each heading on one line."""

import re
from dataclasses import dataclass

from gitmcp.parsing.formats import Format
from gitmcp.parsing.outline import Heading, Outline, plain_title
from gitmcp.text.lines import Lines

_LONGEST_LINE = 400


@dataclass(frozen=True)
class _Markup:
    levels: tuple[str, ...]
    """A pattern for each level, from the top. Its group `t` is the title."""
    verbatim: tuple[str, str] | None = None
    """What opens a code block, and what closes it."""
    margin: str = ""
    """What may stand before any line's markup."""


def _repeated(pattern: str) -> tuple[str, ...]:
    return tuple(pattern.replace("N", str(level)) for level in range(1, 7))


_RD_SECTIONS = "description|usage|arguments|details|value|format|note|references|seealso|examples"
_MARKUPS = {
    Format.RDOC: _Markup(_repeated(r"={N}(?!=)\s*(?!begin|end)(?P<t>\S.*)"), ("```", "```")),
    Format.POD: _Markup((*_repeated(r"=headN\s+(?P<t>.+)"), r"=item\s+(?![*\d])(?P<t>\S.*)")),
    Format.TEXTILE: _Markup(_repeated(r"hN(\([^()]*\))?\. (?P<t>.+)"), ("<pre", "</pre>")),
    Format.WIKI: _Markup(
        _repeated(r"={N}(?P<t>[^=].*)={N}"), ("<(pre|syntaxh|source)", "</(pre|syntaxh|source)")
    ),
    Format.TYPST: _Markup(_repeated(r"={N} (?P<t>.+)"), ("```", "```")),
    Format.TEXINFO: _Markup(
        (
            r"@(settitle|top) (?P<t>.+)",
            r"@(chapter|appendix|unnumbered|majorheading) (?P<t>.+)",
            r"@(section|appendixsec|unnumberedsec|heading) (?P<t>.+)",
            r"@(subsection|appendixsubsec|unnumberedsubsec|subheading) (?P<t>.+)",
            r"@subsub(section|heading) (?P<t>.+)",
        ),
        (r"@(small)?(example|verbatim|lisp)\b", r"@end (small)?(example|verbatim|lisp)"),
    ),
    Format.DOXYGEN: _Markup(
        (
            r"[\\@](mainpage|(page|defgroup)\s+\S+)\s+(?P<t>.+)",
            r"[\\@]section\s+\S+\s+(?P<t>.+)",
            r"[\\@]subsection\s+\S+\s+(?P<t>.+)",
            r"[\\@](subsubsection|paragraph)\s+\S+\s+(?P<t>.+)",
            *_repeated(r"#{N} (?P<t>.+)"),
            *_repeated(r"<hN[^<>]*>(?P<t>.+)"),
        ),
        (r"[\\@](code|verbatim)\b|```|~~~", r"[\\@]end(code|verbatim)|```|~~~"),
        margin=r"\s*(/\*[*!]|//[/!]|\*(?!/))?\s*",
    ),
    Format.RD: _Markup(
        (
            r"\\name\{(?P<t>[^{}]+)\}.*",
            r"\\title\{(?P<t>.+?)\}?",
            rf"\\(section\{{|(?=({_RD_SECTIONS})\{{))(?P<t>[^{{}}]+).*",
            r"\s*\\subsection\{(?P<t>[^{}]+).*",
        )
    ),
}
FORMATS = frozenset(_MARKUPS)
_INLINE_MARKUP = re.compile(r"[\\@]\w+\{([^{}]*)\}|\b[A-Z]<([^<>]*)>|\s\*/$")


def outline(lines: Lines, written_in: Format) -> Outline:
    markup, result = _MARKUPS[written_in], Outline()
    levels = [re.compile(markup.margin + pattern) for pattern in markup.levels]
    opener, closer = markup.verbatim or ("(?!)", "")
    opens, closes, opened = re.compile(f"{markup.margin}(?:{opener})"), re.compile(closer), None
    for number, whole in enumerate(lines.all):
        line = " ".join(whole.split())[:_LONGEST_LINE]
        line = f" {line}" if whole[:1].isspace() else line
        if opened is None and (edge := opens.match(line)):
            opened, line = number, line[edge.end() :]
        if opened is not None:
            if closes.search(line):
                result.code_blocks[opened], opened = number + 1, None
            continue
        for level, pattern in enumerate(levels, 1):
            if heading := pattern.fullmatch(line):
                title = _INLINE_MARKUP.sub(r"\1\2", heading["t"])
                result.headings[number] = Heading(level, plain_title(title))
                break
    return result
