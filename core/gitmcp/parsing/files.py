"""One file's text, cut into passages by its format."""

import re
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from gitmcp.parsing import contents, notebook
from gitmcp.parsing.code import cut_code, documented
from gitmcp.parsing.definitions import Definition, find_definitions, syntax_of
from gitmcp.parsing.formats import CONVERTIBLE, Format, format_of, suffix_of
from gitmcp.parsing.grammars import GRAMMARS
from gitmcp.parsing.markup import asciidoc, docbook, line_based, markdown, plain, restructured, roff
from gitmcp.parsing.outline import Outline, Segment
from gitmcp.parsing.sections import cut_document
from gitmcp.parsing.specs.specification import (
    Specification,
    may_be_specification,
    read_specification,
)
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
    syntax: Node | None = None
    entries: list[contents.Entry] = field(default_factory=list)
    written_in: Format | None = None
    """The markup of a document that is stored as it was written."""
    specification: Specification | None = None
    fault: str = ""
    """Why a specification was only cut by lines."""


def parse_file(path: str, text: str, read_as: Format | None = None) -> ParsedFile:
    """Raises `MalformedFile` for a file that gives no text at all."""
    match kind := read_as or format_of(path):
        case Format.NOTEBOOK:
            return _converted(notebook.to_markdown(text))
        case Format.HTML:
            converted = _page_as_markdown(path, text)
            return _converted(converted) if converted else _code(path, text)
        case Format.CODE | Format.DATA if not read_as and may_be_specification(path, text):
            return _specification(path, text)
        case _ if not read_as and path.endswith((".xml", ".xml.in")) and docbook.is_docbook(text):
            return _document(text, Format.DOCBOOK)
        case Format.CODE | Format.DATA:
            return _code(path, text)
        case Format.PLAIN | Format.ROFF if text.startswith("#!/"):  # A script called `install`.
            return _code(path, text)
        case Format.PLAIN | Format.ROFF:
            return _document(text, Format.ROFF if roff.is_roff(text) else Format.PLAIN)
        case _:
            return _document(text, kind)


def parse_pdf(raw: bytes) -> ParsedFile:
    from gitmcp.parsing import pdf

    lines = Lines(text := mask_secrets(pdf.to_markdown(raw)))
    outline = pdf.outline(lines)
    docs = [pdf.with_page(segment, text) for segment in cut_document(lines, outline)]
    entries = contents.of_headings(outline.headings, len(lines))
    return ParsedFile(FileKind.CONVERTED, text, _title(outline), docs, entries=entries)


def cut_by_lines(path: str, text: str, read_as: Format | None = None) -> ParsedFile:
    """With no parser, for a file on which one has failed."""
    lines = Lines(text := mask_secrets(text))
    if (read_as or format_of(path)) in (Format.CODE, Format.DATA, *CONVERTIBLE):
        return ParsedFile(FileKind.CODE, text, CUT_BY_LINES, code=cut_code(lines, []))
    return ParsedFile(FileKind.DOCS, text, CUT_BY_LINES, docs=cut_document(lines, Outline()))


def _converted(text: str) -> ParsedFile:
    return replace(_document(text, Format.MARKDOWN), kind=FileKind.CONVERTED, written_in=None)


def _document(text: str, written_in: Format) -> ParsedFile:
    lines = Lines(text := mask_secrets(text))
    outline = _outline(lines, written_in)
    docs = cut_document(lines, outline)
    entries = contents.of_headings(outline.headings, len(lines))
    return ParsedFile(
        FileKind.DOCS, text, _title(outline), docs, entries=entries, written_in=written_in
    )


def _title(outline: Outline) -> str:
    first = min(outline.headings, default=None)
    return outline.title or ("" if first is None else outline.headings[first].title)


def _outline(lines: Lines, written_in: Format) -> Outline:
    match written_in:
        case Format.RESTRUCTURED:
            return restructured.outline(lines)
        case Format.ASCIIDOC:
            return asciidoc.outline(lines)
        case Format.PLAIN:
            return plain.outline(lines)
        case Format.ROFF:
            return roff.outline(lines)
        case Format.DOCBOOK:
            return docbook.outline(lines)
        case Format.LATEX:
            from gitmcp.parsing.markup import latex

            return latex.outline(lines)
        case Format.ORG:
            from gitmcp.parsing.markup import org

            return org.outline(lines)
        case _ if written_in in line_based.FORMATS:
            return line_based.outline(lines, written_in)
        case _:
            return markdown.outline(lines, mdx=written_in is Format.MDX)


def _specification(path: str, text: str) -> ParsedFile:
    """Code search keeps it too, and is all that finds a malformed one."""
    parsed = _code(path, text)
    lines = Lines(parsed.text)
    try:
        found = read_specification(path, lines)
    except ValueError as error:
        return replace(parsed, title=CUT_BY_LINES, fault=str(error))
    if found is None:
        return parsed
    if found.declarations and parsed.kind is FileKind.CODE:
        parsed.code = cut_code(lines, found.declarations)
    entries = [*contents.of_definitions(found.declarations)] or [*contents.of_segments(found.docs)]
    return replace(parsed, docs=found.docs, entries=entries, specification=found)


def _code(path: str, text: str) -> ParsedFile:
    lines = Lines(text := mask_secrets(text))
    is_large_data = len(text) > LARGEST_SEARCHED_DATA and format_of(path) is not Format.CODE
    if is_large_data or len(text) > max(20_000, _MINIFIED_LINE * len(lines)):
        return ParsedFile(FileKind.DATA, text)
    grammar = GRAMMARS.get(suffix_of(path))
    syntax = syntax_of(text, grammar) if grammar else None
    definitions = find_definitions(text, grammar, syntax) if grammar and syntax else []
    return ParsedFile(
        FileKind.CODE,
        text,
        docs=list(documented(lines, definitions)),
        code=cut_code(lines, definitions),
        definitions=definitions,
        syntax=syntax,
        entries=list(contents.of_definitions(definitions)),
    )


def _page_as_markdown(path: str, text: str) -> str:
    """Empty for a template or an app's shell, whose markup is what a reader would want."""
    if _TEMPLATE_FOLDER.search(path) or _TEMPLATE_SYNTAX.search(text[:300]):
        return ""
    from gitmcp.parsing import html

    converted = html.to_markdown(html.parse(text))
    is_shell = "<script" in text and len(converted) < min(200, len(text) // 10)
    return "" if is_shell else converted
