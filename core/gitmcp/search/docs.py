"""Ranking documentation: keyword and vector evidence, weighed by what each file is for."""

from collections.abc import Sequence
from itertools import chain, islice, zip_longest

from gitmcp.search.query import Query
from gitmcp.search.relevance import is_unrelated, is_weak
from gitmcp.search.results import Results, fused, selections
from gitmcp.search.scope import Scope
from gitmcp.search.score_fusion import Candidates, rank_docs
from gitmcp.snapshot import Corpus, Vector
from gitmcp.stores.base import Lexical, Nearest, Selection, Snapshot

_CANDIDATES = 50, 20

Parts = Sequence[tuple[Selection, int]]


def search_docs(
    snapshot: Snapshot, queries: Sequence[Query], vectors: Sequence[Vector], scope: Scope = ""
) -> Results:
    """The queries are phrasings of one question. There is a vector for each, or for none."""
    parts = list(selections(Corpus.DOCS, scope, _CANDIDATES))
    found = candidates(snapshot, [query.terms for query in queries], parts, vectors, parts)
    pairs = list(zip(found, queries, strict=True))
    rankings = [rank_docs(*pair) for pair in pairs if not is_unrelated(pair[0])]
    return Results(fused(rankings), is_weak(pairs)) if rankings else Results([])


def candidates(
    snapshot: Snapshot,
    terms: Sequence[Sequence[str]],
    by_terms: Parts,
    vectors: Sequence[Vector] = (),
    by_vector: Parts = (),
) -> list[Candidates]:
    """For each phrasing, from one call to the store."""
    requests: list[Lexical | Nearest] = [Lexical(own, *part) for own in terms for part in by_terms]
    requests += [Nearest(vector, *part) for vector in vectors for part in by_vector]
    found = iter(snapshot.search(requests))
    lexical = [list(chain(*islice(found, len(by_terms)))) for _ in terms]
    nearest = [list(chain(*islice(found, len(by_vector)))) for _ in vectors]
    return [Candidates(one, other or []) for one, other in zip_longest(lexical, nearest)]
