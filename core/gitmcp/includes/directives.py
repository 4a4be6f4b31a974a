"""A directive in a form that is the same for every generator, and the page that it is found on."""

import re
from collections.abc import Iterator
from enum import StrEnum, auto
from functools import cached_property
from typing import Any, NamedTuple, Self

from gitmcp.parsing.markup.fences import code_blocks, info_of
from gitmcp.text.lines import Lines

_ARGUMENT = re.compile(r"""([\w-]{1,40})\s*=\s*(?:"((?:[^"\\]|\\.)*+)"|'([^']*)'|([^\s,\]]+))""")


class Base(StrEnum):
    """Where a directive's target is looked for."""

    PAGE = auto()
    SNIPPETS = auto()
    MARKDOWN_INCLUDE = auto()
    MKDOCS = auto()
    SPHINX = auto()
    ASCIIDOC = auto()
    VITEPRESS = auto()
    DOCUSAURUS = auto()
    HUGO = auto()
    JEKYLL = auto()
    PYTHON = auto()
    """The target is a dotted name, or several to be tried in turn."""


class Cut(StrEnum):
    """One way to narrow a target. `selection` applies those of a file, `python_api` the rest."""

    LINES = auto()
    REGION = auto()
    TAGS = auto()
    HEADING = auto()
    OBJECT = auto()
    START_AT = auto()
    START_AFTER = auto()
    END_AT = auto()
    END_BEFORE = auto()
    MEMBERS = auto()
    EXCEPT_MEMBERS = auto()
    INHERITED_MEMBERS = auto()
    DEFAULT_MEMBERS = auto()
    SPECIAL_MEMBERS = auto()
    UNDOCUMENTED_MEMBERS = auto()
    FILTERS = auto()


Step = tuple[Cut, str]


class Directive(NamedTuple):
    """`line` counts from 0."""

    line: int
    base: Base
    target: str
    steps: tuple[Step, ...] = ()
    is_code: bool = False
    """The target is shown as it is written, and its own directives are not followed."""
    is_doubtful: bool = False
    """It may be only a mention or another construct, so it is not reported if it leads nowhere."""

    @classmethod
    def from_json(cls, row: list[Any]) -> Self:
        line, base, target, steps, *flags = row
        return cls(line, Base(base), target, tuple((Cut(cut), arg) for cut, arg in steps), *flags)


class Page:
    """A Markdown page, or any other for which code blocks are not asked."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def blocks(self) -> dict[int, int]:
        return code_blocks(self.lines, 0, len(self.lines))

    @cached_property
    def _openers(self) -> dict[int, int]:
        return {n: first for first, end in self.blocks.items() for n in range(first + 1, end)}

    def between(self, opener: str, closer: str) -> set[int]:
        """The lines from one that begins with the opener, outside code, to the closer."""
        found: set[int] = set()
        first = None
        for number, line in enumerate(self.lines.all) if opener in self.text else ():
            if first is None and line.lstrip().startswith(opener) and not self.in_code(number):
                first = number
            if first is not None and closer in line:
                found.update(range(first, number + line.rstrip().endswith(closer)))
                first = None
        return found

    def in_code(self, line: int) -> bool:
        return line in self._openers

    def info_around(self, line: int) -> str:
        return info_of(self.lines.all[self._openers[line]]) if self.in_code(line) else ""

    def matches(self, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
        for found in pattern.finditer(self.text):
            yield self.lines.at(found.start()), found

    def directive(self, found: re.Match[str], base: Base, target: str, *steps: Step) -> Directive:
        """For a preprocessor's directive, which works in a code block too."""
        line = self.lines.at(found.start())
        in_span = self.text.count("`", self.lines.start(line), found.start()) % 2 == 1
        return Directive(line, base, target, steps, self.in_code(line), in_span)


def arguments_of(text: str) -> dict[str, str]:
    return {found[1]: found[2] or found[3] or found[4] or "" for found in _ARGUMENT.finditer(text)}


def line_ranges(written: str, dash: str) -> Step:
    """In the common form `1:3,7,9:`, where both ends count and -1 is the last line."""
    return Cut.LINES, written.replace(" ", "").replace(dash, ":")
