"""The snapshots that a gateway holds open."""

import threading
from collections.abc import Collection

from cachetools import TTLCache

from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.stores.base import Store

_OPEN_AT_ONCE = 256
"""Each embedded snapshot takes two file descriptors, and 1,024 is a common limit."""
_IDLE_SECONDS = 600


class SnapshotCache:
    """Keeps recently used snapshots open."""

    def __init__(self, store: Store, size: int = _OPEN_AT_ONCE) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._open: TTLCache[str, SnapshotView] = TTLCache(size, _IDLE_SECONDS)

    def open(self, name: str) -> SnapshotView:
        with self._lock:
            view = self._open.get(name)
        view = view or SnapshotView(self._store.open(name))
        with self._lock:
            self._open[name] = view
        return view

    def retain(self, names: Collection[str]) -> None:
        """Lets go of all others, and of the idle. A call that is reading one keeps it open."""
        with self._lock:
            self._open.expire()
            for name in [name for name in self._open if name not in names]:
                self._open.pop(name, None)

    def discard(self, name: str) -> None:
        with self._lock:
            self._open.pop(name, None)
