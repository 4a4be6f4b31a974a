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
_PASSAGES_BEHIND = -GROUPS * np.log1p(-np.arange(GROUPS + 1) / (GROUPS + 0.5))
"""For each number of groups that hold a term, the likely number of passages that do."""
_BITS_OF_A_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)


class Shortlist(NamedTuple):
    """The repositories to open, and what is known of the others."""

    chosen: list[str]
    """The likeliest first."""
    also_matching: Sequence[str] = ()
    """Those of the others that may have all of the query's words in one passage."""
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
    # A term counts once for each phrasing that has it.
    repeats = np.zeros(found.bits.shape[1])
    for text in phrasings:
        repeats[found.columns(_terms(text, corpus, found.languages))] += 1
    scores = _scores(found.bits, repeats, found.passages)
    surprise, subject = (np.argsort(-each, kind="stable").tolist() for each in scores)
    # A name may be a plain word that was not meant as one, so names get only half of the places.
    first = [row for row in subject if names[row] in named][: max(limit // 2, 1)]
    in_turn = chain(*zip(surprise[:limit], subject[:limit], strict=True))
    rows = list(dict.fromkeys(chain(first, in_turn)))[:limit]
    own_words = found.bits[:, found.columns(_terms(phrasings[0], Corpus.DOCS, ()))]
    matching = np.bitwise_and.reduce(own_words, axis=1).astype(bool) & own_words.any(axis=1)
    matching[rows] = False
    rivals = [names[row] for row in subject if matching[row]]
    return Shortlist([names[row] for row in rows], rivals, found.unfiltered)


def _terms(text: str, corpus: Corpus, languages: Sequence[str]) -> list[str]:
    query = Query.parse(text, languages)
    terms = code_terms(query) if corpus is Corpus.CODE else query.terms
    return list(dict.fromkeys(terms))[: _MOST_TERMS * (1 + len(languages))]


def _scores(bits: NDArray[np.uint16], repeats: Scores, passages: Scores) -> tuple[Scores, Scores]:
    """By surprise and by subject. Each goes by a repository's best group of passages."""
    counts = np.bitwise_count(bits)
    rarity = np.log1p(len(bits) * GROUPS / (counts.sum(axis=0) + 0.5))
    rates = (_PASSAGES_BEHIND[counts].sum(axis=0) + 0.5) / (passages.sum() + 1)
    group_sizes = np.maximum(passages / GROUPS, 1)
    surprise, subject = np.zeros((2, len(bits), GROUPS))
    for term in np.flatnonzero(counts.any(axis=0)):
        rows = np.flatnonzero(bits[:, term])
        held = _BITS_OF_A_BYTE[bits[rows, term].view(np.uint8)].reshape(-1, GROUPS) * repeats[term]
        by_chance = -np.expm1(-rates[term] * group_sizes[rows, None])
        surprise[rows] -= held * np.log(by_chance)
        subject[rows] += held * rarity[term]
    return surprise.max(axis=1), subject.max(axis=1) + subject.mean(axis=1)
