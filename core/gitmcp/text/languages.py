"""Telling which language a passage is in, so that its words are stemmed by the right rules."""

import re
from functools import cache
from typing import Any

ENGLISH = "en"

ENGLISH_FUNCTION_WORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have how
    i if in into is it its me my of on or our s should so t than that the their them then there
    these they this those to us was we were what when where which who why will with would you
    your""".split()  # noqa: SIM905
)
# Those that are also common words of other languages prove nothing.
_ONLY_ENGLISH = ENGLISH_FUNCTION_WORDS - {
    *("a", "an", "as", "at", "be", "by", "do", "for", "had", "has", "i", "in", "is", "me", "my"),
    *("of", "on", "or", "s", "so", "t", "to", "us", "was", "we", "were", "will", "are", "but"),
}
# Only ASCII is taken for code: a script without spaces would lose a paragraph to one bracket.
_NOT_PROSE = re.compile(r"`[^`\n]*`|<[^<>\n]*>|(?<![!-~])[!-~]*[/_=@(){}\[\]][!-~]*")
_WORD = re.compile(r"[^\W\d_]+")
_SAMPLE = 3000
_SURE = 0.5
_MISTAKEN_FOR_ENGLISH = ("pcm", "la", "zxx")
"""Nigerian Pidgin, Latin and "no language": what terse English is taken for."""


def detect(prose: str, fallback: str = ENGLISH) -> str:
    """An ISO 639 code, or `fallback` where there is too little to go on."""
    words = _WORD.findall(_NOT_PROSE.sub(" ", prose[:_SAMPLE]).lower())
    foreign = sum(not word.isascii() for word in words)
    english = sum(word in _ONLY_ENGLISH for word in words)
    # Loading the detector takes a second, which an English repository should not pay.
    if english > foreign and english * 40 >= len(words):
        return ENGLISH
    if not foreign and (len(words) < 5 or not _has_sentence(prose)):
        return fallback
    language, confidence = _detector().classify(" ".join(words))
    if language in _MISTAKEN_FOR_ENGLISH:
        return fallback
    if confidence >= _SURE or (foreign > english and fallback == ENGLISH):
        return str(language)
    return fallback


def _has_sentence(prose: str) -> bool:
    return re.search(r"(?:\b[^\W\d_]{1,30},? ){4}[^\W\d_]{1,30}[.!?:]", prose[:_SAMPLE]) is not None


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def detect_in_code(code: str) -> str:
    """The language of a source file's comments, where they are plainly not English."""
    if code.isascii():
        return ENGLISH
    comments = re.findall(r"(?m)(?:#|//|^[ \t]*\*|\"\"\"|--) ?(.*)", code[:20_000])
    foreign = [comment for comment in comments if not comment.isascii()]
    if len(foreign) * 5 < len(comments) or not re.search(r"[^\W\x00-\x7f]", "".join(foreign)):
        return ENGLISH
    return detect("\n".join(comments))
