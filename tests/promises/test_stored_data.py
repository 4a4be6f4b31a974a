"""What a release stored opens, whole, in every later one.

Each folder in `data/` was written by the release that brought its format, and is never rewritten.
Its `weaviate.json` holds the requests with which that release wrote the same snapshots to Weaviate.
"""

import asyncio
import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.json_format import ParseDict
from weaviate.proto.v1 import batch_pb2

from gitmcp import snapshot
from gitmcp.catalog import replication as catalog_in_redis
from gitmcp.catalog.memory import Catalog
from gitmcp.redis.connection import RedisConnection
from gitmcp.settings import Settings
from gitmcp.stores.base import Selection
from gitmcp.stores.embedded import EmbeddedStore
from gitmcp.stores.factory import open_store
from gitmcp.stores.weaviate.client import Connector
from standins.weaviate import WeaviateDouble
from support.client import get
from support.weaviate_server import Address, WeaviateServer, needs_program

DATA = Path(__file__).with_name("data")
FORMATS = sorted(folder.name for folder in DATA.iterdir())
SOURCE = "acme/sample=http://127.0.0.1:9/acme/sample.git"
"""Nothing answers there, so every reply must come from what was stored."""


@pytest.fixture(params=FORMATS)
def stored(request, tmp_path):
    return shutil.copytree(DATA / request.param, tmp_path / "data")


@pytest.fixture(params=["double", pytest.param("live", marks=needs_program)])
def weaviate(request, stored, tmp_path):
    """The settings that name a server with the release's data in it."""
    written = json.loads((stored / "weaviate.json").read_bytes())
    batches = [ParseDict(batch, batch_pb2.BatchObjectsRequest()) for batch in written["batches"]]
    tenants = [{"name": name} for name in {batch.objects[0].tenant for batch in batches}]
    live = request.param == "live"
    with WeaviateServer(tmp_path / "weaviate") if live else WeaviateDouble() as server:
        at = server.address if live else Address(server.url, server.grpc_url, None)
        with closing(Connector(at.url, at.grpc_url, at.admin_key, None, 30).connect()) as client:
            client.rest("POST", "schema", json=written["collection"])
            client.rest("POST", f"schema/{written['collection']['class']}/tenants", json=tenants)
            for batch in batches:
                assert not client.call("BatchObjects", batch).errors
        yield at.settings


def test_the_current_format_has_a_sample():
    assert f"format-{snapshot.FORMAT}" in FORMATS


def test_a_data_folder_is_served(stored, serve):
    server = serve(SOURCE)
    assert get(f"{server.url}/badge/acme/sample").json()["message"] == "3"
    assert_whole(server.client("acme/sample"))


def test_a_weaviate_is_served(weaviate, stored, serve):
    shutil.rmtree(stored / "snapshots")
    assert_whole(serve(SOURCE, **weaviate).client("acme/sample"))


def test_a_weaviate_has_its_vectors_and_takes_new_snapshots(weaviate, stored):
    embedded = EmbeddedStore(stored / "snapshots")
    with closing(open_store(Settings.load(**weaviate))) as store:
        for name in embedded.names():
            found, expected = store.open(name).vectors(), embedded.open(name).vectors()
            assert found.keys() == expected.keys()
            assert all(np.allclose(found[key], expected[key], atol=1e-6) for key in expected)
        store.create("new").finish(embedded.open(name).manifest)
        assert store.names() == [*embedded.names(), "new"]


def assert_whole(client):
    assert "# Sample\n\nA kettle that boils water." in client.fetch().text
    assert "`docs/descaling.md:1-3`" in client.search("vinegar").text
    assert "`docs/entkalken.md:1-3`" in client.search("Häusern").text
    assert "def boil(litres, *, whistle=True)" in client.search_code("boil").text
    assert "A kettle" in client.read("docs/index.md").text
    assert "secret" in client.read(".env").text
    changes = client.call("compare_versions", from_ref="1.0").text
    assert "simmer" in changes
    assert "whistle" in changes


def test_its_vectors_are_whole(stored):
    store = EmbeddedStore(stored / "snapshots")
    for name in store.names():
        opened = store.open(name)
        assert opened.manifest.dimensions == 384
        for vector in opened.vectors().values():
            [best] = opened.nearest(vector, Selection(snapshot.Corpus.DOCS), 1)
            assert np.isclose(best.score, 1)


def test_a_catalog_is_read(stored, redis_server):
    for key, fields in json.loads((stored / "catalog.json").read_bytes()).items():
        redis_server.client.hset(key, mapping=fields)
    catalog = Catalog()

    async def follow():
        redis = RedisConnection(redis_server.url)
        await catalog_in_redis.CatalogFollower(catalog, redis).refresh()
        await redis.close()

    asyncio.run(follow())
    assert catalog.tenants["team"].spec.auth.api_keys[0].repositories == ["acme/*"]
    assert catalog.repo("team", "acme/sample").default.semantic


def test_a_newer_snapshot_is_refused_by_name_and_left_alone(stored, serve):
    manifests = list(stored.glob("snapshots/*/manifest.json"))
    for manifest in manifests:
        manifest.write_text('{"format": 99}')
    server = serve(SOURCE, grace_period="0s")
    assert "format 99" in server.log
    assert server.client("acme/sample").fetch().is_error
    server.stop()
    assert [manifest.read_text() for manifest in manifests] == ['{"format": 99}'] * 2
