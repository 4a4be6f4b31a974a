"""What the Weaviate store does beyond the contract: keys, TLS, limits, replicas and outages."""

import os
import random
import re
import subprocess
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
import pytest

from gitmcp.errors import InvalidInput, SnapshotMissing, StoreUnavailable
from gitmcp.snapshot import Corpus
from gitmcp.stores.base import Selection
from gitmcp.stores.embedded import EmbeddedStore
from gitmcp.stores.weaviate import WeaviateStore, layout
from gitmcp.stores.weaviate.client import Connector
from standins.weaviate import Access, WeaviateDouble
from standins.weaviate.cluster import STARTING
from standins.weaviate.refusals import Refusal
from standins.weaviate.shard import Shard
from support.passages import DOCS, EAST, ids, manifest, passage, write
from support.tls import certificate
from support.weaviate_server import WeaviateServer, chart_variables, needs_program

pytestmark = pytest.mark.filterwarnings("error")

KEYS = Access.with_keys(admin="admin-secret", reader="reader-secret")
also_live = pytest.mark.parametrize(
    "serve", ["double", pytest.param("live", marks=needs_program)], indirect=True
)


@pytest.fixture
def serve(request, tmp_path):
    def real(access=None, maximum_results=None, message_size=None, auto_schema=True):
        variables = {
            "QUERY_MAXIMUM_RESULTS": maximum_results,
            "GRPC_MAX_MESSAGE_SIZE": message_size,
            "AUTOSCHEMA_ENABLED": auto_schema,
        }
        if access is None:
            variables |= {name: None for name in chart_variables() if name.startswith("AUTH")}
        return WeaviateServer(Path(tempfile.mkdtemp(dir=tmp_path)), **variables)

    kind = real if getattr(request, "param", None) == "live" else WeaviateDouble
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(kind(**options))


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda server, **options: stack.enter_context(
            closing(WeaviateStore(server.url, grpc_url=server.grpc_url, **options))
        )


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def store(server, connect):
    return connect(server)


def is_active(server, name="one"):
    url = f"{server.url}/v1/schema/{layout.COLLECTION}/tenants/{name}"
    tenant = httpx.get(url, headers={"Authorization": "Bearer admin-secret"}, trust_env=False)
    return tenant.json()["activityStatus"] == "HOT"


def shard(server, name="one"):
    return server.cluster.tenants(layout.COLLECTION)[name]


@also_live
def test_a_read_only_key_reads_everything_and_wakes_a_snapshot(serve, connect):
    server = serve(access=KEYS)
    admin = connect(server, api_key="admin-secret\n")
    reader = connect(server, api_key="reader-secret")
    assert reader.names() == []
    write(admin)
    admin.deactivate("one")
    assert reader.names() == ["one"]
    assert not is_active(server)
    snapshot = reader.open("one")
    assert [entry.path for entry in snapshot.files()] == ["a.md"]
    assert snapshot.read("a.md") == "text"
    assert ids(snapshot.lexical(["word"], DOCS, 5)) == ids(snapshot.nearest(EAST, DOCS, 5)) == [0]
    assert list(snapshot.vectors()) == ["key0"]


@also_live
@pytest.mark.parametrize("change", ["create", "delete", "deactivate"])
def test_a_read_only_key_changes_nothing(serve, connect, change):
    server = serve(access=KEYS)
    write(connect(server, api_key="admin-secret"))
    reader = connect(server, api_key="reader-secret")
    with pytest.raises(StoreUnavailable, match="does not let this key"):
        getattr(reader, change)("two" if change == "create" else "one")
    assert reader.names() == ["one"]
    assert is_active(server)


@also_live
@pytest.mark.parametrize(("key", "cause"), [(None, "needs an"), ("wrong-secret", "refused the")])
def test_a_bad_key_is_named_but_not_shown(serve, connect, key, cause):
    with pytest.raises(StoreUnavailable, match=f"{cause} API key.*_API_KEY") as caught:
        connect(serve(access=KEYS), api_key=key).names()
    assert "secret" not in "".join(traceback.format_exception(caught.value))


def test_a_key_revoked_after_connecting_is_named(serve, connect):
    server = serve(access=KEYS)
    snapshot = write(connect(server, api_key="admin-secret"))
    server.cluster.access = Access.with_keys(admin="new", reader="newer")
    with pytest.raises(StoreUnavailable, match="refused the API key"):
        snapshot.read("a.md")


