"""The gRPC messages that the store sends, and reading those that come back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from weaviate.proto.v1 import base_pb2, batch_delete_pb2, batch_pb2, search_get_pb2

from gitmcp.snapshot import Vector
from gitmcp.stores.weaviate import layout

Filter = dict[str, Any]
SearchResult = search_get_pb2.SearchResult

ID = "_id"
_FLOAT = "<f4"


def equal(name: str, value: str) -> Filter:
    return {"operator": "OPERATOR_EQUAL", "target": {"property": name}, "value_text": value}


def any_of(name: str, values: Iterable[str]) -> Filter:
    return _listed("OPERATOR_CONTAINS_ANY", name, values)


def none_of(name: str, values: Iterable[str]) -> Filter:
    return _listed("OPERATOR_CONTAINS_NONE", name, values)


def _listed(operator: str, name: str, values: Iterable[str]) -> Filter:
    listed = {"values": list(values)}
    return {"operator": operator, "target": {"property": name}, "value_text_array": listed}


def by_keywords(query: str, name: str) -> dict[str, Any]:
    return {"bm25_search": {"query": query, "properties": [name]}}


def by_vector(vector: Vector) -> dict[str, Any]:
    return {"near_vector": {"vectors": [_packed(vector)]}}


@dataclass(frozen=True)
class Search:
    """One search of a tenant, before it becomes a gRPC request."""

    properties: Sequence[str]
    filters: Sequence[Filter]
    limit: int
    ranking: dict[str, Any] = field(default_factory=dict)
    with_vectors: bool = False

    def request(self, tenant: str) -> search_get_pb2.SearchRequest:
        fields: dict[str, Any] = self.ranking | {
            "properties": {"non_ref_properties": self.properties},
            "metadata": {
                "uuid": True,
                "distance": "near_vector" in self.ranking,
                "vector": self.with_vectors,
            },
        }
        if len(self.filters) > 1:
            fields["filters"] = {"operator": "OPERATOR_AND", "filters": self.filters}
        elif self.filters:
            fields["filters"] = self.filters[0]
        return search_get_pb2.SearchRequest(
            collection=layout.COLLECTION,
            tenant=tenant,
            limit=self.limit,
            consistency_level=base_pb2.CONSISTENCY_LEVEL_ONE,
            uses_127_api=True,
            **fields,
        )


def batch_request(tenant: str, records: Iterable[layout.Record]) -> batch_pb2.BatchObjectsRequest:
    request = batch_pb2.BatchObjectsRequest(consistency_level=base_pb2.CONSISTENCY_LEVEL_ALL)
    for record in records:
        added = request.objects.add(uuid=record.id, collection=layout.COLLECTION, tenant=tenant)
        for name, value in record.properties.items():
            if isinstance(value, list):
                added.properties.text_array_properties.add(prop_name=name, values=value)
            else:
                added.properties.non_ref_properties[name] = value
        if record.vector is not None:
            added.vectors.add(name=layout.VECTOR, **_packed(record.vector))
    return request


def delete_request(tenant: str, scope: str) -> batch_delete_pb2.BatchDeleteRequest:
    return batch_delete_pb2.BatchDeleteRequest(
        collection=layout.COLLECTION,
        tenant=tenant,
        filters=equal(layout.SCOPES, scope),
        consistency_level=base_pb2.CONSISTENCY_LEVEL_ALL,
    )


def properties_of(found: SearchResult) -> Any:
    """By name, each with a `text_value`, `int_value` or `blob_value`."""
    return found.properties.non_ref_props.fields


def vector_of(found: SearchResult) -> Vector | None:
    stored = next((each.vector_bytes for each in found.metadata.vectors), None)
    return np.frombuffer(stored, _FLOAT) if stored else None


def _packed(vector: Vector) -> dict[str, Any]:
    return {"vector_bytes": vector.astype(_FLOAT).tobytes(), "type": "VECTOR_TYPE_SINGLE_FP32"}
