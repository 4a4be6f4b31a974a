"""The ledger that every request to GitHub passes, kept for each credential and resource."""

import asyncio
import hashlib
import json
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from gitmcp.errors import QuotaSpent
from gitmcp.github.quota import Quota
from gitmcp.redis.atomic_store import AtomicStore

T = TypeVar("T")

PLATFORM = "platform"
_PREFIX = "gitmcp:ledger:"
_SHARES = f"{_PREFIX}shares"
_MINUTE_RESOURCES = ("search", "git")


@dataclass(frozen=True)
class QuotaConsumer:
    """The tenant that a request is charged to."""

    tenant: str
    declared: bool = False
    """For a declared repository's upkeep, which may draw on the reserve."""


def account_of(secret: str) -> str:
    """The ledger's name for a tenant's own credential."""
    return hashlib.sha256(secret.encode()).hexdigest()[:16]


class Ledger:
    """Keeps each `Quota` where all replicas can spend from it."""

    def __init__(self, store: AtomicStore) -> None:
        self._store = store
        self._shares: Mapping[str, int] | None = None

    async def set_shares(self, shares: Mapping[str, int]) -> None:
        self._shares = shares
        await self._store.update(_SHARES, lambda _: (json.dumps(dict(self._shares or {})), None))

    async def spend(
        self, account: str, resource: str, consumer: QuotaConsumer, limit: int | None = None
    ) -> None:
        """Raises `QuotaSpent`. `limit` is for a resource whose quota GitHub does not state."""
        shares = {consumer.tenant: 1}
        if account == PLATFORM:
            shares = json.loads(await self._store.read(_SHARES) or "null") or shares
        # A tenant's own credential is its own to spend.
        declared = consumer.declared or account != PLATFORM

        def spend(quota: Quota) -> tuple[float | None, bool]:
            quota.limit = limit or quota.limit
            now = time.time()
            retry_at = quota.spend(consumer.tenant, shares, now, declared=declared)
            return retry_at, now >= quota.blocked_until and quota.remaining > 0

        retry_at, only_share = await self.change(account, resource, spend)
        if retry_at is not None:
            raise spent(retry_at, "This tenant's share of GitHub's" if only_share else "GitHub's")

    async def change(self, account: str, resource: str, change: Callable[[Quota], T]) -> T:
        def apply(stored: str) -> tuple[str, T]:
            window = 60 if resource in _MINUTE_RESOURCES else 3600
            quota = _parsed(stored) or Quota(window=window)
            result = change(quota)
            return quota.model_dump_json(), result

        return await self._store.update(f"{_PREFIX}{account}:{resource}", apply)

    async def blocked_until(self, account: str, resource: str) -> float:
        quota = _parsed(await self._store.read(f"{_PREFIX}{account}:{resource}"))
        return quota.blocked_until if quota else 0

    async def sync_forever(self) -> None:
        """Learns what others spend, for the metrics, and restores shares that Redis has lost."""
        while True:
            if self._shares is not None:
                await self.set_shares(self._shares)
            for resource in ("core", *_MINUTE_RESOURCES):
                await self._store.read(f"{_PREFIX}{PLATFORM}:{resource}")
            await asyncio.sleep(5)

    def platform_quotas(self) -> Iterator[tuple[str, Quota]]:
        for resource in ("core", *_MINUTE_RESOURCES):
            if quota := _parsed(self._store.last_seen.get(f"{_PREFIX}{PLATFORM}:{resource}", "")):
                yield resource, quota


def _parsed(stored: str) -> Quota | None:
    try:
        return Quota.model_validate_json(stored)
    except ValueError:
        return None  # GitHub's next reply fills a new one in.


def spent(retry_at: float, whose: str = "GitHub's") -> QuotaSpent:
    when = datetime.fromtimestamp(retry_at, UTC).strftime("%H:%M:%S UTC")
    return QuotaSpent(f"{whose} quota is spent. Try again at {when}.", retry_at)
