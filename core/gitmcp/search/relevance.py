"""Telling a doubtful match from a good one. No measure does so surely, so none withholds a hit."""

from collections.abc import Sequence
from statistics import fmean

from gitmcp.analysis.passage_terms import terms_of
from gitmcp.search.query import Query
from gitmcp.search.results import best_first
from gitmcp.search.score_fusion import Candidates
from gitmcp.stores.base import Hit
from gitmcp.text.languages import ENGLISH

_UNRELATED = 0.25
"""Nonsense comes this near to some passage of any manual."""
_NEAR_ALONE, _NEAR_TOGETHER = 0.33, 0.4
"""Cosines. One phrasing may just be unlucky, so it takes less to be trusted."""
_LANGUAGES_TRIED = 3
_PASSAGES_READ = 5
_WORDS_IN_CODE = 0.4


def is_unrelated(found: Candidates) -> bool:
    """No passage shares a word with the query, or any of its meaning."""
    return not found.lexical and found.best_cosine < _UNRELATED


def is_weak(phrasings: Sequence[tuple[Candidates, Query]]) -> bool:
    """No passage is near in meaning, and none makes up for that by holding the query's words."""
    is_alone = len(phrasings) == 1
    cosine = fmean(found.best_cosine for found, _ in phrasings)
    if cosine >= (_NEAR_ALONE if is_alone else _NEAR_TOGETHER):
        return False
    # Words decide alone without vectors, and in a script that the default model does not read.
    is_foreign = any(c.isalpha() and not c.isascii() for c in phrasings[0][1].text)
    needed = 1 if cosine and not is_foreign else 0.3 if is_alone else 0.6
    return not any(_holds_words(best_first(f.lexical), query, needed) for f, query in phrasings)


def is_weak_code(phrasings: Sequence[tuple[list[Hit], Query]]) -> bool:
    """Terms match the parts of a name, so a name that does not exist has hits too."""

    def is_found(hits: list[Hit], query: Query) -> bool:
        if not query.is_name:
            return _holds_words(hits, query, _WORDS_IN_CODE)
        texts = (f"{c.path} {' '.join(c.trail)} {c.text}" for c, _ in hits[:_PASSAGES_READ])
        name = query.names[0][-1]
        is_plain = not query.identifiers and _holds_words(hits, query, 1)
        return is_plain or any(spelling(name) in spelling(text) for text in texts)

    return not any(is_found(*each) for each in phrasings)


def spelling(text: str) -> str:
    return text.lower().replace("_", "").replace("-", "")


def _holds_words(hits: list[Hit], query: Query, share: float) -> bool:
    """Whether one of the first passages has that share of the query's words."""
    languages = query.languages[:_LANGUAGES_TRIED] or (ENGLISH,)
    held = (set(terms_of(c, language)) for c, _ in hits[:_PASSAGES_READ] for language in languages)
    counts = (sum(not terms.isdisjoint(word) for word in query.words) for terms in held)
    return any(count >= share * len(query.words) for count in counts)
