"""Fifty tenants and a thousand repositories behind two gateways and a real Redis."""

import asyncio
import itertools
import os
import random
import sys
from collections.abc import Coroutine
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp

from benchmarks.platform.seeding import index_once, linked_as, publish
from benchmarks.platform.traffic import NextCall, Tally, at_rate, flat_out
from benchmarks.processes import megabytes
from benchmarks.question_sets import QuestionSet, load
from benchmarks.report import Report
from benchmarks.serving import GitMcp, HttpServer
from benchmarks.workspace import Workspace
from gitmcp.catalog.memory import Catalog
from gitmcp.catalog.records import RepoRecord, TenantRecord
from gitmcp.resources.tenant import TenantSpec
from gitmcp_gateway.access.api_keys import digest_of
from support.redis_server import RedisServer
from support.server import Server

TENANTS, REPOS_EACH, LIMIT = 50, 20, 600
MINUTES = float(os.environ.get("LOAD_MINUTES", "10"))
SHARE_OF_CAPACITY = 0.25
"""Low, because the callers, Redis and the disturbance all run on the gateways' cores."""


def measure(space: Workspace, report: Report) -> None:
    sets = [load(space, name) for name in ("httpx", "flask", "cobra", "guzzle")]
    seeds, data = space.scratch / "seeds", space.scratch / "load"
    by_commit = {s.commit: s for s in index_once({e.repository: e.folder for e in sets}, seeds)}
    catalog = Catalog()
    for tenant in range(TENANTS):
        key = {"name": "ci", "sha256": digest_of(f"key{tenant}")}
        spec = {"auth": {"apiKeys": [key]}, "limits": {"requestsPerMinute": LIMIT}}
        catalog.put(TenantRecord(name=f"t{tenant}", spec=TenantSpec.model_validate(spec)))
        for repo in range(REPOS_EACH):
            real = by_commit[sets[repo % len(sets)].commit]
            snapshots = [linked_as(f"s{tenant}_{repo}", real, seeds, data)]
            catalog.put(
                RepoRecord(
                    tenant=f"t{tenant}",
                    repository=f"acme/r{repo}",
                    snapshots=snapshots,
                    cache_ttl=1800,
                )
            )

    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer())
        asyncio.run(publish(catalog, redis.url))
        settings = {"redis_url": redis.url, "data_dir": data, "audit_log": data / "audit.log"}
        gateways = [stack.enter_context(Server(["gateway"], **settings)) for _ in range(2)]
        empty = stack.enter_context(HttpServer([sys.executable, "-m", "benchmarks.empty_tool"], {}))
        run = _Run(gateways, sets, f"http://127.0.0.1:{empty.port}/", space.scratch)
        asyncio.run(run.measure(report))


