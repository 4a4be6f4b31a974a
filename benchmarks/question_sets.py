"""The question sets, and scoring replies against their labels.

A label is a position in the repository at the set's commit, so no one else's text is kept here.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.workspace import Workspace, git

FIRST = "httpx", "flask", "zod"
TUNED_ON = (
    *FIRST,
    *("cobra", "guzzle", "mapstruct", "click", "okhttp", "vite", "fzf"),
    *("ripgrep", "fastify", "catch2"),
)
HELD_OUT = "rq", "task", "invoke", "mocha"
"""No change may be chosen by its effect on these."""

WHOLE, EARLY = 8000, 2000
_PLACE = re.compile(r"^(\S+):(\d+)-(\d+)", re.MULTILINE)


class Label(NamedTuple):
    path: str
    line: int
    words: str


class Outcome(NamedTuple):
    is_answerable: bool
    is_answered: bool
    is_early: bool
    is_listed: bool
    """Answered, or one `read_file` of a further section away."""
    is_flagged: bool
    characters: int


@dataclass(frozen=True)
class QuestionSet:
    repository: str
    commit: str
    folder: Path
    questions: dict[str, list[Label]]
    """A query has no label if the repository cannot answer it."""
    alternatives: dict[str, list[str]]

    def outcomes(self, ask: Callable[[str], str]) -> list[Outcome]:
        return [_outcome(ask(query), labels) for query, labels in self.questions.items()]

    def score(self, ask: Callable[[str], str]) -> Counter[str]:
        return counted(self.outcomes(ask))


def counted(outcomes: Iterable[Outcome]) -> Counter[str]:
    score: Counter[str] = Counter()
    for each in outcomes:
        if each.is_answerable:
            score.update(answerable=1, answered=each.is_answered, early=each.is_early)
            score.update(listed=each.is_listed, wrongly_flagged=each.is_flagged)
        else:
            score.update(unanswerable=1, flagged=each.is_flagged)
    return score


def _outcome(reply: str, labels: list[Label]) -> Outcome:
    quoted = "" if reply.startswith("No relevant") else reply
    answered, early = (
        any(label.words in _words(quoted[:length]) for label in labels) for length in (WHOLE, EARLY)
    )
    listed = any(
        label.path == path and int(first) <= label.line <= int(last)
        for path, first, last in _PLACE.findall(reply.partition("\nFurther sections")[2])
        for label in labels
    )
    flagged = reply.startswith(("No relevant", "Weak match"))
    return Outcome(bool(labels), answered, early, answered or listed, flagged, len(reply))


def load(space: Workspace, name: str) -> QuestionSet:
    stored = json.loads((Path(__file__).parent / "questions" / f"{name}.json").read_bytes())
    folder = space.checkout(stored["repo"], stored["commit"])

    def labelled(path: str, line: int, columns: list[int]) -> Label:
        lines = git(folder, "show", f"{stored['commit']}:{path}").split("\n")
        return Label(path, line, _words(lines[line - 1][slice(*columns)]))

    questions = {q["query"]: [labelled(**gold) for gold in q["gold"]] for q in stored["questions"]}
    alternatives = {q["query"]: q["alternatives"] for q in stored["questions"]}
    return QuestionSet(stored["repo"], stored["commit"], folder, questions, alternatives)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text))
