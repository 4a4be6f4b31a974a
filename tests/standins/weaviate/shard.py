"""One tenant's objects, with their filters and rankings."""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from standins.weaviate.refusals import NotModelled, Refusal, only_fields
from weaviate.proto.v1 import base_pb2

Filters = base_pb2.Filters


class Stored(NamedTuple):
    properties: dict
    vector: np.ndarray | None


class Shard:
    def __init__(self, collection):
        self.active = True
        self.read_only = False
        self.objects = {}
        self._collection = collection
        self._postings = defaultdict(lambda: defaultdict(dict))
        self._lengths = defaultdict(dict)
        self._dimensions = 0
        self._flat_index = None

    def put(self, uuid, properties, vector):
        if self.read_only:
            raise Refusal("store is read-only due to: resource pressure")
        if vector is not None:
            if not len(vector):
                raise Refusal("cannot insert vector of dimension 0")
            self._dimensions = self._dimensions or len(vector)
            if len(vector) != self._dimensions:
                raise Refusal(
                    f"insert called with a vector of the wrong size: {len(vector)}. "
                    f"Saved length: {self._dimensions}"
                )
        self.remove(uuid)
        self.objects[uuid] = Stored(properties, vector)
        for name, counts in self._analysed(properties):
            self._lengths[name][uuid] = counts.total()
            postings = self._postings[name]
            for token, count in counts.items():
                postings[token][uuid] = count

    def remove(self, uuid):
        self._flat_index = None
        if stored := self.objects.pop(uuid, None):
            for name, counts in self._analysed(stored.properties):
                del self._lengths[name][uuid]
                for token in counts:
                    del self._postings[name][token][uuid]

    def matching(self, filters):
        if filters.operator == Filters.OPERATOR_AND:
            only_fields(filters, "operator", "filters")
            return set.intersection(*map(self.matching, filters.filters))
        only_fields(filters.target, "property")
        if filters.operator == Filters.OPERATOR_EQUAL:
            only_fields(filters, "operator", "target", "value_text")
            return self._equal(filters.target.property, filters.value_text)
        if filters.operator not in (Filters.OPERATOR_CONTAINS_ANY, Filters.OPERATOR_CONTAINS_NONE):
            raise NotModelled(Filters.Operator.Name(filters.operator))
        only_fields(filters, "operator", "target", "value_text_array")
        values = filters.value_text_array.values
        if not values:
            raise NotModelled("a filter on an empty list")
        found = set().union(*(self._equal(filters.target.property, value) for value in values))
        if filters.operator == Filters.OPERATOR_CONTAINS_NONE:
            return self.objects.keys() - found
        return found

    def bm25(self, name, query, allowed):
        """Ids and scores, best first, after adapters/repos/db/lsmkv/segment_blockmax.go."""
        searched = self._collection.property(name)
        if not searched.searchable:
            raise Refusal(f"Searching by property '{name}' requires inverted index")
        lengths = self._lengths[name]
        counted = list(filter(None, lengths.values()))
        average = sum(counted) / len(counted) if counted else 0
        k1, b = self._collection.k1, self._collection.b
        scores = Counter()
        for token, repeats in Counter(searched.tokens(query)).items():
            postings = self._postings[name].get(token, {})
            # N is every object of the tenant, whether or not it has the property.
            idf = math.log(1 + (len(self.objects) - len(postings) + 0.5) / (len(postings) + 0.5))
            for uuid, count in postings.items():
                if allowed is None or uuid in allowed:
                    damping = k1 * (1 - b + b * lengths[uuid] / average)
                    scores[uuid] += repeats * idf * count / (count + damping)
        # The server promises no order among ties; that of the ids is as good as random.
        return sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))

    def nearest(self, vector, allowed):
        """Ids and cosine distances, nearest first."""
        if self._flat_index is None:
            ids = sorted(uuid for uuid, each in self.objects.items() if each.vector is not None)
            self._flat_index = ids, np.array([_unit(self.objects[uuid].vector) for uuid in ids])
        ids, matrix = self._flat_index
        if not ids:
            return []
        if len(vector) != self._dimensions:
            raise Refusal(f"{len(vector)} vs {self._dimensions}: vector lengths don't match")
        distances = 1 - matrix @ _unit(vector)
        return (
            (ids[row], float(distances[row]))
            for row in np.argsort(distances, kind="stable")
            if allowed is None or ids[row] in allowed
        )

    def _equal(self, name, value):
        if name == "_id":
            return {value} if value in self.objects else set()
        filtered = self._collection.property(name)
        if not (filtered.filterable or filtered.searchable):
            raise Refusal(f"Filtering by property '{name}' requires inverted index")
        tokens = filtered.tokens(value)
        if not tokens:
            raise Refusal("invalid search term, only stopwords provided")
        return set.intersection(*(set(self._postings[name].get(token, ())) for token in tokens))

    def _analysed(self, properties):
        for name, value in properties.items():
            defined = self._collection.properties[name]
            if defined.filterable or defined.searchable:
                yield name, Counter(defined.tokens(value))


def _unit(vector):
    return vector / (np.linalg.norm(vector) or 1)
