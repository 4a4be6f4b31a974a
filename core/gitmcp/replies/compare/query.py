"""What a comparison's `query` asks for."""

import re
from collections.abc import Callable

from gitmcp.text import tokenizer
from gitmcp.text.languages import ENGLISH_FUNCTION_WORDS

Filter = Callable[[str], bool]

_ASKS_FOR_EVERYTHING = frozenset(
    tokenizer.terms("change breaking new removed added upgrade migrate version between since api")
)


def asks_for_breaks(query: str) -> bool:
    return re.search(r"(?i)\b(break(s|ing)?|incompatib\w+)\b", query) is not None


def filter_of(query: str) -> Filter | None:
    """Passes a text that holds any word of the query; of an identifier, every part."""
    words = [
        set(tokenizer.terms(token)[:-1] or tokenizer.terms(token))
        for token in tokenizer.tokens(query)
        if token.lower() not in ENGLISH_FUNCTION_WORDS
    ]
    words = [word for word in words if not word <= _ASKS_FOR_EVERYTHING]
    if not words:
        return None

    def wanted(text: str) -> bool:
        terms = set(tokenizer.terms(text))
        return any(word <= terms for word in words)

    return wanted