def test_a_failed_search_does_not_repeat_its_words(store, monkeypatch):
    words = ["confidential"]
    snapshot = write(store, passages=[passage(0, words[0])])

    def refuse(self, name, query, allowed):
        raise Refusal(f"cannot search for {query}")

    monkeypatch.setattr(Shard, "bm25", refuse)
    with pytest.raises(StoreUnavailable, match="failed a search") as caught:
        snapshot.lexical(words, DOCS, 5)
    assert words[0] not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "options",
    [
        {"url": "127.0.0.1:8080"},
        {"url": "http://user:secret@127.0.0.1"},
        {"url": "http://127.0.0.1:port"},
        {"url": "http://127.0.0.1/prefix"},
        {"url": "http://127.0.0.1:50051"},
        {"url": "http://127.0.0.1", "grpc_url": "grpc://127.0.0.1"},
        {"url": "http://127.0.0.1", "api_key": "secret\nmore"},
    ],
)
def test_a_bad_setting_is_refused_by_name(options):
    with pytest.raises(InvalidInput, match="GITMCP_WEAVIATE_") as caught:
        WeaviateStore(**options)
    assert "secret" not in str(caught.value)


def test_tls_needs_the_right_authority(serve, connect, tmp_path):
    ours, other = certificate(tmp_path, "ours"), certificate(tmp_path, "other")
    server = serve(tls=ours, grpc_tls=ours)
    assert write(connect(server, ca_file=ours[0])).read("a.md") == "text"
    for ca_file in (None, other[0], tmp_path / "absent.crt", ours[1]):
        with pytest.raises(StoreUnavailable, match="GITMCP_WEAVIATE_CA_FILE"):
            connect(server, ca_file=ca_file).names()


def test_grpc_checks_its_own_certificate(serve, connect, tmp_path):
    ours, other = certificate(tmp_path, "ours"), certificate(tmp_path, "other")
    with pytest.raises(StoreUnavailable, match="GITMCP_WEAVIATE_CA_FILE"):
        connect(serve(tls=ours, grpc_tls=other), ca_file=ours[0]).names()


def test_one_failed_object_keeps_a_snapshot_unpublished_for_good(server, store):
    server.cluster.object_error = lambda sent: sent.get("vector_key") == "key1" and "disk\nfull"
    writer = store.create("one")
    writer.add_passages([passage(0), passage(1), passage(2)])
    for _ in ("while the fault lasts", "after it"):
        with pytest.raises(StoreUnavailable, match="disk full"):
            writer.finish(manifest("one"))
        server.cluster.object_error = lambda sent: None
    with pytest.raises(SnapshotMissing):
        store.open("one")


@also_live
def test_vectors_of_two_sizes_are_refused(store):
    with pytest.raises(StoreUnavailable, match="wrong size"):
        write(store, passages=[passage(0), passage(1, vector=np.array([1, 0, 0], np.float32))])


@also_live
def test_every_read_pages_past_the_result_cap(serve, connect):
    server = serve(maximum_results=3)
    text = random.Random(0).randbytes(1_500_000).hex()
    angles = [np.array([np.cos(n / 10), np.sin(n / 10)], np.float32) for n in range(20)]
    passages = [passage(n, "word" + " pad" * n, vector=angles[n]) for n in range(20)]
    snapshot = write(connect(server), passages=passages, text=text)
    assert snapshot.read("a.md") == text
    assert ids(snapshot.lexical(["word"], DOCS, 10)) == list(range(10))
    assert ids(snapshot.nearest(EAST, DOCS, 10)) == list(range(10))
    assert len(snapshot.vectors()) == 20


@also_live
def test_a_file_may_be_larger_than_a_message(serve, connect):
    text = random.Random(0).randbytes(9_000_000).hex()
    assert write(connect(serve(message_size=10_000_000)), text=text).read("a.md") == text
    with pytest.raises(StoreUnavailable, match="GRPC_MAX_MESSAGE_SIZE"):
        write(connect(serve(message_size=100_000)), text=text)


def test_a_warm_read_is_one_call(server, store):
    snapshot = write(store)
    snapshot.lexical(["word"], DOCS, 50)
    for read in (
        lambda: store.open("one"),
        lambda: snapshot.lexical(["word"], DOCS, 50),
        lambda: snapshot.nearest(EAST, DOCS, 50),
        lambda: snapshot.read("a.md"),
        snapshot.files,
    ):
        server.cluster.calls.clear()
        read()
        assert server.cluster.calls == {"Search": 1}


