"""Fusing keyword and vector scores into one ranking of documentation."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from gitmcp.includes.inclusion import text_as_read
from gitmcp.search.query import Query
from gitmcp.search.results import best_first
from gitmcp.snapshot import Passage, Role
from gitmcp.stores.base import Hit

_ROLE_WEIGHTS = {
    Role.MAIN: 1.0,
    Role.EXAMPLE: 0.8,
    Role.CHANGELOG: 0.7,
    Role.PROJECT: 0.7,
    Role.REFERENCE: 0.65,
    Role.ARCHIVE: 0.55,
    Role.TRANSLATION: 0.55,
    Role.TEST: 0.5,
}
_ASKED_FOR = 0.95
"""The weight of a changelog when the query is about changes."""
_STANDING_IN = 0.85
"""The weight of a docstring when the manual offers few candidates."""
_THIN_MANUAL = 30
_ABOUT_CHANGES = re.compile(
    r"\b(change ?log|changed|release(d|s| notes?)\b|deprecat|removed|migrat|upgrad|breaking"
    r"|what'?s new|(?<!\.)v?\d+\.\d+(\.\d+)?\b(?!\.\d))",
    re.IGNORECASE,
)
_VECTOR_SHARE = 0.55
_COSINE_RANGE = 0.3
"""This far below the best cosine, a vector is no evidence."""
_FROM_NEIGHBOUR = 0.1
_FROM_PAGE = 0.15
_FOR_IDENTIFIER = 0.4
_FOR_QUOTED_TEXT = 0.5


@dataclass(frozen=True)
class Candidates:
    """What a store found by keywords and by vector, before fusion."""

    lexical: list[Hit]
    nearest: list[Hit]

    @cached_property
    def best_cosine(self) -> float:
        return max([hit.score for hit in self.nearest], default=0)


def rank_docs(found: Candidates, query: Query, unembedded: Collection[Passage] = ()) -> list[Hit]:
    """Keywords speak alone for `unembedded`: passages of repositories that have no vectors yet."""
    passages = {(c.path, c.id): c for c, _ in (*found.lexical, *found.nearest)}
    weights = dict(_ROLE_WEIGHTS)
    if _ABOUT_CHANGES.search(query.text):
        weights[Role.CHANGELOG] = _ASKED_FOR
    if [c.role for c in passages.values()].count(Role.MAIN) < _THIN_MANUAL:
        weights[Role.REFERENCE] = _STANDING_IN

    scores = dict.fromkeys(passages, 0.0)
    best_lexical = max([score * weights[c.role] for c, score in found.lexical], default=1)
    is_exact = bool(query.identifiers or query.phrases)
    for c, score in found.lexical:
        share = 1 if not found.nearest or (unembedded and c in unembedded) else 1 - _VECTOR_SHARE
        scores[c.path, c.id] += share * score / best_lexical + (is_exact and _exactness(c, query))
    best_cosine = found.best_cosine
    for c, cosine in found.nearest:
        if (nearness := 1 - (best_cosine - cosine) / _COSINE_RANGE) > 0:
            scores[c.path, c.id] += _VECTOR_SHARE * nearness
    weighed = {place: scores[place] * weights[c.role] for place, c in passages.items()}
    return best_first(map(Hit, passages.values(), _in_context(weighed)))


def _exactness(passage: Passage, query: Query) -> float:
    """Terms match an identifier's parts anywhere, and a vector hardly sees it."""
    text = text_as_read(passage)
    spelt = [identifier in text for identifier in query.identifiers]
    share = sum(spelt) / max(len(query.words), 1)
    return _FOR_IDENTIFIER * share + _FOR_QUOTED_TEXT * query.is_quoted_in(text)


def _in_context(scores: dict[tuple[str, int], float]) -> Iterator[float]:
    """An answer often stands beside the words that were matched, on a page about the subject."""
    pages: dict[str, dict[int, float]] = defaultdict(dict)
    for (path, number), score in scores.items():
        pages[path][number] = score
    of_page = {path: sum(sorted(page.values())[-3:]) / 3 for path, page in pages.items()}
    for (path, number), score in scores.items():
        neighbour = max(pages[path].get(number - 1, 0), pages[path].get(number + 1, 0))
        yield score + (_FROM_NEIGHBOUR * neighbour + _FROM_PAGE * of_page[path])
