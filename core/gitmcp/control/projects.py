"""The dependencies of the repositories that are served with theirs."""

import threading
from collections.abc import Iterator
from contextlib import suppress

from cachetools import LRUCache

from gitmcp.catalog.records import RepoRecord
from gitmcp.errors import GitMcpError
from gitmcp.indexing.lock_files import stored_dependencies
from gitmcp.resources.package import Package
from gitmcp.sources.packages.locked import LockedProject
from gitmcp.stores.base import Store

_DEPENDENCIES_KEPT = 100_000


class StoredProjects:
    """Reads them from snapshots, and blocks."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._read: LRUCache[str, LockedProject] = LRUCache(
            _DEPENDENCIES_KEPT, lambda project: len(project.dependencies.items) + 1
        )
        self._direct: dict[str, list[Package]] = {}

    def of(self, snapshot: str) -> LockedProject | None:
        with self._lock:
            project = self._read.get(snapshot)
        if project is None and (found := stored_dependencies(self._store.open(snapshot))):
            project = LockedProject(found)
            with self._lock:
                self._read[snapshot] = project
        return project

    def direct(self, records: list[RepoRecord]) -> Iterator[tuple[str, Package]]:
        """For a controller: each tenant's packages that are indexed before anyone asks."""
        served = {r.default.name: r.tenant for r in records if r.has_dependencies and r.default}
        self._direct = {name: each for name, each in self._direct.items() if name in served}
        for name, tenant in served.items():
            if name not in self._direct:
                with suppress(GitMcpError):
                    found = stored_dependencies(self._store.open(name))
                    self._direct[name] = (
                        [p for _, p in LockedProject(found).direct] if found else []
                    )
            yield from ((tenant, package) for package in self._direct.get(name, ()))
