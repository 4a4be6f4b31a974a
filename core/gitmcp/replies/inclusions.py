"""How a reply shows what a page includes, and names what it does not show."""

from collections.abc import Iterable

from gitmcp.includes.inclusion import Inclusion, listing_path, parse_listing
from gitmcp.parsing.formats import is_document
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.text.fencing import first_of, inline

_NAMED = 3
_LONGEST_PLACE = 200
_SHARE_OF_A_READ = 5
_LINES_NAMED = 4


def origin_of(inclusion: Inclusion, page: str) -> str:
    return f"{'included' if is_document(page) else 'referred to'} at line {inclusion.line}"


def not_shown(inclusions: Iterable[Inclusion], page: str) -> str:
    named = list(dict.fromkeys(map(_name, inclusions)))
    if not named:
        return ""
    verb = "Included" if is_document(page) else "Referred to"
    return f"{verb}, not shown: {first_of(named[:_NAMED], len(named))}."


class DirectiveNote:
    """What the directives on some lines of a page lead to."""

    def __init__(self, view: SnapshotView, path: str, budget: int) -> None:
        self._listed = parse_listing(view.record(listing_path(path)))
        self._room = budget // _SHARE_OF_A_READ

    def for_lines(self, first: int, last: int) -> str:
        targets: dict[str, list[str]] = {}
        for each in self._listed:
            if first <= each.line <= last:
                targets.setdefault(_name(each), []).append(str(each.line))
        note = "The directives lead to:"
        for count, (name, lines) in enumerate(targets.items()):
            at = ", ".join(lines[:_LINES_NAMED]) + (", …" if len(lines) > _LINES_NAMED else "")
            row = f"\n- line {at}: {name}"
            if len(note) + len(row) > self._room:
                return (
                    f"{note}\n- {len(targets) - count} more from line {lines[0]}" if count else ""
                )
            note += row
        return note if targets else ""


def _name(inclusion: Inclusion) -> str:
    place = inline(inclusion.place, _LONGEST_PLACE)
    return f"{place} ({inclusion.cause})" if inclusion.cause else place
