"""Request limits over a sliding minute, exact across replicas.

A tenant never passes its limit. The last fifth of it is kept for callers who have had less than an
even share, so one caller cannot shut out the rest, and a busy one still gets most of it.
"""

import hashlib
import math
import secrets
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import TLRUCache

from gitmcp.redis.connection import RedisConnection, RedisUnavailable

WINDOW = 60.0
UNLIMITED = 10**9
_LONGEST_MEMORY = 1.0

# `_Minute.judge` again. KEYS: the tenant's requests, this caller's, and the active callers.
_ADMIT = """
local time = redis.call('TIME')
local now, window = time[1] * 1000 + math.floor(time[2] / 1000), tonumber(ARGV[1])
local limit, open, fewest = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
for _, key in ipairs(KEYS) do redis.call('ZREMRANGEBYSCORE', key, '-inf', now - window) end
local function until_below(key, count)
  local made = redis.call('ZRANGE', key, -count, -count, 'WITHSCORES')[2]
  return made and made + window - now or 0
end
local callers = redis.call('ZCARD', KEYS[3]) + 1 - redis.call('EXISTS', KEYS[2])
local share = math.ceil(limit / math.max(fewest, callers))
local tenant = until_below(KEYS[1], limit)
local caller = math.min(until_below(KEYS[1], open), until_below(KEYS[2], share))
if tenant + caller == 0 then
  for place, key in ipairs(KEYS) do
    redis.call('ZADD', key, now, place == 3 and KEYS[2] or ARGV[5])
    redis.call('PEXPIRE', key, window)
  end
end
return {tenant, caller}
"""


@dataclass(frozen=True)
class Exceeded:
    """Which limit refused a request, and how long to wait."""

    limit: str
    """`tenant` or `caller`."""
    wait: float

    @property
    def retry_after(self) -> int:
        return math.ceil(self.wait)


class _SlidingWindow:
    """One tenant's requests, as this replica saw them."""

    def __init__(self) -> None:
        self._all: deque[tuple[float, str]] = deque()
        self._by_caller: dict[str, deque[tuple[float, str]]] = {}

    def add(self, caller: str, now: float) -> None:
        self._expire(now)
        self._all.append(request := (now, caller))
        self._by_caller.setdefault(caller, deque()).append(request)

    def judge(
        self, caller: str, now: float, limit: int, open_to_all: int, fewest: int
    ) -> tuple[float, float]:
        """How long the tenant's limit and the caller's share each say to wait."""

        def until_below(requests: deque[tuple[float, str]], count: int) -> float:
            return requests[-count][0] + WINDOW - now if len(requests) >= count else 0

        self._expire(now)
        own = self._by_caller.get(caller, deque())
        share = math.ceil(limit / max(fewest, len(self._by_caller) + (not own)))
        for_caller = min(until_below(self._all, open_to_all), until_below(own, share))
        return until_below(self._all, limit), for_caller

    def _expire(self, now: float) -> None:
        while self._all and self._all[0][0] <= now - WINDOW:
            _, caller = self._all.popleft()
            self._by_caller[caller].popleft()
            if not self._by_caller[caller]:
                del self._by_caller[caller]


class RateLimiter:
    """In Redis if there is one. Each replica counts too, and goes by that while Redis is down."""

    def __init__(
        self, redis: RedisConnection | None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._redis, self._clock = redis, clock
        self._minutes: dict[str, _SlidingWindow] = defaultdict(_SlidingWindow)
        # A flood is refused from memory, and costs Redis nothing.
        self._refused: TLRUCache[tuple[str, str, int], Exceeded] = TLRUCache(
            10_000, lambda key, refusal, now: now + min(refusal.wait, _LONGEST_MEMORY), clock
        )

    async def admit(self, bucket: str, caller: str, limit: int, *, shared: bool) -> Exceeded | None:
        """`shared` says that the tenant has other callers, even if none is active yet."""
        if limit >= UNLIMITED:
            return None
        if exceeded := self._refused.get((bucket, caller, limit)):
            return exceeded
        minute, rule = self._minutes[bucket], (limit, max(1, limit * 4 // 5), 1 + shared)
        try:
            for_tenant, for_caller = await self._ask_redis(bucket, caller, *rule)
        except RedisUnavailable:
            for_tenant, for_caller = minute.judge(caller, self._clock(), *rule)
        if wait := max(for_tenant, for_caller):
            exceeded = Exceeded("tenant" if for_tenant else "caller", wait)
            self._refused[bucket, caller, limit] = exceeded
        else:
            minute.add(caller, self._clock())
        return exceeded

    async def _ask_redis(self, bucket: str, caller: str, *rule: int) -> tuple[float, float]:
        if self._redis is None:
            raise RedisUnavailable
        own = hashlib.sha256(caller.encode(errors="replace")).hexdigest()[:20]
        keys = [f"gitmcp:limit:{bucket}:{name}" for name in ("all", own, "callers")]
        arguments = int(WINDOW * 1000), *rule, secrets.token_hex(8)
        async with self._redis.use() as redis:
            for_tenant, for_caller = await redis.eval(_ADMIT, len(keys), *keys, *arguments)
        return for_tenant / 1000, for_caller / 1000
