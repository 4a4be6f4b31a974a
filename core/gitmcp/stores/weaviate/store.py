"""The collection of snapshots."""

import re
from collections.abc import Sequence
from pathlib import Path

from gitmcp.errors import SnapshotMissing, StoreUnavailable
from gitmcp.snapshot import Corpus
from gitmcp.stores.term_filter import TermFilter
from gitmcp.stores.weaviate import layout
from gitmcp.stores.weaviate.client import Connector
from gitmcp.stores.weaviate.collection import Collection
from gitmcp.stores.weaviate.connection import Connection
from gitmcp.stores.weaviate.failures import Absent
from gitmcp.stores.weaviate.filters import SharedFilters
from gitmcp.stores.weaviate.reader import WeaviateSnapshot
from gitmcp.stores.weaviate.tenant import TenantClient
from gitmcp.stores.weaviate.writer import WeaviateWriter


class WeaviateStore:
    """A `Store` in one multi-tenant collection."""

    def __init__(
        self,
        url: str,
        *,
        grpc_url: str | None = None,
        api_key: str | None = None,
        ca_file: Path | str | None = None,
        replication: int = 1,
        timeout: float = 30.0,
    ) -> None:
        self._connection = Connection(Connector(url, grpc_url, api_key, ca_file, timeout))
        self._collection = Collection(self._connection, replication)
        self._filters = SharedFilters(self._collection)

    def create(self, name: str) -> WeaviateWriter:
        tenant = self._tenant(name)
        try:
            existing = self._collection.tenants([name, layout.CANARY])
        except Absent:
            self._collection.create()
            existing = []
        # The server would accept the name again, and two snapshots would mix.
        if name in existing:
            raise StoreUnavailable(f"Weaviate already has snapshot {name}. Use a new name.")
        try:
            if layout.CANARY not in existing:
                self._collection.check_right_to_list()
                self._collection.add(layout.CANARY)
            self._check_disk()
            self._collection.add(name)
        except Absent:
            raise StoreUnavailable(
                f"The collection {layout.COLLECTION} vanished from Weaviate. Try again."
            ) from None
        return WeaviateWriter(tenant, self._filters)

    def open(self, name: str) -> WeaviateSnapshot:
        return WeaviateSnapshot(self._tenant(name))

    def names(self) -> list[str]:
        try:
            tenants = self._collection.tenants()
        except Absent:
            return []
        if not tenants:
            self._collection.check_right_to_list()
        return sorted(set(tenants) - {layout.CANARY})

    def filters(self, names: Sequence[str], corpus: Corpus) -> dict[str, TermFilter]:
        return self._filters.read(names, corpus)

    def delete(self, name: str) -> None:
        self._collection.remove(_checked(name))
        self._filters.remove(name)

    def deactivate(self, name: str) -> None:
        self._collection.deactivate(_checked(name))

    def close(self) -> None:
        self._connection.close()

    def _tenant(self, name: str) -> TenantClient:
        return TenantClient(self._collection, _checked(name))

    def _check_disk(self) -> None:
        """On a nearly full disk the server refuses writes, but only to tenants that it has open.

        New ones would fill the rest, after which it cannot even delete. So an old one is tried.
        """
        TenantClient(self._collection, layout.CANARY).put(
            list(layout.blob_records(layout.CANARY, b""))
        )


def _checked(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) or name == layout.CANARY:
        raise SnapshotMissing(f"{name!r} is not a snapshot's name.")
    return name
