"""Input past each stated limit is refused, by a server whose memory and time are capped."""

import os
import resource
import socket
import subprocess
from contextlib import ExitStack

import pytest

from gitmcp_gateway.http.header_limits import MAX_HEAD
from standins.github import GitHub
from support.client import ACCEPT, post
from support.processes import eventually
from support.repos import Repo
from support.server import Server

MEMORY, CPU_SECONDS = 1_500_000_000, 60
LIMITS = {
    "max_files": 50,
    "max_fetch_mb": 3,
    "max_text_mb": 1,
    "max_file_bytes": 300_000,
    "max_streams": 4,
}


def tree_bomb(folder):
    """Ten entries at each of nine levels: a billion paths, in a few objects."""
    repo = Repo(folder, {"a.md": "a"})
    entry = f"100644 blob {repo.git('rev-parse', 'HEAD:a.md')}"
    for _ in range(9):
        listing = "".join(f"{entry}\t{str(n) * 100}\n" for n in range(10))
        made = subprocess.run(
            ["git", "-C", folder, "mktree"],
            input=listing,
            text=True,
            capture_output=True,
            check=True,
        )
        entry = f"040000 tree {made.stdout.strip()}"
    repo.git("update-ref", "HEAD", repo.git("commit-tree", entry.split()[2], "-m", "Grow"))
    return repo


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    with GitHub(folder / "github") as github:
        github.create("acme/plain", {"README.md": "# Plain\n", "huge.md": "word " * 100_000})
        github.create("acme/many", {f"{n}.md": "x" for n in range(51)})
        github.create("acme/heavy", {"noise.bin": os.urandom(4_000_000)})
        github.create("acme/wordy", {f"{n}.md": f"word{n} " * 40_000 for n in range(6)})
        sources = [
            "acme/plain",
            "acme/many",
            "acme/heavy",
            "acme/wordy",
            f"acme/bomb={tree_bomb(folder / 'bomb')}",
        ]
        started = Server(["serve", *sources], data_dir=folder / "data", **github.settings | LIMITS)
        resource.prlimit(started.process.pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.prlimit(started.process.pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        with started:
            yield started
            assert "Traceback" not in started.log


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("many", "GITMCP_MAX_FILES"),
        ("heavy", "GITMCP_MAX_FETCH_MB"),
        ("wordy", "GITMCP_MAX_TEXT_MB"),
        ("bomb", "smaller repository"),
    ],
)
def test_a_repository_past_a_limit_fails_alone_and_names_the_remedy(server, name, remedy):
    row = server.repos()[f"acme/{name}"]
    assert (row["state"], row["reason"]) == ("failed", "RepositoryTooLarge")
    assert remedy in row["message"]


def test_a_file_past_the_limit_is_skipped_and_counted(server):
    assert server.repos()["acme/plain"]["skipped"] == {"oversized": 1}
    assert "oversized" in server.client("acme/plain").read("huge.md").text


def passageed(megabytes):
    return (b" " * 100_000 for _ in range(10 * megabytes))


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        (b" " * 1_000_001, 413, "larger than 1,000,000 bytes"),
        (lambda: passageed(3), 413, "larger than 1,000,000 bytes"),
        (b"[" * 500_000, 400, "64 levels"),
        (b'{"a":' * 65 + b"1" + b"}" * 65, 400, "64 levels"),
        (b'"' + b'\\"[' * 300_000, 400, "Parse error"),
        (b"\xff\xfe", 400, "Parse error"),
    ],
    ids=["long", "long in chunks", "deep arrays", "deep objects", "unclosed string", "not text"],
)
def test_a_request_past_a_limit_is_refused(server, body, status, says):
    headers = ACCEPT | {"Content-Type": "application/json"}
    reply = post(
        f"{server.url}/acme/plain", content=body() if callable(body) else body, headers=headers
    )
    assert reply.status_code == status
    assert says in reply.json()["error"]["message"]


def test_brackets_inside_a_query_are_text_and_not_nesting(server):
    assert not server.client("acme/plain").search('plain "' + "[{" * 500).is_error


def test_a_query_past_the_limit_is_refused(server):
    client = server.client("acme/plain")
    assert not client.search("plain " * 333).is_error
    refused = client.search("x" * 2001)
    assert refused.is_error
    assert "2000 characters" in refused.text


def test_streams_past_the_limit_are_refused_until_one_closes(server):
    def open_stream():
        stream = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])))
        stream.sendall(
            b"GET /acme/plain HTTP/1.1\r\nHost: localhost\r\nAccept: text/event-stream\r\n\r\n"
        )
        reader = stream.makefile("rb")
        status = int(reader.readline().split()[1])
        while status == 200 and b"sessionId" not in reader.readline():
            pass
        reader.close()
        return stream, status

    def status_of_another():
        stream, status = open_stream()
        stream.close()
        return status

    held = [open_stream() for _ in range(2)]
    assert [status for _, status in held] == [200, 200]
    assert status_of_another() == 503
    for stream, _ in held:
        stream.close()
    eventually(lambda: status_of_another() == 200, "a place")


@pytest.mark.parametrize(
    "path", ["acme/plain/webhooks/github", "t/default/acme/plain/tree/main/webhooks/github/"]
)
def test_an_endpoint_that_ends_like_a_webhook_has_an_endpoints_limits(server, path):
    headers = ACCEPT | {"Content-Type": "application/json"}

    large = post(f"{server.url}/{path}", content=b" " * 2_000_000, headers=headers)
    deep = post(f"{server.url}/{path}", content=b"[" * 100, headers=headers)

    assert (large.status_code, deep.json()["error"]["data"]["reason"]) == (413, "TooDeep")


def test_a_webhook_takes_a_large_event(server):
    assert post(f"{server.url}/webhooks/github", content=b" " * 2_000_000).status_code == 401


def test_a_connection_that_brings_no_whole_head_is_closed(server):
    health = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"
    sent = {
        "nothing": b"",
        "half a head": health,
        "half a second head": health + b"\r\n",
        "an endless head": health + b"X: " + b"y" * 30_000,
        "the same in one piece": health + b"X: " + b"y" * MAX_HEAD,
    }
    address = "127.0.0.1", int(server.url.rpartition(":")[2])
    with ExitStack() as stack:
        links = {name: stack.enter_context(socket.create_connection(address, 60)) for name in sent}
        for name, link in links.items():
            link.sendall(sent[name])
        while not links["half a second head"].recv(1000).endswith(b"ok"):
            pass
        links["half a second head"].sendall(health)
        links["an endless head"].sendall(b"y" * (MAX_HEAD + 1))

        ends = {name: link.recv(1000)[9:12] for name, link in links.items()}
        assert links["half a head"].recv(1) == b""

    assert list(ends.values()) == [b"", b"408", b"408", b"431", b"431"]
