"""Telling a doubtful match from a good one. No measure does so surely, so none withholds a hit."""

from collections.abc import Sequence
from statistics import fmean

from gitmcp.analysis.passage_terms import terms_of
from gitmcp.search.query import Query
from gitmcp.search.results import best_first
from gitmcp.search.score_fusion import Candidates
from gitmcp.text.languages import ENGLISH

_UNRELATED = 0.25
"""Nonsense comes this near to some passage of any manual."""
_NEAR = 0.4
_PASSAGES_READ = 5


def is_unrelated(found: Candidates) -> bool:
    """No passage shares a word with the query, or any of its meaning."""
    return not found.lexical and best_cosine(found) < _UNRELATED


def is_weak(phrasings: Sequence[tuple[Candidates, Query]]) -> bool:
    """No passage is near in meaning, and none makes up for that by holding the query's words."""
    cosine = fmean(best_cosine(found) for found, _ in phrasings)
    if cosine >= _NEAR:
        return False
    needed = 1 if cosine else 1 / 3
    return all(coverage(*each) < needed for each in phrasings)


def best_cosine(found: Candidates) -> float:
    return max((hit.score for hit in found.nearest), default=0)


def coverage(found: Candidates, query: Query) -> float:
    """The largest share of the query's words that one of the best passages holds."""
    best = (hit.passage for hit in best_first(found.lexical)[:_PASSAGES_READ])
    held = (set(terms_of(passage, ENGLISH)) for passage in best)
    counts = (sum(not terms.isdisjoint(word) for word in query.words) for terms in held)
    return max(counts, default=0) / max(len(query.words), 1)
