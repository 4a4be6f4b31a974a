"""What a search returns, and the steps that docs and code searches share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gitmcp.includes.inclusion import text_as_read
from gitmcp.search.scope import Glob, Scope
from gitmcp.snapshot import Corpus, Passage, Role
from gitmcp.stores.base import Hit, Selection

_SAME_PASSAGE = 0.85


@dataclass(frozen=True)
class Results:
    """The ranked hits of one search."""

    hits: list[Hit]
    """Best first."""
    is_weak: bool = False
    """They may only be the nearest misses."""

    def above(self, share: float) -> list[Hit]:
        """The hits that have this share of the best score."""
        return [hit for hit in self.hits if hit.score >= share * self.hits[0].score]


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
    seen: list[set[tuple[str, str]]] = []
    for hit in hits:
        words = text_as_read(hit.passage).split()
        pairs = set(zip(words, [*words[1:], ""], strict=True))
        if not any(_alike(pairs, other) for other in seen):
            seen.append(pairs)
            yield hit.passage


def _alike(one: set[tuple[str, str]], other: set[tuple[str, str]]) -> bool:
    shared = len(one & other)
    return shared >= _SAME_PASSAGE * (len(one) + len(other) - shared)
