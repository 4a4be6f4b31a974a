"""What the operator's sweep may conclude from a store that says little."""

import asyncio
import time
from contextlib import closing, suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest

from gitmcp.catalog.usage import Usage
from gitmcp.control.lifecycle import Lifecycle
from gitmcp.errors import StoreUnavailable
from gitmcp.indexing.task import pointer_to
from gitmcp.replies.cache import ReplyCache
from gitmcp.resources.repo import RepoSpec
from gitmcp.stores.embedded import EmbeddedStore
from gitmcp.stores.weaviate import WeaviateStore
from gitmcp_operator.controllers.cluster_state import ClusterState
from gitmcp_operator.controllers.garbage_collector import GarbageCollector
from gitmcp_operator.controllers.tracker import TrackedRepo
from gitmcp_operator.settings import OperatorSettings
from standins.weaviate import WeaviateDouble
from standins.weaviate.cluster import STARTING
from support.passages import write

NAME = "owner-identity-1-attempt"


@pytest.fixture
def server():
    with WeaviateDouble() as double:
        yield double


@pytest.fixture
def collector(server):
    settings = OperatorSettings()
    with closing(WeaviateStore(server.url, grpc_url=server.grpc_url)) as store:
        lifecycle = Lifecycle(RepoSpec(repository="a/b"), "default", "owner", settings, since=0)
        lifecycle.snapshots[""] = pointer_to(write(store, NAME).manifest)
        tracker = SimpleNamespace(repos={"default/b": TrackedRepo(lifecycle, None, None)})
        parts = ReplyCache(None, 0), Usage(None), ClusterState(settings), tracker, settings
        yield GarbageCollector(store, *parts, enqueue=lambda key: None)


def published_after_a_sweep(collector):
    with suppress(StoreUnavailable):
        asyncio.run(collector.collect(grace=0))
    return [each.name for each in collector.tracker.repos["default/b"].lifecycle.snapshots.values()]


@pytest.mark.parametrize("stage", STARTING)
def test_a_starting_store_unpublishes_nothing(server, collector, stage):
    with server.starting(stage):
        asyncio.run(collector.reported_missing(NAME))
        assert published_after_a_sweep(collector) == [NAME]


def test_a_snapshot_that_opens_is_kept_though_it_is_not_listed(collector, monkeypatch):
    monkeypatch.setattr(collector.store, "names", lambda: ["another"])
    assert published_after_a_sweep(collector) == [NAME]


def test_a_snapshot_that_is_gone_is_unpublished(server, collector):
    server.empty()
    assert published_after_a_sweep(collector) == []


def test_a_newer_snapshot_is_never_deleted_and_stops_nothing(collector, tmp_path):
    store, unused = EmbeddedStore(tmp_path), ["owner-old-1-attempt", "owner-newer-1-attempt"]
    for name in (NAME, *unused):
        write(store, name)
    for name in (NAME, unused[1]):
        (tmp_path / name / "manifest.json").write_text('{"format": 2}')
    collector = replace(collector, store=store)

    asyncio.run(collector.reported_missing(NAME))

    assert published_after_a_sweep(collector) == [NAME]
    assert store.names() == [NAME, unused[1]]


def test_an_idle_snapshot_is_deactivated_again_in_case_a_search_woke_it(collector, monkeypatch):
    deactivated, hour = [], 3600
    monkeypatch.setattr(collector.store, "deactivate", deactivated.append)
    later = time.time() + 2 * hour

    for now, count in (later, 1), (later + 60, 1), (later + hour + 60, 2):
        asyncio.run(collector._deactivate_idle(now))
        assert deactivated == [NAME] * count
