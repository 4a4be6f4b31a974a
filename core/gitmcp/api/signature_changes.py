"""What a changed signature means to its callers."""

from typing import NamedTuple

from gitmcp.api.calls import Callee, keyword_of
from gitmcp.api.resolver import Resolver
from gitmcp.api.symbols import Parameter, Passing, Signature
from gitmcp.text.fencing import listed

_NAMED = 12


class Notes(NamedTuple):
    """Each is a phrase, or a parameter's name with its message."""

    breaking: list[str]
    harmless: list[str]
    deprecated: list[tuple[str, str]]


def signature_changes(resolver: Resolver, old: Callee, new: Callee, language: str) -> Notes:
    """An overload breaks if no new one takes its calls. Each side has at least one."""
    best = [
        min(
            (_between(resolver, before, after, new, language) for after, _ in new.signatures[-20:]),
            key=lambda notes: (len(notes.breaking), len(notes.harmless)),
        )
        for before, _ in old.signatures[-20:]
    ]
    return max(
        reversed(best),
        key=lambda notes: (len(notes.breaking), len(notes.deprecated), len(notes.harmless)),
    )


def _between(
    resolver: Resolver, old: Signature, new: Signature, callee: Callee, language: str
) -> Notes:
    notes = Notes([], [], [])
    if language == "python":
        _by_name(resolver, old, new, callee, notes)
    else:
        _by_position(old, new, notes, are_types_binding=language != "typescript")
    if (old.wrapper == "await") != (new.wrapper == "await"):
        said = "now async" if new.wrapper == "await" else "no longer async"
        # A promise may hide behind an alias, or an undeclared result.
        is_sure = language != "typescript" or bool(old.returns and new.returns and new.wrapper)
        (notes.breaking if is_sure else notes.harmless).append(said)
    return notes


def _by_name(
    resolver: Resolver, old: Signature, new: Signature, callee: Callee, notes: Notes
) -> None:
    before, after = (
        {p.name: p for p in s.parameters if p.passing < Passing.REST} for s in (old, new)
    )
    old_order, new_order = ([p.name for p in s.positional] for s in (old, new))
    gone = [n for n, p in before.items() if n not in after and p.passing is not Passing.POSITION]
    removed = [name for name in gone if keyword_of(resolver, callee, name) == ""]
    added = [name for name in after if name not in before]
    renamed = {b for a, b in zip(old_order, new_order, strict=False) if a not in after}
    required = [
        name
        for name, each in after.items()
        if not each.optional and (before[name].optional if name in before else name not in renamed)
    ]
    kept = [name for name in old_order if name in after]
    keyword_only = [name for name in kept if name not in new_order]
    moved = [n for n in kept if n in new_order and new_order.index(n) != old_order.index(n)]
    position_only = [n for n in kept if after[n].passing < before[n].passing is Passing.EITHER]
    lost = [
        p.name for p in old.parameters if p.passing >= Passing.REST and not new.takes(p.passing)
    ]
    breaks = [
        ("removed", removed),
        ("now requires", required),
        ("takes only by keyword", [] if new.takes(Passing.REST) else keyword_only),
        ("takes only by position", position_only),
        ("breaks positional callers of", moved),
        ("no longer takes", [] if added else lost),
    ]
    (notes.harmless if callee.open else notes.breaking).extend(_phrases(breaks))
    notes.harmless.extend(_phrases([("added", [name for name in added if name not in required])]))
    for name in before.keys() & after.keys():
        if after[name].deprecated and not before[name].deprecated:
            notes.deprecated.append((name, after[name].deprecated))


def _by_position(old: Signature, new: Signature, notes: Notes, *, are_types_binding: bool) -> None:
    def missing(some: list[Parameter], others: list[Parameter]) -> list[Parameter]:
        """By name where that tells which they are, and else the last."""
        count, names = len(some) - len(others), {each.name for each in others}
        named = [each for each in some if each.name not in names]
        return [] if count <= 0 else named if len(named) == count else some[-count:]

    before, after = old.parameters, new.parameters
    added, removed = missing(after, before), missing(before, after)
    pairs = list(
        zip(
            [p for p in before if p not in removed],
            [p for p in after if p not in added],
            strict=False,
        )
    )
    required = [p.name for p in added if not p.optional]
    required += [b.name for a, b in pairs if a.optional and not b.optional]
    moved = [b.name for a, b in pairs if before.index(a) != after.index(b) and added]
    retyped = [b.name for a, b in pairs if a.text != b.text and a.text and b.text]
    gone = [] if new.takes(Passing.REST) and not are_types_binding else [p.name for p in removed]
    breaks = [
        ("removed", gone),
        ("now requires", required),
        ("breaks positional callers of", moved),
    ]
    notes.breaking.extend(_phrases(breaks))
    notes.harmless.extend(_phrases([("added", [p.name for p in added if p.optional])]))
    typed = _phrases([("changed the type of", retyped)])
    typed += ["changed its result or receiver"] * (old.text != new.text)
    (notes.breaking if are_types_binding else notes.harmless).extend(typed)


def _phrases(found: list[tuple[str, list[str]]]) -> list[str]:
    return [f"{verb} {listed(names, _NAMED, 40)}" for verb, names in found if names]
