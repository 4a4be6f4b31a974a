"""One contract for the limiter, in process and in Redis."""

import asyncio
import secrets
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmcp.redis.connection import RedisConnection
from gitmcp_gateway.access.rate_limit import WINDOW, RateLimiter
from support.redis_server import RedisServer

LIMITS = st.integers(1, 15)
# Seconds that pass, then a caller's run of requests. No sum of pauses comes near a window's edge.
BURSTS = st.lists(
    st.tuples(st.sampled_from([0, 0, 0, 24, 48]), st.sampled_from("abc"), st.integers(1, 10)),
    max_size=6,
)
examples = settings(max_examples=40)


class Tenant:
    """A new tenant on two replicas, or on one without Redis, with a clock that tests move."""

    def __init__(self, run, server, redis):
        self._run, self._server, self._name = run, server, secrets.token_hex(4)
        self.now, self._asked = 0, 0
        self._replicas = [RateLimiter(redis, lambda: self.now) for _ in range(2 if redis else 1)]

    def ask(self, caller, limit, shared=True):
        self._asked += 1
        limiter = self._replicas[self._asked % len(self._replicas)]
        return self._run(limiter.admit(self._name, caller, limit, shared=shared))

    def take(self, caller, limit, shared=True):
        return sum(self.ask(caller, limit, shared) is None for _ in range(limit + 1))

    def wait(self, seconds):
        self.now += seconds
        redis = self._server.client
        for key in redis.keys(f"*:{self._name}:*") if seconds else ():
            for member in redis.zrange(key, 0, -1):
                redis.zincrby(key, -1000 * seconds, member)

    def play(self, bursts, limit):
        """Each request's time and refusal."""
        for pause, caller, count in bursts:
            self.wait(pause)
            for _ in range(count):
                yield self.now, self.ask(caller, limit)


@pytest.fixture(scope="module")
def tenants():
    with RedisServer() as server, asyncio.Runner() as runner:
        redis = RedisConnection(server.url)
        yield {
            "in process": lambda: Tenant(runner.run, server, None),
            "in Redis": lambda: Tenant(runner.run, server, redis),
        }
        runner.run(redis.close())


@pytest.fixture(scope="module", params=["in process", "in Redis"])
def new_tenant(request, tenants):
    return tenants[request.param]


@examples
@given(BURSTS, LIMITS)
def test_both_forms_decide_alike(tenants, bursts, limit):
    local, shared = (
        [refusal is None for _, refusal in new().play(bursts, limit)] for new in tenants.values()
    )
    assert local == shared


@examples
@given(BURSTS, LIMITS)
def test_no_minute_holds_more_than_the_limit(new_tenant, bursts, limit):
    admitted = [now for now, refusal in new_tenant().play(bursts, limit) if refusal is None]

    assert all(sum(0 <= end - at < WINDOW for at in admitted) <= limit for end in admitted)


@examples
@given(BURSTS, LIMITS)
def test_a_caller_who_waits_as_told_gets_in(new_tenant, bursts, limit):
    tenant = new_tenant()
    list(tenant.play(bursts, limit))
    tenant.take("a", limit)

    seconds = tenant.ask("a", limit).retry_after
    tenant.wait(seconds)

    assert 1 <= seconds <= WINDOW
    assert tenant.ask("a", limit) is None


@examples
@given(st.integers(2, 40))
def test_one_caller_leaves_room_for_another(new_tenant, limit):
    tenant = new_tenant()
    first = tenant.take("greedy", limit)
    assert tenant.ask("greedy", limit).limit == "caller"

    second = tenant.take("modest", limit)

    assert (first + second, tenant.ask("third", limit).limit) == (limit, "tenant")
    assert first >= second >= limit / 5


def test_a_tenants_only_caller_gets_all_of_the_limit(new_tenant):
    assert new_tenant().take("only", 20, shared=False) == 20


def test_while_redis_is_away_a_replica_goes_by_its_own_count(redis_server):
    async def ask():
        redis = RedisConnection(redis_server.url)
        limiter, outcomes = RateLimiter(redis), Counter()
        for change in (redis_server.stop, redis_server.start):
            for _ in range(4):
                outcomes[await limiter.admit("team", "a", 6, shared=False) is None] += 1
            change()
        await redis.close()
        return outcomes

    assert asyncio.run(ask()) == {True: 6, False: 2}
