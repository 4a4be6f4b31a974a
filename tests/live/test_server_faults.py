"""Faults of a real Weaviate, while a client keeps calling `gitmcp serve`.

`Caller` fails a test if any reply is neither whole nor a clear error.
"""

import os
import random
import shutil
import subprocess
import threading
from contextlib import closing, contextmanager

import httpx
import pytest

from faults.conftest import serve_widget, widget  # noqa: F401
from gitmcp.errors import SnapshotMissing, StoreUnavailable
from gitmcp.settings import Settings
from gitmcp.stores.factory import open_store
from support.passages import DOCS, EAST, ids, passage, write
from support.processes import eventually
from support.weaviate_server import ADMIN_KEY, WeaviateServer, needs_program

pytestmark = needs_program


def store_on(node, **settings):
    return closing(open_store(Settings.load(**node.address.settings | settings)))


def published(server):
    return [each["name"] for each in server.repos()["acme/widget"]["snapshots"]]


@pytest.fixture
def weaviate(tmp_path):
    with WeaviateServer(tmp_path / "weaviate") as server:
        yield server


@pytest.fixture
def traffic(serve_widget, widget):  # noqa: F811
    @contextmanager
    def on(node, **settings):
        server = serve_widget(**node.address.settings, **settings)
        with widget.watched_through(server) as caller:
            caller.server, caller.widget = server, widget
            yield caller
        assert "damaged or gone" not in server.log

    return on


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_restart_at_a_new_address_costs_no_snapshot(weaviate, traffic, ending):
    with traffic(weaviate) as caller:
        before = published(caller.server)
        getattr(weaviate.first, ending)()
        weaviate.first.variables["CLUSTER_ADVERTISE_ADDR"] = "127.0.0.2"
        # With the server's own default, it listens for seconds before it is ready.
        weaviate.first.variables["RAFT_TIMEOUTS_MULTIPLIER"] = None
        weaviate.start()
        caller.wait_for(caller.widget.repo.head)
        assert any("is starting" in error for error in caller.errors)
        assert published(caller.server) == before
        caller.wait_for(caller.widget.push())


def test_a_volume_that_one_node_recovery_has_rewritten_starts_without_it(tmp_path):
    with WeaviateServer(tmp_path, RAFT_ENABLE_ONE_NODE_RECOVERY="true") as server:
        node = server.first
        with store_on(node) as store:
            write(store)
            for address, recovery in ("127.0.0.2", "true"), ("127.0.0.3", None):
                with server.away():
                    node.variables["CLUSTER_ADVERTISE_ADDR"] = address
                    node.variables["RAFT_ENABLE_ONE_NODE_RECOVERY"] = recovery
            assert store.open("one").read("a.md") == write(store, "two").read("a.md") == "text"
    assert node.log.read_text().count('"raft_cluster_recovery"') == 1


def test_a_kill_during_an_index_run_costs_only_that_run(weaviate, traffic):
    with traffic(weaviate, grace_period="4s") as caller, store_on(weaviate) as store:
        [before], old = published(caller.server), caller.widget.repo.head
        commit = caller.widget.push(pages=2000)
        [half] = eventually(lambda: set(store.names()) - {before}, "the run to start writing")
        folder = next(weaviate.first.data.glob(f"*/{half}"))
        eventually(lambda: any(f.stat().st_size for f in folder.glob("lsm/objects/*")), "a batch")
        weaviate.first.kill()
        eventually(lambda: caller.server.repos()["acme/widget"]["stale"], "the run to fail")
        assert caller.server.repos()["acme/widget"]["commit"] == old
        weaviate.start()
        caller.wait_for(commit)
        assert half not in published(caller.server)
        eventually(lambda: store.names() == published(caller.server), "the sweep")


@pytest.mark.parametrize("seed", range(3))
def test_what_was_acknowledged_before_a_kill_is_whole(weaviate, seed):
    passages, written = [passage(n) for n in range(1200)], []

    def keep_writing():
        with pytest.raises(StoreUnavailable):
            while True:
                written.append(write(store, f"s{len(written)}", passages))

    with store_on(weaviate) as store:
        writing = threading.Thread(target=keep_writing)
        writing.start()
        eventually(lambda: len(written) >= 2, "two snapshots")
        writing.join(random.Random(seed).random() / 2)
        weaviate.first.kill()
        writing.join()
        weaviate.start()
        for snapshot in written:
            assert snapshot.read("a.md") == "text"
            assert len(snapshot.lexical(["word"], DOCS, 2000)) == len(passages)
            assert len(snapshot.nearest(EAST, DOCS, 2000)) == len(passages)


