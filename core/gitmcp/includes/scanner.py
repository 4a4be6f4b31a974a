"""Finding a page's directives. Every generator's are tried, since a page does not name its own."""

from collections.abc import Callable, Iterable
from itertools import islice

from gitmcp.includes.directives import Base, Directive, Page
from gitmcp.includes.generators import (
    asciidoc,
    docusaurus,
    mdbook,
    mkdocs,
    sphinx,
    templates,
    vitepress,
)
from gitmcp.parsing.formats import Format

MOST_DIRECTIVES = 3000
_LONGEST_TARGET = 1000

_MARKDOWN = (
    mkdocs.snippets,
    mkdocs.markdown_includes,
    mkdocs.include_markdown,
    mkdocs.api_stubs,
    sphinx.myst,
    mdbook.includes,
    vitepress.includes,
    docusaurus.imports,
    docusaurus.file_blocks,
    templates.hugo,
    templates.jekyll,
)
_FINDERS: dict[Format, tuple[Callable[[Page], Iterable[Directive]], ...]] = {
    Format.MARKDOWN: _MARKDOWN,
    Format.MDX: _MARKDOWN,
    Format.RESTRUCTURED: (sphinx.restructured,),
    Format.PLAIN: (sphinx.restructured,),
    Format.ASCIIDOC: (asciidoc.includes,),
}


def find_directives(text: str, written_in: Format) -> list[Directive]:
    page = Page(text)
    found = (
        directive
        for finder in _FINDERS.get(written_in, ())
        for directive in islice(finder(page), MOST_DIRECTIVES)
        if 0 < len(directive.target) <= _LONGEST_TARGET
    )
    if written_in in (Format.MARKDOWN, Format.MDX) and (listed := list(found)):
        hidden = page.between("<!--", "-->") | page.between("{/*", "*/}")
        found = (d for d in listed if d.line not in hidden or d.base is Base.VITEPRESS)
    return sorted(found, key=lambda directive: directive.line)[:MOST_DIRECTIVES]
