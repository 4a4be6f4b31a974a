"""Telling a caller that the name it searched for belongs to another version."""

from collections.abc import Sequence

from gitmcp.analysis.inventory import same_definition_rules
from gitmcp.analysis.passage_terms import definition_term
from gitmcp.search.query import names_in
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import Corpus, Role, short_commit
from gitmcp.stores.base import Selection
from gitmcp.text.fencing import inline
from gitmcp.text.tokenizer import joined

_SOURCE = Selection(Corpus.CODE, frozenset({Role.MAIN, Role.ARCHIVE}))
_NAMES_TRIED = 3
_VERSIONS_NAMED = 3
_NAMESAKES = 40


def other_versions_note(view: SnapshotView, others: Sequence[SnapshotView], query: str) -> str:
    """Empty, or one line of at most 200 characters."""
    others = [other for other in others if same_definition_rules(view.manifest, other.manifest)]
    for *owners, name in names_in(query)[:_NAMES_TRIED] if others else ():
        here = _owners_of(view, name)
        # An owner counts only where it is a type: in `client.send` it may be a variable.
        owner = joined(owners[-1]) if owners and owners[-1][0].isupper() else ""
        if here and (not owner or owner in here):
            continue
        having = [
            other.manifest.ref or short_commit(other.manifest.commit)
            for other in others
            if (there := _owners_of(other, name)) and (not here or owner in there)
        ]
        if having:
            written = inline(".".join([*owners[-1:], name]), 44)
            versions = ", ".join(inline(version, 22) for version in having[:_VERSIONS_NAMED])
            return (
                f"{written} is not defined in this version, but is in {versions}. "
                "See compare_versions."
            )
    return ""


def _owners_of(view: SnapshotView, name: str) -> set[str]:
    """What the name's definitions lie under. Empty only if there are none."""
    hits = view.snapshot.lexical([definition_term(name)], _SOURCE, _NAMESAKES)
    return {joined(step) for hit in hits for step in (name, *hit.passage.trail)}
