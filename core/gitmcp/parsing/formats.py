"""Telling a file's format from its name."""

import re
from enum import Enum, auto


class Format(Enum):
    """How a file is parsed."""

    MARKDOWN = auto()
    MDX = auto()
    RESTRUCTURED = auto()
    ASCIIDOC = auto()
    PLAIN = auto()
    NOTEBOOK = auto()
    HTML = auto()
    DATA = auto()
    CODE = auto()


CONVERTIBLE = Format.NOTEBOOK, Format.HTML
"""Stored and cited as Markdown."""

_BY_SUFFIXES = {
    "md markdown mdown mkd mkdn rmd qmd mdoc livemd": Format.MARKDOWN,
    "mdx svx": Format.MDX,
    "rst rest": Format.RESTRUCTURED,
    "adoc asciidoc asc": Format.ASCIIDOC,
    "txt text rdoc pod org textile wiki": Format.PLAIN,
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
_PROGRAM_FOLDER = re.compile(r"(^|/)(src|res|resources|assets|data|fuzz(ing)?)(/|$)")
DOCS_FOLDER = re.compile(r"(^|/)(docs?|documentation|guides?|manual|content|website)/")
_CHAPTER_FOLDER = re.compile(r"(^|/)docs?/(?!requirements)")


def suffix_of(path: str) -> str:
    stem, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot and stem else ""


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
