"""A search of a whole tenant: what it finds among 300 repositories, and its cost among 3,000.

A real gateway reads the catalog from a real Redis. Its reply cache is off.
"""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from statistics import median
from typing import Any

from benchmarks.platform.company import FIRST, Company, Question
from benchmarks.platform.seeding import publish
from benchmarks.processes import megabytes
from benchmarks.question_sets import QuestionSet
from benchmarks.report import Report
from benchmarks.workspace import Workspace
from gitmcp.catalog.memory import Catalog
from gitmcp.catalog.records import RepoRecord, TenantRecord
from gitmcp.resources.repo import PublishedSnapshot
from gitmcp.resources.tenant import TenantSpec
from gitmcp.settings import Settings
from gitmcp.stores.factory import open_store
from gitmcp_gateway.access.api_keys import digest_of
from support.citations import quotes_in
from support.client import Client
from support.redis_server import RedisServer
from support.server import Server

MOST = int(os.environ.get("TENANT_REPOS", "3000"))
_KEY = "key"
_TIMED = 15
_WAYS = ("alone", False), ("with `also`", True)
_KINDS = {
    "documentation": "A fact in one service's runbook",
    "named": "A named service's own figure, in text that all share",
    "code": "A function in one service",
}


def measure(space: Workspace, report: Report) -> None:
    measure_on(Company(space, Settings.load()), report, {"data_dir": space.scratch / "tenant"})


def measure_on(company: Company, report: Report, settings: Mapping[str, Any]) -> None:
    snapshots: dict[str, PublishedSnapshot] = {}
    with closing(open_store(Settings.load(**settings))) as store:
        try:
            for count in sorted({FIRST, MOST}):
                snapshots |= company.write(store, range(len(snapshots), count))
                with _gateway(snapshots, settings) as (gateway, client):
                    _cost(company, gateway, client, report, count)
                    _findings(company, client, report, count)
        finally:
            for snapshot in snapshots.values():
                store.delete(snapshot.name)


@contextmanager
def _gateway(
    snapshots: Mapping[str, PublishedSnapshot], settings: Mapping[str, Any]
) -> Iterator[tuple[Server, Client]]:
    catalog, key = Catalog(), {"name": "ci", "sha256": digest_of(_KEY)}
    spec = {"auth": {"apiKeys": [key]}, "limits": {"requestsPerMinute": 100_000}}
    catalog.put(TenantRecord(name="acme", spec=TenantSpec.model_validate(spec)))
    for repository, snapshot in snapshots.items():
        catalog.put(RepoRecord(tenant="acme", repository=repository, snapshots=[snapshot]))
    with RedisServer() as redis:
        asyncio.run(publish(catalog, redis.url))
        # No operator confirms the access rules here.
        with Server(["gateway"], redis_url=redis.url, access_max_age="24h", **settings) as gateway:
            yield gateway, gateway.client("t/acme/docs", _KEY)


def _ask(client: Client, kind: str, query: str, also: list[str], **more: str) -> str:
    tool = f"search_generic_{'code' if kind == 'code' else 'documentation'}"
    reply = client.call(tool, query=query, also=also, **more)
    if reply.is_error:
        raise RuntimeError(reply.text)
    return reply.text


def _findings(company: Company, client: Client, report: Report, count: int) -> None:
    rows = []
    for kind, title in _KINDS.items():
        asked = company.questions[kind]
        for how, with_also in _WAYS:
            places = [_place(client, kind, each, with_also) for each in asked]
            found, first = sum(map(bool, places)), places.count(1)
            told = sum(bool(_place(client, kind, q, with_also, repo=q.repository)) for q in asked)
            rows.append((f"{title}, {how}", len(asked), found, first, told))
            if kind == "documentation" and count == FIRST:
                measure = f"A fact in one of {count} repositories, {how}"
                report.target(measure, "29 of 30", f"{found} of {len(asked)}", met=found >= 29)
    for how, with_also in _WAYS:
        wide, told = (
            sum((_score(client, each, with_also, **more(each)) for each in company.real), Counter())
            for more in (lambda each: {}, lambda each: {"repo": each.repository})
        )
        title = f"The real repositories' question sets, {how}"
        rows.append((title, wide["answerable"], wide["answered"], "", told["answered"]))
    header = "Question", "Asked", "Found", "Found first", "Found when `repo` is given"
    report.table(f"Among {count:,} repositories", header, rows)


def _score(client: Client, asked: QuestionSet, with_also: bool, **more: str) -> Counter[str]:
    def ask(query: str) -> str:
        also = asked.alternatives[query] if with_also else []
        return _ask(client, "documentation", query, also, **more)

    return asked.score(ask)


def _place(client: Client, kind: str, question: Question, with_also: bool, **more: str) -> int:
    """Of the passage that answers, counting from 1. It must be cited as its repository's."""
    reply = _ask(client, kind, question.query, question.also if with_also else [], **more)
    for place, quote in enumerate(quotes_in(reply), 1):
        is_own = more or question.repository in quote.remark.split()
        if is_own and question.answer in quote.text:
            return place
    return 0


def _cost(company: Company, gateway: Server, client: Client, report: Report, count: int) -> None:
    """The two kinds of call take turns. The one repository is flask, as in the other sections."""
    cases = [(kind, company.questions[kind][:_TIMED]) for kind in ("documentation", "code")]
    flask = company.real[1].repository

    def seconds(kind: str, query: str, also: list[str], **more: str) -> float:
        started = time.perf_counter()
        _ask(client, kind, query, also, **more)
        return time.perf_counter() - started

    for kind, asked in cases:
        for each in asked:
            seconds(kind, each.query, each.also, repo=flask)
    before, rows, ratios = megabytes(gateway.process.pid), [], []
    first = [seconds(kind, "the first search reads the filters", []) for kind, _ in cases]
    for kind, asked in cases:
        for how, with_also in _WAYS:
            pairs = []
            for each in asked:
                arguments = kind, each.query, each.also if with_also else []
                pairs.append((seconds(*arguments, repo=flask), seconds(*arguments)))
            one, every = (median(times) * 1000 for times in zip(*pairs, strict=True))
            ratios.append(every / one)
            rows.append((f"{kind}, {how}", f"{one:.1f}", f"{every:.0f}", f"{every / one:.1f}"))
    for each in company.real:  # So that the gateway holds as many snapshots open as it ever will.
        for query in each.questions:
            seconds("documentation", query, [])
    added = megabytes(gateway.process.pid) - before
    header = "Search", "One repository, p50 (ms)", "All, p50 (ms)", "Ratio"
    report.table(f"The cost among {count:,} repositories", header, rows)
    print(f"The first searches took {first[0]:.2f} and {first[1]:.2f} s. Added: {added:.0f} MB.\n")
    if count == MOST:
        worst, title = max(ratios), f"A search of {count:,} repositories"
        report.target(f"{title}, time", "20 times one's", f"{worst:.1f} times", met=worst <= 20)
        report.target(f"{title}, memory", "300 MB more", f"{added:.0f} MB", met=added <= 300)
