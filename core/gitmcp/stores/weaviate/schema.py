"""Creating the collection."""

from typing import Any

from gitmcp.errors import StoreUnavailable
from gitmcp.stores.bm25 import K1, B
from gitmcp.stores.weaviate import layout
from gitmcp.stores.weaviate.client import Client
from gitmcp.stores.weaviate.failures import Refused

_DESCRIPTION = "GitMCP Platform snapshots, one to a tenant"
_PATH = f"schema/{layout.COLLECTION}"


def create_collection(client: Client, replication: int) -> None:
    if (existing := client.rest("GET", _PATH, expect=[404])).is_success:
        found = existing.json().get("description", "")
        if found == _DESCRIPTION:
            return
        if "auto-schema" not in found:
            raise StoreUnavailable(
                f"Weaviate has a collection {layout.COLLECTION} that GitMCP did not make. "
                "Remove it, or use another server."
            )
        # A batch that reaches an emptied server makes it invent a collection without tenants,
        # which holds nothing and would block every later snapshot.
        client.rest("DELETE", _PATH)
    try:
        client.rest("POST", "schema", json=_definition(replication))
    except Refused as refusal:
        if "already exists" not in refusal.text:
            raise


def _definition(replication: int) -> dict[str, Any]:
    return {
        "class": layout.COLLECTION,
        "description": _DESCRIPTION,
        "properties": [
            *map(_searched, layout.TERMS.values()),
            _filtered(layout.CORPUS, "text"),
            _filtered(layout.ROLE, "text"),
            _filtered(layout.SCOPES, "text[]"),
            _stored(layout.PASSAGE, "text"),
            _stored(layout.VECTOR_KEY, "text"),
            _stored(layout.PARTS, "int"),
            {"name": layout.DATA, "dataType": ["blob"]},
        ],
        "vectorConfig": {
            layout.VECTOR: {
                "vectorizer": {"none": {}},
                "vectorIndexType": "flat",
                # A server may be set to compress by default, which would make scores inexact.
                "vectorIndexConfig": {"distance": "cosine", "skipDefaultQuantization": True},
            }
        },
        "invertedIndexConfig": {"bm25": {"k1": K1, "b": B}, "stopwords": {"preset": "none"}},
        "multiTenancyConfig": {
            "enabled": True,
            "autoTenantCreation": False,
            "autoTenantActivation": True,
        },
        "replicationConfig": {"factor": replication},
    }


def _searched(name: str) -> dict[str, Any]:
    return _stored(name, "text") | {"indexSearchable": True, "tokenization": "whitespace"}


def _filtered(name: str, kind: str) -> dict[str, Any]:
    return _stored(name, kind) | {"indexFilterable": True, "tokenization": "field"}


def _stored(name: str, kind: str) -> dict[str, Any]:
    return {"name": name, "dataType": [kind], "indexSearchable": False, "indexFilterable": False}
