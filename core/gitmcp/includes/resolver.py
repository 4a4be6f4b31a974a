"""Following a page's directives to the passages that a reader sees in their place."""

from collections import deque
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from gitmcp.includes.bases import Bases
from gitmcp.includes.directives import Base, Cut, Directive
from gitmcp.includes.files import Excerpt, Files
from gitmcp.includes.inclusion import Cause, Inclusion, Unresolved
from gitmcp.includes.python_api import PythonApi
from gitmcp.includes.references import Need, Part, References
from gitmcp.includes.selection import runs, select
from gitmcp.parsing.line_splitter import by_lines, by_offsets
from gitmcp.parsing.outline import Segment
from gitmcp.snapshot import FileKind, Passage

DEEPEST = 5
LONGEST_PIECE = 4500
"""With its section, it fits the default budget of a search."""
MOST_FOR_A_PAGE = 1_000_000
MOST_FOR_A_SNAPSHOT = 100_000_000
"""In characters. A file that is searched for a region counts for a hundredth of its size."""
_COST_OF_A_PIECE = 100
_LONGEST_API_PIECE = 1500
_MOST_REFERENCES = 12
_TEMPLATES = (".html", ".htm", ".liquid", ".svg")


class Piece(NamedTuple):
    """One passage of what a directive leads to, or the reason why there is none."""

    inclusion: Inclusion
    start: int = 0
    is_aside: bool = False
    """It is found by its own words, and does not follow the section: a member, or an example."""


