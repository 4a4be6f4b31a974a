"""The stand-in answers as the real server does, wherever the store depends on the answer."""

import random
from contextlib import closing

import pytest

from gitmcp.errors import StoreUnavailable
from gitmcp.snapshot import Corpus
from gitmcp.stores.weaviate import WeaviateStore, layout, messages
from gitmcp.stores.weaviate.client import Connector
from gitmcp.stores.weaviate.messages import Search
from standins.weaviate import Access, WeaviateDouble
from standins.weaviate.rest import VERSION
from support.passages import passage, write
from support.weaviate_server import (
    ADMIN_KEY,
    READ_KEY,
    WeaviateServer,
    chart_container,
    needs_program,
)

pytestmark = needs_program

WORDS = [f"w{n}" for n in range(40)]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """Both hold one snapshot, and know a key that is on neither of the admin lists."""
    chance = random.Random(0)
    passages = [
        passage(
            n, " ".join(chance.choices(WORDS, k=chance.randint(3, 60))), chance.choice([*Corpus])
        )
        for n in range(200)
    ]
    users = {ADMIN_KEY: "gitmcp-admin", READ_KEY: "gitmcp-reader", "stranger": "stranger"}
    access = Access(users, False, frozenset({"gitmcp-admin"}), frozenset({"gitmcp-reader"}))
    keys = {
        "AUTHENTICATION_APIKEY_ALLOWED_KEYS": ",".join(users),
        "AUTHENTICATION_APIKEY_USERS": ",".join(users.values()),
    }
    with (
        WeaviateServer(tmp_path_factory.mktemp("real"), **keys) as real,
        WeaviateDouble(access=access, auto_schema=False) as double,
    ):
        for server in real, double:
            with store_on(server, ADMIN_KEY) as store:
                write(store, passages=passages)
        yield real, double


def store_on(server, key):
    return closing(WeaviateStore(server.url, grpc_url=server.grpc_url, api_key=key))


def client_of(server):
    return closing(Connector(server.url, server.grpc_url, READ_KEY, None, 30).connect())


def test_both_are_of_the_charts_version(servers):
    with client_of(servers[0]) as client:
        version = client.rest("GET", "meta").json()["version"]
    assert version == VERSION == chart_container()["image"].rpartition(":")[2]


@pytest.mark.parametrize("seed", range(10))
def test_bm25_gives_the_same_scores(servers, seed):
    query = " ".join(random.Random(seed).choices(WORDS, k=6) * 2 + ["w0"])
    ranking = messages.by_keywords(query, layout.TERMS[Corpus.DOCS])
    request = Search([layout.PASSAGE], [], 500, ranking).request("one")
    request.metadata.score = True
    scores = []
    for server in servers:
        with client_of(server) as client:
            found = client.call("Search", request).results
            scores.append({each.metadata.id: each.metadata.score for each in found})
    assert scores[0]
    assert scores[1] == pytest.approx(scores[0], rel=1e-3)


@pytest.mark.parametrize("key", [ADMIN_KEY, READ_KEY, "stranger", "wrong", None])
@pytest.mark.parametrize(
    ("method", "name"),
    [
        ("names", None),
        ("open", "one"),
        ("open", "absent"),
        ("create", "one"),
        ("delete", "absent"),
        ("deactivate", "absent"),
    ],
)
def test_each_key_meets_the_same_outcome(servers, key, method, name):
    def outcome(server):
        with store_on(server, key) as store:
            try:
                result = getattr(store, method)(*filter(None, [name]))
            except StoreUnavailable as error:
                return str(error).rpartition(") ")[2]
            except Exception as error:
                return type(error)
            return result if method == "names" else "done"

    assert outcome(servers[1]) == outcome(servers[0])
