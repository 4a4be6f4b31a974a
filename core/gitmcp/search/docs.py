"""Ranking documentation: keyword and vector evidence, weighed by what each file is for."""

from itertools import chain

from gitmcp.search.query import Query
from gitmcp.search.relevance import is_relevant
from gitmcp.search.results import Results, selections
from gitmcp.search.score_fusion import Candidates, rank_docs
from gitmcp.snapshot import Corpus, Vector
from gitmcp.stores.base import Lexical, Nearest, Snapshot

_CANDIDATES = 50, 20


def search_docs(snapshot: Snapshot, query: Query, vector: Vector | None, path: str = "") -> Results:
    found = docs_candidates(snapshot, query, vector, path)
    return Results(
        rank_docs(found, query), is_relevant(snapshot, query, found.lexical, found.nearest)
    )


def docs_candidates(
    snapshot: Snapshot, query: Query, vector: Vector | None, path: str = ""
) -> Candidates:
    parts = list(selections(Corpus.DOCS, path, _CANDIDATES))
    lexical = [Lexical(query.terms, *part) for part in parts]
    nearest = [Nearest(vector, *part) for part in parts] if vector is not None else []
    found = snapshot.search([*lexical, *nearest])
    return Candidates(list(chain(*found[: len(parts)])), list(chain(*found[len(parts) :])))