class Resolver:
    """Keeps count of what it has given, so that no page and no snapshot grows without bound."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._bases = Bases(files)
        self._python = PythonApi(files)
        self._references = References(files, self._bases)
        self._reached: set[Part] = set()
        self._left, self._left_for_page, self._page = MOST_FOR_A_SNAPSHOT, 0, ""

    def pieces(self, page: str, directive: Directive) -> list[Piece]:
        if page != self._page:
            self._page, self._left_for_page = page, MOST_FOR_A_PAGE
        found = []
        try:
            for piece in self._follow(directive, [Excerpt(page, 0, directive.line + 1)]):
                self._spend(_COST_OF_A_PIECE + len(piece.inclusion.text))
                found.append(piece)
        except _OverLimit:
            found.append(_unresolved(directive, Unresolved(Cause.TOO_MUCH)))
        return [p._replace(inclusion=p.inclusion._replace(line=directive.line + 1)) for p in found]

    def referred_to(self, passage: Passage) -> Iterator[Piece]:
        """For a passage of a specification: what it names, then what those name in turn.

        Past the first few, it goes on only into other files' parts that no passage has reached.
        """
        own = Part(passage.path, passage.start, passage.start + len(passage.text), "")
        waiting: list[tuple[Need, int, int, Part | Unresolved]] = [(Need.SCHEMA, 0, 0, own)]
        seen, order = set[object](), count(1)
        while waiting and self._left > 0:
            need, _, line, found = heappop(waiting)
            key = found.target if isinstance(found, Unresolved) else found[:3]
            is_near = len(seen) <= _MOST_REFERENCES
            if key in seen or not (is_near or self._is_unreached(found, own)):
                continue
            if isinstance(found, Unresolved):
                seen.add(key)
                yield Piece(Inclusion(line, found.target, cause=found.cause))
                continue
            if line and found.path == own.path and _overlap(found, own):
                continue
            seen.add(key)
            self._reached.add(found)
            lines = self._files.lines(found.path)
            for offset, more, named in self._references.within(found):
                at = line or lines.at(offset) + 1
                heappush(waiting, (max(need, more), next(order), at, named))
            is_aside = need is Need.EXTRA or not is_near
            for segment in (
                by_offsets(lines, *found[1:3], LONGEST_PIECE, (found.name,)) if line else ()
            ):
                self._left -= len(segment.text)
                yield _piece(found.path, segment, line=line)._replace(is_aside=is_aside)

    def _is_unreached(self, found: Part | Unresolved, own: Part) -> bool:
        return isinstance(found, Part) and found.path != own.path and found not in self._reached

    def _follow(self, directive: Directive, chain: list[Excerpt]) -> Iterator[Piece]:
        """`chain` holds the page, and each excerpt through which this directive was reached."""
        self._spend(_COST_OF_A_PIECE)
        try:
            if directive.base is Base.PYTHON:
                yield from self._api(chain[0].path, directive)
            else:
                yield from self._file(directive, chain)
        except Unresolved as error:
            if not directive.is_doubtful:
                yield _unresolved(directive, error)

    def _api(self, page: str, directive: Directive) -> Iterator[Piece]:
        options = dict(directive.steps)
        if Cut.DEFAULT_MEMBERS in options and self._bases.shows_members_by_default(page):
            options[Cut.MEMBERS] = ""
        excerpts = self._python.documentation(page, directive.target, options)
        filled = [each for each in excerpts if each.end > each.first]
        for path, first, end, title, is_member in filled:
            for segment in by_lines(
                self._files.lines(path), first, end, _LONGEST_API_PIECE, (title,)
            ):
                yield _piece(path, segment)._replace(is_aside=is_member)
        if not filled:  # A module without a docstring.
            yield Piece(Inclusion(0, excerpts[0].path))

    def _file(self, directive: Directive, chain: list[Excerpt]) -> Iterator[Piece]:
        path = self._locate(directive, chain)
        entry, passages = self._files.entries[path], self._files.docs(path)
        is_markup = not directive.is_code and entry.kind in (FileKind.DOCS, FileKind.CONVERTED)
        is_rendered = directive.base in (Base.JEKYLL, Base.HUGO) and not directive.is_code
        if is_rendered and self._is_template(path):
            raise Unresolved(Cause.TEMPLATE, path)
        if entry.kind is FileKind.CONVERTED:
            if directive.steps or not is_markup:
                raise Unresolved(Cause.CONVERTED, path)
            yield from (_piece(path, _segment(each), is_code=False) for each in passages)
            return
        lines, is_empty = self._files.lines(path), True
        for first, end in self._selected(path, directive):
            if is_markup:
                found = self._markup(Excerpt(path, first, end), chain)
            else:
                found = (_piece(path, s) for s in by_lines(lines, first, end, LONGEST_PIECE, ()))
            for piece in found:
                is_empty = False
                yield piece
        if is_empty:
            yield Piece(Inclusion(0, path))

    def _is_template(self, path: str) -> bool:
        """HTML without a tag of the generator's is shown as it stands."""
        if not path.endswith(_TEMPLATES) or self._files.entries[path].kind is FileKind.CONVERTED:
            return False
        text = self._files.lines(path).text
        return path.endswith(".svg") or "{{" in text or "{%" in text

    def _locate(self, directive: Directive, chain: list[Excerpt]) -> str:
        """Some generators start from the included file, and some from the page."""
        try:
            return self._bases.locate(chain[-1].path, directive.base, directive.target)
        except Unresolved:
            if len(chain) == 1:
                raise
            return self._bases.locate(chain[0].path, directive.base, directive.target)

    def _selected(self, path: str, directive: Directive) -> list[tuple[int, int]]:
        lines = self._files.lines(path)
        if not directive.steps:
            return [(0, len(lines))]
        self._spend(len(lines.text) // 100)
        chosen: Sequence[int] = range(len(lines))
        for cut, argument in directive.steps:
            if cut is Cut.OBJECT:
                chosen = self._python.definition(path, argument)
            else:
                chosen = select(lines, (cut, argument), chosen)
        if not chosen:
            raise Unresolved(Cause.NO_SUCH_PART, path)
        return runs(lines, chosen)

    def _markup(self, excerpt: Excerpt, chain: list[Excerpt]) -> Iterator[Piece]:
        """Cut as the file is cut on its own, which keeps its headings."""
        path, first, end, *_ = excerpt
        # The last line of each link in the chain is the directive that was followed.
        if any(link.path == path and first < link.end <= end for link in chain):
            raise Unresolved(Cause.CYCLE, path)
        if len(chain) > DEEPEST:
            raise Unresolved(Cause.TOO_DEEP, path)
        lines = self._files.lines(path)
        inner = deque(each for each in self._files.directives(path) if first <= each.line < end)
        for passage in self._files.docs(path):
            if passage.last_line <= first or passage.first_line > end:
                continue
            start, stop = max(first, passage.first_line - 1), min(end, passage.last_line)
            is_whole = (start + 1, stop) == (passage.first_line, passage.last_line)
            clipped = by_lines(lines, start, stop, LONGEST_PIECE, passage.trail)
            for segment in [_segment(passage)] if is_whole else clipped:
                yield _piece(path, segment, is_code=False)
            while inner and inner[0].line < stop:
                nested = inner.popleft()
                yield from self._follow(nested, [*chain, Excerpt(path, first, nested.line + 1)])

    def _spend(self, characters: int) -> None:
        self._left -= characters
        self._left_for_page -= characters
        if min(self._left, self._left_for_page) < 0:
            raise _OverLimit


class _OverLimit(Exception):
    pass


def _overlap(one: Part, other: Part) -> bool:
    return one.start < other.end and other.start < one.end


def _segment(passage: Passage) -> Segment:
    lines = passage.first_line, passage.last_line
    return Segment(passage.start, *lines, passage.text, passage.trail, partial=passage.partial)


def _piece(path: str, segment: Segment, *, line: int = 0, is_code: bool = True) -> Piece:
    place = line, path, segment.first_line, segment.last_line, " > ".join(segment.trail)
    return Piece(Inclusion(*place, "", is_code, segment.partial, segment.text), segment.start)


def _unresolved(directive: Directive, error: Unresolved) -> Piece:
    written = directive.target.split()[-1] if directive.base is Base.PYTHON else directive.target
    return Piece(Inclusion(0, error.target or written, cause=error.cause))
