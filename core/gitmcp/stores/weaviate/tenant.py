"""Writing, fetching and ranking the objects of one tenant, within the server's limits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from gitmcp.stores.weaviate import layout, messages
from gitmcp.stores.weaviate.client import Client
from gitmcp.stores.weaviate.collection import Collection
from gitmcp.stores.weaviate.failures import Absent, CapExceeded, Refused
from gitmcp.stores.weaviate.messages import Search, SearchResult

T = TypeVar("T")

_PARTS_PER_CALL = 16
_RANKED_PER_CALL = 1000


class TenantClient:
    """A search runs on one replica at any consistency level: a higher one only repairs the objects
    that it found. So a write waits for every replica, and a read then needs just one.

    `Absent` from here has been confirmed.
    """

    def __init__(self, collection: Collection, name: str) -> None:
        self.name = name
        self._collection, self._connection = collection, collection.connection

    def put(self, records: Sequence[layout.Record]) -> None:
        request = messages.batch_request(self.name, records)

        def send(client: Client) -> None:
            # A batch succeeds as a call even when every object in it has failed.
            for failed in client.call("BatchObjects", request).errors:
                raise Refused(failed.error)

        self._run(send)
        self._collection.check_replicas(self.name)

    def remove(self, scope: str) -> None:
        request = messages.delete_request(self.name, scope)
        self._run(lambda client: client.call("BatchDelete", request))

    def fetch(
        self, ids: Sequence[str], properties: list[str], per_call: int, *, vectors: bool = False
    ) -> Iterator[SearchResult]:
        """Those of the objects that exist, in any order."""
        done = 0
        while done < len(ids):
            wanted = ids[done : done + min(per_call, self._connection.result_cap)]
            by_id = [messages.any_of(messages.ID, wanted)]
            search = Search(properties, by_id, len(wanted), with_vectors=vectors)
            [found] = self.ranked([(search, list)])
            done += len(wanted)
            yield from found

    def ranked(
        self, searches: Sequence[tuple[Search, Callable[[list[SearchResult]], T]]]
    ) -> list[T]:
        """Runs the searches at once, and hands each one's results to its function."""

        def run(client: Client) -> list[T]:
            size = min(_RANKED_PER_CALL, self._connection.result_cap)
            first = [replace(s, limit=min(s.limit, size)).request(self.name) for s, _ in searches]
            return [
                decode(self._with_later_pages(client, search, list(reply.results), size))
                for (search, decode), reply in zip(
                    searches, client.calls("Search", first), strict=True
                )
            ]

        while True:
            try:
                return self._run(run)
            except CapExceeded as error:
                self._connection.result_cap = error.cap

    def blobs(self, names: Sequence[str]) -> dict[str, bytes]:
        """Those of the blobs that exist. A `KeyError` means that one lacks a part."""
        # Asking for parts that may not exist saves a second call for all but the largest.
        guess = max(1, _PARTS_PER_CALL // len(names))
        parts = self._parts([layout.part_id(name, n) for name in names for n in range(guess)])
        ids = {}
        for name in names:
            first = parts.get(layout.part_id(name, 0))
            count = 1 if first is None else first[layout.PARTS].int_value
            ids[name] = [layout.part_id(name, n) for n in range(count)]
        parts |= self._parts([part for each in ids.values() for part in each[guess:]])
        for missing in (part for each in ids.values() for part in each if part not in parts):
            self._collection.confirm_object_absent(self.name, missing)
        return {
            name: layout.blob_content(parts[part][layout.DATA].blob_value for part in each)
            for name, each in ids.items()
            if each[0] in parts
        }

    def _parts(self, ids: Sequence[str]) -> dict[str, Any]:
        found = self.fetch(ids, [layout.DATA, layout.PARTS], _PARTS_PER_CALL)
        return {each.metadata.id: messages.properties_of(each) for each in found}

    def _with_later_pages(
        self, client: Client, search: Search, page: list[SearchResult], size: int
    ) -> list[SearchResult]:
        found = page
        while len(page) == size and len(found) < search.limit:
            # An offset counts towards the server's cap, so later pages exclude the earlier.
            unseen = messages.none_of(messages.ID, (each.metadata.id for each in found))
            limit = min(size, search.limit - len(found))
            later = replace(search, filters=[*search.filters, unseen], limit=limit)
            page = list(client.call("Search", later.request(self.name)).results)
            found = found + page
        return found

    def _run(self, operation: Callable[[Client], T]) -> T:
        try:
            return self._connection.run(operation)
        except Absent:
            self._collection.confirm_absent(self.name)
            raise
