"""What the operator's sweep may conclude from a store that says little."""

import asyncio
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
from gitmcp_operator.controllers.cluster_state import Cluster
from gitmcp_operator.controllers.garbage_collector import Sweeper
from gitmcp_operator.controllers.tracker import Tracked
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
def sweeper(server):
    settings = OperatorSettings()
    with closing(WeaviateStore(server.url, grpc_url=server.grpc_url)) as store:
        life = Lifecycle(RepoSpec(repository="a/b"), "default", "owner", settings, since=0)
        life.snapshots[""] = pointer_to(write(store, NAME).manifest)
        tracker = SimpleNamespace(repos={"default/b": Tracked(life, None, None)})
        parts = ReplyCache(None, 0), Usage(None), Cluster(settings), tracker, settings
        yield Sweeper(store, *parts, enqueue=lambda key: None)


def published_after_a_sweep(sweeper):
    with suppress(StoreUnavailable):
        asyncio.run(sweeper.sweep(grace=0))
    return [each.name for each in sweeper.tracker.repos["default/b"].life.snapshots.values()]


@pytest.mark.parametrize("stage", STARTING)
def test_a_starting_store_unpublishes_nothing(server, sweeper, stage):
    with server.starting(stage):
        asyncio.run(sweeper.reported_missing(NAME))
        assert published_after_a_sweep(sweeper) == [NAME]


def test_a_snapshot_that_opens_is_kept_though_it_is_not_listed(sweeper, monkeypatch):
    monkeypatch.setattr(sweeper.store, "names", lambda: ["another"])
    assert published_after_a_sweep(sweeper) == [NAME]


def test_a_snapshot_that_is_gone_is_unpublished(server, sweeper):
    server.empty()
    assert published_after_a_sweep(sweeper) == []


def test_a_newer_snapshot_is_never_deleted_and_stops_nothing(sweeper, tmp_path):
    store, unused = EmbeddedStore(tmp_path), ["owner-old-1-attempt", "owner-newer-1-attempt"]
    for name in (NAME, *unused):
        write(store, name)
    for name in (NAME, unused[1]):
        (tmp_path / name / "manifest.json").write_text('{"format": 2}')
    sweeper = replace(sweeper, store=store)

    asyncio.run(sweeper.reported_missing(NAME))

    assert published_after_a_sweep(sweeper) == [NAME]
    assert store.names() == [NAME, unused[1]]
