"""Start-up, query time and memory beside semble, taking turns so that load hits both alike."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import mean, median

from benchmarks import peer
from benchmarks.processes import cpu_seconds, megabytes
from benchmarks.question_sets import QuestionSet, load
from benchmarks.report import Report
from benchmarks.serving import HELLO, GitMcp, HttpServer
from benchmarks.workspace import Workspace

_ROUNDS = 3
_TURNS, _REPEATS = 30, 100
_OPENING_QUERY = "how do I return JSON from a view"

FIRST, AGAIN = "Process start to first answer, nothing indexed (s)", "The same after a restart (s)"
QUERY, CODE = "A new docs query, median (ms)", "A new code query, median (ms)"
ALSO = "A new docs query with 2 phrasings, median (ms)"
CHECKING = "A new docs query, while semble checks its files on each call (ms)"
MEMORY = "Memory while serving (MB)"

Figures = dict[tuple[str, str], list[float]]


def measure(space: Workspace, report: Report) -> None:
    flask, variables = load(space, "flask"), peer.prepare(space)
    figures: Figures = defaultdict(list)
    for number in range(_ROUNDS):
        data, cache = space.scratch / f"speed-{number}", space.scratch / f"semble-{number}"
        with GitMcp({flask.repository: flask.folder}, data) as server:
            figures[FIRST, "ours"].append(_first_answer(server, flask))
            server.wait_until(semantic=True)
            server.search(flask.repository, "wait until the model is loaded")
            # For a while after a build, semble does not check its files, and is at its fastest.
            with peer.Semble(space, cache, variables) as semble:
                figures[FIRST, "semble"].append(_first_answer_of_peer(semble, flask))
                _time_queries(server, semble, flask, figures)
    for _ in range(_ROUNDS):
        with peer.Semble(space, space.scratch / "semble-0", variables) as semble:
            figures[AGAIN, "semble"].append(_first_answer_of_peer(semble, flask))
            with GitMcp({flask.repository: flask.folder}, space.scratch / "speed-0") as server:
                figures[AGAIN, "ours"].append(_first_answer(server, flask))
                restarted: Figures = defaultdict(list)
                _time_queries(server, semble, flask, restarted)
                for who in "ours", "semble":
                    figures[CHECKING, who] += restarted[QUERY, who]
                figures[MEMORY, "ours"].append(megabytes(server.process.pid))
                figures[MEMORY, "semble"].append(megabytes(semble.process.pid))

    medians = {
        measure: (median(figures[measure, "ours"]), median(figures[measure, "semble"]))
        for measure in (FIRST, AGAIN, QUERY, ALSO, CODE, CHECKING, MEMORY)
    }
    name = "semble, with a stand-in model" if variables else "semble"
    rows = [(m, f"{a:.3g}", f"{b:.3g}", f"{a / b:.2f}") for m, (a, b) in medians.items()]
    report.table("Speed and memory on flask", ("Measure", "GitMCP Platform", name, "Ratio"), rows)
    for title, measure, unit, limit in (
        ("Process start to first answer", FIRST, "s", 1),
        ("A query not seen before, median", QUERY, "ms", 1.5),
        ("… with 2 phrasings", ALSO, "ms", 2.5),
    ):
        ours, theirs = medians[measure]
        figure = f"{ours / theirs:.2f} times ({ours:.3g} and {theirs:.3g} {unit})"
        report.target(title, f"at most {limit} times semble's", figure, met=ours <= limit * theirs)
    _measure_repeats(space, flask, report)


def _first_answer(server: GitMcp, flask: QuestionSet) -> float:
    server.rpc(f"/{flask.repository}", "initialize", HELLO)
    server.search(flask.repository, _OPENING_QUERY)
    return time.perf_counter() - server.started


def _first_answer_of_peer(semble: peer.Semble, flask: QuestionSet) -> float:
    semble.search(flask.folder, _OPENING_QUERY)
    return time.perf_counter() - semble.started


def _time_queries(server: GitMcp, semble: peer.Semble, flask: QuestionSet, to: Figures) -> None:
    for query in flask.questions:
        search = partial(server.search, flask.repository, query)
        to[QUERY, "ours"].append(_milliseconds(search))
        to[ALSO, "ours"].append(_milliseconds(partial(search, also=flask.alternatives[query])))
        to[CODE, "ours"].append(_milliseconds(partial(search, "code")))
        # One search of semble's covers docs and code.
        theirs = _milliseconds(partial(semble.search, flask.folder, query))
        for measure in QUERY, ALSO, CODE:
            to[measure, "semble"].append(theirs)


def _measure_repeats(space: Workspace, flask: QuestionSet, report: Report) -> None:
    with (
        GitMcp({flask.repository: flask.folder}, space.scratch / "speed-0") as server,
        HttpServer([sys.executable, "-m", "benchmarks.empty_tool"], {}) as empty,
    ):
        search = partial(server.search, flask.repository, _OPENING_QUERY)
        calls = (
            (server, search),
            (empty, partial(empty.call, "/", "nothing")),
            (server, partial(server.call_without_arguments, f"/{flask.repository}", "read_file")),
        )
        search()
        turns = [[_cpu(*each) for each in calls] for _ in range(_TURNS)]
    ours, *empties = map(mean, zip(*turns, strict=True))
    for where, least in zip(("the bare SDK", "our server"), empties, strict=True):
        figure = f"{ours / least:.2f} times ({ours:.2f} and {least:.2f} ms)"
        target = f"at most 1.5 times an empty tool call, on {where}"
        report.target("A repeated query, CPU", target, figure, met=ours <= 1.5 * least)


def _cpu(server: HttpServer, call: Callable[[], object]) -> float:
    before = cpu_seconds(server.process.pid)
    for _ in range(_REPEATS):
        call()
    return (cpu_seconds(server.process.pid) - before) * 1000 / _REPEATS


def _milliseconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000
