"""The rows of a comparison that come from the API models."""

from collections import defaultdict

from gitmcp.api.changes import Change, Verdict
from gitmcp.api.readers.syntax import DEPRECATED
from gitmcp.api.resolver import language_of
from gitmcp.api.symbols import Kind
from gitmcp.checking.suggestions import nearest
from gitmcp.replies.compare.layout import Row
from gitmcp.text.fencing import inline, listed

_WHOLE = 130
"""A longer signature says less than the note on it, at many times the cost."""
_REPLACEMENTS_SOUGHT = 300


class ApiRows:
    """`kept` has the paths that modules offer in both versions, by their last part."""

    def __init__(self, changes: list[Change], kept: dict[str, list[str]]) -> None:
        self._elsewhere = defaultdict(list, kept)
        self._added: dict[str, dict[str, str]] = defaultdict(dict)
        for each in changes:
            for path in (each.path, *each.also) if each.verdict is Verdict.ADDED else ():
                owner, name = _split(path)
                self._added[owner][name] = path
                if each.symbol.parent and each.symbol.parent.kind is Kind.MODULE:
                    self._elsewhere[name].append(path)

    def of(self, shown: list[Change], verdict: Verdict) -> list[Row]:
        found = [each for each in shown if each.verdict is verdict]
        return [self._row(each, is_early=n < _REPLACEMENTS_SOUGHT) for n, each in enumerate(found)]

    def _row(self, change: Change, *, is_early: bool) -> Row:
        symbol, note = change.symbol, change.note
        if change.verdict is Verdict.REMOVED:
            note = self._replacement(change) if is_early else ""
        elif change.verdict is Verdict.DEPRECATED:
            note = "" if note == DEPRECATED else inline(note, 240)
        elif change.verdict is Verdict.ADDED and symbol.kind is Kind.FUNCTION:
            note = inline(symbol.text, 100)
        path = symbol.file.path if symbol.file else ""
        place = f" {inline(f'{path}:{symbol.line or 1}', 160)}" if path else ""
        also = f", also as {listed(change.also, 2, 80)}" * bool(
            change.also and change.verdict is Verdict.REMOVED
        )
        text = f"- {inline(change.path, 120)}{place}{also}{': ' * bool(note)}{note}"
        if change.before != change.after and max(len(change.before), len(change.after)) <= _WHOLE:
            text += f"\n  was {inline(change.before)}\n  now {inline(change.after)}"
        return Row(path, text)

    def _replacement(self, change: Change) -> str:
        """By its own deprecation, by the same name elsewhere, or by a new name like it."""
        symbol, (owner, name) = change.symbol, _split(change.path)
        if symbol.deprecated not in ("", DEPRECATED):
            return f"it was deprecated with {inline(symbol.deprecated, 200)}"
        is_top = symbol.parent is not None and symbol.parent.kind is Kind.MODULE
        if is_top and language_of(symbol) != "helm" and (paths := self._elsewhere.get(name)):
            return f"the name is now at {inline(min(paths, key=len), 120)}"
        siblings = self._added.get(owner, {})
        like = nearest(name, siblings) if len(siblings) < 2000 else ""
        return f"perhaps replaced by {inline(siblings[like], 120)}" if like else ""


def _split(path: str) -> tuple[str, str]:
    owner, _, name = path.replace("::", ".").rpartition(".")
    return owner, name
