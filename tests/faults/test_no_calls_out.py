"""Nothing calls out unasked, or leaves a device's id behind. Run as a program, it is the job."""

import os
import sys
import time
from pathlib import Path

import pytest

from support.client import get
from support.packets import attempts_of
from support.repos import Repo
from support.server import Server, run_gitmcp

FILES = {
    "README.md": "# Widget\n\nSet the timeout to five seconds.\n",
    "docs/seite.html": "<main><h1>Größe</h1><p>Die Größe wird früh überprüft.</p></main>",
    "widget.py": "def turn():\n    return 1\n",
}
LINGER = 15
"""ONNX Runtime sends its first report some seconds after it is loaded."""


def job(source):
    with Server(["serve", f"acme/widget={source}"]) as server:
        server.wait_for("acme/widget", semantic=True)
        client = server.client("acme/widget")
        assert "five seconds" in client.search("timeout").text
        assert "def turn" in client.search_code("turn").text
        assert get(client.url, headers={"Accept": "text/html"}).is_success
        assert "five" in run_gitmcp("search", source, "timeout").stdout
        time.sleep(LINGER)


@pytest.fixture
def env(tmp_path):
    """As a user has it: with no variable that turns a library's reports off."""
    (tmp_path / "home").mkdir()
    ours = {name: value for name, value in os.environ.items() if name.startswith("GITMCP_")}
    places = {"HOME": tmp_path / "home", "PYTHONPATH": Path(__file__).parents[1]}
    return ours | {"PATH": os.environ["PATH"]} | {name: str(v) for name, v in places.items()}


def test_indexing_and_serving_reach_for_no_other_host(model_folder, env, tmp_path):
    source = Repo(tmp_path / "widget", FILES)
    command = [sys.executable, __file__, source.path]

    attempts = attempts_of(command, tmp_path / "record", env | {"GITMCP_MODEL": str(model_folder)})

    assert attempts == []
    assert list((tmp_path / "home").rglob("*")) == []


@pytest.mark.parametrize(
    ("attempt", "port"),
    [
        ("getaddrinfo('example.invalid', 443)", 53),
        ("create_connection(('192.0.2.1', 443), 1)", 443),
    ],
)
def test_the_record_would_show_an_attempt(env, tmp_path, attempt, port):
    program = f"import contextlib, socket\nwith contextlib.suppress(OSError): socket.{attempt}"
    quick = {"RES_OPTIONS": "timeout:1 attempts:1"}

    attempts = attempts_of([sys.executable, "-c", program], tmp_path / "record", env | quick)

    assert attempts and all(each.endswith(f":{port}") for each in attempts)


if __name__ == "__main__":
    job(sys.argv[1])
