"""The right spelling of a name that a version does not have."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

from gitmcp.api.resolver import Resolver, language_of
from gitmcp.api.symbols import Access, Kind, Symbol

_MODULES_SEARCHED = 40


def nearest(name: str, names: Iterable[str], cutoff: float = 0.66) -> str:
    """Without regard to case, and else one that holds the name or is held in it."""
    by_lower = {each.lower(): each for each in names}
    lower = name.lower()
    holding = (
        each
        for each in by_lower
        if min(len(each), len(lower)) > 3 and (each in lower or lower in each)
    )
    found = get_close_matches(lower, by_lower, 1, cutoff) or sorted(holding, key=len)
    return by_lower[found[0]] if found else ""


def moved_to(module: Symbol, name: str) -> tuple[str, Symbol] | None:
    """Another public module of the same library that has the name."""
    model, language = module.file.model, language_of(module)
    if language == "python":
        holders = [
            (m.name, m) for m in islice(model.modules(language, f'"{name}":'), _MODULES_SEARCHED)
        ]
    else:
        entries = (n for p in model.index.packages for n, e in p.entries.items() if e.is_public)
        holders = [
            (n, m) for n in islice(entries, _MODULES_SEARCHED) if (m := model.imported(language, n))
        ]
    for path, holder in sorted(holders, key=lambda each: len(each[0])):
        found = Resolver().member(holder, name)
        if isinstance(found, Symbol) and found.access is Access.PUBLIC and "._" not in f".{path}":
            return f"{path}.{name}", found
    return None


def subtype_with(resolver: Resolver, owner: Symbol, name: str) -> str:
    """A declared type's value may be of any class that extends it."""
    for module in owner.file.model.modules(language_of(owner), f'"{name}"'):
        for each in module.members.values():
            if each.kind in (Kind.CLASS, Kind.INTERFACE) and (
                name in each.members or name in each.maybe
            ):
                ancestors = [each]
                for ancestor in islice(ancestors, 200):
                    ancestors += resolver.bases(ancestor)
                if owner in ancestors:
                    return str(each.name)
    return ""
