"""Replies kept for a while. A snapshot never changes, so nothing is ever invalidated."""

import json
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

from cachetools import TLRUCache
from pydantic import TypeAdapter

from gitmcp.redis.connection import RedisConnection, RedisUnavailable
from gitmcp.replies.reply import Reply

_PREFIX = "gitmcp:cache:"
_BOOKS = [f"{_PREFIX}{name}" for name in ("expiries", "sizes", "total")]
_REPLY = TypeAdapter(Reply)
_LOCAL_BYTES = 32_000_000
_OVERHEAD = 1000

# One hash for each snapshot. Redis evicts nothing, so we do: whole hashes, the largest first, so
# that a flood of questions to one repository pushes out its own replies and not other tenants'.
_DROP = """
local expiries, sizes, total, replies = unpack(KEYS)
local function drop(key)
  local size = redis.call('ZSCORE', sizes, key)
  redis.call('UNLINK', key)
  redis.call('ZREM', expiries, key)
  redis.call('ZREM', sizes, key)
  if size and redis.call('DECRBY', total, size) <= 0 then redis.call('DEL', total) end
end
"""
_PUT = f"""{_DROP}
local time, size, cap = redis.call('TIME'), #ARGV[2] + 100, tonumber(ARGV[4])
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if size > cap or redis.call('HEXISTS', replies, ARGV[1]) == 1 then return end
for _, key in ipairs(redis.call('ZRANGEBYSCORE', expiries, '-inf', now)) do drop(key) end
while tonumber(redis.call('GET', total) or 0) + size > cap do
  local largest = redis.call('ZRANGE', sizes, -1, -1)[1]
  if largest then drop(largest) else redis.call('DEL', total) end
end
redis.call('HSET', replies, ARGV[1], ARGV[2])
redis.call('PEXPIREAT', replies, now + ARGV[3], 'LT')
redis.call('ZADD', expiries, 'LT', now + ARGV[3], replies)
redis.call('ZINCRBY', sizes, size, replies)
redis.call('INCRBY', total, size)
"""
_REMOVE = f"{_DROP}\ndrop(replies)"


class ReplyCache:
    """Each replica keeps its own hottest replies in front of those that all share in Redis."""

    def __init__(self, redis: RedisConnection | None, max_bytes: int) -> None:
        self._redis = redis
        self._max_bytes = max_bytes
        self._local: TLRUCache[tuple[str, str], tuple[Reply, float]] = TLRUCache(
            min(max_bytes, _LOCAL_BYTES),
            ttu=lambda key, kept, now: kept[1],
            timer=time.time,
            # One emoji makes Python spend four bytes on every character.
            getsizeof=lambda kept: sys.getsizeof(kept[0].text) + _OVERHEAD,
        )

    async def get(self, snapshot: str, digest: str) -> Reply | None:
        if kept := self._local.get((snapshot, digest)):
            return kept[0]
        if self._redis:
            with suppress(RedisUnavailable, ValueError, TypeError, KeyError):
                async with self._redis.use() as redis:
                    stored = await redis.hget(_PREFIX + snapshot, digest)
                if stored:
                    fields, expires = json.loads(stored)
                    reply = _REPLY.validate_python(fields)
                    self._keep(snapshot, digest, reply, expires)
                    return reply
        return None

    async def put(self, snapshot: str, digest: str, reply: Reply, seconds: float) -> None:
        expires = time.time() + seconds
        self._keep(snapshot, digest, reply, expires)
        if self._redis:
            with suppress(RedisUnavailable):
                async with self._redis.use() as redis:
                    await redis.eval(
                        _PUT,
                        *(4, *_BOOKS, _PREFIX + snapshot),
                        *(digest, json.dumps([_REPLY.dump_python(reply), expires])),
                        *(max(1, int(seconds * 1000)), self._max_bytes),
                    )

    async def remove(self, snapshots: Iterable[str]) -> None:
        """What cannot be removed now expires by itself."""
        if self._redis:
            with suppress(RedisUnavailable):
                async with self._redis.use() as redis:
                    for snapshot in snapshots:
                        await redis.eval(_REMOVE, 4, *_BOOKS, _PREFIX + snapshot)

    def _keep(self, snapshot: str, digest: str, reply: Reply, expires: float) -> None:
        with suppress(ValueError):  # Larger than the whole cache.
            self._local[snapshot, digest] = reply, expires
