"""Which repositories a query names."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, groupby

from gitmcp.text import tokenizer

Named = Mapping[str, frozenset[str]]
"""From a repository to the terms by which it was named."""

_NAMES_REMEMBERED = 20_000
_IN_PART = 0.5
"""A share of a name's weight. A part counts only if it is no repository's whole name."""
_MOST_NAMESAKES = 3
_GENERIC = frozenset(
    {"api", "app", "backend", "cli", "client", "core", "docs", "frontend", "lib", "library"}
    | {"sdk", "server", "service", "services", "svc", "tool", "tools", "ui", "web", "worker"}
)
"""They say what kind of thing a repository is, and never which."""
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_PACKAGE_LABEL = re.compile(r"^\w+:(.+?)(?:[/.]v\d+)?@[^@]*$")
_WITH_OWNER = re.compile(r"[\w.-]+/[\w.-]*\w")


def named_in(phrasings: Sequence[str], aliases: Mapping[str, Sequence[str]]) -> Named:
    """`aliases` has every repository. A word that many names share counts for little, so `billing`
    names `billing-service`. Words are not stemmed, or `request` would name `requests`.
    """
    written = set(_WITH_OWNER.findall(" ".join(phrasings).lower()))
    if in_full := [name for name in aliases if name.lower() in written] if written else []:
        return {name: frozenset(tokenizer.terms(name)) for name in in_full}
    asked = [[_words(token) for token in tokenizer.tokens(text)] for text in phrasings]
    any_asked = frozenset[str]().union(*chain(*asked))
    spellings = [
        (repository, spelling)
        for repository, others in aliases.items()
        for name in (repository, *others)
        for spelling in _spellings(name)
    ]
    touched = [each for each in spellings if not any_asked.isdisjoint(each[1])]
    holders = Counter(chain.from_iterable(each for _, each in spellings) if touched else ())

    def weight(words: frozenset[str]) -> float:
        return sum(math.log(1 + len(aliases) / holders[word]) for word in words - _GENERIC or words)

    @cache
    def runs(wanted: frozenset[str]) -> set[frozenset[str]]:
        """The words of a name stand together. Apart, they are only words."""
        groups = (groupby((word & wanted for word in words), bool) for words in asked)
        return {frozenset[str]().union(*run) for is_name, run in chain(*groups) if is_name}

    whole: dict[frozenset[str], set[str]] = defaultdict(set)
    in_part: dict[frozenset[str], set[str]] = defaultdict(set)
    for repository, spelling in touched:
        for said in runs(spelling & any_asked):
            if said == spelling:
                whole[said].add(repository)
            elif said - _GENERIC and weight(said) >= _IN_PART * weight(spelling):
                in_part[said].add(repository)
    fitting = {said: each for said, each in in_part.items() if len(each) <= _MOST_NAMESAKES} | whole
    # `billing-worker` does not also name `billing`.
    longest = [said for said in fitting if not any(said < other for other in fitting)]
    named = sorted((name, sorted(said)) for said in longest for name in fitting[said])
    return {name: frozenset(tokenizer.terms(" ".join(said))) for name, said in named}


def _words(text: str) -> frozenset[str]:
    return frozenset(tokenizer.tokens(_WORD_BREAK.sub(" ", text).lower()))


@lru_cache(_NAMES_REMEMBERED)
def _spellings(name: str) -> tuple[frozenset[str], ...]:
    """As separate words, and as one."""
    own = _PACKAGE_LABEL.sub(r"\1", name).rpartition("/")[2]
    return tuple({_words(own), _words(tokenizer.joined(own))})
