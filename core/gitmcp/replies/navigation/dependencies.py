"""The list of a project's dependencies."""

from gitmcp.projects.dependency import Dependencies, Dependency
from gitmcp.replies.reply import Reply, clipped
from gitmcp.text.fencing import fenced, inline, one_line

NO_DEPENDENCIES = "No dependencies found in any lock file, manifest or installed environment."
_ROOM_FOR_OUR_WORDS = 260
_PROBLEMS_SHOWN = 5


def dependencies_reply(project: Dependencies, query: str, budget: int) -> Reply:
    """Direct ones first, and then as many of the others as fit."""
    wanted = query.lower()
    found = [d for d in project.items if any(wanted in n.lower() for n in (d.label, *d.aliases))]
    found.sort(key=lambda each: not each.direct)
    problems = "\n".join(project.problems[:_PROBLEMS_SHOWN])
    unread = f"Not read:\n{fenced(clipped(problems, budget // 4))}" if problems else ""
    if not found:
        none = f"No dependency matches {inline(query, 60)}." if query else (NO_DEPENDENCIES)
        return Reply.of([none, unread], found=False)
    rows, room = [], budget - len(unread) - _ROOM_FOR_OUR_WORDS
    for number, each in enumerate(found):
        is_first_indirect = not each.direct and (not number or found[number - 1].direct)
        row = "Indirect:\n" * is_first_indirect + _row(each)
        if (room := room - len(row) - 1) < 0:
            break
        rows.append(row)
    direct = sum(each.direct for each in found)
    top = f"{direct} direct and {len(found) - direct} indirect dependencies. Pass one as package."
    more = f"{len(found) - len(rows)} more; narrow the list with query." * (len(rows) < len(found))
    return Reply.of([top, fenced("\n".join(rows)) * bool(rows), more, unread])


def _row(each: Dependency) -> str:
    notes = [
        "not locked" if each.problem and not each.locked else "cannot be read" * bool(each.problem),
        "no lock file; as installed" * (not each.locked and bool(each.version)),
        f"{each.installed_version} is installed" * each.has_drifted,
        each.note,
        f"path {each.path}" * bool(each.path),
        f"git {each.ref[:12]}".strip() * bool(each.git),
        f"imported as {', '.join(each.aliases[:2])}" * bool(each.aliases),
    ]
    said = "; ".join(filter(None, notes))
    return one_line(f"{each.label} ({said})" if said else each.label, 300)
