"""Working code, in which nothing may be called broken."""

import json
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.checks.models import checked, model_of
from benchmarks.report import Report
from benchmarks.stdio import Project
from benchmarks.workspace import Workspace, git
from gitmcp.errors import GitMcpError

_COMMIT = "630daf9d8b64b2884fe2d0aa165c8a612932885e"
_LEFT_OUT = {"jinja2", "torch"}
"""One is held back, and the other is past the limit for a package's size."""
_ROOT = Path(__file__).parents[2]


def measure(space: Workspace, report: Report) -> None:
    counts = {"GitChameleon's solutions": _solutions(space), "This project": _own_code(space)}
    total = sum(counts.values(), Counter[str]())
    rows = [(name, c["uses"], c["broken"], c["unknown"]) for name, c in counts.items()]
    report.table("Working code", ("Code", "Uses", "Called broken", "Cannot tell"), rows)
    for measure, kind, target, share in (
        ("False alarms on working code", "broken", "at most 1 in 1,000", 0.001),
        ("Uses answered with cannot tell", "unknown", "under 10%", 0.1),
    ):
        figure = f"{total[kind]} of {total['uses']:,}"
        report.target(measure, target, figure, met=total[kind] <= share * total["uses"])


def _solutions(space: Workspace) -> Counter[str]:
    clone, counts = space.clone("mrcabbage972/GitChameleonBenchmark"), Counter[str]()
    by_version: dict[str, dict[str, str]] = defaultdict(dict)
    for row in map(json.loads, git(clone, "show", f"{_COMMIT}:dataset/dataset.jsonl").splitlines()):
        if row["library"] not in _LEFT_OUT:
            label = f"pypi:{row['library']}@{row['version']}"
            by_version[label][f"{row['example_id']}.py"] = row["starting_code"] + row["solution"]
    for label, files in by_version.items():
        try:
            outcome = checked(files, model_of(label))
        except GitMcpError as error:
            print(f"{label}: {error}")
            continue
        verdicts = Counter(str(each.verdict) for each in outcome.findings)
        counts.update(verdicts, uses=outcome.checked + verdicts["unknown"], solutions=len(files))
        for each in outcome.findings:
            if each.verdict != "deprecated":
                print(f"{label} {each.path}:{each.line}: {each.name}: {each.message}", flush=True)
    print(f"{counts['solutions']} solutions were checked.")
    return counts


def _own_code(space: Workspace) -> Counter[str]:
    command = [Project.program, "check", "--json", "--data-dir", space.scratch / "own"]
    done = subprocess.run(command, cwd=_ROOT, stdout=subprocess.PIPE)
    outcome = json.loads(done.stdout)
    for each in outcome["findings"]:
        if each["verdict"] == "broken":
            print("{path}:{line}: {name}: {message}".format_map(each))
    verdicts = Counter(each["verdict"] for each in outcome["findings"])
    return verdicts + Counter(uses=outcome["checked"] + outcome["unknown"])
