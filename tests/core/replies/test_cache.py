"""The reply cache on real Redis."""

import asyncio

import pytest

from gitmcp.redis.connection import RedisConnection
from gitmcp.replies.cache import ReplyCache
from gitmcp.replies.reply import Reply
from support.processes import eventually

CAP = 20_000
REPLY = Reply("x" * 1000, paths=("README.md",))


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def replica(run, redis_server):
    """Each call gives a cache with nothing in its own memory."""
    redis = RedisConnection(redis_server.url)
    yield lambda: ReplyCache(redis, CAP)
    run(redis.close())


def stored_bytes(redis):
    return sum(len(reply) for key in redis.scan_iter(_type="hash") for reply in redis.hvals(key))


def test_replicas_share_a_reply_of_one_snapshot(run, replica):
    run(replica().put("one", "question", REPLY, 600))

    assert run(replica().get("one", "question")) == REPLY
    assert run(replica().get("two", "question")) is None


def test_the_cap_holds_and_a_flood_pushes_out_only_its_own(run, replica, redis_server):
    run(replica().put("quiet", "question", REPLY, 600))
    for number in range(100):
        run(replica().put(f"flooded-{number % 3}", str(number), REPLY, 6000))
        assert stored_bytes(redis_server.client) <= CAP

    assert run(replica().get("quiet", "question")) == REPLY
    assert run(replica().get("flooded-0", "99")) == REPLY


def test_a_reply_larger_than_the_cap_pushes_nothing_out(run, replica):
    run(replica().put("one", "small", REPLY, 600))
    run(replica().put("one", "large", Reply("x" * CAP), 600))

    assert [run(replica().get("one", name)) for name in ("small", "large")] == [REPLY, None]


def test_a_reply_expires_even_beside_one_with_a_longer_life(run, replica, redis_server):
    cache = replica()
    run(cache.put("one", "long", REPLY, 6000))
    run(cache.put("one", "short", REPLY, 0.2))

    eventually(lambda: run(cache.get("one", "short")) is None, "the reply to expire")
    eventually(lambda: stored_bytes(redis_server.client) == 0, "Redis to drop it")


def test_expired_and_removed_snapshots_leave_nothing(run, replica, redis_server):
    run(replica().put("expired", "question", REPLY, 0.01))
    eventually(lambda: stored_bytes(redis_server.client) == 0)
    run(replica().put("removed", "question", REPLY, 600))

    run(replica().remove(["removed"]))

    assert redis_server.client.keys() == []


def test_without_redis_a_replica_keeps_its_own(run, replica, redis_server):
    cache = replica()
    redis_server.stop()
    run(cache.put("one", "question", REPLY, 600))

    assert run(cache.get("one", "question")) == REPLY
    redis_server.start()


@pytest.mark.parametrize(("letter", "kept"), [("x", 6), ("\N{ROCKET}", 2)])
def test_a_replicas_own_cache_is_capped_by_memory_and_not_by_length(run, letter, kept):
    cache = ReplyCache(None, CAP)
    for number in range(20):
        run(cache.put("one", str(number), Reply(letter * 2000), 600))

    assert sum(run(cache.get("one", str(number))) is not None for number in range(20)) == kept
