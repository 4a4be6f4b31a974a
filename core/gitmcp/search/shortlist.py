"""Choosing the repositories that a search of many should open, without touching a store."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from gitmcp.text import tokenizer

_PROFILES_REMEMBERED = 4096
_HALF_WEIGHT_AT = 20
"""A profile begins with the repository's names, and goes on from its most telling word."""


def shortlist(profiles: Mapping[str, str], query: str, limit: int) -> list[str]:
    """At most `limit` keys, the likeliest first.

    A profile is too short to prove a miss, so those that share no word with the query fill any
    places that are left, in the order given.
    """
    terms = {term for word in tokenizer.query_words(query) for term in word}
    matches = {
        key: {term: weights[term] for term in terms if term in weights}
        for key, weights in zip(profiles, map(_weights, profiles.values()), strict=True)
    }
    holders = Counter(term for matched in matches.values() for term in matched)

    def score(key: str) -> float:
        return sum(w * math.log(1 + len(profiles) / holders[t]) for t, w in matches[key].items())

    return sorted(profiles, key=score, reverse=True)[: max(limit, 0)]


@lru_cache(_PROFILES_REMEMBERED)
def _weights(profile: str) -> dict[str, float]:
    terms = dict.fromkeys(tokenizer.terms(profile))
    return {term: 0.5 + _HALF_WEIGHT_AT / (_HALF_WEIGHT_AT + n) for n, term in enumerate(terms)}
