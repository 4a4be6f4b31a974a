"""Each bad input to the `gitmcp` command gets one line and no traceback."""

import socket

import pytest

from support.repos import write_files
from support.server import run_gitmcp

WRONG_FIELD = "kind: GitMcpRepo\nmetadata: {name: a}\nspec: {repository: a/b, brnch: main}\n"


def assert_one_line(done, said):
    assert done.returncode != 0
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert said in done.stderr
    assert "hunter2" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("serve --host 0.0.0.0", "Nothing to serve"),
        ("serve httpx", "Cannot read the source 'httpx'"),
        ("serve a/b A/B@v1", "Two sources"),
        ("serve a/b --interval 0s", "INTERVAL"),
        ("serve a/b --port many", "--port"),
        ("serve a/b --port 0 --data-dir wrong.yaml", "--data-dir"),
        ("serve -f wrong.yaml", "wrong.yaml, document 1: spec.brnch"),
        ("search ./absent query", "No such folder"),
        ("search acme/absent query", "No such repository"),
        ("search acme/widget@main query", "default branch is 'trunk'"),
        ("search http://me:hunter2@{host}/acme/private query", "No access"),
    ],
)
def test_a_bad_command(arguments, said, github, tmp_path):
    write_files(tmp_path, {"wrong.yaml": WRONG_FIELD})
    github.create("acme/widget", {}, branch="trunk")
    github.create("acme/private", {}, token="another")

    done = run_gitmcp(*arguments.format(host=github.host).split(), cwd=tmp_path, **github.settings)

    assert_one_line(done, said)


def test_a_busy_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_gitmcp("serve", "a/b", "--port", taken.getsockname()[1])

    assert_one_line(done, "already in use")
