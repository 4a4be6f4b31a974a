"""The connection to Redis, and noticing when it is down."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

from gitmcp.errors import InvalidInput, Unavailable
from gitmcp.settings import Settings, revealed

log = logging.getLogger(__name__)

_TIMEOUT = 2.0
_SECONDS_TO_CLOSE = 0.1
_PAUSE_AFTER_FAILURE = 1.0
"""After a failure nothing is tried for this long, so a stalled Redis does not slow every call."""


class RedisUnavailable(Exception):
    """Redis is down, stalled or full."""

    def as_error(self) -> Unavailable:
        return Unavailable("The server cannot take on new work now: Redis is down. Try again soon.")


class RedisConnection:
    """A pool of connections that fails fast while Redis is unavailable."""

    def __init__(self, url: str) -> None:
        from redis import OutOfMemoryError, RedisError
        from redis.asyncio import BlockingConnectionPool, Redis

        try:
            pool = BlockingConnectionPool.from_url(
                url,
                max_connections=32,
                timeout=_TIMEOUT,
                socket_connect_timeout=_TIMEOUT,
                decode_responses=True,
                protocol=2,
            )
        except ValueError:
            raise InvalidInput("GITMCP_REDIS_URL: must be a redis:// or rediss:// URL.") from None
        self.client: Any = Redis.from_pool(pool)
        self._failures = (RedisError, OSError)
        self._full = OutOfMemoryError
        self._said_full = -math.inf
        self._paused_until = 0.0
        self.is_down = False

    @classmethod
    def open(cls, settings: Settings) -> Self | None:
        url = revealed(settings.redis_url)
        return cls(url) if url else None

    @classmethod
    def required(cls, settings: Settings) -> Self:
        if connection := cls.open(settings):
            return connection
        raise InvalidInput("GITMCP_REDIS_URL is not set. Without Redis, use `gitmcp serve`.")

    @asynccontextmanager
    async def use(self, timeout: float = _TIMEOUT) -> AsyncIterator[Any]:  # noqa: ASYNC109
        """Gives the client, and raises `RedisUnavailable` for any failure."""
        if time.monotonic() < self._paused_until:
            raise RedisUnavailable
        if self.is_down:
            self._paused_until = time.monotonic() + timeout  # One caller finds out for all.
        try:
            async with asyncio.timeout(timeout):
                yield self.client
        except self._full as error:
            # It answers at once and can still be read, so other callers carry on.
            self.is_down, self._paused_until = False, 0
            if time.monotonic() - self._said_full > 60:
                self._said_full = time.monotonic()
                log.warning("Redis is full, and refuses writes. Raise its maxmemory.")
            raise RedisUnavailable from error
        except self._failures as error:
            self._paused_until = time.monotonic() + _PAUSE_AFTER_FAILURE
            if not self.is_down:
                log.warning("Redis is down (%s: %s)", type(error).__name__, str(error)[:120])
            self.is_down = True
            # After a failover, idle connections lead to a replica or to nothing, and stay open.
            with suppress(*self._failures):
                async with asyncio.timeout(_SECONDS_TO_CLOSE):
                    await self.client.connection_pool.disconnect(inuse_connections=False)
            raise RedisUnavailable from error
        if self.is_down:
            log.info("Redis is back")
            self.is_down, self._paused_until = False, 0

    async def close(self) -> None:
        await self.client.aclose()
