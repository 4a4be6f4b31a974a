"""Choosing the repositories that a search of many should open, by their term filters.

Two rankings take turns. One looks for the repository whose subject the query is, and so favours
large manuals. The other looks for words that meet in a passage more than chance would have them
meet, which finds a single sentence in a small repository.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmcp.resources.repo import PublishedSnapshot
from gitmcp.search.code import code_terms
from gitmcp.search.filter_cache import FilterCache
from gitmcp.search.query import Query
from gitmcp.snapshot import Corpus
from gitmcp.stores.term_filter import GROUPS

Scores = NDArray[np.float64]

_MOST_TERMS = 64
"""Of one phrasing. A pasted stack trace must not take thousands of times the work."""
_TIED = 0.999
_BITS_OF_A_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)


class Shortlist(NamedTuple):
    """The repositories to open, and what is known of the others."""

    chosen: list[str]
    """The likeliest first."""
    as_likely: int = 0
    """How many of the others hold the query's words as well as any."""
    unfiltered: int = 0
    """How many were judged by their keywords alone, for want of a filter."""


def shortlist(
    filters: FilterCache,
    snapshots: Mapping[str, PublishedSnapshot],
    phrasings: Sequence[str],
    corpus: Corpus,
    limit: int,
    named: Collection[str] = (),
) -> Shortlist:
    """Only `snapshots`, which are by repository, have any effect on the weights.

    A vector may match where no word does, so places that are left are filled in the order given.
    """
    names = list(snapshots)
    if len(names) <= limit:
        return Shortlist(names)
    english = [term for text in phrasings for term in _terms(text, corpus, ())]
    found = filters.probe(list(snapshots.values()), corpus, english, " ".join(phrasings))
    together, subject, surprise = np.zeros((3, len(names)))
    for text in phrasings:
        bits = found.bits[:, found.columns(_terms(text, corpus, found.languages))]
        each = _scores(bits, found.passages)
        for total, scores in zip((together, subject, surprise), each, strict=True):
            total += scores / (scores.max() or 1)
    rankings = [np.argsort(-scores, kind="stable").tolist() for scores in (surprise, subject)]
    # A name may be a plain word that was not meant as one, so names get only half of the places.
    first = [row for row in rankings[1] if names[row] in named][: max(limit // 2, 1)]
    in_turn = chain(*zip(*(ranking[:limit] for ranking in rankings), strict=True))
    rows = list(dict.fromkeys(chain(first, in_turn)))[:limit]
    tied = (together > 0) & (together >= _TIED * together.max())
    as_likely = 0 if first else int(tied.sum() - tied[rows].sum())
    return Shortlist([names[row] for row in rows], as_likely, found.unfiltered)


def _terms(text: str, corpus: Corpus, languages: Sequence[str]) -> list[str]:
    query = Query.parse(text, languages)
    terms = code_terms(query) if corpus is Corpus.CODE else query.terms
    return list(dict.fromkeys(terms))[: _MOST_TERMS * (1 + len(languages))]


def _scores(bits: NDArray[np.uint16], passages: Scores) -> tuple[Scores, Scores, Scores]:
    """The weight of the terms in each repository's best group, and the two rankings' scores."""
    counts = np.bitwise_count(bits)
    weights = np.log1p(len(bits) * GROUPS / (counts.sum(axis=0) + 0.5))
    # A group may hold a term several times over, the likelier the more groups have it.
    holders = (-GROUPS * np.log1p(-np.arange(GROUPS + 1) / (GROUPS + 0.5)))[counts].sum(axis=0)
    rates = (holders + 0.5) / (passages.sum() + 1)
    by_chance = -np.expm1(-np.outer(np.maximum(passages / GROUPS, 1), rates))
    plain, surprising = np.zeros((2, len(bits), GROUPS), np.float32)
    for term in np.flatnonzero(counts.any(axis=0)):
        rows = np.flatnonzero(bits[:, term])
        groups = _BITS_OF_A_BYTE[bits[rows, term].view(np.uint8)].reshape(-1, GROUPS)
        plain[rows] += groups * weights[term]
        surprising[rows] -= groups * np.log(by_chance[rows, term, None])
    together = plain.max(axis=1)
    return together, together + plain.mean(axis=1), surprising.max(axis=1)
