"""What stands for a passage in a search: its terms, and the text that its vector is made from."""

import re

from gitmcp.includes.inclusion import Inclusion, inclusions_of
from gitmcp.parsing.formats import Format, format_of
from gitmcp.parsing.markup import roff
from gitmcp.snapshot import Corpus, Passage, Role
from gitmcp.text import tokenizer
from gitmcp.text.fencing import fenced

_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
_URL = re.compile(r"https?://\S+")
_CODE_BLOCK = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|^(?: {4}|\t)[^\n]*", re.M | re.S)
_DECORATION = re.compile(r"^[ \t]*(?:```|~~~).*$|([^\w\s])\1{2,}|[`*#|]+|:\w{1,12}:(?=`)", re.M)
_NOT_PROSE = re.compile(
    r"^[ \t]*(```|~~~|----$).*?(?:^[ \t]*\1|\Z)"
    r"|^(?: {4}|\t|\.\. [\w-]+::|\[source)[^\n]*|^[ \t]*</?[A-Z][^\n]*>$",
    re.M | re.S,
)
_ENOUGH_PROSE = 120
_LONGEST_WITH_CODE = 400
_LONGEST_EMBEDDED = 1200


def terms_of(passage: Passage, language: str) -> list[str]:
    name = passage.path.rpartition(".")[0] or passage.path
    place = " ".join(name.split("/")[-2:])
    if passage.corpus is Corpus.CODE:
        defined = [definition_term(symbol) for symbol in passage.symbols]
        return defined + tokenizer.terms(
            f"{place} {' '.join(passage.trail)} {passage.text}", language
        )
    terms = docs_terms(f"{place} {' '.join(passage.trail)} {_own_text(passage)}", language)
    for inclusion in inclusions_of(passage):
        terms += docs_terms(inclusion.text, language)
    return terms


def docs_terms(text: str, language: str) -> list[str]:
    return tokenizer.terms(_LINK_TARGET.sub("", text), language)


def definition_term(symbol: str) -> str:
    """A term that only the passages defining a name hold, so its uses cannot crowd them out."""
    return f"def:{tokenizer.joined(symbol)}"


def embedded_text(passage: Passage) -> str:
    """Headings and prose. Markup and examples cost the model much time, and tell it little."""
    text = "\n".join([_own_text(passage), *map(_as_markup, inclusions_of(passage))])
    first_line, _, rest = text.partition("\n")
    is_reference = passage.role is Role.REFERENCE
    headed = not is_reference and passage.trail and passage.trail[-1] in _plain(first_line)
    body = rest if headed else text
    # A docstring is indented as a whole, which does not make it an example.
    prose = "" if is_reference else _plain(_NOT_PROSE.sub("", body))
    if len(prose) < _ENOUGH_PROSE:
        prose = _plain(body)[:_LONGEST_WITH_CODE]
    return f"{' > '.join(passage.trail)}: {prose}"[:_LONGEST_EMBEDDED]


def _own_text(passage: Passage) -> str:
    is_roff = "\\" in passage.text and format_of(passage.path) is Format.ROFF
    return roff.as_read(passage.text) if is_roff else passage.text


def _as_markup(inclusion: Inclusion) -> str:
    return fenced(inclusion.text) if inclusion.is_code and inclusion.text else inclusion.text


def _plain(markup: str) -> str:
    return " ".join(_DECORATION.sub(" ", _URL.sub("", _LINK_TARGET.sub("", markup))).split())


def prose_of(text: str) -> str:
    return _CODE_BLOCK.sub("", text)