@also_live
def test_ranking_matches_the_embedded_store_where_code_outnumbers_docs(store, tmp_path):
    chance = random.Random(0)
    words = [f"w{n}" for n in range(30_000)]
    weights = np.cumsum(1 / np.arange(1, len(words) + 1)).tolist()

    def draw(count):
        return chance.choices(words, cum_weights=weights, k=count)

    passages = [
        passage(n, " ".join(draw(chance.randint(10, 150))), Corpus.CODE if n % 5 else Corpus.DOCS)
        for n in range(3000)
    ]
    ours, reference = (
        write(store, passages=passages),
        write(EmbeddedStore(tmp_path), passages=passages),
    )
    for selection in [DOCS, Selection(Corpus.CODE)] * 25:
        terms = draw(5)
        hits, expected = (each.lexical(terms, selection, 20) for each in (ours, reference))
        assert [hit.score for hit in hits[:10]] == pytest.approx([h.score for h in expected[:10]])


def test_a_write_needs_every_replica_and_a_read_needs_one(serve, connect):
    server = serve(nodes=3)
    store = connect(server, replication=3)
    snapshot = write(store)
    server.cluster.nodes_down = 1
    with pytest.raises(StoreUnavailable, match="too few replicas"):
        write(store, "two")
    server.cluster.nodes_down = 2
    assert ids(snapshot.lexical(["word"], DOCS, 5)) == [0]
    with pytest.raises(SnapshotMissing):
        store.open("two")


def test_nothing_is_published_while_the_cluster_has_given_up_on_a_replica(serve, connect):
    server = serve(nodes=3)
    store = connect(server, replication=3)
    writer = store.create("one")
    server.cluster.nodes_gone = 1
    for attempt in (lambda: writer.finish(manifest("one")), lambda: store.create("two")):
        with pytest.raises(StoreUnavailable, match="too few replicas"):
            attempt()
    with pytest.raises(SnapshotMissing):
        store.open("one")


def test_a_replica_that_is_catching_up_is_no_sign_of_loss(serve, connect):
    server = serve(nodes=3)
    store = connect(server, replication=3)
    snapshot = write(store)
    assert snapshot.read("absent.md") is None
    server.cluster.behind = True
    for read in (lambda: store.open("one"), snapshot.files, lambda: snapshot.read("a.md")):
        with pytest.raises(StoreUnavailable, match="still copying"):
            read()


@pytest.mark.parametrize("stage", STARTING)
def test_a_starting_server_is_no_sign_of_loss(server, store, stage):
    snapshot, writer = write(store), store.create("two")
    with server.starting(stage):
        for call in (
            store.names,
            snapshot.files,
            snapshot.vectors,
            lambda: store.open("one"),
            lambda: store.create("one"),
            lambda: snapshot.lexical(["word"], DOCS, 5),
            lambda: snapshot.nearest(EAST, DOCS, 5),
        ):
            with pytest.raises(StoreUnavailable, match="is starting"):
                call()
    writer.finish(manifest("two"))
    assert store.names() == ["one", "two"]


def test_a_starting_node_is_no_sign_of_loss_though_another_answers_the_probe(
    server, store, monkeypatch
):
    snapshot = write(store)

    def starting(name):
        raise Refusal(f"could not find class {name} in schema")

    monkeypatch.setattr(server.cluster, "searched", starting)
    with pytest.raises(StoreUnavailable, match="is starting"):
        snapshot.files()


def test_a_key_that_may_not_list_is_not_told_that_the_store_is_empty(serve, connect):
    server = serve(access=KEYS)
    store = connect(server, api_key="admin-secret")
    write(store)
    server.cluster.access = replace(KEYS, unlisting=frozenset({"admin"}))
    for call in (store.names, lambda: store.create("one")):
        with pytest.raises(StoreUnavailable, match="does not let this key"):
            call()
    assert store.open("one").read("a.md") == "text"


def test_no_snapshot_is_started_on_a_nearly_full_disk(server, store):
    snapshot = write(store)
    store.deactivate("one")
    with server.disk_nearly_full():
        with pytest.raises(StoreUnavailable, match=r"out of disk space.*enlarging its volume"):
            store.create("two")
        assert store.names() == ["one"]
        assert snapshot.read("a.md") == "text"
        store.delete("one")
    assert write(store, "two").read("a.md") == "text"


