"""`read_file` with `outline`: a file's headings or definitions, with their lines."""

from gitmcp.analysis import outlines
from gitmcp.errors import StillIndexing
from gitmcp.replies.citations import CONVERTED, opening, version_of
from gitmcp.replies.paging import Page, cursor_at, fitted, offset_of
from gitmcp.replies.reply import Reply, clipped
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.text.fencing import fenced, inline, one_line


def outline_reply(
    view: SnapshotView,
    path: str,
    budget: int,
    start_line: int | None = None,
    end_line: int | None = None,
    cursor: str | None = None,
) -> Reply:
    """`path` is a file that is served. With lines, it gives the entries that touch them."""
    name, lines = inline(path, 120), view.files[path].lines
    if not outlines.are_in(view.manifest):
        raise StillIndexing(
            f"Still indexing the outlines of {version_of(view)}. Read {name} without outline."
        )
    entries = outlines.load(view.record(outlines.path_for(path)))
    text = "\n".join(
        f"{'  ' * each.depth}{each.first}-{each.last} {one_line(each.label, 200)}"
        for each in entries
        if each.last >= (start_line or 1) and each.first <= (end_line or lines)
    )
    if not text:
        where = "on those lines of" if entries else f"in the {lines:,} lines of"
        said = f"No heading or definition was recognised {where} {name} in {version_of(view)}."
        return Reply(clipped(f"{said} Read it without outline.", budget), (path,))
    remark = f", {CONVERTED}" if view.is_converted(path) else ""

    def render(page: Page) -> Reply:
        parts = [
            opening(view),
            f"Outline of {name} ({lines:,} lines{remark}):\n{fenced(page.text)}",
        ]
        if page.next is not None:
            parts.append(f'Cut short. Continue with cursor="{cursor_at(text, page.next)}".')
        return Reply.of(parts, paths=(path,))

    return fitted(text, offset_of(cursor, text), len(text), budget, render)
