"""A crate's table, from rustdoc's JSON with private and hidden items."""

from collections.abc import Iterator
from typing import Any

from benchmarks.api.table import Edge, Table

Item = dict[str, Any]
_Named = Iterator[tuple[str, Item | None]]
"""None is another crate's item, of which the JSON has only the name."""


class Crate:
    def __init__(self, document: dict[str, Any]) -> None:
        self._index: dict[str, Item] = document["index"]
        self._root = self._index[str(document["root"])]

    def table(self) -> Table:
        table: Table = {"": {self._root["name"]: {"members": [str(self._root["id"])]}}}
        table["?"], pending = {"*": {}}, [self._root]
        while pending:
            if (key := str((owner := pending.pop())["id"])) in table:
                continue
            node = table[key] = {}
            for name, item in self._children(owner, ()):
                edge: Edge = node.setdefault(name, {})
                edge.setdefault("members", []).append(str(item["id"]) if item else "?")
                if item:
                    pending.append(item)
                if item and (span := item["span"]):
                    # cargo-semver-checks decides what is public, and names it by this place.
                    place = f"{name.rstrip('!')} {span['filename']}:{span['begin'][0]}"
                    edge.update(thing=edge.get("thing", place), public=True)
        return table

    def _items(self, ids: list[int | None]) -> list[Item]:
        return [self._index[str(each)] for each in ids if str(each) in self._index]

    def _children(self, item: Item, trail: tuple[int, ...]) -> _Named:
        if item["id"] in trail:
            return
        trail = *trail, item["id"]
        ((kind, inner),) = item["inner"].items()
        if kind == "module":
            yield from self._module(inner["items"], trail)
        elif kind == "type_alias":
            yield from self._through(inner["type"], trail)
        elif kind in ("trait", "enum"):
            members = self._items(inner["items" if kind == "trait" else "variants"])
            yield from ((each["name"], each) for each in members)
        elif kind in ("struct", "variant", "union"):
            for each in self._items(_fields(inner)):
                if kind == "variant" or each["visibility"] == "public":
                    yield each["name"], each
        if kind in ("struct", "enum", "union"):
            for each in self._items(inner["impls"]):
                yield from self._implemented(each["inner"]["impl"], trail)

    def _module(self, ids: list[int | None], trail: tuple[int, ...]) -> _Named:
        for item in self._items(ids):
            if item["visibility"] != "public":
                continue
            if not (use := item["inner"].get("use")):
                yield _spelled(item["name"], item), item
            elif not (target := self._index.get(str(use["id"]))):
                yield "*" if use["is_glob"] else use["name"], None
                yield f"{use['name']}!", None
            elif not use["is_glob"]:
                yield _spelled(use["name"], target), target
            elif enum := target["inner"].get("enum"):
                yield from ((each["name"], each) for each in self._items(enum["variants"]))
            else:
                yield from self._children(target, trail)

    def _implemented(self, block: dict[str, Any], trail: tuple[int, ...]) -> _Named:
        """A method that moved into a trait is still called by the same path."""
        # Other crates' blanket traits offer every type such names as `close`, by coincidence.
        if (
            block["blanket_impl"]
            and self._index.get(str(block["trait"]["id"]), {}).get("crate_id") != 0
        ):
            return
        yield from ((name, None) for name in block["provided_trait_methods"])
        for each in self._items(block["items"]):
            if block["trait"]:
                yield each["name"], None
            elif each["visibility"] == "public":
                yield each["name"], each

    def _through(self, aliased: dict[str, Any], trail: tuple[int, ...]) -> _Named:
        target = self._index.get(str(aliased.get("resolved_path", {}).get("id")))
        yield from self._children(target, trail) if target else [("*", None)]


def _fields(inner: dict[str, Any]) -> list[int | None]:
    shape = inner.get("kind", {"plain": inner})
    if isinstance(shape, str):
        return []
    (fields,) = shape.values()
    return fields if isinstance(fields, list) else fields["fields"]


def _spelled(name: str, item: Item) -> str:
    return f"{name}!" if item["inner"].keys() & {"macro", "proc_macro"} else name
