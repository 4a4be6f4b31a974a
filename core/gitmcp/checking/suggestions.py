"""The right spelling of a name that a version does not have."""

import math
import re
from collections.abc import Collection
from difflib import get_close_matches
from itertools import islice

from gitmcp.api.resolver import Resolver, language_of
from gitmcp.api.symbols import Access, Kind, Symbol

_MODULES_SEARCHED = 40


def nearest(name: str, names: Collection[str]) -> str:
    """One that is nearly the same, or that begins as it does. A wrong guess is worse than none."""
    lower = name.lower()
    # A capitalised word is a class or a component, for which a function is no stand-in.
    is_class = re.fullmatch(r"[A-Z][a-z]{3,}", name)
    fitting = (n for n in names if n[:1].lower() == lower[:1] and not (is_class and n[0].islower()))
    by_lower = {
        each.lower(): each for each in sorted(fitting, key=lambda each: each[:1] == name[:1])
    }

    def begins_alike(other: str) -> bool:
        shared = max(3, math.ceil(0.8 * min(len(other), len(lower))))
        return other[:shared] == lower[:shared]

    found = get_close_matches(lower, by_lower, 1, 0.8)
    found += filter(begins_alike, get_close_matches(lower, by_lower, 5, 0.6))
    if not found and "_" in name:  # As `allow_redirects` for `follow_redirects`.
        return "".join(get_close_matches(name, names, 1, 0.8))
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
