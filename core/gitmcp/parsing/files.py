"""One file's text, cut into passages by its format."""

import re
from dataclasses import dataclass, field

from gitmcp.parsing import asciidoc, markdown, notebook, plain, restructured
from gitmcp.parsing.code import cut_code, documented
from gitmcp.parsing.definitions import Definition, find_definitions
from gitmcp.parsing.formats import CONVERTIBLE, Format, format_of, suffix_of
from gitmcp.parsing.grammars import GRAMMARS
from gitmcp.parsing.outline import Outline, Segment
from gitmcp.parsing.sections import cut_document
from gitmcp.snapshot import CUT_BY_LINES, FileKind
from gitmcp.text.lines import Lines
from gitmcp.text.secret_masking import mask_secrets

LARGEST_SEARCHED_DATA = 250_000
_MINIFIED_LINE = 1000
_TEMPLATE_FOLDER = re.compile(r"(^|/)_?(templates?|layouts?|includes|partials|views|overrides)/")
_TEMPLATE_SYNTAX = re.compile(r"^\s*(\{%|\{\{|<%|<\?php)", re.MULTILINE)


@dataclass
class ParsedFile:
    """A file's text, with its segments for docs search and for code search."""

    kind: FileKind
    text: str
    """What is stored and cited: the file, or its Markdown if it was converted, less any secret."""
    title: str = ""
    docs: list[Segment] = field(default_factory=list)
    code: list[Segment] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)


def parse_file(path: str, text: str, read_as: Format | None = None) -> ParsedFile:
    """Raises ValueError for a file that is not what its name says."""
    match kind := read_as or format_of(path):
        case Format.NOTEBOOK:
            return _document(FileKind.CONVERTED, notebook.to_markdown(text), Format.MARKDOWN)
        case Format.HTML:
            if converted := _page_as_markdown(path, text):
                return _document(FileKind.CONVERTED, converted, Format.MARKDOWN)
            return _code(path, text)
        case Format.DATA if len(text) > LARGEST_SEARCHED_DATA:
            return ParsedFile(FileKind.DATA, mask_secrets(text))
        case Format.CODE | Format.DATA:
            return _code(path, text)
        case Format.PLAIN if text.startswith("#!/"):  # A script called `install`.
            return _code(path, text)
        case _:
            return _document(FileKind.DOCS, text, kind)


def cut_by_lines(path: str, text: str, read_as: Format | None = None) -> ParsedFile:
    """With no parser, for a file on which one has failed."""
    lines = Lines(text := mask_secrets(text))
    if (read_as or format_of(path)) in (Format.CODE, Format.DATA, *CONVERTIBLE):
        return ParsedFile(FileKind.CODE, text, CUT_BY_LINES, code=cut_code(lines, []))
    return ParsedFile(FileKind.DOCS, text, CUT_BY_LINES, docs=cut_document(lines, Outline()))


def _document(kind: FileKind, text: str, written_in: Format) -> ParsedFile:
    lines = Lines(text := mask_secrets(text))
    outline = _outline(lines, written_in)
    first = min(outline.headings, default=None)
    title = outline.title or ("" if first is None else outline.headings[first].title)
    return ParsedFile(kind, text, title, docs=cut_document(lines, outline))


def _outline(lines: Lines, written_in: Format) -> Outline:
    match written_in:
        case Format.RESTRUCTURED:
            return restructured.outline(lines)
        case Format.ASCIIDOC:
            return asciidoc.outline(lines)
        case Format.PLAIN:
            return plain.outline(lines)
        case _:
            return markdown.outline(lines, mdx=written_in is Format.MDX)


def _code(path: str, text: str) -> ParsedFile:
    lines = Lines(text := mask_secrets(text))
    if len(text) > max(20_000, _MINIFIED_LINE * len(lines)):
        return ParsedFile(FileKind.DATA, text)
    grammar = GRAMMARS.get(suffix_of(path))
    definitions = find_definitions(text, grammar) if grammar else []
    return ParsedFile(
        FileKind.CODE,
        text,
        docs=list(documented(lines, definitions)),
        code=cut_code(lines, definitions),
        definitions=definitions,
    )


def _page_as_markdown(path: str, text: str) -> str:
    """Empty for a template or an app's shell, whose markup is what a reader would want."""
    if _TEMPLATE_FOLDER.search(path) or _TEMPLATE_SYNTAX.search(text[:300]):
        return ""
    from gitmcp.parsing import html

    converted = html.to_markdown(html.parse(text))
    is_shell = "<script" in text and len(converted) < min(200, len(text) // 10)
    return "" if is_shell else converted
