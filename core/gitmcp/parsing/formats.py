"""Telling a file's format from its name."""

import re
from enum import Enum, auto
from functools import lru_cache


class Format(Enum):
    """How a file is parsed."""

    MARKDOWN = auto()
    MDX = auto()
    RESTRUCTURED = auto()
    ASCIIDOC = auto()
    ROFF = auto()
    LATEX = auto()
    ORG = auto()
    RDOC = auto()
    POD = auto()
    TEXTILE = auto()
    WIKI = auto()
    TYPST = auto()
    TEXINFO = auto()
    DOXYGEN = auto()
    RD = auto()
    DOCBOOK = auto()
    PLAIN = auto()
    PDF = auto()
    NOTEBOOK = auto()
    HTML = auto()
    DATA = auto()
    CODE = auto()


CONVERTIBLE = Format.NOTEBOOK, Format.HTML, Format.PDF
"""Stored and cited as Markdown."""

_BY_SUFFIXES = {
    "md markdown mdown mkd mkdn rmd qmd mdoc livemd ronn": Format.MARKDOWN,
    "mdx svx": Format.MDX,
    "rst rest": Format.RESTRUCTURED,
    "adoc asciidoc asc": Format.ASCIIDOC,
    "man roff troff nroff": Format.ROFF,
    "tex ltx latex rnw": Format.LATEX,
    "org": Format.ORG,
    "rdoc": Format.RDOC,
    "pod": Format.POD,
    "textile": Format.TEXTILE,
    "wiki mediawiki": Format.WIKI,
    "typ": Format.TYPST,
    "texi texinfo txi": Format.TEXINFO,
    "dox doxy": Format.DOXYGEN,
    "rd": Format.RD,
    "dbk docbook sgml": Format.DOCBOOK,
    "txt text creole dita gmi dj scd muse t2t": Format.PLAIN,
    "pdf": Format.PDF,
    "ipynb": Format.NOTEBOOK,
    "html htm xhtml": Format.HTML,
    "json jsonl ndjson json5 csv tsv xml yaml yml toml ini cfg log po pot dat": Format.DATA,
}
_FORMATS = {suffix: kind for key, kind in _BY_SUFFIXES.items() for suffix in key.split()}
_BARE_DOCUMENT = re.compile(
    r"readme|install|changelog|changes|news|history|faq|usage|manual|upgrading|contributing"
    r"|licen[sc]e|copying|authors|notice|todo"
)
_NOT_PROSE = re.compile(r"cmakelists\.txt|robots\.txt|(.*[-_.])?(requirements|constraints).*\.txt")
_MAN_PAGE = re.compile(r"\.(?<!\.so\.)(?<!\.log\.)([1-9]|3pm|[135][a-z]{1,3})(\.in)?$")
_PROGRAM_FOLDER = re.compile(r"(^|/)(src|res|resources|assets|data|fuzz(ing)?)(/|$)")
DOCS_FOLDER = re.compile(r"(^|/)(docs?|documentation|guides?|manual|content|website)/")
_CHAPTER_FOLDER = re.compile(r"(^|/)docs?/(?!requirements)")


def suffix_of(path: str) -> str:
    stem, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot and stem else ""


@lru_cache(1024)
def format_of(path: str) -> Format:
    folder, _, name = path.lower().rpartition("/")
    # docs/constraints.txt pins packages, while docs/models/constraints.txt is a page.
    is_chapter = name != "cmakelists.txt" and _CHAPTER_FOLDER.search(folder)
    listed = _NOT_PROSE.fullmatch(name) or (
        folder.endswith("requirements") and name.endswith(".txt")
    )
    if listed and not is_chapter:
        return Format.DATA
    if name.startswith("llms") and name.endswith(".txt"):
        return Format.MARKDOWN
    if _BARE_DOCUMENT.fullmatch(name) and not folder.endswith(("scripts", "bin")):
        return Format.PLAIN
    if name.endswith(".txt") and _is_read_by_a_program(folder, name):
        return Format.DATA
    if _MAN_PAGE.search(name):
        return Format.ROFF
    return _FORMATS.get(suffix_of(path), Format.CODE)


def _is_read_by_a_program(folder: str, name: str) -> bool:
    """Word lists and tables lie among sources. They would drown the manual."""
    return bool(
        _PROGRAM_FOLDER.search(folder)
        and not DOCS_FOLDER.search(f"{folder}/")
        and not _BARE_DOCUMENT.match(name)
    )


def is_document(path: str) -> bool:
    return format_of(path) not in (Format.CODE, Format.DATA)
