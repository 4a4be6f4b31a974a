"""The overview's map of the code."""

from collections import defaultdict
from collections.abc import Iterable

from gitmcp.analysis.code_map import CODE_MAP_PATH, CodeMap
from gitmcp.search.scope import is_within
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.text.fencing import fenced, one_line

_LABEL = "Code, for search and read_file:\n"
_MOST_NAMES = 30
_LONGEST_ITEM = 120


def code_map(view: SnapshotView, folder: str, room: int) -> str:
    stored = CodeMap.model_validate_json(view.record(CODE_MAP_PATH) or "{}")
    packages, entry_points, names = (
        [
            (one_line(path, _LONGEST_ITEM), one_line(text, _LONGEST_ITEM))
            for path, text in items
            if is_within(path, folder)
        ]
        for items in (stored.packages, stored.entry_points, stored.names)
    )
    located = (f"{name} ({path.rpartition('/')[0] or '.'}/)" for path, name in packages)
    rows = _row("Packages", located, room // 4)
    rows += _row("Entry points", (text for _, text in entry_points), room // 4)
    text = _LABEL + fenced("\n".join(rows)) if rows else ""
    by_file: dict[str, list[str]] = defaultdict(list)
    for path, name in names[:_MOST_NAMES]:
        by_file[path].append(name)
        named = (f"{path}: {', '.join(own)}" for path, own in by_file.items())
        if len(longer := _LABEL + fenced("\n".join([*rows, "Main public names:", *named]))) > room:
            break
        text = longer
    return text if len(text) <= room else ""


def _row(label: str, items: Iterable[str], room: int) -> list[str]:
    distinct, shown = list(dict.fromkeys(items)), 0
    while shown < len(distinct) and len(", ".join(distinct[: shown + 1])) <= room:
        shown += 1
    more = f" and {len(distinct) - shown} more" if shown < len(distinct) else ""
    return [f"{label}: {', '.join(distinct[:shown])}{more}"] if shown else []
