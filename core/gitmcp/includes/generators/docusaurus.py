"""Docusaurus and other MDX sites: imported source and partials, and blocks that name a file."""

import re
from collections.abc import Iterator

from gitmcp.includes.directives import Base, Cut, Directive, Page, Step, arguments_of
from gitmcp.parsing.markup.fences import info_of

_IMPORT = re.compile(
    r"""^import\s++(?:\{\s*+default\s++as\s++)?([\w$]++)[^"'\n]{0,200}?\bfrom\s++["']([^"'\n]++)["']""",
    re.MULTILINE,
)
_REQUIRE = re.compile(r"""require\(\s*+["'](!*+raw-loader[^"'\n]++)["']""")
# As a component, or anywhere in an expression: `{trimmed(source)}`.
_USE = re.compile(r"[<{(\[,:]\s*+([\w$]++)(?=\s*+[/>}),\].]|\s+\w+=)")
_FILE = re.compile(r"([^#]+)(?:#L(\d+)(-(?:L(\d+))?)?)?")


def imports(page: Page) -> Iterator[Directive]:
    """What is imported appears where its name is used."""
    imported = {
        found[1]: found[2]
        for line, found in (page.matches(_IMPORT) if "import " in page.text else ())
        if (_is_raw(found[2]) or found[2].endswith((".md", ".mdx"))) and _is_live(page, line)
    }
    for _, use in page.matches(_USE) if imported else ():
        if use[1] in imported and _is_live(page, line := page.lines.at(use.start(1))):
            yield _imported(line, imported[use[1]])
    for line, found in page.matches(_REQUIRE) if "raw-loader" in page.text else ():
        if _is_live(page, line):
            yield _imported(line, found[1])


def file_blocks(page: Page) -> Iterator[Directive]:
    """remark-code-import fills an empty block. Around code, `file` is only a caption."""
    for first, end in page.blocks.items() if "file=" in page.text else ():
        written = arguments_of(info_of(page.lines.all[first])).get("file", "")
        is_empty = all(map(page.lines.is_blank, range(first + 1, end - 1)))
        if is_empty and (found := _FILE.fullmatch(written)):
            last = (found[4] or "") if found[3] else found[2]
            steps: tuple[Step, ...] = ((Cut.LINES, f"{found[2]}:{last}"),) if found[2] else ()
            target = found[1].replace("<rootDir>/", "@site/")
            yield Directive(first, Base.DOCUSAURUS, target, steps, is_code=True)


def _is_raw(module: str) -> bool:
    return "raw-loader" in module or module.endswith("?raw")


def _is_live(page: Page, line: int) -> bool:
    return not page.in_code(line) or page.info_around(line) == "mdx-code-block"


def _imported(line: int, module: str) -> Directive:
    target = module.rpartition("!")[2].partition("?")[0]
    return Directive(line, Base.DOCUSAURUS, target, is_code=_is_raw(module))
