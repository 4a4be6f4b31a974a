"""The state that both protocols serve: collections, tenants, settings and faults."""

import re
import threading
from collections import Counter
from contextlib import contextmanager

from standins.weaviate.refusals import NotModelled, Refusal, Unavailable, only_keys
from standins.weaviate.schema import Collection
from standins.weaviate.shard import Shard

ACTIVITY = {"HOT": True, "ACTIVE": True, "COLD": False, "INACTIVE": False}
STARTING = "no schema", "no tenants", "no index"
"""The Raft log is replayed, and then the data is opened."""


class Cluster:
    def __init__(self, access, maximum_results, message_size, nodes, auto_schema):
        self.access = access
        self.maximum_results = maximum_results
        self.message_size = message_size
        self.nodes = nodes
        self.auto_schema = auto_schema
        self.collections = {}
        self.calls = Counter()
        self.lock = threading.Lock()

        self.failing = False
        self.flowing = threading.Event()
        self.flowing.set()
        self.nodes_down = 0
        """How many of each tenant's replicas are away, while the others still count on them."""
        self.nodes_gone = 0
        """How many the others have given up on. Consistency levels no longer count those."""
        self.behind = False
        """Searches reach a replica that has the tenants, and none of their objects yet."""
        self.starting = None
        """A stage of `STARTING`, while the server listens and is not ready."""
        self.object_error = lambda properties: None
        """Given the properties of an object in a batch, the error to report for it, if any."""

    @contextmanager
    def serving(self, call, authorization):
        """Admit one request, and yield its user."""
        self.flowing.wait()
        with self.lock:
            self.calls[call] += 1
            if self.failing:
                raise Unavailable("the server is unavailable")
            yield self.access.identify(authorization)

    def add_collection(self, spec):
        collection = Collection(spec)
        if collection.name.lower() in map(str.lower, self.collections):
            raise Refusal(f"class name {collection.name} already exists")
        if collection.replicas > self.nodes:
            raise Refusal(
                "init sharding state: could not find enough weaviate nodes for replication: "
                f"{self.nodes} available, {collection.replicas} requested"
            )
        self.collections[collection.name] = collection

    def listed(self, name):
        return {} if self.starting == "no tenants" else self.tenants(name)

    def searched(self, name):
        if name not in self.collections or self.starting == "no schema":
            raise Refusal(f"could not find class {name} in schema")
        if self.starting:
            raise Refusal(f"tried to browse non-existing index for {name}")
        return self.collections[name]

    def node_statuses(self, name, tenant):
        replicas = self.collections[name].replicas if tenant in self.tenants(name) else 0
        return [
            {"name": f"node{n + 1}", "shards": [{"name": tenant}] if n < replicas else None}
            for n in range(self.nodes_gone + self.nodes_down, self.nodes)
        ]

    def tenants(self, name):
        if name not in self.collections or self.starting == "no schema":
            raise Refusal("class not found")
        if not self.collections[name].multi_tenant:
            raise Refusal(f'multi-tenancy is not enabled for class "{name}"')
        return self.collections[name].tenants

    def add_tenants(self, name, specs):
        wanted = _activities(specs, default="HOT")
        tenants, collection = self.tenants(name), self.collections[name]
        for tenant, active in wanted.items():
            # An existing tenant is passed over in silence.
            if tenant not in tenants:
                tenants[tenant] = Shard(collection)
                tenants[tenant].active = active

    def update_tenants(self, name, specs):
        wanted, tenants = _activities(specs, default=None), self.tenants(name)
        for tenant in wanted.keys() & tenants.keys():
            tenants[tenant].active = wanted[tenant]
        for tenant in wanted.keys() - tenants.keys():
            raise Refusal(f"shard not found: {tenant}")

    def delete_tenants(self, name, names):
        if "" in names:
            raise Refusal(f"empty tenant name at index {names.index('')}")
        tenants = self.tenants(name)
        for tenant in names:
            tenants.pop(tenant, None)

    def shard(self, collection, tenant, level):
        """The tenant that a read or write of objects names, woken if need be."""
        if not collection.multi_tenant:
            if not tenant:
                raise NotModelled("objects outside a tenant")
            raise Refusal(
                f"class {collection.name} has multi-tenancy disabled, but request was with tenant"
            )
        if not tenant:
            raise Refusal(
                f"class {collection.name} has multi-tenancy enabled, but request was without tenant"
            )
        if tenant not in collection.tenants:
            raise Refusal(f'tenant not found: "{tenant}"')
        shard = collection.tenants[tenant]
        if not shard.active and not collection.auto_activation:
            raise Refusal(f"tenant not active: '{tenant}'")
        shard.active = True
        known = collection.replicas - self.nodes_gone
        if known - self.nodes_down < {"ONE": 1, "QUORUM": known // 2 + 1, "ALL": known}[level]:
            raise Refusal(
                f'cannot achieve consistency level "{level}": cannot reach enough replicas'
            )
        return shard


def _activities(specs, default):
    wanted = {}
    for spec in specs:
        only_keys(spec, "name", "activityStatus")
        name, status = spec["name"], spec.get("activityStatus", default)
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            raise Refusal(f"tenant name at index {len(wanted)}: invalid tenant name")
        if name in wanted:
            raise Refusal(f"tenant name {name} existed multiple times")
        if status not in ACTIVITY:
            raise NotModelled(f"the activity status {status}")
        wanted[name] = ACTIVITY[status]
    return wanted
