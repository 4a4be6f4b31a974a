"""Ranking documentation: keyword and vector evidence, weighed by what each file is for."""

from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

from gitmcp.search.query import Query
from gitmcp.search.relevance import is_unrelated, is_weak
from gitmcp.search.results import Results, fused, selections
from gitmcp.search.scope import Scope
from gitmcp.search.score_fusion import Candidates, rank_docs
from gitmcp.snapshot import Corpus, Vector
from gitmcp.stores.base import Hit, Lexical, Nearest, Selection, Snapshot

_CANDIDATES = 50, 20

Parts = Sequence[tuple[Selection, int]]


def search_docs(
    snapshot: Snapshot,
    queries: Sequence[Query],
    vectors: Callable[[], Sequence[Vector]],
    scope: Scope = "",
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
    vectors: Callable[[], Sequence[Vector]] = tuple,
    by_vector: Parts = (),
) -> list[Candidates]:
    """For each phrasing. The keywords go first, since the vectors may still be in the making."""

    def found(requests: Sequence[Lexical | Nearest], step: int) -> list[list[Hit]]:
        each = snapshot.search(requests) if requests else []
        return [list(chain(*each[n : n + step])) for n in range(0, len(each), step or 1)]

    lexical = found([Lexical(own, *part) for own in terms for part in by_terms], len(by_terms))
    nearest = found([Nearest(v, *part) for v in vectors() for part in by_vector], len(by_vector))
    return [Candidates(one, other or []) for one, other in zip_longest(lexical, nearest)]
