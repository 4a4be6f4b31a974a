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
_IN_FULL, _IN_PART = 0.999, 0.5
"""Shares of a name's weight. A part is enough only if it fits no other repository as well."""


def named_in(phrasings: Sequence[str], aliases: Mapping[str, Sequence[str]]) -> Named:
    """`aliases` has every repository. A word that many names share counts for little, so `billing`
    names `billing-service`, and `service` does not.
    """
    asked = [[frozenset(tokenizer.terms(w)) for w in tokenizer.tokens(text)] for text in phrasings]
    any_asked = frozenset[str]().union(*chain(*asked))
    spellings = [
        (repository, spelling)
        for repository, others in aliases.items()
        for name in (repository, *others)
        for spelling in _spellings(name)
    ]
    touched = [each for each in spellings if not any_asked.isdisjoint(each[1])]
    holders = Counter(chain.from_iterable(each for _, each in spellings) if touched else ())

    def weight(terms: frozenset[str]) -> float:
        return sum(math.log(1 + len(aliases) / holders[term]) for term in terms)

    @cache
    def runs(terms: frozenset[str]) -> set[frozenset[str]]:
        """The words of a name stand together. Apart, they are only words."""
        groups = (groupby((word & terms for word in words), bool) for words in asked)
        return {frozenset[str]().union(*run) for is_name, run in chain(*groups) if is_name}

    shares: dict[frozenset[str], dict[str, float]] = defaultdict(dict)
    for repository, spelling in touched:
        for said in runs(spelling & any_asked):
            share = weight(said) / weight(spelling)
            shares[said][repository] = max(share, shares[said].get(repository, 0))
    named = {
        (repository, said)
        for said, fitting in shares.items()
        for repository, share in fitting.items()
        if share >= (_IN_PART if len(fitting) == 1 else _IN_FULL)
    }
    # `billing-worker` does not also name `billing`.
    longest = [(name, said) for name, said in named if not any(said < other for _, other in named)]
    return dict(sorted(longest, key=lambda each: (each[0], sorted(each[1]))))


@lru_cache(_NAMES_REMEMBERED)
def _spellings(name: str) -> tuple[frozenset[str], ...]:
    """As separate words, and as one."""
    own = name.rpartition("/")[2]
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", own)
    apart, joined = (frozenset(tokenizer.terms(text)) for text in (words, tokenizer.joined(own)))
    return (apart,) if apart <= joined else (apart, joined - apart)
