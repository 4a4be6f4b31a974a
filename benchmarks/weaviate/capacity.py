"""Disk, memory and search time with 10, 100 and 1,000 snapshots of flask, on each store.

Flask is indexed once. Weaviate is sent each copy through the store's own writer, as fast as it
takes them; the embedded store's copies are links to one folder.
"""

import multiprocessing
import os
import random
import shutil
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from statistics import median
from typing import Any

from kubernetes.utils import parse_quantity

from benchmarks.processes import private_megabytes
from benchmarks.question_sets import QuestionSet, load
from benchmarks.report import Report
from benchmarks.workspace import Workspace
from gitmcp.embedding.factory import load_embedder
from gitmcp.indexing.run import run_index
from gitmcp.indexing.task import IndexTask
from gitmcp.replies.search import docs_reply
from gitmcp.resources.repo import RepoSpec
from gitmcp.search.snapshot_cache import SnapshotCache
from gitmcp.settings import Settings
from gitmcp.sources.credentials import AmbientCredential
from gitmcp.sources.factory import open_source
from gitmcp.stores.base import Store
from gitmcp.stores.factory import open_store
from support.weaviate_server import Node, WeaviateServer, chart_container, chart_volume

COUNTS = [int(count) for count in os.environ.get("SNAPSHOT_COUNTS", "10,100,1000").split(",")]
_SECONDS_TO_SETTLE = 30
_GO_SHARE, _DISK_SHARE = 0.8, 0.75
"""`LIMIT_RESOURCES` gives Go's heap this share of the limit; the volume's alert fires at that."""


class Recording:
    """A store and its writer in one, which keeps the calls of an index run to make them again."""

    def __init__(self) -> None:
        self._calls: list[tuple[str, tuple[Any, ...]]] = []

    def create(self, name: str) -> "Recording":
        return self

    def __getattr__(self, method: str) -> Any:
        return lambda *arguments: self._calls.append((method, arguments))

    def write_to(self, store: Store, name: str) -> None:
        writer = store.create(name)
        for method, arguments in self._calls:
            getattr(writer, method)(*arguments)


def measure(space: Workspace, report: Report) -> None:
    flask, local = load(space, "flask"), {"data_dir": space.scratch / "capacity"}
    recording, folder = _record(flask), local["data_dir"] / "snapshots"
    recording.write_to(open_store(Settings.load(**local)), "s0")
    limit = _megabytes(chart_container()["resources"]["limits"]["memory"])
    # There is no cgroup here for the server to read its limit from.
    limited = {"LIMIT_RESOURCES": None, "GOMEMLIMIT": int(_GO_SHARE * limit * 1e6)}
    rows, queries = [], list(flask.questions)
    with (
        WeaviateServer(space.scratch / "capacity-server", **limited) as server,
        closing(open_store(Settings.load(**server.address.settings))) as store,
    ):
        node, peak = server.first, _Peak(server.first)
        for have, count in zip([0, *COUNTS], COUNTS, strict=False):
            for number in range(have, count):
                recording.write_to(store, f"s{number}")
                if number:
                    shutil.copytree(folder / "s0", folder / f"s{number}", copy_function=os.link)
            time.sleep(_SECONDS_TO_SETTLE)
            embedded = _in_new_process(local, count, queries)
            awake = _in_new_process(server.address.settings, count, queries)
            disk, active, mappings = _disk(node.data), private_megabytes(node.pid), _mappings(node)
            highest, restart = peak.megabytes, _restart(server)
            for number in range(count):
                store.deactivate(f"s{number}")
            _restart(server)  # Go hands memory back slowly.
            idle = private_megabytes(node.pid)
            inactive = _in_new_process(server.address.settings, count, queries)
            rows.append(
                {
                    "Disk for each, embedded (MB)": _disk(folder / "s0"),
                    "Disk for each, Weaviate (MB)": disk / count,
                    "The server's memory, all active (MB)": active,
                    "… at its peak, while they were written (MB)": highest,
                    "… all asleep (MB)": idle,
                    "… more for each active one (MB)": (active - idle) / count,
                    "The server's memory mappings, all active": mappings,
                    "A restart, all active (s)": restart,
                    "A reader's memory, embedded (MB)": embedded[1],
                    "A reader's memory, Weaviate (MB)": awake[1],
                    "Opening and searching one, embedded (ms)": embedded[0],
                    "… Weaviate, active (ms)": awake[0],
                    "… Weaviate, asleep (ms)": inactive[0],
                }
            )
    table = [(name, *(_shown(row[name]) for row in rows)) for name in rows[0]]
    report.table("Capacity", ("Snapshots", *(f"{count:,}" for count in COUNTS)), table)
    for name, used, allowed in (
        ("memory", peak.megabytes, limit),
        ("volume", disk, _DISK_SHARE * _megabytes(chart_volume())),
    ):
        target, figure = f"within {allowed:,.0f} MB", f"{used:,.0f} MB"
        report.target(f"{COUNTS[-1]:,} snapshots, {name}", target, figure, met=used <= allowed)


def _record(flask: QuestionSet) -> Recording:
    settings, recording = Settings.load(), Recording()
    spec = RepoSpec(repository=flask.repository, url=str(flask.folder))
    task = IndexTask(snapshot="flask", spec=spec, commit=flask.commit, vectors=True)
    run_index(
        task, open_source(spec, AmbientCredential(), settings), recording, settings
    ).or_raise()
    return recording


def _in_new_process(*arguments: Any) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_search_each, *arguments).result()


def _search_each(given: dict[str, Any], count: int, queries: list[str]) -> tuple[float, float]:
    """The median time of each snapshot's first search, and the memory that they all added."""
    settings, chance, times = Settings.load(**given), random.Random(0), []
    embedder = load_embedder(settings)
    with closing(open_store(settings)) as store:
        store.names()
        for query in queries:
            embedder.embed_query(query)
        library, before = SnapshotCache(store), private_megabytes(os.getpid())
        for number in chance.sample(range(count), count):
            started = time.perf_counter()
            docs_reply(library.open(f"s{number}"), chance.choice(queries), 8000, embedder)
            times.append(time.perf_counter() - started)
        return median(times) * 1000, private_megabytes(os.getpid()) - before


class _Peak:
    def __init__(self, node: Node) -> None:
        self.megabytes = 0.0
        threading.Thread(target=self._sample, args=(node,), daemon=True).start()

    def _sample(self, node: Node) -> None:
        while node.data.exists():
            with suppress(OSError, TypeError):  # It is being restarted.
                self.megabytes = max(self.megabytes, private_megabytes(node.pid))
            time.sleep(0.2)


def _restart(server: WeaviateServer) -> float:
    with server.away():
        started = time.monotonic()
    return time.monotonic() - started


def _disk(folder: Path) -> float:
    return sum(path.stat().st_blocks for path in folder.rglob("*")) * 512 / 1e6


def _mappings(node: Node) -> int:
    return Path(f"/proc/{node.pid}/maps").read_text().count("\n")


def _megabytes(quantity: str) -> float:
    return float(parse_quantity(quantity)) / 1e6


def _shown(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 20 else f"{figure:.1f}"
