"""The read_file tool: a file's lines, or a folder's entries."""

from collections import Counter

from gitmcp.analysis.skip_rules import Skip
from gitmcp.errors import InvalidInput
from gitmcp.replies.citations import cited, opening, version_of
from gitmcp.replies.inclusions import DirectiveNote
from gitmcp.replies.paging import Page, cursor_at, fitted, offset_of
from gitmcp.replies.reply import Quote, Reply, clipped
from gitmcp.replies.skipped_files import not_served
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileEntry, FileKind
from gitmcp.text.fencing import fenced, inline
from gitmcp.text.lines import Lines


def read_file(
    view: SnapshotView,
    path: str,
    budget: int,
    start_line: int | None = None,
    end_line: int | None = None,
    cursor: str | None = None,
) -> Reply:
    """`path` is one that `locate` gave."""
    entry = view.files.get(path)
    name = inline(path or "/", 120)
    if entry and entry.kind is FileKind.SKIPPED:
        raise not_served(path, entry.detail)
    text = (view.snapshot.read(path) or "") if entry else _listing(view, path)
    lines = Lines(text)
    if not lines:
        return Reply(clipped(f"{name} is empty in {version_of(view)}.", budget), (path,))
    first, last = start_line or 1, min(end_line or len(lines), len(lines))
    start = offset_of(cursor, text) if cursor else lines.start(min(first - 1, len(lines)))
    end = min(lines.start(last), len(text))
    if first > len(lines):
        raise InvalidInput(f"start_line: {name} ends at line {len(lines)}.")
    if start >= end:
        raise InvalidInput("end_line: lies before the start. Raise it, or leave it out.")
    directives = DirectiveNote(view, path, budget)

    def render(page: Page) -> Reply:
        parts: list[str | Quote] = [opening(view)]
        if entry:
            parts.append(cited(view, path, page.lines, page.text, page.remark))
            parts.append(directives.for_lines(*page.lines))
        else:
            parts.append(f"Folder {name}:\n{fenced(page.text)}")
        if page.next is not None:
            onward = f"start_line={page.lines[1] + 1}"
            if page.ends_within_line or cursor:
                onward = f'cursor="{cursor_at(text, page.next)}"'
            parts.append(f"Cut at line {page.lines[1]} of {len(lines)}. Continue with {onward}.")
        return Reply.of(parts, paths=(path,))

    return fitted(text, start, end, budget, render)


def _listing(view: SnapshotView, folder: str) -> str:
    prefix = f"{folder}/" if folder else ""
    files, subfolders, skipped = [], Counter[str](), Counter[str]()
    for path, entry in view.files.items():
        if path.startswith(prefix):
            name, slash, _ = path.removeprefix(prefix).partition("/")
            if entry.kind is FileKind.SKIPPED and entry.detail == Skip.SUBMODULE and not slash:
                files.append(f"{name}/ (submodule, not served)")
            elif entry.kind is FileKind.SKIPPED:
                skipped[entry.skip_reason] += 1
            elif slash:
                subfolders[name] += 1
            else:
                files.append(f"{name} ({_summary(entry)})")
    rows = [f"{name}/ ({_counted(count, 'file')})" for name, count in subfolders.items()] + files
    if skipped:
        rows.append("Skipped: " + ", ".join(f"{n} {cause}" for cause, n in skipped.most_common()))
    return "\n".join(row.replace("\n", " ") for row in rows)


def _summary(entry: FileEntry) -> str:
    if entry.kind is FileKind.LINK:
        return f"link to {entry.detail}"
    return _counted(entry.lines, "line") if entry.lines >= 0 else "file"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
