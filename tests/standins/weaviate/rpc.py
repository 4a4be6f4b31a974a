"""The gRPC side, after adapters/handlers/grpc/v1. Other methods answer UNIMPLEMENTED."""

from contextlib import contextmanager
from itertools import islice
from uuid import UUID

import numpy as np

from standins.weaviate.refusals import NotModelled, Refusal, only_fields
from standins.weaviate.shard import Shard
from weaviate.proto.v1 import (
    base_pb2,
    batch_delete_pb2,
    batch_pb2,
    search_get_pb2,
    tenants_pb2,
    weaviate_pb2_grpc,
)

DEFAULT_LIMIT = 10


class RpcService(weaviate_pb2_grpc.WeaviateServicer):
    def __init__(self, cluster):
        self._cluster = cluster

    def TenantsGet(self, request, context):
        with self._serving("TenantsGet", context) as user:
            if request.HasField("names") and not request.names.values:
                raise Refusal("must specify at least one tenant name")
            reply = tenants_pb2.TenantsGetReply()
            tenants = self._cluster.listed(request.collection)
            # A lack of rights is no error here: it filters the listing.
            for name, shard in tenants.items() if self._cluster.access.may_list(user) else ():
                if not request.names.values or name in request.names.values:
                    status = f"TENANT_ACTIVITY_STATUS_{'HOT' if shard.active else 'COLD'}"
                    reply.tenants.add(name=name, activity_status=status)
            return reply

    def BatchObjects(self, request, context):
        with self._serving("BatchObjects", context) as user:
            reply = batch_pb2.BatchObjectsReply()
            for index, sent in enumerate(request.objects):
                try:
                    # Even a lack of rights is reported object by object, under the status OK.
                    self._cluster.access.authorize(user, write=True)
                    self._put(sent, _level(request, default="QUORUM"))
                except Refusal as refusal:
                    reply.errors.add(index=index, error=str(refusal))
            return reply

    def BatchDelete(self, request, context):
        with self._serving("BatchDelete", context) as user:
            self._cluster.access.authorize(user, write=True)
            self._cluster.access.authorize_deleting(user)
            only_fields(request, "collection", "tenant", "filters", "consistency_level")
            collection = self._cluster.searched(request.collection)
            shard = self._cluster.shard(collection, request.tenant, _level(request, "QUORUM"))
            found = shard.matching(request.filters)
            if shard.read_only:
                return batch_delete_pb2.BatchDeleteReply(matches=len(found), failed=len(found))
            for uuid in found:
                shard.remove(uuid)
            return batch_delete_pb2.BatchDeleteReply(matches=len(found), successful=len(found))

    def Search(self, request, context):
        with self._serving("Search", context) as user:
            self._cluster.access.authorize(user, write=False)
            only_fields(
                request,
                *("collection", "tenant", "consistency_level", "properties", "metadata", "limit"),
                *("filters", "bm25_search", "near_vector"),
                *("uses_123_api", "uses_125_api", "uses_127_api"),
            )
            only_fields(request.metadata, "uuid", "vector", "distance", "score")
            only_fields(request.properties, "non_ref_properties")
            if not request.HasField("properties"):
                raise NotModelled("a search that does not name its properties")
            collection = self._cluster.searched(request.collection)
            wanted = [collection.property(name) for name in request.properties.non_ref_properties]
            limit = request.limit or DEFAULT_LIMIT
            if limit > self._cluster.maximum_results:
                raise Refusal(
                    "query maximum results exceeded: the total limit calculated from the provided "
                    f"offset '0' and limit '{limit}' exceeds the configured value for "
                    f"QUERY_MAXIMUM_RESULTS '{self._cluster.maximum_results}'."
                )
            shard = self._cluster.shard(collection, request.tenant, _level(request, default="ONE"))
            shard = Shard(collection) if self._cluster.behind else shard
            reply = search_get_pb2.SearchReply()
            for uuid, measure in islice(_ranked(request, shard), limit):
                result, stored = reply.results.add(), shard.objects[uuid]
                result.properties.target_collection = collection.name
                _fill_properties(result.properties.non_ref_props.fields, wanted, stored)
                _fill_metadata(result.metadata, request, uuid, measure)
                if request.metadata.vector and stored.vector is not None:
                    result.metadata.vectors.add(
                        name=collection.vector_name,
                        vector_bytes=stored.vector.tobytes(),
                        type=base_pb2.Vectors.VECTOR_TYPE_SINGLE_FP32,
                    )
            return reply

    def _put(self, sent, level):
        only_fields(sent, "uuid", "collection", "tenant", "properties", "vectors")
        only_fields(sent.properties, "non_ref_properties", "text_array_properties")
        try:
            uuid = str(UUID(sent.uuid))
        except ValueError:
            raise Refusal("invalid UUID format") from None
        collection = self._collection_for_write(sent.collection)
        shard = self._cluster.shard(collection, sent.tenant, level)
        values = dict(sent.properties.non_ref_properties.items())
        values |= {a.prop_name: list(a.values) for a in sent.properties.text_array_properties}
        if self._cluster.auto_schema and values.keys() - collection.properties.keys():
            raise NotModelled("properties added by auto-schema")
        properties = {name: collection.property(name).checked(v) for name, v in values.items()}
        if error := self._cluster.object_error(properties):
            raise Refusal(error)
        if any(each.name != collection.vector_name for each in sent.vectors):
            raise Refusal(f"collection {collection.name} does not have that named vector")
        shard.put(uuid, properties, _vector(sent.vectors) if sent.vectors else None)

    def _collection_for_write(self, name):
        if name not in self._cluster.collections:
            if not self._cluster.auto_schema:
                raise Refusal(f"class '{name}' not present in schema")
            # usecases/objects/auto_schema.go makes up a collection, with no tenants.
            description = "This property was generated by Weaviate's auto-schema feature"
            self._cluster.add_collection({"class": name, "description": description})
        return self._cluster.collections[name]

    @contextmanager
    def _serving(self, call, context):
        authorization = dict(context.invocation_metadata()).get("authorization")
        try:
            with self._cluster.serving(call, authorization) as user:
                yield user
        except Refusal as refusal:
            context.abort(refusal.code, str(refusal))