@pytest.mark.parametrize(
    ("said", "remedy"),
    [
        ("memory pressure: cannot init shard: not enough memory mappings", "vm.max_map_count"),
        ("cannot process batch: not enough memory", "memory limit"),
        ("write proplengths.tmp: no space left on device", "enlarging its volume"),
        ("object search at index gitmcpsnapshotsv1: no read replica found", "starting, stopping"),
    ],
)
def test_a_limit_of_the_server_is_named_with_its_remedy(server, store, monkeypatch, said, remedy):
    snapshot = write(store)

    def refuse(name):
        raise Refusal(said)

    monkeypatch.setattr(server.cluster, "searched", refuse)
    with pytest.raises(StoreUnavailable, match=remedy):
        snapshot.files()


@pytest.mark.parametrize(("version", "cause"), [("1.31.9", "too old"), (None, "is not Weaviate")])
def test_a_server_that_cannot_serve_is_named(server, store, monkeypatch, version, cause):
    monkeypatch.setattr("standins.weaviate.rest.VERSION", version)
    with pytest.raises(StoreUnavailable, match=cause):
        store.names()


@also_live
def test_more_replicas_than_nodes_names_the_setting(server, connect):
    with pytest.raises(StoreUnavailable, match="GITMCP_WEAVIATE_REPLICATION"):
        connect(server, replication=2).create("one")


@also_live
def test_racing_creators_share_one_collection(server, connect):
    stores = {f"s{n}": connect(server) for n in range(6)}
    with ThreadPoolExecutor(len(stores)) as pool:
        list(pool.map(write, stores.values(), stores))
    assert stores["s0"].names() == list(stores)


@pytest.mark.parametrize(
    ("fault", "cause"), [("away", "Check that it is running"), ("failing", "unavailable")]
)
def test_an_outage_is_reported_and_then_forgotten(server, store, connect, fault, cause):
    snapshot = write(store)
    with getattr(server, fault)():
        newcomer = connect(server)
        for call in (snapshot.files, store.names, newcomer.names, lambda: store.delete("one")):
            with pytest.raises(StoreUnavailable, match=cause) as caught:
                call()
            assert caught.value.reason == "StoreUnavailable"
    assert snapshot.read("a.md") == "text"
    assert newcomer.names() == ["one"]


@also_live
def test_a_stalled_server_times_out_on_both_protocols(server, store, connect):
    write(store)
    impatient = connect(server, timeout=1)
    snapshot = impatient.open("one")
    with server.stalled():
        for call in (snapshot.files, impatient.names):
            with pytest.raises(StoreUnavailable, match="did not answer in time"):
                call()
    assert snapshot.read("a.md") == "text"


@also_live
def test_a_restart_between_calls_goes_unnoticed(server, store):
    snapshot = write(store)
    with server.away():
        pass
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(snapshot.read, ["a.md"] * 16)) == ["text"] * 16


@also_live
@pytest.mark.parametrize("auto_schema", [True, False])
def test_a_server_emptied_in_mid_write_can_be_filled_again(serve, connect, auto_schema):
    server = serve(auto_schema=auto_schema)
    store = connect(server)
    snapshot, writer = write(store), store.create("two")
    server.empty()
    with pytest.raises(StoreUnavailable, match="vanished"):
        writer.finish(manifest("two"))
    assert store.names() == []
    with pytest.raises(SnapshotMissing):
        snapshot.read("a.md")
    store.delete("two")
    assert write(store, "three").read("a.md") == "text"


def test_a_collection_of_somebody_else_is_left_alone(server, store):
    server.cluster.add_collection({"class": layout.COLLECTION, "description": "Ours"})
    with pytest.raises(StoreUnavailable, match="did not make"):
        store.create("one")
    assert server.cluster.collections[layout.COLLECTION].spec["description"] == "Ours"


def test_a_file_that_lacks_a_part_is_damage(server, store):
    snapshot = write(store, text=random.Random(0).randbytes(600_000).hex())
    shard(server).remove(layout.part_id(layout.file_blob("a.md"), 1))
    with pytest.raises(SnapshotMissing, match="damaged"):
        snapshot.read("a.md")


def test_the_stand_in_refuses_what_it_does_not_model(server):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        assert client.post("/v1/graphql", json={}).status_code == 501
        assert client.post("/v1/schema", json={"class": "A", "vectorizer": "x"}).status_code == 501
        assert client.post("/v1/schema", json={"class": "a b"}).status_code == 422


