"""The rows of a comparison by text, for languages and snapshots that have no API model."""

from typing import NamedTuple

from gitmcp.analysis.inventory import PublicDefinition
from gitmcp.replies.compare.definitions import changes_between
from gitmcp.replies.compare.layout import Row
from gitmcp.replies.compare.query import Filter
from gitmcp.replies.compare.signatures import Difference, difference
from gitmcp.text.fencing import inline, listed

_SIGNATURE = 400
_NAMES_LISTED = 12


class TextRows(NamedTuple):
    """By the part of the reply that they go in."""

    removed: list[Row]
    breaking: list[Row]
    changed: list[Row]
    moved: list[Row]
    added: list[Row]


def text_rows(
    before: list[PublicDefinition], after: list[PublicDefinition], wanted: Filter
) -> TextRows:
    changes = changes_between(before, after)
    differences = [(new, difference(old, new)) for old, new in changes.changed]
    # A lost parameter is a surer break than a changed type.
    differences.sort(key=lambda pair: not pair[1].removed)

    def rows(definitions: list[PublicDefinition]) -> list[Row]:
        # Members follow the names that a module offers directly.
        return [
            Row(d.path, f"- {_place(d)}: {inline(d.signature, 120)}")
            for d in sorted(definitions, key=lambda d: d.name.count("."))
            if wanted(f"{d.name} {d.signature}")
        ]

    def changed(*, breaking: bool) -> list[Row]:
        return [
            Row(d.path, _change(d, found))
            for d, found in differences
            if found.breaks is breaking and wanted(f"{d.name} {found.before} {found.after}")
        ]

    moved = [
        Row(new.path, f"- {_place(new)}, from {inline(old.path, 160)}")
        for old, new in changes.moved
        if wanted(new.name)
    ]
    return TextRows(
        rows(changes.removed),
        changed(breaking=True),
        changed(breaking=False),
        moved,
        rows(changes.added),
    )


def _change(definition: PublicDefinition, found: Difference) -> str:
    notes = [
        f"{verb} {listed(names, _NAMES_LISTED, 40)}"
        for verb, names in (("removed", found.removed), ("added", found.added))
        if names
    ]
    return (
        f"- {_place(definition)}{': ' if notes else ''}{'; '.join(notes)}\n"
        f"  was {inline(found.before, _SIGNATURE)}\n  now {inline(found.after, _SIGNATURE)}"
    )


def _place(definition: PublicDefinition) -> str:
    return f"{inline(definition.name, 100)} {inline(f'{definition.path}:{definition.line}', 160)}"
