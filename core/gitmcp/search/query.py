"""A query, analysed once for every step of a search."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from gitmcp.text import tokenizer
from gitmcp.text.languages import ENGLISH_FUNCTION_WORDS

_IDENTIFIER = re.compile(r"[^\W\d][\w$]*(?:(?:\.|::|#|->)[^\W\d][\w$]*)*")
_LOOKS_LIKE_CODE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|_|\.|::|#|->")
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”')
_ASKS_FOR_DEFINITION = frozenset(
    {"def", "class", "function", "func", "fn", "struct", "interface", "type", "method", "const"}
)


@dataclass(frozen=True)
class Query:
    """The words, identifiers and quoted phrases of a query."""

    text: str
    words: list[list[str]]
    """For each meaningful word, the terms that match it."""
    names: list[tuple[str, ...]]
    """The identifiers in it, each split at its dots: `("Client", "send")`."""
    phrases: list[str]
    """What stood in double quotes."""
    languages: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str, languages: Iterable[str]) -> Self:
        names = names_in(text)
        phrases = [straight or curly for straight, curly in _QUOTED.findall(text)]
        known = tuple(languages)
        return cls(text, tokenizer.query_words(text, known), names, phrases, known)

    @cached_property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(term for word in self.words for term in word))

    @cached_property
    def tokens(self) -> list[str]:
        """The meaningful words as they were written, the first without a sentence's capital."""
        written = tokenizer.tokens(self.text[:1].lower() + self.text[1:])
        return [t for t in dict.fromkeys(written) if t.lower() not in ENGLISH_FUNCTION_WORDS]

    @cached_property
    def identifiers(self) -> list[str]:
        """The last part of each name that could not be a plain word."""
        return [name[-1] for name in self.names if _LOOKS_LIKE_CODE.search(name[-1])]

    @property
    def is_name(self) -> bool:
        """Whether it asks for one identifier and nothing else."""
        return len(_identifiers(self.text)) == 1 and not self.phrases

    def is_quoted_in(self, text: str) -> bool:
        return bool(self.phrases) and all(phrase in text for phrase in self.phrases)


def names_in(text: str) -> list[tuple[str, ...]]:
    found = _identifiers(text)
    return [
        tuple(re.split(r"\.|::|#|->", name))
        for position, name in enumerate(found)
        if len(found) == 1 or _LOOKS_LIKE_CODE.search(name) or _is_proper(name, position)
    ]


def _identifiers(text: str) -> list[str]:
    found = _IDENTIFIER.findall(text)
    return [name for name in found if name not in _ASKS_FOR_DEFINITION] or found


def _is_proper(name: str, position: int) -> bool:
    return position > 0 and len(name) > 2 and name.istitle()
