"""A local copy of one kind of object, fed by watches, lists and the replies to our own writes."""

from collections.abc import Callable
from typing import Generic, TypeVar

from cachetools import TTLCache

from gitmcp_operator.kube.client import Object

T = TypeVar("T")


def key_of(raw: Object) -> str:
    metadata = raw["metadata"]
    return "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))


class Informer(Generic[T]):
    """The three feeds race, so an object is replaced only by a later version of itself."""

    def __init__(
        self, parse: Callable[[Object], T], changed: Callable[[str, T | None, T | None], None]
    ) -> None:
        self._parse = parse
        self._changed = changed
        self.items: dict[str, T] = {}
        self.versions: dict[str, int] = {}
        self._gone: TTLCache[str, int] = TTLCache(100_000, 600)

    def put(self, raw: Object | None) -> None:
        if raw is None:
            return
        key, version = key_of(raw), int(raw["metadata"]["resourceVersion"])
        if version > max(self.versions.get(key, 0), self._gone.get(key, 0)):
            before, self.versions[key] = self.items.get(key), version
            self.items[key] = self._parse(raw)
            self._changed(key, before, self.items[key])

    def remove(self, key: str, as_of: int) -> None:
        self._gone[key] = max(as_of, self._gone.get(key, 0))
        if key in self.items and self.versions[key] <= as_of:
            del self.versions[key]
            self._changed(key, self.items.pop(key), None)

    def on_event(self, kind: str | None, raw: Object) -> None:
        if kind == "DELETED":
            self.remove(key_of(raw), int(raw["metadata"]["resourceVersion"]))
        else:
            self.put(raw)

    def on_list(self, listed: list[Object], as_of: str) -> None:
        """A watch that had to start again never reports what was deleted meanwhile; this does."""
        for raw in listed:
            self.put(raw)
        for key in self.items.keys() - set(map(key_of, listed)):
            self.remove(key, int(as_of))
