"""Deleting snapshots, by one rule for `gitmcp serve` and the operator."""

import asyncio
import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from gitmcp.errors import NewerFormat, SnapshotMissing
from gitmcp.replies.cache import ReplyCache
from gitmcp.stores.base import Store


class Retention:
    """A snapshot outlasts its use by the grace period. A later release's is never deleted."""

    def __init__(self, store: Store, cache: ReplyCache) -> None:
        self._store, self._cache = store, cache
        self._unused_since: dict[str, float] = {}
        self._newer: set[str] = set()

    async def expire(self, unused: Collection[str], grace: float) -> None:
        """`unused` is all that is out of use now."""
        now = time.time()
        self._unused_since = {name: self._unused_since.get(name, now) for name in unused}
        await self.delete(name for name in unused if now - self._unused_since[name] >= grace)

    async def delete_by_prefix(self, *prefixes: str) -> None:
        names = await asyncio.to_thread(self._store.names) if prefixes else []
        await self.delete(name for name in names if name.startswith(prefixes))

    async def delete(self, names: Iterable[str]) -> None:
        for name in [name for name in names if name not in self._newer]:
            await asyncio.to_thread(self._delete, name)
            await self._cache.remove([name])

    def _delete(self, name: str) -> None:
        try:
            with suppress(SnapshotMissing):
                self._store.open(name)
        except NewerFormat:
            self._newer.add(name)
        else:
            self._store.delete(name)
