"""The collection's tenants, and what can be believed about them.

A starting server listens before its schema is back, and then says that it has no such collection,
or lists a part of its tenants. So nothing is taken to be absent unless the server is ready.
"""

from collections.abc import Sequence
from contextlib import suppress

from weaviate.proto.v1 import tenants_pb2

from gitmcp.stores.weaviate import layout
from gitmcp.stores.weaviate.client import Client
from gitmcp.stores.weaviate.connection import Connection
from gitmcp.stores.weaviate.failures import (
    NOT_READY,
    REPLICA_BEHIND,
    TOO_FEW_REPLICAS,
    Absent,
    Refused,
)
from gitmcp.stores.weaviate.schema import create_collection

_TENANTS = f"schema/{layout.COLLECTION}/tenants"
_ALL_BUT_REFUSALS = range(404, 600)


class Collection:
    """Lists, adds and removes the collection's tenants."""

    def __init__(self, connection: Connection, replication: int) -> None:
        self.connection = connection
        self._replication = replication

    def create(self) -> None:
        self.connection.run(lambda client: create_collection(client, self._replication))

    def tenants(self, among: Sequence[str] = ()) -> list[str]:
        """All, or those of `among` that exist. Raises `Absent` if the collection does not."""
        return self.connection.run(lambda client: _listed(client, among))

    def add(self, tenant: str) -> None:
        self._change("POST", {"name": tenant, "activityStatus": "HOT"})

    def remove(self, tenant: str) -> None:
        with suppress(Absent):
            self._change("DELETE", tenant)

    def deactivate(self, tenant: str) -> None:
        with suppress(Absent):
            self._change("PUT", {"name": tenant, "activityStatus": "COLD"})

    def check_right_to_list(self) -> None:
        """Under RBAC a listing leaves out what the key may not see, where a look-up is refused."""
        path = f"{_TENANTS}/{layout.CANARY}"
        self.connection.run(lambda client: client.rest("GET", path, expect=_ALL_BUT_REFUSALS))

    def confirm_absent(self, tenant: str) -> None:
        """Behind one address, another node may be ready while the one that was asked is not."""

        def confirm(client: Client) -> None:
            if _listed(client, [tenant]):
                raise Refused(NOT_READY)

        self.connection.run(confirm)

    def confirm_object_absent(self, tenant: str, object_id: str) -> None:
        """A search reads one replica, which may be catching up. A read by id asks them all."""

        def confirm(client: Client) -> None:
            path = f"objects/{layout.COLLECTION}/{object_id}"
            where = {"tenant": tenant, "consistency_level": "ALL"}
            if client.rest("HEAD", path, params=where, expect=[404]).is_success:
                raise Refused(REPLICA_BEHIND)

        if self._replication > 1:
            self.connection.run(confirm)

    def check_replicas(self, tenant: str) -> None:
        """To the server, "all replicas" means those of the nodes that it believes alive.

        A node that missed a write would come back ready, and answer from part of the snapshot.
        """

        def check(client: Client) -> None:
            where = {"output": "verbose", "shardName": tenant}
            nodes = client.rest("GET", f"nodes/{layout.COLLECTION}", params=where).json()["nodes"]
            holders = [n for n in nodes if any(s["name"] == tenant for s in n["shards"] or ())]
            if len(holders) < self._replication:
                raise Refused(TOO_FEW_REPLICAS)

        if self._replication > 1:
            self.connection.run(check)

    def _change(self, method: str, tenant: object) -> None:
        self.connection.run(lambda client: client.rest(method, _TENANTS, json=[tenant]))


def _listed(client: Client, among: Sequence[str]) -> list[str]:
    if not client.rest("GET", ".well-known/ready", expect=[503]).is_success:
        raise Refused(NOT_READY)
    request = tenants_pb2.TenantsGetRequest(collection=layout.COLLECTION)
    if among:
        request.names.values.extend(among)
    return [tenant.name for tenant in client.call("TenantsGet", request).tenants]
