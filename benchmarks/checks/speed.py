"""The time of a warm check beside a search's, and what the model adds to an index run."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.report import Report
from benchmarks.stdio import Project
from benchmarks.workspace import Workspace

_LINES = """\
def fetch_{n}(url: str, client: httpx.Client) -> str:
    limits = httpx.Limits(max_connections={n})
    with httpx.Client(limits=limits, timeout=httpx.Timeout(5, connect=1)) as own:
        response = own.get(url, params={{"page": {n}}}, follow_redirects=True)
    try:
        response.raise_for_status()
    except httpx.HTTPStatusError as error:
        return error.response.text
    return client.post(url, jsn=response.json()).url.host

"""
_SUBJECTS = "proxies timeouts cookies redirects streaming certificates hooks limits uploads logging"
_REPOSITORIES = "pallets/flask", "colinhacks/zod", "gin-gonic/gin", "tokio-rs/axum"
_ROUNDS = 5


def measure(space: Workspace, report: Report) -> None:
    _measure_snippet(space, report)
    rows, totals = [], [0.0, 0.0]
    for repository in _REPOSITORIES:
        runs = [
            [
                _index(space.clone(repository), space.scratch / f"api-{n}-{way}-{repository}", way)
                for way in ("with", "without")
            ]
            for n in range(_ROUNDS)
        ]
        times = [median(each) for each in zip(*runs, strict=True)]
        totals = [total + each for total, each in zip(totals, times, strict=True)]
        rows.append((repository, *(f"{each:.2f}" for each in (*times, times[0] / times[1]))))
    report.table(
        "Indexing by keyword", ("Repository", "With the model (s)", "Without (s)", "Ratio"), rows
    )
    ratio = totals[0] / totals[1]
    report.target(
        "Index time with the API model", "at most 1.3 times", f"{ratio:.2f} times", met=ratio <= 1.3
    )


def _measure_snippet(space: Workspace, report: Report) -> None:
    (folder := space.scratch / "snippet").mkdir()
    (folder / "requirements.txt").write_text("httpx==0.27.2\n")
    checks, searches = [], []
    with Project(folder, space.scratch / "snippet-data") as server:
        server.search("warm up", package="httpx")
        server.wait_for_vectors("pypi:httpx@0.27.2")
        time.sleep(3)
        for n, subject in enumerate(_SUBJECTS.split() * 5):
            code = "import httpx\n" + "".join(_LINES.format(n=10 * n + k) for k in range(10))
            started = time.perf_counter()
            assert "10 broken" in server.call("check_code", code=code)
            between = time.perf_counter()
            server.search(f"how do I configure {subject} for {n} clients", package="httpx")
            checks.append(between - started)
            searches.append(time.perf_counter() - between)
    check, search = (1000 * median(each) for each in (checks, searches))
    figure = f"{check / search:.2f} times ({check:.1f} and {search:.1f} ms)"
    report.target(
        "A 100-line snippet, warm", "at most 3 times a new search", figure, met=check <= 3 * search
    )


def _index(source: Path, data: Path, way: str) -> float:
    command = [sys.executable, "-m", "benchmarks.checks.index_once", source, data, way]
    return float(subprocess.check_output(command))
