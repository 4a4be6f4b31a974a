"""Two gateways on one real Redis."""

import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmcp.catalog.memory import Catalog
from gitmcp.catalog.records import TenantRecord
from gitmcp.catalog.replication import CatalogPublisher
from gitmcp.redis.connection import RedisConnection
from support.processes import eventually
from support.redis_server import RedisServer
from support.server import Server
from support.tenancy import key_entry, measured, tenant


def publish(redis_server, *tenants, age=0):
    async def flush():
        catalog, redis = Catalog(), RedisConnection(redis_server.url)
        for each in tenants:
            catalog.put(TenantRecord(name=each["metadata"]["name"], spec=each["spec"]))
        await CatalogPublisher(catalog, redis, lambda: age).flush()
        await redis.close()

    asyncio.run(flush())


@pytest.fixture(scope="module")
def redis():
    with RedisServer() as server:
        yield server


@pytest.fixture(scope="module")
def gateways(redis):
    publish(redis)
    variables = {"redis_url": redis.url, "catalog_max_age": "5s"}
    first, second = (Server(["gateway"], **variables) for _ in range(2))
    with first, second:
        yield first, second


def statuses(gateways, name, key=None):
    return [each.client(f"t/{name}/docs", key).post("ping").status_code for each in gateways]


def test_concurrent_callers_get_exactly_the_limit(redis, gateways):
    keys = [key_entry(key, key) for key in "abcd"]
    publish(redis, tenant("busy", *keys, limits={"requestsPerMinute": 40}))
    eventually(lambda: statuses(gateways, "busy") == [401, 401], "the tenant")

    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda key: statuses(gateways, "busy", key), "abcd" * 15)

    assert Counter(status for pair in replies for status in pair) == {200: 40, 429: 80}


def test_a_removed_key_dies_on_every_replica(redis, gateways):
    publish(redis, tenant("team", key_entry("ci", "key")))
    eventually(lambda: statuses(gateways, "team", "key") == [200, 200], "the key to work")

    publish(redis, tenant("team"))

    assert eventually(lambda: statuses(gateways, "team", "key") == [401, 401], "the key to die")


def test_rules_that_no_operator_confirms_close_every_tenant_that_guards_something(redis_server):
    tenants = (
        tenant("keyed", key_entry("ci", "key"), limits={"requestsPerMinute": 100_000}),
        tenant("private", auth={"anonymous": True, "allowPrivate": True}),
        tenant("open", auth={"anonymous": True}),
    )

    def seen_by(gateway):
        return [statuses([gateway], name, "key")[0] for name in ("keyed", "private", "open")]

    publish(redis_server, *tenants, age=3600)
    # It starts after the operator's last word, and still knows how old that is.
    with Server(["gateway"], redis_url=redis_server.url, access_max_age="30m") as gateway:
        assert seen_by(gateway) == [503, 503, 200]
        assert "GITMCP_ACCESS_MAX_AGE" in gateway.client("t/keyed/docs", "key").post("ping").text
        assert 3600 < measured(gateway.url, "gitmcp_access_age_seconds") < 3700

        publish(redis_server, *tenants, age=1795)
        eventually(lambda: seen_by(gateway) == [200, 200, 200], "the tenants to open")
        eventually(lambda: seen_by(gateway) == [503, 503, 200], "the tenants to close")


def test_with_an_old_catalog_only_anonymous_tenants_are_served(redis, gateways):
    roomy = {"requestsPerMinute": 100_000}
    tenants = (
        tenant("keyed", key_entry("ci", "key"), limits=roomy),
        tenant("open", auth={"anonymous": True}),
    )
    publish(redis, *tenants)
    eventually(lambda: statuses(gateways, "keyed", "key") == [200, 200])

    redis.stop()
    eventually(lambda: statuses(gateways, "keyed", "key") == [503, 503], "keys to be refused")
    assert statuses(gateways, "open") == [200, 200]

    redis.start()
    publish(redis, *tenants)
    eventually(lambda: statuses(gateways, "keyed", "key") == [200, 200], "keys to work again")
