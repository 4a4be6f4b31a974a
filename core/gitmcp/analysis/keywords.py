"""A repository in a few dozen words, by which a search of many judges it if it has no filter."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from gitmcp.analysis.inventory import Inventory
from gitmcp.analysis.passage_terms import embedded_text
from gitmcp.snapshot import Passage, Role
from gitmcp.text import tokenizer
from gitmcp.text.languages import ENGLISH_FUNCTION_WORDS

LONGEST = 600
_OPENING_PASSAGES = 3
_FOR_OPENING, _FOR_HEADING, _FOR_NAME = 2.0, 1.0, 0.2
_MOST_FROM_NAMES = 1.5
_LONGEST_WORD = 24
_TAG = re.compile(r"<[^<>]*>")
# What any manual says tells no two apart.
_COMMONPLACE = ENGLISH_FUNCTION_WORDS | set(
    """advanced all also basic contributing documentation docs example examples features get getting
    guide install installation introduction license more new not note notes other overview quick
    quickstart readme reference see set started usage use used using without""".split()  # noqa: SIM905
)


def keywords_of(docs: list[Passage], inventory: Inventory) -> str:
    """From the opening of the README, the manual's headings and the public names."""
    readme = (c for c in docs if c.path.rpartition("/")[2].lower().partition(".")[0] == "readme")
    nearest_the_root = sorted(readme, key=lambda c: (c.role is not Role.MAIN, c.path.count("/")))
    opening = [
        embedded_text(replace(passage, text=_TAG.sub(" ", passage.text)))
        for passage in nearest_the_root[:_OPENING_PASSAGES]
    ]
    headings = {section.title.rpartition(" > ")[2] for section in inventory.sections}
    names = {definition.name.partition(".")[0] for definition in inventory.definitions}
    weights: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    sources = (
        (_FOR_OPENING, _FOR_OPENING, opening),
        (_FOR_HEADING, float("inf"), sorted(headings)),
        (
            _FOR_NAME,
            _MOST_FROM_NAMES,
            [re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", n) for n in sorted(names)],
        ),
    )
    for weight, most, texts in sources:
        for stem, count in Counter(_stems(texts, spellings)).items():
            weights[stem] += round(10 * min(weight * count, most))
    words = " ".join(spellings[stem] for stem, _ in weights.most_common(LONGEST))
    return words if len(words) <= LONGEST else words[: LONGEST + 1].rpartition(" ")[0]


def _stems(texts: Iterable[str], spellings: dict[str, str]) -> Iterable[str]:
    for text in texts:
        for token in tokenizer.tokens(text):
            word = token.lower()[:_LONGEST_WORD]
            telling = word not in _COMMONPLACE and not word.isdigit() and len(word.encode()) > 2
            if telling and (stem := " ".join(tokenizer.terms(word))):
                spellings.setdefault(stem, word)
                yield stem
