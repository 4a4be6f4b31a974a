"""The older HTTP+SSE transport, on two replicas."""

import json
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from support.citations import paths_in
from support.client import ACCEPT, get, post
from support.node_clients import ask_across_a_break
from support.processes import eventually
from support.proxy import Proxy
from support.redis_server import RedisServer
from support.repos import Repo
from support.server import Server
from support.tenancy import key_entry, repo, tenant, write_manifests

KEYS = {"one": "the-first-key", "two": "the-second-key"}
FETCH = {"method": "tools/call", "params": {"name": "fetch_widget_documentation"}}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sse")
    widget = Repo(folder / "widget", {"README.md": "# Widget\n\nIt turns.\u2028Ü\n"})
    team = tenant("team", *(key_entry(name, key) for name, key in KEYS.items()))
    manifests = write_manifests(
        folder / "team.yaml", team, repo("team", "acme/widget", url=str(widget))
    )
    arguments = ["serve", f"acme/widget={widget}", "-f", manifests]
    with RedisServer() as redis, ExitStack() as servers:
        yield lambda: servers.enter_context(
            Server(arguments, data_dir=folder / "data", redis_url=redis.url)
        )


@pytest.fixture(scope="module")
def replicas(start):
    return [start(), start()]


class Session:
    def __init__(self, reply, headers):
        self._passages, self._buffer, self._headers = reply.iter_bytes(), b"", headers
        event, self.path = self.next_event()
        assert event == "endpoint"

    def next_block(self):
        while b"\n\n" not in self._buffer:
            self._buffer += next(self._passages)
        block, _, self._buffer = self._buffer.partition(b"\n\n")
        return block.decode()

    def next_event(self):
        while (block := self.next_block()).startswith(":"):
            pass
        return [line.partition(": ")[2] for line in block.split("\n")]

    def send(self, base, number, headers=None):
        message = {"jsonrpc": "2.0", "id": number, **FETCH}
        return post(base + self.path, json=message, headers=headers or self._headers).status_code

    def ask(self, base, number=1):
        assert self.send(base, number) == 202
        reply = json.loads(self.next_event()[1])
        assert reply["id"] == number
        return paths_in(reply["result"]["content"][0]["text"])


@contextmanager
def session_at(url, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    accept = {"Accept": "text/event-stream"}
    with httpx.stream("GET", url, headers=headers | accept, timeout=60, trust_env=False) as reply:
        yield Session(reply.raise_for_status(), headers)


@pytest.mark.parametrize("path", ["acme/widget", "acme/widget/sse?ref=main", "t/team/acme/widget"])
def test_a_message_to_either_replica_is_answered_on_the_stream(replicas, path):
    with session_at(f"{replicas[0].url}/{path}", KEYS["one"]) as session:
        for number, replica in enumerate(replicas * 2):
            assert session.ask(replica.url, number) == ["README.md"]


def test_a_session_is_its_openers_alone(replicas):
    with session_at(f"{replicas[0].url}/t/team/acme/widget", KEYS["one"]) as session:
        other = {"Authorization": f"Bearer {KEYS['two']}"}

        assert session.send(replicas[0].url, 7, other) == 404
        assert session.send(replicas[1].url, 8, {"Authorization": ""}) == 401
        session.send(replicas[1].url, 9, other)
        assert session.ask(replicas[1].url) == ["README.md"]


def test_the_badge_counts_the_calls_of_both_replicas(replicas):
    def counts():
        return {int(get(f"{r.url}/badge/acme/widget").json()["message"]) for r in replicas}

    [before] = eventually(lambda: len(agreed := counts()) == 1 and agreed)
    for replica in replicas:
        replica.client("acme/widget").fetch()

    assert eventually(lambda: min(counts()) >= before + 2)


def test_a_streamable_client_is_told_that_there_is_no_stream(replicas):
    assert get(f"{replicas[0].url}/acme/widget", headers=ACCEPT).status_code == 405


def test_keep_alives_hold_an_idle_stream_open_behind_a_proxy(replicas):
    with Proxy(replicas[0].url, idle=5) as proxy, session_at(f"{proxy.url}/acme/widget") as session:
        assert [session.next_block() for _ in range(3)] == [": keep-alive"] * 3
        assert session.ask(replicas[1].url) == ["README.md"]


def test_npms_client_reconnects_when_its_stream_breaks(replicas):
    with Proxy(replicas[0].url) as proxy:
        proxy.cut_after = b"It turns."

        results = ask_across_a_break(f"{proxy.url}/acme/widget", "fetch_widget_documentation")

    assert [paths_in(result.text) for result in results] == [["README.md"]] * 2


def test_restarting_a_replica_ends_only_its_own_streams(replicas, start):
    urls = [f"{replica.url}/acme/widget" for replica in replicas]
    with session_at(urls[0]) as lasting, session_at(urls[1]) as ending:
        assert replicas[1].stop() == 0
        replicas[1] = start()

        with pytest.raises(StopIteration):
            ending.next_event()
        assert [ending.send(replica.url, 1) for replica in replicas] == [404, 404]
        assert lasting.ask(replicas[1].url) == ["README.md"]
    with session_at(f"{replicas[1].url}/acme/widget") as anew:
        assert anew.ask(replicas[0].url) == ["README.md"]