def test_a_stall_times_out_and_costs_no_snapshot(weaviate, traffic):
    with traffic(weaviate, weaviate_timeout="3s") as caller:
        before = published(caller.server)
        with weaviate.stalled():
            assert "did not answer in time" in eventually(lambda: caller.errors, "an error")[0]
        caller.wait_for(caller.widget.repo.head)
        assert published(caller.server) == before


def test_deactivating_a_snapshot_in_use_costs_no_snapshot(weaviate, traffic):
    with traffic(weaviate) as caller, store_on(weaviate) as store:
        [name] = published(caller.server)
        for _ in range(30):
            store.deactivate(name)
            caller.wait_for(caller.widget.repo.head)
        assert published(caller.server) == [name]
        assert caller.errors == []


@pytest.fixture
def small_disk(tmp_path):
    data = tmp_path / "weaviate/node1/data"
    data.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=100m", "tmpfs", data], check=True)
    yield data
    subprocess.run(["umount", "--lazy", data], check=True)


def fill(disk, share):
    usage = shutil.disk_usage(disk)
    with (disk / "ballast").open("ab") as ballast:
        os.posix_fallocate(ballast.fileno(), ballast.tell(), int(share * usage.total) - usage.used)


def test_a_filling_disk_stops_indexing_and_not_serving(small_disk, weaviate, traffic):
    with traffic(weaviate) as caller, store_on(weaviate) as store:
        before, old = published(caller.server), caller.widget.repo.head
        store.deactivate(before[0])
        fill(small_disk, 0.92)
        eventually(lambda: "Set READONLY" in weaviate.first.log.read_text(), "the guard")
        commit = caller.widget.push()
        row = caller.server.wait_for("acme/widget", stale=True)
        assert "out of disk space" in row["message"]
        caller.wait_for(old)
        assert store.names() == before
        (small_disk / "ballast").unlink()
        caller.wait_for(commit)
        assert caller.errors == []


def test_a_disk_with_no_byte_left_costs_no_snapshot(small_disk, weaviate, traffic):
    with traffic(weaviate, weaviate_timeout="3s") as caller:
        before = published(caller.server)
        fill(small_disk, 1)
        commit = caller.widget.push()
        caller.server.wait_for("acme/widget", stale=True)
        assert published(caller.server) == before
        (small_disk / "ballast").unlink()
        caller.wait_for(commit)


def ask(node, path):
    headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
    return httpx.get(f"{node.url}/v1/{path}", headers=headers, trust_env=False, timeout=60).json()


@pytest.mark.parametrize("role", ["leader", "follower"])
def test_one_of_three_nodes_may_stop(tmp_path, traffic, role):
    with WeaviateServer(tmp_path / "weaviate", nodes=3) as cluster:
        leader = ask(cluster.first, "cluster/statistics")["statistics"][0]["leaderId"]
        nodes = sorted(cluster.nodes, key=lambda n: n.variables["CLUSTER_HOSTNAME"] == leader)
        used, stopped = nodes[0], nodes[2 if role == "leader" else 1]
        with traffic(used, weaviate_replication=3, weaviate_timeout="10s") as caller:
            before, old = published(caller.server), caller.widget.repo.head
            stopped.kill()
            eventually(lambda: len(ask(used, "nodes").get("nodes", ())) == 2, "it to be given up")
            commit = caller.widget.push()
            eventually(
                lambda: "too few replicas" in caller.server.repos()["acme/widget"]["message"],
                "the run to be refused",
                timeout=180,
            )
            caller.wait_for(old)
            assert published(caller.server) == before
            stopped.start()
            stopped.wait_until_ready()
            caller.wait_for(commit)
            assert caller.errors == []
            with store_on(stopped, weaviate_replication=3) as store:
                [name] = published(caller.server)
                assert len(store.open(name).lexical(["gadget"], DOCS, 10)) == 6


def test_a_node_that_missed_a_snapshot_does_not_call_it_lost(tmp_path):
    with WeaviateServer(tmp_path, nodes=3) as cluster:
        used, _, stopped = cluster.nodes
        with store_on(used, weaviate_replication=3) as store:
            write(store)
        stopped.stop()
        # Told of one copy, the store does not check for the others.
        with store_on(used) as store:
            eventually(lambda: len(ask(used, "nodes").get("nodes", ())) == 2, "it to be given up")
            write(store, "missed")
        stopped.start()
        stopped.wait_until_ready()
        with store_on(stopped) as unaware, store_on(stopped, weaviate_replication=3) as store:
            with pytest.raises(SnapshotMissing):
                unaware.open("missed")
            with pytest.raises(StoreUnavailable, match="still copying"):
                store.open("missed")
            assert ids(store.open("one").lexical(["word"], DOCS, 5)) == [0]