def _level(request, default):
    if not request.consistency_level:
        return default
    return base_pb2.ConsistencyLevel.Name(request.consistency_level).rpartition("_")[2]


def _vector(vectors):
    if len(vectors) != 1 or vectors[0].type != base_pb2.Vectors.VECTOR_TYPE_SINGLE_FP32:
        raise NotModelled("anything but one single vector")
    return np.frombuffer(vectors[0].vector_bytes, "<f4")


def _ranked(request, shard):
    allowed = shard.matching(request.filters) if request.HasField("filters") else None
    if request.HasField("bm25_search"):
        only_fields(request.bm25_search, "query", "properties")
        if len(request.bm25_search.properties) != 1 or request.HasField("near_vector"):
            raise NotModelled("BM25 on anything but one property")
        if not request.bm25_search.query:
            raise Refusal("keyword search (bm25) must have query set")
        return shard.bm25(request.bm25_search.properties[0], request.bm25_search.query, allowed)
    if request.HasField("near_vector"):
        only_fields(request.near_vector, "vectors")
        return shard.nearest(_vector(request.near_vector.vectors), allowed)
    return [(uuid, None) for uuid in sorted(shard.objects if allowed is None else allowed)]


def _fill_properties(fields, wanted, stored):
    for each in wanted:
        if each.name not in stored.properties:
            fields[each.name].null_value = 0
        elif each.kind == "text[]":
            fields[each.name].list_value.text_values.values.extend(stored.properties[each.name])
        else:
            setattr(fields[each.name], f"{each.kind}_value", stored.properties[each.name])


def _fill_metadata(metadata, request, uuid, measure):
    if request.metadata.uuid:
        metadata.id, metadata.id_as_bytes = uuid, UUID(uuid).bytes
    if request.metadata.score and request.HasField("bm25_search"):
        metadata.score, metadata.score_present = measure, True
    if request.metadata.distance and request.HasField("near_vector"):
        metadata.distance, metadata.distance_present = measure, True
