"""The fetch tool: a repository's introduction, and a map of its docs."""

import posixpath
from collections import defaultdict

from gitmcp.replies.citations import cited, opening, under, version_of
from gitmcp.replies.entry_point import entry_point
from gitmcp.replies.inclusions import DirectiveNote
from gitmcp.replies.navigation.code_map import code_map
from gitmcp.replies.paging import Page, cursor_at, fitted, offset_of
from gitmcp.replies.reply import Quote, Reply, clipped
from gitmcp.replies.skipped_files import skipped_files_note, unsearched_in
from gitmcp.replies.wiki import wiki_note
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileKind, Role
from gitmcp.text.fencing import fenced, inline

_LONGEST_MAP = 1800
_LONGEST_CODE_MAP = 1000
_SMALLEST_BUDGET_WITH_MAP = 800


def fetch_documentation(
    view: SnapshotView, budget: int, cursor: str | None = None, folder: str = ""
) -> Reply:
    entry = entry_point(view, folder)
    if entry is None:
        text = (
            f"No documentation found in {version_of(view)}{under(folder)}. "
            f"Search its code, or use read_file. Wikis are not read. {view.manifest.warning}"
        ).rstrip()
        text = f"{text} {skipped_files_note(unsearched_in(view, folder, docs=True))}".rstrip()
        if code := code_map(view, folder, min(_LONGEST_CODE_MAP, budget - len(text) - 2)):
            text = f"{text}\n\n{code}"
        return Reply(clipped(text, budget), extra={"fileUsed": "unknown"}, found=False)
    path = view.locate(entry) or entry
    text = view.snapshot.read(path) or ""
    start = offset_of(cursor, text)
    with_map = not start and budget >= _SMALLEST_BUDGET_WITH_MAP
    docs_map = _map(view, path, folder, min(_LONGEST_MAP, budget // 8)) if with_map else ""
    code = code_map(view, folder, min(_LONGEST_CODE_MAP, budget // 8)) if with_map else ""
    wiki = wiki_note(view) if with_map and not folder else ""
    directives = DirectiveNote(view, path, budget)

    def render(page: Page) -> Reply:
        via = f"linked from {inline(entry, 100)}" if entry != path else ""
        remark = " · ".join(filter(None, (page.remark, via)))
        parts: list[str | Quote] = [
            opening(view),
            cited(view, path, page.lines, page.text, remark),
            directives.for_lines(*page.lines),
            docs_map,
            code,
            wiki,
        ]
        if page.next is not None:
            parts.append(
                f"Cut at line {page.lines[1]} of {view.files[path].lines}. "
                f'Continue with cursor="{cursor_at(text, page.next)}", or search.'
            )
        return Reply.of(parts, paths=(path,), extra={"fileUsed": entry})

    return fitted(text, start, len(text), budget, render)


def _map(view: SnapshotView, shown: str, within: str, room: int) -> str:
    """Each folder's documents by name, or where that is too long, by count."""
    folders: dict[str, list[str]] = defaultdict(list)
    for path, entry in view.files.items():
        listed = entry.role in (Role.MAIN, Role.CHANGELOG) and path != shown
        inside = not within or path.startswith(within + "/")
        if listed and inside and entry.kind in (FileKind.DOCS, FileKind.CONVERTED):
            folder, name = posixpath.split(path)
            folders[folder].append(name)
    order = sorted(folders, key=lambda folder: (folder.count("/"), -len(folders[folder]), folder))
    rows: dict[str, str] = {}
    for folder in order:
        row = f"{folder or '.'}/: {len(folders[folder])} documents"
        if (room := room - len(row) - 1) < 0:
            room += len(row) + 1
            break
        rows[folder] = row
    for folder, counted in rows.items():
        named = f"{folder or '.'}/: {', '.join(folders[folder])}"
        if len(named) - len(counted) <= room:
            room -= len(named) - len(counted)
            rows[folder] = named
    if not rows:
        return ""
    more = f", and {len(order) - len(rows)} more folders" if len(order) > len(rows) else ""
    return f"Other docs, for read_file{more}:\n" + fenced("\n".join(sorted(rows.values())))
