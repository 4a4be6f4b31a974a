"""Code search in the modes `references` and `regex`: one line for each hit, and a total."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from gitmcp.analysis import outlines
from gitmcp.analysis.skip_rules import Skip
from gitmcp.errors import InvalidInput
from gitmcp.parsing.contents import Entry
from gitmcp.replies.citations import CONVERTED, opening, under, version_of
from gitmcp.replies.paging import too_small
from gitmcp.replies.reply import LAST_PAGE, Reply, clipped
from gitmcp.replies.skipped_files import unsearched_under
from gitmcp.search import line_search
from gitmcp.search.line_search import Line, Matches, matching_lines
from gitmcp.search.scope import Scope
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileKind
from gitmcp.text.fencing import fenced, listed, one_line

_ROOM_FOR_THE_REST = 50
"""For the fence, and the note on the next page."""
_NOT_AS_IN_GREP = r"\|", r"\<", r"\n"
_WITHOUT_TEXT = Skip.BINARY, Skip.BROKEN_LINK


def references_reply(
    view: SnapshotView, queries: Sequence[str], budget: int, page: int = 1, scope: Scope = ""
) -> Reply:
    names = list(dict.fromkeys(line_search.referenced_name(view, query) for query in queries))
    found = matching_lines(view, line_search.word_pattern(names), scope)
    what = f"the word {listed(names, len(names), 40)}"
    return _reply(view, found, what, _with_definition(view, names), budget, page, scope)


def regex_reply(
    view: SnapshotView, patterns: Sequence[str], budget: int, page: int = 1, scope: Scope = ""
) -> Reply:
    found = matching_lines(view, line_search.regex_pattern(patterns), scope)
    is_greps = not found.total and any(mark in "".join(patterns) for mark in _NOT_AS_IN_GREP)
    what = (
        "a match (in RE2, write | and \\b; a match lies within one line)" if is_greps else "a match"
    )
    return _reply(view, found, what, lambda line: line.text, budget, page, scope)


def _reply(
    view: SnapshotView,
    found: Matches,
    what: str,
    describe: Callable[[Line], str],
    budget: int,
    page: int,
    scope: Scope,
) -> Reply:
    left_out = " ".join(_left_out(view, found, scope))
    if not found.total:
        text = f"No relevant code in {version_of(view)}{under(scope)}: no line has {what}."
        return Reply(
            clipped(f"{text} {left_out}".rstrip(), budget),
            found=False,
            degraded=bool(found.unreached),
        )
    counted = (
        f"Lines with {what}: {found.total:,}, in {found.files:,} file{'s' * (found.files > 1)}."
    )
    top = f"{opening(view)}\n{counted} {clipped(left_out, budget // 4)}".rstrip()
    room, end = budget - len(top) - _ROOM_FOR_THE_REST, 0
    for number in range(1, page + 1):
        if end == len(found.lines):
            raise InvalidInput(f"page: this search has {number - 1} page(s).")
        start, rows = end, _rows(view, found.lines[end:], describe, room)
        if not rows:
            raise too_small(budget)
        end += len(rows)
    more = ""
    has_next = end < len(found.lines) and page < LAST_PAGE
    if end < found.total:
        onward = f"page={page + 1}" if has_next else "a narrower path"
        more = f"{found.total - end:,} more with {onward}."
    pagination = {
        "totalCount": found.total,
        "currentPage": page,
        "perPage": len(rows),
        "hasMorePages": has_next,
    }
    return Reply.of(
        [top, fenced("\n".join(rows)), more],
        "\n",
        paths=tuple(dict.fromkeys(line.path for line in found.lines[start:end])),
        extra={"pagination": pagination},
        degraded=bool(found.unreached),
    )


def _rows(
    view: SnapshotView, lines: Sequence[Line], describe: Callable[[Line], str], room: int
) -> list[str]:
    rows: list[str] = []
    fence = 0
    for line in lines:
        mark = f"[{CONVERTED}] " if view.is_converted(line.path) else ""
        row = f"{one_line(line.path, 1000)}:{line.number}: {mark}{describe(line)}"
        fence = max(fence, 2 * row.count("`"))  # At most, it lengthens both fences by that.
        if (room := room - len(row) - 1) < fence:
            break
        rows.append(row)
    return rows


def _with_definition(view: SnapshotView, names: list[str]) -> Callable[[Line], str]:
    @lru_cache(1)
    def definitions(path: str) -> list[Entry]:
        is_code = view.files[path].kind is FileKind.CODE
        return outlines.load(view.record(outlines.path_for(path))) if is_code else []

    def describe(line: Line) -> str:
        around = [e for e in definitions(line.path) if e.name and e.first <= line.number <= e.last]
        if not around:
            return line.text
        name = around[-1].name
        defines = around[-1].line == line.number and name.rpartition(".")[2] in names
        return f"[{'defines ' * defines}{one_line(name, 80)}] {line.text}"

    return describe


def _left_out(view: SnapshotView, found: Matches, scope: Scope) -> Iterator[str]:
    if found.unreached:
        yield f"Incomplete: {found.unreached:,} files were not reached in time; narrow the path."
    skipped = (e for e in unsearched_under(view, scope) if e.kind is FileKind.SKIPPED)
    if causes := Counter(e.skip_reason for e in skipped if e.detail not in _WITHOUT_TEXT):
        yield f"Files not searched: {', '.join(f'{n} {c}' for c, n in causes.most_common())}."
    if converted := sum(entry.kind is FileKind.CONVERTED for entry in found.searched):
        yield f"Notebooks, HTML and PDF searched as Markdown: {converted}."
