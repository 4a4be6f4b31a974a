"""Faults of Redis and the store, and stopping, while a client keeps calling."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest

from gitmcp.catalog.memory import Catalog
from gitmcp.catalog.records import RepoRecord, TenantRecord
from gitmcp.catalog.replication import CatalogPublisher
from gitmcp.redis.connection import RedisConnection
from gitmcp.resources.tenant import TenantSpec
from gitmcp_gateway.access.api_keys import digest_of
from standins.weaviate import WeaviateDouble
from standins.weaviate.cluster import STARTING
from support.client import get
from support.processes import eventually
from support.server import Server
from support.web import Response, WebServer

KEY = "the-key"


@contextmanager
def publishing(url, snapshots):
    """The operator's own publisher, with an open tenant and one that needs a key."""
    catalog = Catalog()
    auths = {
        "default": {"anonymous": True},
        "keyed": {"apiKeys": [{"name": "k", "sha256": digest_of(KEY)}]},
    }
    for name, auth in auths.items():
        spec = TenantSpec.model_validate({"auth": auth, "limits": {"requestsPerMinute": 10_000}})
        catalog.put(TenantRecord(name=name, spec=spec))
        catalog.put(
            RepoRecord(tenant=name, repository="acme/widget", snapshots=snapshots, cache_ttl=60)
        )
    loop = asyncio.new_event_loop()
    task = loop.create_task(CatalogPublisher(catalog, RedisConnection(url)).run())

    def run():
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(task)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()


def test_a_gateway_outlives_redis_and_never_fails_open(
    serve_widget, widget, redis_server, tmp_path
):
    indexer = serve_widget()
    snapshots = indexer.repos()["acme/widget"]["snapshots"]
    indexer.stop()
    settings = {
        "redis_url": redis_server.url,
        "data_dir": tmp_path / "data",
        "catalog_max_age": "4s",
    }

    @contextmanager
    def stopped():
        redis_server.stop()
        yield
        redis_server.start()

    with (
        publishing(redis_server.url, snapshots),
        Server(["gateway"], **settings) as gateway,
        widget.watched_through(gateway) as anonymous,
        widget.watched_through(gateway, "t/keyed/acme/widget", KEY) as keyed,
    ):
        for outage in (redis_server.stalled, stopped):
            with outage():
                keyed.errors.clear()
                eventually(
                    lambda: "catalog is out of date" in str(keyed.errors), "keys to be refused"
                )
                for key in (None, "wrong", KEY):
                    assert (
                        gateway.client("t/keyed/acme/widget", key).post("tools/list").status_code
                        == 503
                    )
                anonymous.wait_for(widget.repo.head)
            keyed.wait_for(widget.repo.head)
        redis_server.client.flushall()
        eventually(lambda: redis_server.client.exists("gitmcp:catalog:records"), "the catalog")
        keyed.wait_for(widget.repo.head)
    assert anonymous.errors == []


def test_a_gateway_with_no_catalog_yet_is_not_ready_and_refuses(redis_server):
    gateway = Server(["gateway"], redis_url=redis_server.url)
    try:
        assert gateway.client("acme/widget").post("tools/list").status_code == 503
        assert (
            get(f"{gateway.url}/readyz").status_code,
            get(f"{gateway.url}/healthz").status_code,
        ) == (503, 200)
    finally:
        gateway.stop()


def test_a_store_that_fails_stalls_or_comes_back_empty_gives_clear_errors_and_recovers(
    serve_widget, widget
):
    with WeaviateDouble() as double:
        server = serve_widget(
            weaviate_url=double.url, weaviate_grpc_url=double.grpc_url, weaviate_timeout="4s"
        )
        with widget.watched_through(server) as caller:
            for fault in (double.failing, double.stalled, double.away):
                caller.errors.clear()
                with fault():
                    assert "Weaviate" in eventually(lambda: caller.errors, "an error")[0]
                caller.wait_for(widget.repo.head)
            double.empty()
            caller.wait_for(widget.repo.head)
            caller.wait_for(widget.push())


def test_a_starting_store_costs_no_snapshot(serve_widget, widget):
    with WeaviateDouble() as double:
        settings = {"weaviate_url": double.url, "weaviate_grpc_url": double.grpc_url}
        server = serve_widget(**settings)
        before = server.repos()["acme/widget"]["snapshots"]
        with widget.watched_through(server) as caller:
            for stage in STARTING:
                caller.errors.clear()
                with double.starting(stage):
                    assert "is starting" in eventually(lambda: caller.errors, "an error")[0]
                caller.wait_for(widget.repo.head)
        server.stop()
        with double.starting():
            server = serve_widget(**settings)
            assert "is starting" in server.client("acme/widget").search("gadget").text
        assert server.wait_for("acme/widget", state="ready")["snapshots"] == before


class SlowSite(WebServer):
    def __init__(self):
        super().__init__()
        self.release = threading.Event()

    def handle(self, request):
        if request.path == "/robots.txt":
            return Response("", 404)
        self.release.wait(60)
        return Response("Worth the wait.")

    def wait_for_callers(self, count):
        eventually(
            lambda: sum(r.path != "/robots.txt" for r in self.requests) >= count, "the calls"
        )


@pytest.fixture
def slow_site():
    with SlowSite() as site:
        yield site
        site.release.set()


def test_sigterm_finishes_the_calls_in_flight(serve_widget, slow_site):
    server = serve_widget(private_ranges="127.0.0.0/8")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(
            server.client("acme/widget").call, "fetch_generic_url_content", url=slow_site.url
        )
        slow_site.wait_for_callers(1)
        server.process.terminate()

        def has_stopped_listening():
            with suppress(httpx.ConnectError, httpx.ReadError, httpx.RemoteProtocolError):
                return not httpx.get(f"{server.url}/healthz", trust_env=False)
            return True

        eventually(has_stopped_listening, "the port to close")
        slow_site.release.set()
        assert "Worth the wait." in call.result().text
    assert server.process.wait(60) == 0


def test_overload_is_shed_and_not_queued(serve_widget, slow_site):
    server = serve_widget(private_ranges="127.0.0.0/8", max_calls=4)
    client = server.client("acme/widget")
    with ThreadPoolExecutor() as pool:
        calls = [
            pool.submit(client.call, "fetch_generic_url_content", url=f"{slow_site.url}/{n}")
            for n in range(2)
        ]
        slow_site.wait_for_callers(2)
        shed = client.post("tools/list")
        assert (shed.status_code, shed.headers["Retry-After"]) == (503, "1")
        # One tenant may hold half of the places, so another's request still reaches the gate.
        assert server.client("t/other/acme/widget").post("tools/list").status_code == 404
        slow_site.release.set()
        assert not any(call.result().is_error for call in calls)
    assert client.post("tools/list").is_success
