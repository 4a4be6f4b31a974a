"""One client shared by all threads: opened on first use, and replaced when it fails."""

import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import httpx

from gitmcp.errors import StoreUnavailable
from gitmcp.stores.weaviate.client import Client, Connector
from gitmcp.stores.weaviate.failures import Refused, Unreachable, translate

T = TypeVar("T")


class Connection:
    """Runs operations on a shared client, and translates their errors."""

    def __init__(self, connector: Connector) -> None:
        self._connector = connector
        self._lock = threading.Lock()
        self._current: Client | None = None
        self._users: Counter[Client] = Counter()
        self._closers: dict[Client, Callable[[], object]] = {}
        self.result_cap = 10_000
        """The server's default, until it refuses a search and names its own."""

    def run(self, operation: Callable[[Client], T]) -> T:
        """Run an operation that is safe to repeat. Every use of the server passes through here.

        Raises `StoreUnavailable`, `Absent` or `CapExceeded`.
        """
        # An old connection may lead to a node that has since been replaced.
        attempts = 1 if self._current is None else 2
        while True:
            try:
                with self._client() as client, self._translating():
                    return operation(client)
            except Unreachable as error:
                attempts -= 1
                if not attempts:
                    raise StoreUnavailable(str(error)) from None

    def close(self) -> None:
        with self._lock:
            client, self._current = self._current, None
            if client is not None and client not in self._users:
                self._closers.pop(client)()

    @contextmanager
    def _client(self) -> Iterator[Client]:
        client = self._acquire()
        try:
            yield client
        except StoreUnavailable:
            # Timeouts too: a connection whose peer has vanished shows no other sign.
            with self._lock:
                if self._current is client:
                    self._current = None
            raise
        finally:
            self._release(client)

    def _acquire(self) -> Client:
        with self._lock:
            if self._current is not None:
                self._users[self._current] += 1
                return self._current
        # Outside the lock, or threads would sit out a stalled server one after another.
        with self._translating():
            client = self._connector.connect()
        with self._lock:
            self._closers[client] = weakref.finalize(self, client.close)
            self._current = self._current or client
            self._users[client] += 1
        return client

    def _release(self, client: Client) -> None:
        """A replaced client is closed by its last user, since closing cancels calls under way."""
        with self._lock:
            self._users[client] -= 1
            if not self._users[client]:
                del self._users[client]
                if client is not self._current:
                    self._closers.pop(client)()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except (Refused, httpx.HTTPError, OSError) as error:
            # Not chained: a logged traceback would show the cause, which may hold a query.
            raise translate(error, self._connector.address, self._connector.api_key) from None
