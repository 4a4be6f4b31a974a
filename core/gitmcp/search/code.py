"""Ranking code: definitions before uses, and source before tests and examples."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from gitmcp.analysis.passage_terms import definition_term
from gitmcp.search.query import Query
from gitmcp.search.relevance import is_weak_code, spelling
from gitmcp.search.results import Results, best_first, fused, selections
from gitmcp.search.scope import Scope
from gitmcp.snapshot import Corpus, Passage, Role
from gitmcp.stores.base import Hit, Lexical, Snapshot
from gitmcp.text import tokenizer
from gitmcp.text.tokenizer import joined

_CANDIDATES = 80, 30
_CANDIDATES_FOR_QUOTED_TEXT = 200, 2000
_ROLE_WEIGHTS = {Role.MAIN: 1.0, Role.EXAMPLE: 0.5, Role.ARCHIVE: 0.5, Role.PROJECT: 0.5}
_OTHER_ROLES = 0.4
_ASKED_FOR = 0.9
"""The weight of tests, examples or an old version when the query names them."""

_FOR_FILE_NAME = 0.6
_FOR_FOLDER_NAME = 0.3
_FOR_SYMBOL_WORDS = 0.2
_FOR_NAME_IN_QUESTION = 0.3
_FROM_FILE = 0.5
_SAME_FILE_AGAIN = 0.6
_DEFINES, _SPELT_ALIKE, _OUTERMOST, _OWNED = 2, 2, 1, 4
_SHORTEST_ABBREVIATION = 3


def search_code(snapshot: Snapshot, queries: Sequence[Query], scope: Scope = "") -> Results:
    """The queries are phrasings of one question."""
    rankings = [rank_code(code_candidates(snapshot, query, scope), query) for query in queries]
    return Results(fused(rankings), is_weak_code(list(zip(rankings, queries, strict=True))))


def code_candidates(snapshot: Snapshot, query: Query, scope: Scope = "") -> list[Hit]:
    if query.phrases:
        return _holding_phrases(snapshot, query, scope)
    parts = selections(Corpus.CODE, scope, _CANDIDATES)
    found = snapshot.search([Lexical(code_terms(query), *part) for part in parts])
    return [hit for hits in found for hit in hits]


def code_terms(query: Query) -> list[str]:
    return query.terms + [definition_term(name[-1]) for name in query.names]


def rank_code(found: list[Hit], query: Query) -> list[Hit]:
    best = max((hit.score for hit in found), default=1)
    files: dict[str, list[Hit]] = defaultdict(list)
    for passage, score in found:
        files[passage.path].append(Hit(passage, score / best + _symbol_evidence(passage, query)))
    hits = []
    for path, own in files.items():
        scores = sorted((hit.score for hit in own), reverse=True)
        evidence = _FROM_FILE * sum(scores[:3]) / 3 + _path_evidence(path, query)
        weight = _weight(own[0].passage, query)
        hits += [Hit(passage, (score + evidence) * weight) for passage, score in own]
    hits = _spread(best_first(hits))
    return _definitions_then_uses(hits, query) if query.is_name else hits


def _holding_phrases(snapshot: Snapshot, query: Query, scope: Scope) -> list[Hit]:
    """A store matches terms in any order, so its candidates are read for the exact text."""
    terms = list(dict.fromkeys(query.terms + tokenizer.terms(" ".join(query.phrases))))
    found: list[Hit] = []
    for selection, _ in selections(Corpus.CODE, scope, _CANDIDATES):
        for limit in _CANDIDATES_FOR_QUOTED_TEXT:
            hits = snapshot.lexical(terms, selection, limit)
            exact = [hit for hit in hits if query.is_quoted_in(hit.passage.text)]
            if exact or len(hits) < limit:
                break
        found += exact
    return found


def _symbol_evidence(passage: Passage, query: Query) -> float:
    """Whether what the passage defines is named by the query, whole or in words."""
    if not passage.symbols:
        return 0
    parts = set(tokenizer.terms(passage.symbols[0]))
    matched = sum(not parts.isdisjoint(word) for word in query.words)
    in_words = matched / max(len(parts) - 1, min(len(query.words), 2), matched, 1)
    return _FOR_SYMBOL_WORDS * in_words + _FOR_NAME_IN_QUESTION * bool(_defines(passage, query))


def _path_evidence(path: str, query: Query) -> float:
    folder, name = posixpath.split(path)
    stem, parent = name.partition(".")[0], posixpath.basename(folder)
    return _FOR_FILE_NAME * _named(stem, query) + _FOR_FOLDER_NAME * _named(parent, query)


def _named(name: str, query: Query) -> float:
    """The share of a file name's words that the query holds. `auth` stands for `authentication`."""
    terms = tokenizer.terms(name)
    if not terms or terms[-1] in query.terms:
        return float(bool(terms))
    parts = terms[:-1] or terms
    return sum(
        any(
            term == part or (len(part) >= _SHORTEST_ABBREVIATION and term.startswith(part))
            for term in query.terms
        )
        for part in parts
    ) / len(parts)


