"""Text to search terms. Stores see only these, so they all match alike.

An identifier yields its parts and their join, so `max_retries` and `maxRetries` meet. A word is
stemmed by its passage's language, and a query's by each language of the snapshot. Scripts written
without spaces, and languages with no stemmer, are matched by runs of characters.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex
import Stemmer

from gitmcp.text.languages import ENGLISH, ENGLISH_FUNCTION_WORDS

VERSION = 5
"""Raise it when terms or passages change: snapshots are then rebuilt."""

# By ISO 639 code, which is a name that Snowball knows each stemmer by.
_LATIN_CODES = "en de fr es pt it nl sv da fi no hu ro tr pl cs ca eu et lt id ga eo sr"
_RELATIVES = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr", "ms": "id"}
_LATIN_STEMMERS = {code: code for code in _LATIN_CODES.split()} | _RELATIVES
_OTHER_STEMMERS = {c: c for c in ("ru", "el", "ar", "fa", "hi", "ne", "ta", "hy", "yi", "sr")}
_SCRIPT_LANGUAGES = {
    "CYRILLIC": "ru",
    "GREEK": "el",
    "ARABIC": "ar",
    "DEVANAGARI": "hi",
    "TAMIL": "ta",
    "ARMENIAN": "hy",
}
_NON_LATIN_LANGUAGES = frozenset(
    {*_OTHER_STEMMERS, "zh", "ja", "ko", "th", "lo", "km", "my", "he", "uk", "bg", "be", "mk"}
    | {"kk", "mn", "ka", "bn", "te", "kn", "ml", "gu", "pa", "mr", "si", "ur", "am", "wuu", "yue"}
) - {"sr"}

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_TOKEN = regex.compile(rf"[{_UNSPACED}]+|[\w--[{_UNSPACED}]]+", regex.V1)
_ASCII_TOKEN = re.compile(r"\w+")
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}]")
_PART = regex.compile(
    r"\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{L}\p{M}--\p{Lu}]+|\p{N}+", regex.V1
)
_IS_LATIN = regex.compile(r"\p{Latin}")
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}])\p{Mn}+")
_INVISIBLE = re.compile("[\u00ad\u200c\u200d\u2060\ufeff]")
_LONGEST_TOKEN = 80
_SHORTEST_MEAN_PART = 4

_stemmers = threading.local()


def terms(text: str, language: str = ENGLISH) -> list[str]:
    return [term for token in tokens(text) for term in _token_terms(token, language)]


def query_words(query: str, languages: Iterable[str] = ()) -> list[list[str]]:
    """For each word of the query that carries meaning, the terms that would match it."""
    every = tokens(query)
    meaningful = [token for token in every if token.lower() not in ENGLISH_FUNCTION_WORDS] or every
    codes = (ENGLISH, *languages)
    return [
        list(dict.fromkeys(found))
        for token in dict.fromkeys(meaningful)
        if (found := [term for code in codes for term in _token_terms(token, code)])
    ]


def tokens(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    return _TOKEN.findall(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)))


def joined(identifier: str) -> str:
    """One spelling for an identifier in any naming style."""
    return "".join(filter(str.isalnum, identifier)).lower()


@lru_cache(maxsize=100_000)
def _token_terms(token: str, language: str) -> tuple[str, ...]:
    if _IS_UNSPACED.match(token):
        # One ideograph or Korean syllable can be a word; other characters count in pairs.
        singles = [c for c in token if c >= "\u3400" or len(token) == 1]
        return (*singles, *_runs(token, 2))
    parts = _PART.findall(token)
    if len(token) > _LONGEST_TOKEN:
        # A long name has words in it, where a hash or base64 has only scraps.
        is_name = (
            len(parts) * _SHORTEST_MEAN_PART <= len(token) and max(map(len, ["", *parts])) < 30
        )
        return tuple(t for part in parts if is_name for t in _word_terms(part, language) if t)
    # The join is stemmed like a word, so that `PoolTimeout` and `pooltimeout` meet.
    words = [*parts, "".join(parts)] if len(parts) > 1 else parts
    return tuple(term for word in words for term in _word_terms(word, language) if term)


def _word_terms(word: str, language: str) -> list[str]:
    word = word.replace("İ", "i").lower()
    if word.isdigit():
        return [word]
    if _IS_LATIN.match(word):
        algorithm = ENGLISH if language in _NON_LATIN_LANGUAGES else _LATIN_STEMMERS.get(language)
    elif language in _NON_LATIN_LANGUAGES or language == "sr":
        algorithm = _OTHER_STEMMERS.get(language)
    else:
        script = unicodedata.name(word[0], "?").split()[0]
        algorithm = _OTHER_STEMMERS.get(_SCRIPT_LANGUAGES.get(script, ""))
    if algorithm is None:
        plain = _without_accents(word)
        if plain.isascii():
            # Runs of Latin letters would match English queries by accident; a beginning will do.
            return [plain, f"#{plain[:4]}"]
        # Hebrew roots have three letters.
        size = 3 if "\u0590" <= word[0] <= "\u05ff" else 4
        return [plain, *(f"#{run}" for run in _runs(plain, size))]
    return [_without_accents(_stem(word, algorithm))]


def _stem(word: str, algorithm: str) -> str:
    if not hasattr(_stemmers, algorithm):
        setattr(_stemmers, algorithm, Stemmer.Stemmer(algorithm, 0))
    return str(getattr(_stemmers, algorithm).stemWord(word))


def _runs(word: str, size: int) -> list[str]:
    return [word[start : start + size] for start in range(len(word) - size + 1)]


def _without_accents(word: str) -> str:
    if word.isascii():
        return word
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", plain).casefold().replace("ı", "i").replace("ł", "l")
