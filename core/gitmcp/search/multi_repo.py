"""Ranking the candidates of several snapshots as one set.

A store's keyword scores depend on its own snapshot: a word that is the whole subject of one
repository counts for least there. So candidates are scored again, on the counts of the pool.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from gitmcp.analysis.passage_terms import terms_of
from gitmcp.search.code import code_candidates, code_terms, rank_code
from gitmcp.search.docs import docs_candidates
from gitmcp.search.query import Query
from gitmcp.search.relevance import is_relevant
from gitmcp.search.results import Results
from gitmcp.search.score_fusion import Candidates, rank_docs
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import Manifest, Passage, Role, Vector
from gitmcp.stores.base import Hit
from gitmcp.stores.bm25 import idf, term_score

_LANGUAGES_TRIED = 3
_RESCORED = 21


class MultiRepoSearch:
    """In its results a passage's path begins with its repository, which keeps namesakes apart."""

    def __init__(self, views: Sequence[SnapshotView], text: str) -> None:
        self._views = views
        languages = dict.fromkeys(code for view in views for code in view.manifest.languages)
        self._query = Query.parse(text, languages)
        self.origins: dict[Passage, tuple[SnapshotView, Passage]] = {}

    def search_docs(self, vector_for: Callable[[SnapshotView], Vector | None]) -> Results:
        lexical: list[Passage] = []
        nearest: list[Hit] = []
        unembedded: set[Passage] = set()
        for view in self._views:
            vector = vector_for(view)
            found = docs_candidates(view.snapshot, self._query, vector)
            if is_relevant(view.snapshot, self._query, found.lexical, found.nearest):
                own = [self._pooled(view, passage) for passage in _leading(found.lexical)]
                lexical += own
                unembedded.update(own if vector is None else ())
                nearest += (Hit(self._pooled(view, c), cosine) for c, cosine in found.nearest)
        pooled = Candidates(self._rescored(lexical, self._query.terms), nearest)
        hits = rank_docs(pooled, self._query, unembedded)
        return Results(hits, bool(hits))

    def search_code(self) -> Results:
        passages = [
            self._pooled(view, passage)
            for view in self._views
            for passage in _leading(code_candidates(view.snapshot, self._query))
        ]
        hits = rank_code(self._rescored(passages, code_terms(self._query)), self._query)
        return Results(hits, bool(hits))

    def _pooled(self, view: SnapshotView, passage: Passage) -> Passage:
        pooled = replace(passage, path=f"{view.manifest.repository}/{passage.path}")
        self.origins[pooled] = view, passage
        return pooled

    def _rescored(self, passages: list[Passage], terms: list[str]) -> list[Hit]:
        if not passages:
            return []
        counts = [_counts(self.origins[c][0].manifest, c, terms) for c in passages]
        # Every passage outside the pool is taken to lack the terms.
        total = sum(view.manifest.chunks for view in self._views)
        holders = Counter(term for found, _ in counts for term in found)
        weights = {term: idf(number, total) for term, number in holders.items()}
        average = sum(length for _, length in counts) / len(counts) or 1

        def score(found: dict[str, int], length: int) -> float:
            return sum(term_score(weights[t], n, length, average) for t, n in found.items()) or 1e-9

        return [Hit(passage, score(*each)) for passage, each in zip(passages, counts, strict=True)]


def _leading(hits: list[Hit]) -> list[Passage]:
    """Scoring again takes time, and one reply has room for few passages of each repository."""
    main = [passage for passage, _ in hits if passage.role is Role.MAIN]
    others = [passage for passage, _ in hits if passage.role is not Role.MAIN]
    return main[:_RESCORED] + others[: _RESCORED // 3]


def _counts(manifest: Manifest, passage: Passage, terms: list[str]) -> tuple[dict[str, int], int]:
    """A passage's language is not stored, so the one that matches best is taken."""
    readings = []
    for language in manifest.languages[: 1 if passage.text.isascii() else _LANGUAGES_TRIED]:
        held = Counter(terms_of(passage, language))
        readings.append(({term: held[term] for term in terms if term in held}, held.total()))
    return max(readings, key=lambda reading: len(reading[0]))
