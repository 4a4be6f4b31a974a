"""The Kubernetes client, against answers that only a busy cluster gives."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmcp_operator.kube.client import SECRETS, KubeError, connect
from support.web import Response, WebServer

THROTTLED = Response("Too many requests\n", 429, {"Retry-After": "0"})


def failure(status, reason):
    return Response({"kind": "Status", "reason": reason, "message": "in words"}, status)


@pytest.fixture
def answers(tmp_path, monkeypatch):
    """What the API server says, in order."""
    answers = []
    with WebServer(lambda request: answers.pop(0)) as server:
        kubeconfig = {
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": {"server": server.url}}],
            "users": [{"name": "test", "user": {"token": "test"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
        yield answers


def create():
    async def call():
        async with connect() as kube:
            return await kube.create(SECRETS.path("n"), {})

    return asyncio.run(call())


def test_a_throttled_request_is_sent_again(answers):
    answers += [THROTTLED, THROTTLED, Response({"kind": "Secret"}, 201)]
    assert create() == {"kind": "Secret"}


def test_an_object_that_exists_is_no_error(answers):
    answers.append(failure(409, "AlreadyExists"))
    assert create() is None


@pytest.mark.parametrize(
    ("answer", "is_refusal"),
    [
        (THROTTLED, False),
        (failure(409, "Conflict"), False),
        (failure(401, "Unauthorized"), False),
        (Response("<h1>Bad gateway</h1>", 502), False),
        (failure(403, "Forbidden"), True),
        (failure(422, "Invalid"), True),
    ],
)
def test_a_passing_fault_is_told_from_a_refusal(answers, answer, is_refusal):
    answers += [answer] * 10
    with pytest.raises(KubeError) as caught:
        create()
    assert (caught.value.status, caught.value.is_refusal) == (answer.status, is_refusal)


def test_a_call_needs_no_free_thread(answers):
    async def call():
        loop, released = asyncio.get_running_loop(), threading.Event()
        loop.set_default_executor(ThreadPoolExecutor(1))
        async with connect() as kube:
            loop.run_in_executor(None, released.wait)
            try:
                return await kube.get(SECRETS.path("n", "s"))
            finally:
                released.set()

    answers.append(Response({"kind": "Secret"}))
    assert asyncio.run(call()) == {"kind": "Secret"}