class _Run:
    def __init__(
        self, gateways: list[Server], sets: list[QuestionSet], empty: str, scratch: Path
    ) -> None:
        self._gateways, self._sets, self._empty, self._scratch = gateways, sets, empty, scratch
        self._chance, self._serial = random.Random(1), itertools.count()
        self._memory: list[float] = []

    def _call(
        self, tenants: range = range(1, TENANTS), *, new: bool = True
    ) -> tuple[str, str, str, dict[str, Any]]:
        """Any repository is as likely as any other, and no new question has been asked before."""
        chance = self._chance
        tenant, repo = chance.choice(tenants), chance.randrange(REPOS_EACH if new else 1)
        questions = list(self._sets[repo % len(self._sets)].questions)
        kind = "code" if new and chance.random() < 0.25 else "documentation"
        arguments = {
            "query": chance.choice(questions) + f" {next(self._serial)}" if new else questions[0]
        }
        url = f"{chance.choice(self._gateways).url}/t/t{tenant}/acme/r{repo}"
        return url, f"key{tenant}", f"search_r{repo}_{kind}", arguments

    async def measure(self, report: Report) -> None:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as self._http:
            capacity = await self._capacity(report)
            rate, phase = capacity * SHARE_OF_CAPACITY, MINUTES * 60 / 5
            quiet, flooded, indexing, flood = Tally(), Tally(), Tally(), Tally()
            watching = asyncio.create_task(self._watch_memory())
            calls = partial(at_rate, self._http, self._call, rate, phase)
            await calls(quiet)
            noisy = partial(self._call, range(1))
            await asyncio.gather(
                calls(flooded), at_rate(self._http, noisy, 10 * LIMIT / 60, phase, flood)
            )
            await calls(quiet)
            await self._while_indexing(calls(indexing))
            await calls(quiet)
            watching.cancel()
        phases = {
            "Undisturbed": quiet,
            "One tenant at ten times its limit": flooded,
            "Indexing on the same cores": indexing,
        }
        report.table(
            f"{rate:.0f} new questions a second from the other tenants, for {MINUTES:g} minutes",
            ("Meanwhile", "Calls", "Failed", "p50, ms", "p99, ms", "Cores busy", "Stolen"),
            [
                (
                    name,
                    len(t.seconds),
                    t.failed,
                    f"{t.percentile(50):.0f}",
                    f"{t.percentile(99):.0f}",
                    *(f"{t.ticks[kind] / t.ticks.total():.0%}" for kind in ("busy", "stolen")),
                )
                for name, t in phases.items()
            ],
        )
        print(f"The noisy tenant's calls: {dict(flood.outcomes)}\n")
        for name in list(phases)[1:]:
            ratio = phases[name].percentile(99) / quiet.percentile(99)
            report.target(
                f"Others' p99: {name.lower()}",
                "at most 2 times",
                f"{ratio:.1f} times",
                met=ratio <= 2,
            )
        failed = sum(tally.failed for tally in phases.values())
        report.target("Failed calls", "none", str(failed), met=not failed)
        tenths = [
            max(self._memory[n * len(self._memory) // 10 :][: len(self._memory) // 10])
            for n in range(10)
        ]
        by_tenth = ", ".join(f"{each:.0f}" for each in tenths)
        report.target(
            "A gateway's memory", "under 1,000 MB", f"{max(tenths):.0f} MB", met=max(tenths) < 1000
        )
        flat = tenths[-1] <= tenths[4] * 1.05
        report.target(
            "… in each tenth of the run", "within 5% over the last half", by_tenth, met=flat
        )

    async def _capacity(self, report: Report) -> float:
        kinds: dict[str, NextCall] = {
            "An empty tool on the bare SDK, one process": lambda: (
                self._empty,
                "none",
                "empty",
                {},
            ),
            "A repeated question": partial(self._call, new=False),
            "A new question": self._call,
        }
        await flat_out(self._http, self._call, 8, 20)  # Opens snapshots, and loads the model.
        rows, rate = [], 0.0
        for name, next_call in kinds.items():
            alone, crowd = [
                await flat_out(self._http, next_call, callers, 5) for callers in (1, 16)
            ]
            rate = crowd.outcomes["ok"] / 5
            rows.append(
                (
                    name,
                    f"{alone.percentile(50):.1f}",
                    f"{alone.percentile(99):.1f}",
                    f"{rate:.0f}",
                    alone.failed + crowd.failed,
                )
            )
        report.table(
            "Capacity",
            ("Call", "p50 alone, ms", "p99 alone, ms", "Calls a second, 16 callers", "Failed"),
            rows,
        )
        return rate

    async def _while_indexing(self, calls: Coroutine[Any, Any, None]) -> None:
        """A `gitmcp serve` has more copies of flask to index, with vectors, than it can finish."""
        sources = {f"copy/c{number}": self._sets[1].folder for number in range(16)}
        with await asyncio.to_thread(GitMcp, sources, self._scratch / "indexing") as indexer:
            await asyncio.to_thread(indexer.wait_until)  # Its own start-up is not indexing.
            await calls

    async def _watch_memory(self) -> None:
        while True:
            self._memory.append(max(megabytes(gateway.process.pid) for gateway in self._gateways))
            await asyncio.sleep(1)
