"""The model as a folder or an endpoint, and when it is unavailable."""

from types import SimpleNamespace

import numpy as np
import pytest

from gitmcp.embedding.factory import load_embedder
from gitmcp.errors import ModelUnavailable
from gitmcp.replies.search import docs_reply
from gitmcp.settings import Settings
from support.citations import paths_in
from support.embeddings import EmbeddingServer
from support.repos import write_files
from support.snapshots import index_files
from support.web import Response, WebServer


def test_a_model_in_a_folder_finds_a_page_by_its_meaning(model_folder, tmp_path):
    files = {"a.md": "Doctors treat sick patients in hospital.\n", "b.md": "Compile the kernel.\n"}
    view = index_files(files, tmp_path, model=str(model_folder))
    embedder = load_embedder(Settings.load(model=str(model_folder)))

    reply = docs_reply(view, "physicians caring for ill people", 8000, embedder)

    assert paths_in(reply.text)[0] == "a.md"


@pytest.mark.parametrize(
    "model", ["{tmp}/absent", "{tmp}", "~nobody-at-all/model", "a/" + "b" * 300]
)
def test_a_folder_without_a_usable_model_is_unavailable(tmp_path, model):
    write_files(tmp_path, {"tokenizer.json": "{}", "model.onnx": "damaged"})

    with pytest.raises(ModelUnavailable, match="GITMCP_MODEL"):
        load_embedder(Settings.load(model=model.format(tmp=tmp_path)))


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/embeddings", "/v1/embeddings?api-version=1"])
def test_an_endpoint_gets_the_key_and_the_prefixes(path):
    with EmbeddingServer() as server:
        settings = Settings.load(
            model="words",
            model_url=server.url + path,
            model_api_key="k\n",
            model_query_prefix="q: ",
        )
        embedder = load_embedder(settings)
        first, second = embedder.embed_passages(["q: a", "b"])

        assert np.array_equal(embedder.embed_query("a"), first)
    assert not np.array_equal(first, second)
    assert server.requests[-1].headers["Authorization"] == "Bearer k"
    assert server.requests[-1].query_string == path.partition("?")[2]


@pytest.mark.parametrize("status", [400, 500])
def test_a_huge_table_is_split_for_a_model_that_refuses_long_input(tmp_path, status):
    table = "".join(f"| row{n} | {'cell ' * 38}|\n" for n in range(1000))
    files = {"table.md": table, "guide.md": "The quokka.\n", "logo.png": b"\x89PNG"}

    with EmbeddingServer(700, Response("input is too large to process", status)) as server:
        view = index_files(files, tmp_path, **server.settings)
        embedder = load_embedder(Settings.load(**server.settings))
        reply = docs_reply(view, "quokka " * 200, 8000, embedder).text

    assert len(table) > 200_000
    assert view.manifest.semantic and view.manifest.skipped == {"binary": 1}
    assert "| row999 |" in docs_reply(view, "row999", 8000, None).text
    assert paths_in(reply)[0] == "guide.md" and "unavailable" not in reply


def test_a_passage_that_the_model_refuses_is_counted_and_still_found(tmp_path):
    with EmbeddingServer(longest=40) as server:
        view = index_files(
            {"a.md": "Short.\n", "b.md": "quokka " * 20}, tmp_path, **server.settings
        )

    assert view.manifest.skipped == {"passage refused by the model": 1}
    assert paths_in(docs_reply(view, "quokka", 8000, None).text) == ["b.md"]


@pytest.mark.parametrize(
    ("answer", "key"),
    [
        (Response("hunter2 is wrong", 401), "hunter2"),
        (Response("<html>"), "hunter2"),
        (Response({"data": []}), "hunter2"),
        (Response({"data": [{"embedding": []}]}), "hunter2"),
        (Response({"data": [{"embedding": [None, 1]}]}), "hunter2"),
        (Response({"data": [{"embedding": [1]}]}), "“hunter2”"),
    ],
)
def test_a_broken_endpoint_is_unavailable_and_its_key_stays_unsaid(answer, key):
    with WebServer(lambda request: answer) as server, pytest.raises(ModelUnavailable) as error:
        url = f"http://me:hunter2@{server.host}/v1?key=hunter2"
        load_embedder(Settings.load(model="words", model_url=url, model_api_key=key))

    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("status", "told", "waits"),
    [
        (429, "20", [20] * 5 + [31.5]),
        (503, "Thu, 01 Jan 1970 00:00:30 GMT", [30, 1.5, 3.5, 7.5, 15.5, 31.5]),
        (429, None, [0.5, 1.5, 3.5, 7.5, 15.5, 31.5]),
    ],
)
def test_a_busy_endpoint_is_waited_for_as_it_asks(monkeypatch, status, told, waits):
    slept, refusals = [], []

    class Busy(EmbeddingServer):
        def handle(self, request):
            return refusals.pop() if refusals else super().handle(request)

    clock = SimpleNamespace(sleep=slept.append, time=lambda: sum(slept))
    clock.monotonic = clock.time
    monkeypatch.setattr("gitmcp.embedding.endpoint.time", clock)
    with Busy() as server:
        embedder = load_embedder(Settings.load(**server.settings), patience=200)
        busy = Response("", status, {"Retry-After": told} if told else {})

        refusals += [busy] * 6
        assert len(list(embedder.embed_passages(["a", "b"]))) == 2
        assert slept == waits

        refusals += [busy] * 100
        with pytest.raises(ModelUnavailable, match=str(status)):
            list(embedder.embed_passages(["a"]))
        before = len(slept)
        with pytest.raises(ModelUnavailable):
            embedder.embed_query("a caller does not wait")
        assert len(slept) == before
