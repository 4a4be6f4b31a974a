"""Telling a question that a repository cannot answer from one that is only worded differently.

No one score does. A question is declined when several signs agree: no passage holds many of its
words, it uses words or names that the repository never does, and no passage is near in meaning.
"""

from gitmcp.analysis.passage_terms import terms_of
from gitmcp.search.query import Query
from gitmcp.search.results import best_first
from gitmcp.snapshot import Corpus
from gitmcp.stores.base import Hit, Snapshot
from gitmcp.text import tokenizer
from gitmcp.text.languages import ENGLISH

# The cosine below which a question is declined, by how foreign its words are.
_WITH_KNOWN_WORDS = 0.22
_WITH_AN_UNKNOWN_WORD = 0.29
_WITH_AN_UNKNOWN_NAME = 0.36
_WITH_UNKNOWN_NAME_AND_WORDS = 0.42

_FEWEST_PASSAGES = 150
"""A smaller repository lacks most words, so their absence says nothing."""
_PASSAGES_READ = 5
_WORDS_LOOKED_UP = 12


def is_relevant(snapshot: Snapshot, query: Query, lexical: list[Hit], nearest: list[Hit]) -> bool:
    cosine = max((hit.score for hit in nearest), default=None)
    if not lexical:
        return cosine is not None and cosine >= _WITH_AN_UNKNOWN_WORD
    if cosine is not None and cosine >= _WITH_UNKNOWN_NAME_AND_WORDS:
        return True
    best = [hit.passage for hit in best_first(lexical)[:_PASSAGES_READ]]
    manifest = snapshot.manifest
    # The thresholds hold for English, the only language that the default model reads.
    foreign = any(c.isalpha() and not c.isascii() for c in query.text + best[0].text)
    if foreign or manifest.languages[:1] != (ENGLISH,) or manifest.chunks < _FEWEST_PASSAGES:
        return True
    held = [set(terms_of(passage, ENGLISH)) for passage in best]
    covered = max(sum(not terms.isdisjoint(word) for word in query.words) for terms in held)
    if 3 * covered > 2 * len(query.words):
        return True

    seen, tokens = set().union(*held), query.tokens[:_WORDS_LOOKED_UP]
    if 2 * covered >= len(query.words):
        # Only an unknown name counts against it now, so the store is asked about no other word.
        if cosine is None or cosine >= _WITH_AN_UNKNOWN_NAME:
            return True
        return not any(_is_unknown(snapshot, name, seen) for name in filter(_is_name, tokens))

    unknown = [token for token in tokens if _is_unknown(snapshot, token, seen)]
    has_name = any(map(_is_name, unknown))
    if cosine is None:
        return not (has_name and len(unknown) > 1 and len(query.words) >= max(4, 3 * covered))
    if has_name:
        several = len(unknown) > 1
        return cosine >= (_WITH_UNKNOWN_NAME_AND_WORDS if several else _WITH_AN_UNKNOWN_NAME)
    # A paraphrase has unknown words too, but it also shares a few with its answer.
    strange = unknown and covered < 2
    return cosine >= (_WITH_AN_UNKNOWN_WORD if strange else _WITH_KNOWN_WORDS)


def _is_name(token: str) -> bool:
    return token[1:] != token[1:].lower() or token[0].isupper()


def _is_unknown(snapshot: Snapshot, token: str, seen: set[str]) -> bool:
    whole = tokenizer.terms(token)[-1:]
    return (
        not token.isdigit()
        and seen.isdisjoint(whole)
        and not any(snapshot.holds(term, Corpus.DOCS) for term in whole)
    )
