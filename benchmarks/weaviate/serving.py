"""`gitmcp serve` on each store: its answers, and the time to index and to search.

The stores take turns, so that a busy machine slows both alike.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from statistics import median, quantiles

from benchmarks.question_sets import FIRST, HELD_OUT, QuestionSet, load
from benchmarks.report import Report
from benchmarks.serving import GitMcp
from benchmarks.workspace import Workspace
from gitmcp.settings import Settings
from gitmcp.stores.base import Store
from gitmcp.stores.factory import open_store
from support.weaviate_server import any_server

_INDEX_ROUNDS, _QUERY_ROUNDS, _WAKINGS = 5, 10, 30
_SECONDS_TO_FLUSH = 15
STORES = "embedded", "Weaviate"
KEYWORDS, VECTORS = "Indexing flask, until keyword search (s)", "Indexing flask, with vectors (s)"
DOCS, CODE, ASLEEP = "A new docs query", "A new code query", "The first on a sleeping snapshot"

Figures = dict[tuple[str, str], list[float]]


def measure(space: Workspace, report: Report) -> None:
    sets, figures = [load(space, name) for name in (*FIRST, *HELD_OUT)], defaultdict(list)
    flask = sets[FIRST.index("flask")]
    with any_server(space.scratch / "weaviate") as address:
        settings = dict(zip(STORES, ({}, address.settings), strict=True))
        for number in range(_INDEX_ROUNDS):
            for store in STORES:
                with _serving([flask], space, f"{store}{number}", settings[store]) as (server, _):
                    ready = server.wait_until(0.02, state="ready")
                    figures[KEYWORDS, store].append(ready - server.started)
                    semantic = server.wait_until(semantic=True)
                    figures[VECTORS, store].append(semantic - server.started)
        with ExitStack() as stack:
            running = {
                s: stack.enter_context(_serving(sets, space, s, settings[s])) for s in STORES
            }
            servers = {store: server for store, (server, _) in running.items()}
            for server in servers.values():
                server.wait_until(0.5, semantic=True)
            time.sleep(_SECONDS_TO_FLUSH)
            _report_answers(sets, servers, report)
            _time_queries(flask, servers, figures)
            _time_waking(flask, *running["Weaviate"], figures)
    _report_times(figures, report)


@contextmanager
def _serving(
    sets: list[QuestionSet], space: Workspace, name: str, settings: dict[str, str]
) -> Iterator[tuple[GitMcp, Store]]:
    """Afterwards it deletes what it made, since the server may be somebody's own."""
    data = space.scratch / f"serving-{name}"
    with closing(open_store(Settings.load(data_dir=data, **settings))) as store:
        sources, owners = {each.repository: each.folder for each in sets}, ()
        try:
            with GitMcp(sources, data, **settings) as server:
                yield server, store
                owners = tuple(name.partition("-")[0] for name in server.snapshots())
        finally:
            for snapshot in store.names():
                if snapshot.startswith(owners):
                    store.delete(snapshot)


def _report_answers(sets: list[QuestionSet], servers: dict[str, GitMcp], report: Report) -> None:
    rows = []
    for each in sets:
        asking = [partial(servers[store].search, each.repository) for store in STORES]
        embedded, weaviate = (each.score(ask)["answered"] for ask in asking)
        same = [
            sum(asking[0](*call[0], **call[1]) == asking[1](*call[0], **call[1]) for call in calls)
            for calls in _calls(each)
        ]
        rows.append(
            (each.repository, embedded, weaviate, *(f"{n} of {len(each.questions)}" for n in same))
        )
        report.target(
            f"Docs answers on {each.repository}",
            "the embedded store's, within 1",
            f"{weaviate} and {embedded}",
            met=abs(embedded - weaviate) <= 1,
        )
    kinds = "docs replies", "with `also`", "code replies", "`references`", "`regex`"
    report.table("Answers", ("Set", *STORES, *(f"Identical {kind}" for kind in kinds)), rows)


def _calls(each: QuestionSet) -> Iterator[list[tuple[tuple[str, str], dict[str, object]]]]:
    """Of each kind, one for each question. The modes look for its longest word."""
    words = [max(re.findall(r"\w+", query), key=len) for query in each.questions]
    yield [((query, "documentation"), {}) for query in each.questions]
    yield [((q, "documentation"), {"also": each.alternatives[q]}) for q in each.questions]
    yield [((query, "code"), {}) for query in each.questions]
    yield [((word, "code"), {"mode": "references"}) for word in words]
    yield [((rf"(?i){word}\W", "code"), {"mode": "regex"}) for word in words]


def _time_queries(flask: QuestionSet, servers: dict[str, GitMcp], to: Figures) -> None:
    for number in range(_QUERY_ROUNDS):
        for query in flask.questions:
            for measure, kind in (DOCS, "documentation"), (CODE, "code"):
                for store, server in servers.items():
                    to[measure, store].append(_milliseconds(server, flask, query, kind, number))


def _time_waking(flask: QuestionSet, server: GitMcp, store: Store, to: Figures) -> None:
    queries = list(flask.questions)
    for number in range(_WAKINGS):
        for name in server.snapshots():
            store.deactivate(name)
        query, unasked = queries[number % len(queries)], _QUERY_ROUNDS + number
        to[ASLEEP, "Weaviate"].append(_milliseconds(server, flask, query, "documentation", unasked))


def _milliseconds(server: GitMcp, flask: QuestionSet, query: str, kind: str, turn: int) -> float:
    started = time.perf_counter()
    # A new budget makes a new question, which the reply cache cannot answer.
    server.search(flask.repository, query, kind, max_tokens=2001 + turn)
    return (time.perf_counter() - started) * 1000


def _p99(values: list[float]) -> float:
    return quantiles(values, n=100)[-1]


def _report_times(figures: Figures, report: Report) -> None:
    rows = []
    for title, measure, summary, has_target in (
        (KEYWORDS, KEYWORDS, median, True),
        (VECTORS, VECTORS, median, True),
        (f"{DOCS}, p50 (ms)", DOCS, median, True),
        (f"{DOCS}, p99 (ms)", DOCS, _p99, False),
        (f"{CODE}, p50 (ms)", CODE, median, True),
        (f"{CODE}, p99 (ms)", CODE, _p99, False),
    ):
        embedded, weaviate = (summary(figures[measure, store]) for store in STORES)
        ratio = weaviate / embedded
        rows.append((title, f"{embedded:.3g}", f"{weaviate:.3g}", f"{ratio:.2f}"))
        if has_target:
            report.target(title, "at most 2 times", f"{ratio:.2f} times", met=ratio <= 2)
    rows.append((f"{ASLEEP}, p50 (ms)", "", f"{median(figures[ASLEEP, 'Weaviate']):.3g}", ""))
    report.table("Speed", ("Measure", *STORES, "Ratio"), rows)
