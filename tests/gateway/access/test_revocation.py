"""Whatever outlasts a moment ends once its key does."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from standins.chat_model import ScriptedModel, Unfinished
from support.processes import eventually
from support.tenancy import audit_records, key_entry, repo, tenant, write_manifests
from support.web import Response, WebServer

LOGIN = {"Authorization": "Bearer key"}
CHANGES = {
    "removed": ([], "not valid"),
    "expired": ([key_entry("ci", "key", expires="2020-01-01T00:00:00Z")], "expired"),
    "narrowed": ([key_entry("ci", "key", repositories=["other/*"])], "narrowed"),
}


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def start(serve, github, model, tmp_path):
    github.create("acme/vault", {"README.md": "# Vault\n"})

    def declare(*keys):
        rules = {"urlFetch": {"allow": ["127.0.0.1"]}, "limits": {"requestsPerMinute": 100_000}}
        documents = tenant("team", *keys, **rules), repo("team", "acme/vault")
        return write_manifests(tmp_path / "team.yaml", *documents)

    def started(**settings):
        server = serve(
            *("-f", declare(key_entry("ci", "key"))),
            chat_url=f"{model.url}/v1",
            chat_models="small",
            private_ranges="127.0.0.1/32",
            audit_log=tmp_path / "audit.log",
            **github.settings | settings,
        )
        server.vault = server.client("t/team/acme/vault", "key")

        def change(keys):
            declare(*keys)
            eventually(lambda: not server.vault.post("ping").is_success, "the change")

        server.change = change
        return server

    return started


@contextmanager
def lines_of(method, url, **options):
    headers = LOGIN | {"Accept": "text/event-stream"}
    with httpx.stream(
        method, url, headers=headers, trust_env=False, timeout=60, **options
    ) as reply:
        yield filter(None, reply.raise_for_status().iter_lines())


@pytest.mark.parametrize("change", CHANGES)
def test_no_word_of_an_answer_a_stream_or_a_slow_call_follows_a_change(
    start, model, change, tmp_path
):
    keys, why = CHANGES[change]
    server, answer, release = start(), Unfinished("Before.", "After."), threading.Event()
    model.script(answer)
    question = {"messages": [{"role": "user", "content": "What is in it?"}]}
    with (
        WebServer(lambda request: release.wait(60) and Response("After.")) as site,
        ThreadPoolExecutor() as pool,
        lines_of("POST", f"{server.vault.url}/chat", json=question) as chat,
        lines_of("GET", server.vault.url) as stream,
    ):
        call = pool.submit(server.vault.call, "fetch_generic_url_content", url=site.url)
        assert any("Before." in line for line in chat)
        eventually(lambda: site.requests, "the call to be under way")

        server.change(keys)
        release.set()
        answer.release.set()

        [ending] = [json.loads(line[6:]) for line in chat if line.startswith("data: ")]
        assert (ending["type"], why in ending["message"]) == ("error", True)
        assert why in list(stream)[-1]
        assert (call.result().is_error, why in call.result().text) == (True, True)
    assert len(audit_records(tmp_path / "audit.log", event="refusal", caller="key:ci")) >= 3


def test_an_answer_that_waits_for_its_model_ends_too_and_hangs_up(start, model):
    server, answer = start(), Unfinished("Before.")
    model.script(answer)
    question = {"messages": [{"role": "user", "content": "What is in it?"}]}
    with lines_of("POST", f"{server.vault.url}/chat", json=question) as chat:
        assert any("Before." in line for line in chat)
        server.change([])

        assert "not valid" in list(chat)[-1]
    assert answer.abandoned.wait(60)


def test_manifests_that_stay_broken_close_their_tenants_until_they_are_fixed(start, tmp_path):
    server, file = start(access_max_age="2s"), tmp_path / "team.yaml"
    good = file.read_text()

    file.write_text("kind: [")
    eventually(lambda: server.vault.post("ping").status_code == 503, "the tenant to close")
    assert "Tenants that need a key close in 2s" in server.log

    file.write_text(good)
    eventually(lambda: server.vault.post("ping").is_success, "the tenant to open")
