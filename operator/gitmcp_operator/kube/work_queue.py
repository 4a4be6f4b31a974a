"""Running one reconcile at a time for each key, again when asked, and after a delay on failure."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextvars import Context

from gitmcp.errors import GitMcpError

log = logging.getLogger(__name__)

_LONGEST_RETRY = 30


class WorkQueue:
    """A queue of keys to reconcile, without duplicates and with backoff."""

    def __init__(self, reconcile: Callable[[str], Awaitable[float]]) -> None:
        """`reconcile` returns when it wants to run again, in seconds since the epoch."""
        self._reconcile = reconcile
        self._ready: asyncio.Queue[str] = asyncio.Queue()
        self._asked: set[str] = set()
        self._active: set[str] = set()
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._failures: Counter[str] = Counter()
        self.on_outcome: Callable[[str], None] = lambda outcome: None

    def add(self, key: str) -> None:
        if key not in self._asked:
            self._asked.add(key)
            if key not in self._active:
                self._ready.put_nowait(key)

    async def run(self, workers: int) -> None:
        await asyncio.gather(*(self._work() for _ in range(workers)))

    async def _work(self) -> None:
        while True:
            key = await self._ready.get()
            self._asked.discard(key)
            self._active.add(key)
            if timer := self._timers.pop(key, None):
                timer.cancel()
            delay = await self._attempt(key)
            self._active.discard(key)
            if key in self._asked and key not in self._failures:
                self._ready.put_nowait(key)
            elif delay < math.inf:
                self._asked.discard(key)
                loop = asyncio.get_running_loop()
                self._timers[key] = loop.call_later(delay, self.add, key, context=Context())
            await asyncio.sleep(0)

    async def _attempt(self, key: str) -> float:
        try:
            again = await self._reconcile(key)
        except Exception as error:
            self._failures[key] += 1
            self.on_outcome("error")
            if not isinstance(error, GitMcpError):
                log.exception("%s: the reconcile failed", key)
            elif getattr(error, "status", 0) != 409:  # A conflict only means "read again".
                log.warning("%s: %s", key, error)
            return float(min(0.1 * 2 ** min(self._failures[key], 10), _LONGEST_RETRY))
        self._failures.pop(key, None)
        self.on_outcome("ok")
        return max(0.01, again - time.time())
