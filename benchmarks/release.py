"""Indexing beside the last release, and taking over the snapshots that it made."""

import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median

from benchmarks.question_sets import QuestionSet, load
from benchmarks.report import Report
from benchmarks.serving import GitMcp
from benchmarks.workspace import Workspace, git

RELEASE = "b38d898"
_RUNS = 5


def released_server(space: Workspace) -> type[GitMcp]:
    class Released(GitMcp):
        program = _installed(space)
        variables: Mapping[str, str] = {"PYTHONPATH": ""}  # Or it could import this checkout.

    return Released


def measure(space: Workspace, report: Report) -> None:
    flask, rows, ratios = load(space, "flask"), [], []
    for name, settings in ("Keywords only", {"model": "none"}), ("With vectors", {}):
        seconds: dict[type[GitMcp], list[float]] = {GitMcp: [], released_server(space): []}
        for run in range(_RUNS):
            for kind, times in seconds.items():
                data = space.scratch / f"{kind.__name__}-{bool(settings)}-{run}"
                with kind({flask.repository: flask.folder}, data, **settings) as server:
                    done = server.wait_until(0.05, state="ready", semantic=not settings)
                    times.append(done - server.listening)
        now, then = map(median, seconds.values())
        ratios.append(now / then)
        rows.append((name, f"{now:.2f}", f"{then:.2f}", f"{now / then:.2f}"))
    report.table("Indexing flask", ("Index", "Now (s)", f"{RELEASE} (s)", "Ratio"), rows)
    figure = " and ".join(f"{ratio:.2f}" for ratio in ratios)
    report.target(f"Indexing flask, against {RELEASE}", "1.2 times", figure, met=max(ratios) <= 1.2)
    asked, failed = _take_over(flask, data)
    figure = f"{asked - failed} of {asked} searches answered"
    report.target(f"Replacing the snapshots of {RELEASE}", "no gap", figure, met=not failed)


def _take_over(flask: QuestionSet, data: Path) -> tuple[int, int]:
    """Searches until a reply shows an API stub's docstring, which the release could not."""
    asked = failed = 0
    deadline = time.monotonic() + 120
    with GitMcp({flask.repository: flask.folder}, data) as server:
        while time.monotonic() < deadline:
            reply = server.search(flask.repository, "flask.jsonify", path="docs/api.rst")
            asked, failed = asked + 1, failed + ("docs/api.rst:" not in reply)
            if "included at line" in reply:
                return asked, failed
            time.sleep(0.1)
    raise RuntimeError("the release's snapshot was not replaced")


def _installed(space: Workspace) -> Path:
    folder = space.peer.with_name(RELEASE)
    if not (folder / "bin/gitmcp").exists():
        source = space.scratch / RELEASE
        git(space.scratch, "clone", "--quiet", "--shared", Path(__file__).parents[1], source)
        git(source, "checkout", "--quiet", RELEASE)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", source], check=True)
    return folder / "bin/gitmcp"
