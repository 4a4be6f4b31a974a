"""The version-sensitive questions of SylphxAI/lockdocs, scored by its rule and at its budget."""

import json
import re
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from benchmarks.report import Report
from benchmarks.stdio import Project
from benchmarks.workspace import Workspace

_TOKENS = 1200
_PHRASINGS = Path(__file__).with_name("version_phrasings.json")
_ALONE, _ALSO = "Alone", "With `also`"


def measure(space: Workspace, report: Report) -> None:
    bench = space.clone("SylphxAI/lockdocs") / "bench"
    phrasings = json.loads(_PHRASINGS.read_bytes())["by_question_id"]
    projects = defaultdict(list)
    for question in json.loads((bench / "questions.json").read_bytes())["questions"]:
        projects[question["project"]].append(question)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, questions in projects.items():
        with Project(bench / "projects" / name, space.scratch / "versions") as server:
            for question in questions:
                listing = server.settled("read_file", path="", package=question["package"])
                if label := re.search(r"\w+:\S+@[\w.]*\w", listing):
                    server.wait_for_vectors(label[0])
                    time.sleep(0.5)  # Until the server has published them.
                also = {"also": phrasings.get(question["id"], [])}
                replies = {
                    way: server.search(
                        question["question"],
                        package=question["package"],
                        max_tokens=_TOKENS,
                        **more,
                    )
                    for way, more in ((_ALONE, {}), (_ALSO, also))
                }
                has_manual = "Manual: none" not in replies[_ALONE]
                passed = [way for way, reply in replies.items() if _passes(question, reply)]
                for group in "With a manual" if has_manual else "Without one", "**All**":
                    counts[group].update(["asked", *passed])
    rows = [
        (group, *(counts[group][k] for k in ("asked", _ALONE, _ALSO)))
        for group in sorted(counts)[::-1]
    ]
    report.table("Version-sensitive questions", ("Packages", "Asked", _ALONE, _ALSO), rows)
    total = counts["**All**"]
    for way in _ALONE, _ALSO:
        figure, met = f"{total[way]} of {total['asked']}", total[way] >= 0.93 * total["asked"]
        report.target(f"Version-sensitive questions, {way.lower()}", "93%", figure, met=met)


def _passes(question: dict[str, Any], reply: str) -> bool:
    def holds(texts: list[str]) -> bool:
        return any(text.lower() in reply.lower() for text in texts)

    return all(map(holds, question["expect"])) and not holds(question["reject"])