def _weight(passage: Passage, query: Query) -> float:
    if passage.role is Role.MAIN:
        return 1
    tokens = {token.lower().removesuffix("s") for token in query.tokens}
    versions = {t for t in tokens if t[-1:].isdigit()}.intersection(passage.path.split("/"))
    asked = versions if passage.role is Role.ARCHIVE else passage.role.value in tokens
    return _ASKED_FOR if asked else _ROLE_WEIGHTS.get(passage.role, _OTHER_ROLES)


def _spread(hits: list[Hit]) -> list[Hit]:
    """A second place to look is worth more than a second passage from the first."""
    taken: Counter[str] = Counter()
    spread = []
    for passage, score in hits:
        spread.append(Hit(passage, score * _SAME_FILE_AGAIN ** min(taken[passage.path], 3)))
        taken[passage.path] += 1
    return best_first(spread)


def _definitions_then_uses(hits: list[Hit], query: Query) -> list[Hit]:
    """In tiers: definitions, uses, then other spellings, then parts of the name."""
    name = joined(query.names[0][-1])
    uses = {
        passage for passage, _ in hits if name in spelling("".join((passage.text, *passage.trail)))
    }
    sureties = {passage: surety for passage, _ in hits if (surety := _defines(passage, query))}
    if any(passage.role is Role.MAIN for passage in uses):
        sureties = {c: surety for c, surety in sureties.items() if c.role is not Role.TEST}
    if any(surety >= _DEFINES + _SPELT_ALIKE for surety in sureties.values()):
        sureties = {c: s for c, s in sureties.items() if s >= _DEFINES + _SPELT_ALIKE}

    spelt = re.compile(rf"(?<!\w){re.escape(query.names[0][-1])}(?!\w)")
    scores = {}
    for passage, score in hits:
        share = score / hits[0].score
        if passage in sureties:
            scores[passage] = 1 + (sureties[passage] * _weight(passage, query) + share) / 20
        elif spelt.search(passage.text) or spelt.search(posixpath.basename(passage.path)):
            scores[passage] = 0.4 + 0.6 * share
        else:
            scores[passage] = 0.2 + 0.2 * share if passage in uses else 0.15 * share
    # A class's first member is mostly its constructor, which belongs to its signature.
    if best := max(sureties, key=scores.__getitem__, default=None):
        for passage in uses:
            follows = passage.path == best.path and passage.id == best.id + 1
            if follows and best.trail and passage.trail[: len(best.trail)] == best.trail:
                scores[passage] = scores[best]
    return best_first(Hit(passage, score) for passage, score in scores.items())


def _defines(passage: Passage, query: Query) -> float:
    """How surely the passage is the definition of a name in the query."""
    surety = 0.0
    for *owners, name in query.names:
        if joined(name) in map(joined, passage.symbols):
            owned = bool(owners) and joined(owners[-1]) in map(joined, passage.trail)
            exact = name.lstrip("$") in (symbol.lstrip("$") for symbol in passage.symbols)
            outermost = not owners and len(passage.trail) <= 1
            surety = max(
                surety, _DEFINES + _SPELT_ALIKE * exact + _OUTERMOST * outermost + _OWNED * owned
            )
    return surety