def test_the_stand_in_runs_as_the_servers_program_and_the_client_stays_quiet():
    environment = os.environ | {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "GRPC_PORT": "0",
        "AUTHENTICATION_APIKEY_ENABLED": "true",
        "AUTHENTICATION_APIKEY_ALLOWED_KEYS": "a,r",
        "AUTHENTICATION_APIKEY_USERS": "admin,reader",
        "AUTHORIZATION_ADMINLIST_ENABLED": "true",
        "AUTHORIZATION_ADMINLIST_USERS": "admin",
        "AUTHORIZATION_ADMINLIST_READONLY_USERS": "reader",
    }
    environment.pop("GRPC_VERBOSITY", None)
    client = """
import sys, warnings
from gitmcp.errors import StoreUnavailable
from gitmcp.stores.weaviate import WeaviateStore
warnings.warn("Python hides this by default", ResourceWarning)
url, grpc_url = sys.argv[1:]
tls = grpc_url.replace("http", "https")
stores = [WeaviateStore(url, grpc_url=grpc_url, api_key=key) for key in ("a", "r", None)]
for number, store in enumerate([*stores, WeaviateStore(url, grpc_url=tls, api_key="a")]):
    try:
        store.create(f"s{number}")
    except StoreUnavailable:
        print("refused", end=" ")
print(*stores[1].names())
"""
    command = [sys.executable, "-m", "standins.weaviate", "--port", "0", "--scheme", "http"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            urls = re.findall(r"http://\S+", server.stdout.readline())
            ran = subprocess.run(
                [sys.executable, "-c", client, *urls], env=environment, capture_output=True
            )
        finally:
            server.terminate()
    assert (ran.stdout, ran.stderr) == (b"refused refused refused s0\n", b"")
    assert server.returncode == 0


@also_live
def test_a_wrong_port_is_blamed_on_the_setting_that_may_hold_it(serve):
    server = serve()
    with (
        closing(WeaviateStore(server.url, grpc_url="http://127.0.0.1:9")) as store,
        pytest.raises(StoreUnavailable, match=r"over gRPC.*and GITMCP_WEAVIATE_GRPC_URL"),
    ):
        write(store)
    with pytest.raises(InvalidInput, match="GITMCP_WEAVIATE_URL and GITMCP_WEAVIATE_GRPC_URL"):
        WeaviateStore(server.grpc_url, grpc_url=server.grpc_url)


@also_live
def test_filters_are_read_with_the_reading_key_and_wake_no_snapshot(serve, connect):
    server = serve(access=KEYS)
    admin = connect(server, api_key="admin-secret")
    write(admin)
    admin.deactivate("one")

    assert list(connect(server, api_key="reader-secret").filters(["one"], Corpus.DOCS)) == ["one"]

    with closing(Connector(server.url, server.grpc_url, "admin-secret", None, 30).connect()) as api:
        tenant = api.rest("GET", f"schema/{layout.COLLECTION}/tenants/one").json()
    assert tenant["activityStatus"] == "COLD"


def canary_of(server):
    return server.cluster.tenants(layout.COLLECTION)[layout.CANARY]


def test_a_damaged_filter_costs_neither_its_snapshot_nor_other_filters(serve, connect):
    store = connect(server := serve())
    write(store, "one"), write(store, "two")
    damaged = layout.part_id(layout.filter_blob("one", Corpus.DOCS), 0)
    canary_of(server).objects[damaged].properties[layout.DATA] = "AAAA"

    assert list(store.filters(["one", "two"], Corpus.DOCS)) == ["two"]
    assert store.open("one").read("a.md") == "text"


def test_a_key_that_may_not_delete_objects_empties_a_filter_instead(serve, connect):
    server = serve(access=replace(KEYS, undeleting=frozenset({"admin"})))
    store = connect(server, api_key="admin-secret")
    write(store)

    store.delete("one")

    assert (store.names(), store.filters(["one"], Corpus.DOCS)) == ([], {})


def test_deleting_leaves_no_filter_behind_and_works_on_a_full_disk(serve, connect):
    store = connect(server := serve())
    write(store, "one")
    before = set(canary_of(server).objects)
    write(store, "two")

    store.delete("two")
    assert set(canary_of(server).objects) == before

    with server.disk_nearly_full():
        store.delete("one")
    assert store.names() == []
