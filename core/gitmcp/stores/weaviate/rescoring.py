"""Scoring the server's candidates as the embedded store would.

The server's BM25 takes every object of the tenant for its corpus. In a repository that is mostly
code, a word found in every document would seem rare. So the server picks candidates, and they are
scored here from the writer's counts.
"""

from collections.abc import Mapping

from gitmcp.stores.bm25 import idf, term_score
from gitmcp.stores.weaviate.layout import CorpusSummary

_MOST_REPEATS = 64
EXTRA_CANDIDATES = 10
"""The server's order differs from ours by rounding and ties. Each candidate costs it a decode."""


class Bm25Query:
    """A query's terms, weighted for the server and for scoring its candidates."""

    def __init__(self, frequencies: Mapping[str, int], corpus: CorpusSummary, objects: int) -> None:
        """`frequencies` gives, for each term, the number of the corpus's passages that hold it."""
        self._average_length = corpus.terms / corpus.chunks
        self._weights = {term: idf(n, corpus.chunks) for term, n in frequencies.items()}
        self._corrections = {
            term: self._weights[term] / idf(n, objects) for term, n in frequencies.items()
        }

    def for_server(self) -> str:
        """The server multiplies a term's weight by its repeats, which brings it near to ours."""
        scale = _MOST_REPEATS / max(self._corrections.values())
        return " ".join(
            term
            for term, correction in self._corrections.items()
            for _ in range(max(1, round(correction * scale)))
        )

    def score(self, stored_terms: str) -> float:
        terms = stored_terms.split(" ")
        return sum(
            term_score(weight, count, len(terms), self._average_length)
            for term, weight in self._weights.items()
            if (count := terms.count(term))
        )
