"""The catalog's way through a real Redis."""

import asyncio
import math
import random
from contextlib import closing

import pytest

from gitmcp.catalog.memory import Catalog
from gitmcp.catalog.records import RepoRecord, TenantRecord
from gitmcp.catalog.replication import CatalogFollower, CatalogPublisher
from gitmcp.control.work_requests import RedisWorkRequestQueue, WorkRequest
from gitmcp.errors import NewerFormat, Unavailable
from gitmcp.redis.connection import RedisConnection
from gitmcp.resources.tenant import TenantSpec
from support.processes import eventually
from support.redis_server import RedisServer

TENANT = TenantRecord(name="t", spec=TenantSpec(), webhook_secret="s")


class Pair:
    def __init__(self, redis, run):
        self.truth, self.copy, self.run = Catalog(), Catalog(), run
        self.redis = redis
        self.publisher = CatalogPublisher(self.truth, redis)
        self.follower = CatalogFollower(self.copy, redis)

    def sync(self):
        self.run(self.publisher.flush())
        self.run(self.follower.refresh())


@pytest.fixture
def pair(redis_server):
    redis = RedisConnection(redis_server.url)
    with asyncio.Runner() as runner:
        yield Pair(redis, runner.run)
        runner.run(redis.close())


def content(catalog):
    return catalog.tenants, catalog.repos("t")


def test_the_copy_follows_any_run_of_changes_and_emptyings(pair, redis_server):
    chance = random.Random(7)
    pair.truth.put(TENANT)
    for step in range(300):
        name = f"Acme/r{chance.randrange(6)}"
        match chance.randrange(10):
            case 0:
                redis_server.client.flushall()
            case 1 | 2:
                pair.truth.remove("t", name)
            case 3:
                pair.run(pair.publisher.flush())
            case 4 | 5:
                pair.sync()
                assert content(pair.copy) == content(pair.truth)
            case _:
                pair.truth.put(RepoRecord(tenant="t", repository=name, checked=step))


def test_an_emptied_redis_is_an_absent_catalog_and_not_an_empty_one(pair, redis_server):
    pair.run(pair.follower.refresh())
    assert pair.follower.age == math.inf
    pair.truth.put(TENANT)
    pair.sync()
    redis_server.client.flushall()
    age = pair.follower.age
    pair.run(pair.follower.refresh())
    assert pair.copy.tenants == {"t": TENANT}
    assert pair.follower.age > age


def test_an_operator_that_sets_no_time_confirms_only_by_what_it_writes(pair, redis_server):
    pair.run(pair.publisher.flush())
    redis_server.client.persist("gitmcp:catalog:marker")

    pair.run(pair.follower.refresh())
    age = pair.follower.access_age
    pair.run(pair.follower.refresh())

    assert age < pair.follower.access_age < math.inf


def test_a_newer_format_is_neither_read_nor_overwritten(pair, redis_server):
    redis_server.client.hset(
        "gitmcp:catalog:marker", mapping={"format": 2, "epoch": "e", "sequence": 0}
    )
    for attempt in (pair.publisher.flush, pair.follower.refresh):
        with pytest.raises(NewerFormat, match=r"format 2.*Upgrade"):
            pair.run(attempt())


def test_a_tenant_with_a_rule_that_we_do_not_know_is_not_served(pair, redis_server):
    pair.truth.put(TENANT)
    pair.run(pair.publisher.flush())
    record = '{"name": "t", "spec": {"auth": {"anonymous": true, "onlyFrom": ["10.0.0.0/8"]}}}'
    redis_server.client.hset("gitmcp:catalog:records", "t/", record)
    pair.run(pair.follower.refresh())
    assert pair.copy.tenants == {}


def test_a_catalog_that_a_full_redis_keeps_from_changing_does_not_pass_for_current(
    pair, redis_server
):
    pair.truth.put(TENANT)
    pair.sync()
    redis_server.client.config_set("maxmemory", 1)
    pair.truth.remove("t")
    with pytest.raises(
        Unavailable
    ):  # Another's refused write must not cost the publisher its turn.
        pair.run(RedisWorkRequestQueue(pair.redis).submit(WorkRequest(kind="refresh")))
    pair.run(pair.publisher.flush())
    assert not redis_server.client.exists("gitmcp:catalog:marker")

    redis_server.client.config_set("maxmemory", 0)
    pair.sync()
    assert pair.copy.tenants == {}


def test_after_a_failover_the_catalog_goes_to_the_new_primary(redis_server):
    """The test's own forwarder stands for a name that comes to mean another server."""
    primary, links = redis_server, []

    async def pipe(reader, writer):
        with closing(writer):
            while data := await reader.read(65536):
                writer.write(data)

    async def forward(reader, writer):
        from_redis, to_redis = await asyncio.open_connection("127.0.0.1", primary.port)
        links.append(asyncio.gather(pipe(reader, to_redis), pipe(from_redis, writer)))

    with RedisServer() as successor, asyncio.Runner() as runner:
        forwarder = runner.run(asyncio.start_server(forward, "127.0.0.1", 0))
        redis = RedisConnection(f"redis://127.0.0.1:{forwarder.sockets[0].getsockname()[1]}")
        pair = Pair(redis, runner.run)
        pair.sync()

        redis_server.client.replicaof("127.0.0.1", successor.port)
        primary = successor
        pair.truth.put(TENANT)
        eventually(lambda: pair.sync() or pair.copy.tenants, "the tenant to arrive")
        assert successor.client.hkeys("gitmcp:catalog:records") == ["t/"]
        runner.run(redis.close())
        runner.run(asyncio.wait(links))
        forwarder.close()
