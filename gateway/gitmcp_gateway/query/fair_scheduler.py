"""Sharing a gateway's processor between tenants.

A limit of 600 a minute lets all 600 come at once. Those wait in their tenant's queue, so a burst
slows the tenant that sent it and hardly anyone else.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

AT_ONCE = 4
LONG_QUEUE = 8
"""While other tenants are about, a longer queue moves only at its tenant's own pace."""
LONGEST_WAIT = 0.25
_RECENTLY = 2.0


class FairScheduler:
    """Queues searches by tenant, so that one tenant's burst does not slow the others."""

    def __init__(self) -> None:
        self._queues: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._running: Counter[str] = Counter()
        self._waiting: Counter[str] = Counter()
        self._ended = asyncio.Event()
        self._last_tenant, self._last_switch = "", -_RECENTLY

    @asynccontextmanager
    async def slot(self, tenant: str, max_wait: float) -> AsyncIterator[None]:
        """The head of a queue starts within `max_wait`, so a tenant always gets that pace."""
        if tenant != self._last_tenant:
            if self._last_tenant:
                self._last_switch = asyncio.get_running_loop().time()
            self._last_tenant = tenant
        await self._wait(tenant, max_wait)
        self._running[tenant] += 1
        try:
            yield
        finally:
            self._running -= Counter([tenant])
            self._ended.set()
            self._ended = asyncio.Event()

    async def _wait(self, tenant: str, max_wait: float) -> None:
        if tenant not in self._waiting and tenant not in self._running:
            return
        self._waiting[tenant] += 1
        try:
            async with self._queues[tenant]:
                with suppress(TimeoutError):
                    async with asyncio.timeout(max_wait):
                        while not self._has_room(tenant):
                            await self._ended.wait()
        finally:
            self._waiting -= Counter([tenant])

    def _has_room(self, tenant: str) -> bool:
        alone = asyncio.get_running_loop().time() - self._last_switch > _RECENTLY
        if alone:
            return self._running[tenant] < AT_ONCE
        return not self._running and self._waiting[tenant] <= LONG_QUEUE
