"""Ranking documentation: keyword and vector evidence, weighed by what each file is for."""

from collections.abc import Sequence
from itertools import chain

from gitmcp.search.query import Query
from gitmcp.search.relevance import is_unrelated, is_weak
from gitmcp.search.results import Results, fused, selections
from gitmcp.search.scope import Scope
from gitmcp.search.score_fusion import Candidates, rank_docs
from gitmcp.snapshot import Corpus, Vector
from gitmcp.stores.base import Hit, Lexical, Nearest, Snapshot

_CANDIDATES = 50, 20


def search_docs(
    snapshot: Snapshot, queries: Sequence[Query], vectors: Sequence[Vector], scope: Scope = ""
) -> Results:
    """The queries are phrasings of one question. There is a vector for each, or for none."""
    found = docs_candidates(snapshot, queries, vectors, scope)
    pairs = list(zip(found, queries, strict=True))
    rankings = [rank_docs(*pair) for pair in pairs if not is_unrelated(pair[0])]
    return Results(fused(rankings), is_weak(pairs)) if rankings else Results([])


def docs_candidates(
    snapshot: Snapshot, queries: Sequence[Query], vectors: Sequence[Vector], scope: Scope = ""
) -> list[Candidates]:
    """For each query, from one call to the store."""
    parts = list(selections(Corpus.DOCS, scope, _CANDIDATES))
    lexical = [Lexical(query.terms, *part) for query in queries for part in parts]
    nearest = [Nearest(vector, *part) for vector in vectors for part in parts]
    found = snapshot.search([*lexical, *nearest])

    def of(first: int) -> list[Hit]:
        return list(chain(*found[first : first + len(parts)]))

    return [Candidates(of(n), of(len(lexical) + n)) for n in range(0, len(lexical), len(parts))]
