"""Ranking the candidates of several snapshots as one set.

A store's keyword scores depend on its own snapshot: a word that is the whole subject of one
repository counts for least there. So candidates are scored again, on the counts of the pool.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from gitmcp.analysis.passage_terms import terms_of
from gitmcp.search.code import code_candidates, code_terms, rank_code
from gitmcp.search.docs import candidates
from gitmcp.search.query import Query
from gitmcp.search.relevance import is_unrelated, is_weak, is_weak_code
from gitmcp.search.repo_names import Named
from gitmcp.search.results import Results, fused, overlap, selections
from gitmcp.search.score_fusion import Candidates, rank_docs
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import Corpus, Passage, Role, Vector
from gitmcp.stores.base import Hit, Selection
from gitmcp.stores.bm25 import idf, term_score

_LANGUAGES_TRIED = 3
_RESCORED, _NEAREST = 21, 50
"""The most candidates of one repository, by keywords and by vector."""
_POOLED, _FEWEST = 160, 9
_COMPARED = 10
_ALIKE = 0.6
"""The share of words that two passages made from one template have in common."""
_RIVAL, _TIED = 0.5, 0.9
"""Of the best score."""


class MultiRepoSearch:
    """In its results a passage's path begins with its repository, which keeps namesakes apart."""

    def __init__(
        self, views: Sequence[SnapshotView], phrasings: Sequence[str], named: Named
    ) -> None:
        self._views = views
        self._named = {repository.lower(): terms for repository, terms in named.items()}
        languages = dict.fromkeys(code for view in views for code in view.manifest.languages)
        self._queries = [Query.parse(text, languages) for text in phrasings]
        self.origins: dict[Passage, tuple[SnapshotView, Passage]] = {}
        self._pool: dict[tuple[SnapshotView, int], Passage] = {}
        self._readings: dict[Passage, list[Counter[str]]] = {}

    def repositories_of(self, hits: Sequence[Hit]) -> list[str]:
        return list(dict.fromkeys(self.origins[c][0].manifest.repository for c, _ in hits))

    def is_named(self, passage: Passage) -> bool:
        """Whether the query names its repository."""
        return self._repository_of(passage) in self._named

    def has_variants(self, results: Results) -> bool:
        """Whether another repository answers as well as the best, in nearly the same words."""
        best, *others = (hit.passage for hit in results.above(_TIED))
        return any(
            self._repository_of(other) != self._repository_of(best)
            and other.text != best.text
            and _is_alike(other, [_words(best)])
            for other in others
        )

    def search_docs(self, vectors_for: Callable[[SnapshotView], Sequence[Vector]]) -> Results:
        pools = [Candidates([], []) for _ in self._queries]
        unembedded: set[Passage] = set()
        terms = [query.terms for query in self._queries]
        for view in self._views:
            vectors = vectors_for(view)
            each = self._candidates(view, Corpus.DOCS, terms, vectors)
            for found, pool in zip(each, pools, strict=True):
                if not is_unrelated(found):
                    own = [self._pooled(view, passage) for passage, _ in found.lexical]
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
        hits = self._without_look_alikes(fused([rank_docs(*pair, unembedded) for pair in pairs]))
        # In so large a pool, some passage holds a query's words by chance.
        best = hits and self._repository_of(hits[0].passage)
        judged = [
            (
                Candidates(
                    [h for h in f.lexical if self._repository_of(h.passage) == best], f.nearest
                ),
                q,
            )
            for f, q in pairs
        ]
        return Results(hits, is_weak(judged))

    def search_code(self) -> Results:
        plain = [query for query in self._queries if not query.phrases]
        pools: dict[str, list[Passage]] = {query.text: [] for query in self._queries}
        for view in self._views:
            each = self._candidates(view, Corpus.CODE, [code_terms(query) for query in plain])
            found = {query.text: own.lexical for query, own in zip(plain, each, strict=True)}
            for query in self._queries:
                if query.phrases:
                    found[query.text] = _leading(code_candidates(view.snapshot, query))
            for text, hits in found.items():
                pools[text] += [self._pooled(view, passage) for passage, _ in hits]
        rankings = [
            rank_code(self._rescored(pools[q.text], code_terms(q)), q) for q in self._queries
        ]
        is_weak = is_weak_code(list(zip(rankings, self._queries, strict=True)))
        return Results(self._without_look_alikes(fused(rankings)), is_weak)

    def _candidates(
        self,
        view: SnapshotView,
        corpus: Corpus,
        terms: Sequence[list[str]],
        vectors: Sequence[Vector] = (),
    ) -> list[Candidates]:
        """For each phrasing. More repositories give fewer each."""

        def parts(most: int) -> list[tuple[Selection, int]]:
            main = min(most, max(_POOLED // len(self._views), _FEWEST))
            return list(selections(corpus, "", (main, main // 3)))

        return candidates(view.snapshot, terms, parts(_RESCORED), vectors, parts(_NEAREST))

    def _repository_of(self, passage: Passage) -> str:
        return self.origins[passage][0].manifest.repository.lower()

    def _pooled(self, view: SnapshotView, passage: Passage) -> Passage:
        if (pooled := self._pool.get((view, passage.id))) is None:
            pooled = replace(passage, path=f"{view.manifest.repository}/{passage.path}")
            self._pool[view, passage.id], self.origins[pooled] = pooled, (view, passage)
        return pooled

    def _rescored(self, passages: list[Passage], terms: list[str]) -> list[Hit]:
        if not passages:
            return []
        counts = [self._counts(passage, terms) for passage in passages]
        # Every passage outside the pool is taken to lack the terms.
        total = sum(view.manifest.chunks for view in self._views)
        holders = Counter(term for found, _ in counts for term in found)
        weights = {term: idf(holders[term], total) for term in terms}
        average = sum(length for _, length in counts) / len(counts) or 1

        def score(passage: Passage, found: dict[str, int], length: int) -> float:
            # A passage seldom repeats the name of its repository, and is about it all the same.
            name = self._named.get(self._repository_of(passage), frozenset()).intersection(terms)
            own = (term_score(weights[t], found[t], length, average) for t in found.keys() - name)
            return math.fsum(chain(own, (weights[term] for term in name))) or 1e-9

        return [Hit(c, score(c, *each)) for c, each in zip(passages, counts, strict=True)]

    def _counts(self, pooled: Passage, terms: list[str]) -> tuple[dict[str, int], int]:
        """A passage's language is not stored, so the one that matches best is taken."""
        if pooled not in self._readings:
            view, passage = self.origins[pooled]
            tried = view.manifest.languages[: 1 if passage.text.isascii() else _LANGUAGES_TRIED]
            self._readings[pooled] = [Counter(terms_of(passage, code)) for code in tried]
        readings = (
            ({term: held[term] for term in terms if term in held}, held.total())
            for held in self._readings[pooled]
        )
        return max(readings, key=lambda reading: len(reading[0]))

    def _without_look_alikes(self, hits: list[Hit]) -> list[Hit]:
        """Once a named repository has answered, others' like or weak passages only mislead."""
        own = [c for c, _ in hits[:_COMPARED] if self.is_named(c)]
        if not own or own[0] is not hits[0].passage:
            return hits
        words = [_words(passage) for passage in own]
        return [
            hit
            for hit in hits
            if self.is_named(hit.passage)
            or (hit.score >= _RIVAL * hits[0].score and not _is_alike(hit.passage, words))
        ]


def _leading(hits: list[Hit]) -> list[Hit]:
    """Scoring again takes time, and one reply has room for few passages of each repository."""
    main = [hit for hit in hits if hit.passage.role is Role.MAIN]
    others = [hit for hit in hits if hit.passage.role is not Role.MAIN]
    return main[:_RESCORED] + others[: _RESCORED // 3]


def _words(passage: Passage) -> set[str]:
    return set(passage.text.split())


def _is_alike(passage: Passage, others: list[set[str]]) -> bool:
    words = _words(passage)
    return any(overlap(words, other, _ALIKE) for other in others)
