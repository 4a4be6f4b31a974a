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
from gitmcp.search.relevance import is_unrelated, is_weak
from gitmcp.search.results import Results, fused
from gitmcp.search.score_fusion import Candidates, rank_docs
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import Manifest, Passage, Role, Vector
from gitmcp.stores.base import Hit
from gitmcp.stores.bm25 import idf, term_score

_LANGUAGES_TRIED = 3
_RESCORED = 21


class MultiRepoSearch:
    """In its results a passage's path begins with its repository, which keeps namesakes apart."""

    def __init__(self, views: Sequence[SnapshotView], phrasings: Sequence[str]) -> None:
        self._views = views
        languages = dict.fromkeys(code for view in views for code in view.manifest.languages)
        self._queries = [Query.parse(text, languages) for text in phrasings]
        self.origins: dict[Passage, tuple[SnapshotView, Passage]] = {}

    def search_docs(self, vectors_for: Callable[[SnapshotView], Sequence[Vector]]) -> Results:
        pools = [Candidates([], []) for _ in self._queries]
        unembedded: set[Passage] = set()
        for view in self._views:
            vectors = vectors_for(view)
            each = docs_candidates(view.snapshot, self._queries, vectors)
            for found, pool in zip(each, pools, strict=True):
                if not is_unrelated(found):
                    own = [self._pooled(view, passage) for passage in _leading(found.lexical)]
                    pool.lexical.extend(Hit(passage, 0) for passage in own)
                    unembedded.update(() if vectors else own)
                    pool.nearest.extend(Hit(self._pooled(view, c), cos) for c, cos in found.nearest)
        pairs = [
            (
                Candidates(self._rescored([c for c, _ in pool.lexical], query.terms), pool.nearest),
                query,
            )
            for pool, query in zip(pools, self._queries, strict=True)
        ]
        return Results(fused([rank_docs(*pair, unembedded) for pair in pairs]), is_weak(pairs))

    def search_code(self) -> Results:
        return Results(fused([self._code(query) for query in self._queries]))

    def _code(self, query: Query) -> list[Hit]:
        passages = [
            self._pooled(view, passage)
            for view in self._views
            for passage in _leading(code_candidates(view.snapshot, query))
        ]
        return rank_code(self._rescored(passages, code_terms(query)), query)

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
