"""What a search returns, and the steps that docs and code searches share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from gitmcp.includes.inclusion import text_as_read
from gitmcp.search.scope import Glob, Scope
from gitmcp.snapshot import Corpus, Passage, Role
from gitmcp.stores.base import Hit, Selection

_SAME_PASSAGE, _SAME_WORDS = 0.85, 0.75


@dataclass(frozen=True)
class Results:
    """The ranked hits of one search."""

    hits: list[Hit]
    """Best first."""
    is_weak: bool = False
    """They may only be the nearest misses."""

    def above(self, share: float) -> list[Hit]:
        """The hits that have this share of the best score."""
        return list(takewhile(lambda hit: hit.score >= share * self.hits[0].score, self.hits))


def selections(
    corpus: Corpus, scope: Scope, limits: Sequence[int]
) -> Iterator[tuple[Selection, int]]:
    """The manual or source gets candidates of its own, so that no copies or tests crowd it out."""
    main = frozenset({Role.MAIN})
    path, among = ("", tuple(scope.paths)) if isinstance(scope, Glob) else (scope, ())
    for roles, limit in zip((main, frozenset(Role) - main), limits, strict=True):
        yield Selection(corpus, roles, path, among), limit


def fused(rankings: Sequence[list[Hit]]) -> list[Hit]:
    """Of several phrasings. Each counts alike, so one wrong guess cannot outvote the others."""
    if len(rankings) == 1:
        return rankings[0]
    scores: dict[Passage, float] = defaultdict(float)
    for hits in rankings:
        for passage, score in hits:
            scores[passage] += score / (hits[0].score or 1)
    return best_first(Hit(*each) for each in scores.items())


def best_first(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.score, hit.passage.path, hit.passage.start))


def distinct(hits: Iterable[Hit]) -> Iterator[Passage]:
    """The passages without those that repeat, or nearly repeat, a better one."""
    seen: list[_Shingles] = []
    for hit in hits:
        own = _Shingles(text_as_read(hit.passage))
        least, most = _SAME_WORDS * own.size, own.size / _SAME_WORDS
        if not any(own.is_like(other) for other in seen if least <= other.size <= most):
            seen.append(own)
            yield hit.passage


class _Shingles:
    """Pairs of words. Most texts differ in their words alone, so their pairs are never made."""

    def __init__(self, text: str) -> None:
        self._words = text.split()
        self._vocabulary = set(self._words)
        self.size = len(self._vocabulary)

    @cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        return set(zip(self._words, [*self._words[1:], ""], strict=False))

    def is_like(self, other: "_Shingles") -> bool:
        return overlap(self._vocabulary, other._vocabulary, _SAME_WORDS) and overlap(
            self._pairs, other._pairs, _SAME_PASSAGE
        )


def overlap(one: Set[object], other: Set[object], share: float) -> bool:
    """Whether their Jaccard index reaches that share."""
    shared = len(one & other)
    return shared >= share * (len(one) + len(other) - shared)
