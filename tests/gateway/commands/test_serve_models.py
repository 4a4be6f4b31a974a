"""`gitmcp serve` with its model on a hub, behind an endpoint, or out of reach."""

import hashlib
import time
from threading import Event

import pytest

from gitmcp.indexing.run import URGENT_PASSAGES
from support.citations import paths_in
from support.embeddings import EmbeddingServer
from support.processes import eventually
from support.repos import Repo, write_files
from support.server import run_gitmcp
from support.tenancy import measured
from support.web import Response, WebServer

MODEL, COMMIT = "acme/model", "c" * 40


class Hub(WebServer):
    def __init__(self, folder):
        super().__init__()
        self._files = {str(p.relative_to(folder)): p for p in folder.rglob("*") if p.is_file()}

    def handle(self, request):
        if request.path == f"/api/models/{MODEL}":
            siblings = [{"rfilename": name} for name in self._files]
            return Response({"id": MODEL, "sha": COMMIT, "siblings": siblings})
        file = self._files.get(request.path.removeprefix(f"/{MODEL}/resolve/main/"))
        if file is None:
            return Response("", 404)
        content = file.read_bytes()
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(content).hexdigest()}
        body = b"" if request.method == "HEAD" else content
        return Response(body, headers=headers | {"Content-Length": len(content)})

    def __enter__(self):
        handler = self._server.RequestHandlerClass
        handler.do_HEAD = handler.do_GET
        return super().__enter__()


@pytest.fixture
def notes(tmp_path):
    files = {"a.md": "Doctors treat sick patients in hospital.\n", "b.md": "Compile the kernel.\n"}
    return write_files(tmp_path / "notes", files)


def on_hub(hub, tmp_path):
    home = tmp_path / "hub"
    return {"model": MODEL, "HF_ENDPOINT": hub.url, "HF_HOME": home, "HF_HUB_CACHE": home / "hub"}


def test_a_hub_model_is_downloaded_once(model_folder, notes, tmp_path):
    command = ("search", notes, "physicians caring for ill people", "--data-dir", tmp_path / "data")

    with Hub(model_folder) as hub:
        first = run_gitmcp(*command, **on_hub(hub, tmp_path))
        hub.requests.clear()
        second = run_gitmcp(*command, **on_hub(hub, tmp_path))

    assert paths_in(first.stdout)[:1] == ["a.md"], first.stderr
    assert (second.stdout, second.stderr, hub.requests) == (first.stdout, "", [])


def test_an_unavailable_model_is_said_once_and_keywords_answer(serve, notes, tmp_path):
    with WebServer(lambda request: Response("", 404)) as hub:
        server = serve(notes, f"acme/copy={notes}", interval="200ms", **on_hub(hub, tmp_path))
        before = server.repos()["local/notes"]["commit"]
        eventually(lambda: MODEL in server.log, "the notice")
        write_files(notes, {"c.md": "The quokka.\n"})
        eventually(lambda: server.repos()["local/notes"]["commit"] != before, "the refresh")

        assert paths_in(server.client("local/notes").search("quokka").text) == ["c.md"]
    [notice] = [line for line in server.log.splitlines() if MODEL in line]
    assert "keyword search" in notice
    assert "Traceback" not in server.log


def test_keywords_answer_while_an_endpoint_builds_vectors_and_when_it_fails(serve, notes):
    released = Event()

    class Slow(EmbeddingServer):
        def handle(self, request):
            if len(request.json()["input"]) > 1:
                released.wait(120)
            return super().handle(request)

    with Slow() as endpoint:
        server = serve(notes, **endpoint.settings)
        client = server.client("local/notes")
        assert paths_in(client.search("kernel").text) == ["b.md"]
        assert not server.repos()["local/notes"]["semantic"]

        released.set()
        server.wait_for("local/notes", semantic=True)
        assert paths_in(client.search("compile").text)[0] == "b.md"
        assert endpoint.requests[-1].json()["input"] == ["compile"]

    reply = client.search("doctors").text
    assert paths_in(reply) == ["a.md"]
    assert "Keyword search only" in reply
    client.search("doctors")
    assert not measured(server.url, "gitmcp_cache_requests_total", result="hit")


def test_a_reply_that_only_quotes_the_words_of_that_caveat_is_cached(serve, notes):
    write_files(notes, {"c.md": "Keyword search only needs no quokka.\n"})
    server = serve(notes)
    for _ in range(2):
        assert "Keyword search only" in server.client("local/notes").search("quokka").text
    assert measured(server.url, "gitmcp_cache_requests_total", result="hit") == 1


def test_a_terminal_shows_a_progress_bar_beside_a_clean_reply(notes, tmp_path):
    # Rich takes this variable for proof of a terminal.
    terminal = {"TTY_COMPATIBLE": 1, "TERM": "xterm"}
    write_files(notes, {f"more/{n}.md": f"Page {n}.\n" for n in range(40)})

    class Slow(EmbeddingServer):
        def handle(self, request):
            time.sleep(0.3)  # Longer than the pause between two reports of progress.
            return super().handle(request)

    with Slow() as endpoint:
        done = run_gitmcp(
            "search", notes, "kernel", data_dir=tmp_path / "data", **terminal, **endpoint.settings
        )

    assert "local/notes: embedding" in done.stderr
    assert "━" in done.stderr
    assert "b.md" in paths_in(done.stdout)
    assert "\x1b" not in done.stdout


def pages(count, word):
    return {f"{word}/{n}.md": f"Page {n} on the {word}.\n" for n in range(count)}


def embedded_by(endpoint):
    return [text for request in endpoint.requests for text in request.json()["input"]]


def test_a_large_commit_is_served_by_keyword_before_it_is_embedded(serve, notes):
    released = Event()

    class Slow(EmbeddingServer):
        def handle(self, request):
            if "quokka" in str(request.json()["input"][1:]):
                released.wait(120)
            return super().handle(request)

    with Slow() as endpoint:
        source = Repo(notes.parent / "widget", pages(3, "kernel"))
        server = serve(f"acme/widget={source}", interval="200ms", **endpoint.settings)
        server.wait_for("acme/widget", semantic=True)

        commit = source.commit(pages(URGENT_PASSAGES + 1, "quokka"))
        server.wait_for("acme/widget", commit=commit, semantic=False)
        assert paths_in(server.client("acme/widget").search("quokka").text)
        released.set()
        server.wait_for("acme/widget", commit=commit, semantic=True)

    assert sum("kernel" in text for text in embedded_by(endpoint)) == 3


def test_vectors_made_before_an_endpoint_fails_are_not_made_again(serve, notes):
    class Flaky(EmbeddingServer):
        failures = 1

        def handle(self, request):
            if len(embedded_by(self)) > 70 and self.failures:
                self.failures -= 1
                self.requests.remove(request)
                return Response("Out of credit.", 402)
            return super().handle(request)

    with Flaky() as endpoint:
        server = serve(write_files(notes, pages(100, "quokka")), **endpoint.settings)
        server.wait_for("local/notes", reason="ModelUnavailable")
        server.wait_for("local/notes", semantic=True)

    paid_for = [text for text in embedded_by(endpoint) if "quokka" in text]
    assert len(paid_for) == len(set(paid_for)) == 100
