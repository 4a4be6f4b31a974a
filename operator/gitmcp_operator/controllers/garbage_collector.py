"""Keeping the store and the pointers in step: nothing orphaned, nothing missing."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field

from gitmcp import durations
from gitmcp.catalog.usage import Usage
from gitmcp.control.retention import Retention
from gitmcp.errors import NewerFormat, SnapshotMissing, StoreUnavailable
from gitmcp.indexing.task import resource_digest
from gitmcp.replies.cache import ReplyCache
from gitmcp.resources.repo import GitMcpRepo
from gitmcp.snapshot import SnapshotName
from gitmcp.stores.base import Store
from gitmcp_operator.controllers.cluster_state import ClusterState
from gitmcp_operator.controllers.tracker import RepoTracker
from gitmcp_operator.settings import OperatorSettings

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_SWEEPS = 600
_SECONDS_TO_SPREAD = 120
"""A network volume may hide a new folder from a gateway for a while."""


@dataclass
class GarbageCollector:
    """Deletes the snapshots that are no longer in use."""

    store: Store
    cache: ReplyCache
    usage: Usage
    cluster: ClusterState
    tracker: RepoTracker
    settings: OperatorSettings
    enqueue: Callable[[str], None]
    _inactive: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._retention = Retention(self.store, self.cache)

    async def run(self) -> None:
        grace, said = durations.seconds(self.settings.grace_period), ""
        while True:
            try:
                await self.collect(grace)
                said = ""
            except StoreUnavailable as error:
                if said != str(error):
                    log.warning("%s", said := str(error))
            await asyncio.sleep(min(30, max(0.5, grace / 4)))

    async def collect(self, grace: float) -> None:
        published = self._published()  # Before the listing, so that each of these must be in it.
        stored = set(await asyncio.to_thread(self.store.names))
        self._forget(await asyncio.to_thread(self._lost, published - stored))
        await self._retention.expire(
            set(filter(SnapshotName.parse, stored)) - self._in_use(), grace
        )
        await self._deactivate_idle(time.time())

    async def remove_all_of(self, repo: GitMcpRepo) -> None:
        await self._retention.delete_by_prefix(resource_digest(repo))
        tenant = repo.status.tenant
        if tenant and self.tracker.find(tenant, repo.spec.repository) is None:
            await self.usage.forget(tenant, repo.spec.repository)

    async def reported_missing(self, name: str) -> None:
        """A gateway could not read it. Damage may not show on opening, so its word counts."""
        parts = SnapshotName.parse(name)
        if parts is None or name not in self._published():
            return
        with suppress(StoreUnavailable, NewerFormat):
            with suppress(SnapshotMissing):
                made = (await asyncio.to_thread(self.store.open, name)).manifest.created
                if time.time() - made.timestamp() < _SECONDS_TO_SPREAD:
                    return
            self._forget({name})

    def _published(self) -> set[str]:
        lifecycles = (tracked.lifecycle for tracked in self.tracker.repos.values())
        return {
            snapshot.name for lifecycle in lifecycles for snapshot in lifecycle.snapshots.values()
        }

    def _in_use(self) -> set[str]:
        names = {name for repo in self.tracker.repos.values() for name in repo.lifecycle.in_use}
        for parsed in self.cluster.repos.items.values():
            names.update(snapshot.name for snapshot in parsed.resource.status.snapshots)
        for job in self.cluster.jobs.items.values():
            names.update((job.task.snapshot, *job.task.reuse) if job.task else ())
        return names

    def _lost(self, unlisted: Collection[str]) -> set[str]:
        """A listing may show only what our key is allowed to list, so each is asked for by name."""
        lost = set()
        for name in unlisted:
            try:
                self.store.open(name)
            except SnapshotMissing:
                lost.add(name)
            except NewerFormat:
                continue
        return lost

    def _forget(self, names: Collection[str]) -> None:
        for key, tracked in self.tracker.repos.items() if names else ():
            if any(snapshot.name in names for snapshot in tracked.lifecycle.snapshots.values()):
                log.warning("%s: its snapshot is gone from the store, and is made again", key)
                tracked.lifecycle.forget(names)
                self.enqueue(key)

    async def _deactivate_idle(self, now: float) -> None:
        idle, inactive = durations.seconds(self.settings.idle_after), {}
        for tracked in list(self.tracker.repos.values()):
            lifecycle = tracked.lifecycle
            last_call = self.usage.last_call(lifecycle.tenant, lifecycle.spec.repository)
            for snapshot in list(lifecycle.snapshots.values()):
                if now - max(last_call, snapshot.created.timestamp()) > idle:
                    # A tenant-wide search wakes snapshots that it does not count a call for.
                    since = self._inactive.get(snapshot.name, 0)
                    if since < last_call or now - since > max(idle, _SECONDS_BETWEEN_SWEEPS):
                        since = now
                        with suppress(SnapshotMissing):
                            await asyncio.to_thread(self.store.deactivate, snapshot.name)
                    inactive[snapshot.name] = since
        self._inactive = inactive
