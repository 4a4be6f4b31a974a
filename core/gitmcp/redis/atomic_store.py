"""Small values that change atomically, so that their rules are written once, in Python."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from gitmcp.redis.connection import RedisConnection, RedisUnavailable

T = TypeVar("T")

_KEPT_SECONDS = 2 * 3600
_SWAP = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'EX', ARGV[3])
return 1
"""


class AtomicStore:
    """In Redis if there is one. While it is down, this process carries on from its last copy."""

    def __init__(self, redis: RedisConnection | None) -> None:
        self._redis = redis
        self.last_seen: dict[str, str] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def read(self, key: str) -> str:
        if self._redis:
            with suppress(RedisUnavailable):
                async with self._redis.use() as redis:
                    if stored := await redis.get(key):
                        self.last_seen[key] = stored
        return self.last_seen.get(key, "")

    async def update(self, key: str, change: Callable[[str], tuple[str, T]]) -> T:
        """`change` turns the old value, empty if none, into a new one and a result."""
        async with self._turns[key]:
            with suppress(RedisUnavailable):
                while self._redis:
                    async with self._redis.use() as redis:
                        stored = await redis.get(key) or ""
                        value, result = change(stored or self.last_seen.get(key, ""))
                        if await redis.eval(_SWAP, 1, key, stored, value, _KEPT_SECONDS):
                            self.last_seen[key] = value
                            return result
            self.last_seen[key], result = change(self.last_seen.get(key, ""))
            return result
