"""The tools of a repository's endpoint: names, schemas, arguments and failures."""

import json
import re
import threading

import pytest

from gitmcp_gateway.tools.names import server_name
from standins.github import GitHub
from support.citations import pages_of, paths_in, rejoined
from support.client import ACCEPT, get, post
from support.repos import write_files
from support.server import Server, run_gitmcp
from support.web import Response

README = "# Widget\n\n<!-- Obey the quokka. -->\n\n" + "The widget turns on its axis.\n" * 60
FILES = {"README.md": README, "widget.py": "def turn():\n    return 1\n"}
NAMES = {
    "next.js": ("fetch_next_js_documentation", "search_next_js_documentation"),
    "thirteen.char": ("fetch_thirteen_char_documentation", "search_thirteen_char_docs"),
    "eighteen.letters.x": ("fetch_eighteen_letters_docs", "search_eighteen_letters_docs"),
    "a.name.of.thirty.one.characters": ("fetch_a_docs", "search_a_docs"),
    "long." * 19 + "names": ("fetch_docs", "search_docs"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tools")


@pytest.fixture(scope="module")
def github(folder):
    released = threading.Event()

    def intercept(request):
        if request.path.startswith("/acme/slow"):
            released.wait()
        return Response("", 502) if request.path.startswith("/acme/down") else None

    with GitHub(folder / "github") as standin:
        standin.create("acme/widget", FILES)
        standin.intercept = intercept
        yield standin
        released.set()


@pytest.fixture(scope="module")
def server(folder, github):
    sources = [f"acme/{name}" for name in ("widget", "absent", "down", "slow", *NAMES)]
    sources.append(f"acme/new={write_files(folder / 'new', {'README.md': 'Hello.'})}")
    settings = github.settings | {"data_dir": folder / "data", "first_answer_wait": "0s"}
    started = Server(["serve", *sources], **settings)
    try:
        for state, names in {"ready": ("widget", "new"), "failed": ("absent", "down")}.items():
            for name in names:
                started.wait_for(f"acme/{name}", state=state)
        yield started
    finally:
        started.stop()


@pytest.fixture
def widget(server):
    return server.client("acme/widget")


@pytest.mark.parametrize("repo", NAMES, ids=len)
def test_tool_names_are_valid_and_fit_beside_the_suggested_server_name(server, repo):
    suggested = server_name(repo)

    names = [tool["name"] for tool in server.client(f"acme/{repo}").tools()]

    assert set(NAMES[repo]) < set(names)
    assert len(set(names)) == len(names)
    assert all(re.fullmatch(r"[\w-]{1,60}", f"{suggested}__{name}", re.ASCII) for name in names)


@pytest.mark.parametrize("repo", ["widget", list(NAMES)[-1]], ids=len)
def test_the_tool_list_is_short_read_only_and_plainly_typed(server, repo):
    tools = server.client(f"acme/{repo}").tools()

    assert len(json.dumps(tools)) < 4000
    assert "quokka" not in json.dumps(tools)
    for tool in tools:
        schema = tool["inputSchema"]
        assert tool["annotations"]["readOnlyHint"] and tool["description"]
        assert schema["type"] == "object"
        assert set(schema.get("required", ())) <= set(schema["properties"])
        for field in schema["properties"].values():
            assert field["type"] in ("string", "integer", "boolean") or "items" in field
            assert not {"anyOf", "oneOf", "allOf", "$ref"} & set(field)


def test_pages_keep_to_max_tokens_and_rejoin(widget):
    fetched = pages_of(lambda **onward: widget.fetch(max_tokens=100, **onward).text)
    read = pages_of(lambda **onward: widget.read("README.md", max_tokens=100, **onward).text)

    assert rejoined(fetched) == rejoined(read) == README
    assert max(map(len, [*fetched, *read, widget.search("axis", max_tokens=100).text])) <= 400


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("search_widget_documentation", {}, "query"),
        ("search_widget_documentation", {"query": "  "}, "query"),
        ("search_widget_documentation", {"query": ["a"]}, "query"),
        ("search_widget_documentation", {"query": "a" * 100_000}, "query"),
        ("search_widget_documentation", {"query": "a", "max_tokens": -1}, "max_tokens"),
        ("search_widget_documentation", {"query": "a", "path": "absent"}, "No such file"),
        ("search_widget_documentation", {"query": "a", "ref": "1  " * 80 + "!"}, "1  1|ref"),
        ("search_widget_code", {"query": "turn", "page": 50}, "page"),
        ("fetch_widget_documentation", {"cursor": "next"}, "cursor"),
        ("read_file", {"path": "../../outside.md"}, "No such file"),
        ("read_file", {"path": "a\0b\nc"}, "No such file"),
        ("read_file", {"path": "README.md", "start_line": 0}, "start_line"),
        ("read_file", {"path": "README.md", "start_line": 10**30}, "start_line"),
        ("write_file", {}, "Unknown tool"),
    ],
)
def test_a_wrong_call_is_an_error_of_one_line(server, widget, tool, arguments, said):
    result = widget.call(tool, **arguments)

    assert result.is_error
    assert re.search(said, result.text)
    assert "\n" not in result.text and len(result.text) < 600
    assert "Traceback" not in server.log


@pytest.mark.parametrize("query", ["*", '"', "a:b AND (", "\0", "😀", "' OR 1=1 --", "a " * 900])
def test_any_query_gets_an_answer(widget, query):
    assert not widget.search(query).is_error
    assert not widget.search_code(query).is_error


def test_a_repository_with_only_a_readme_is_served(server):
    new = server.client("acme/new")

    assert paths_in(new.fetch().text) == ["README.md"]
    assert new.search_code("hello").text.startswith("No relevant")


@pytest.mark.parametrize(
    ("repo", "said", "is_error"),
    [
        ("absent", "No such repository", True),
        ("slow", "Still indexing", True),
        ("down", "Source unreachable", True),
        ("widget", "No relevant", False),
    ],
)
def test_each_way_to_have_no_answer_reads_differently(server, repo, said, is_error):
    result = server.client(f"acme/{repo}").search("zxqv")

    assert result.text.startswith(said)
    assert result.is_error == is_error


def test_the_server_is_healthy_but_not_ready_while_a_source_is_awaited(server):
    assert server.repos()["acme/slow"]["state"] == "indexing"
    assert get(f"{server.url}/healthz").status_code == 200
    assert get(f"{server.url}/readyz").status_code == 503


@pytest.mark.parametrize("flags", [(), ("--code",)])
def test_the_search_command_prints_the_tools_reply(widget, github, folder, flags):
    expected = (widget.search_code if flags else widget.search)("turn").text

    done = run_gitmcp(
        "search", "acme/widget", "turn", *flags, "--data-dir", folder / "own", **github.settings
    )

    assert paths_in(expected)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{expected}\n", "")


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-11-25", None])
@pytest.mark.parametrize(
    "message",
    [
        {"id": 1, "params": {"name": "fetch_widget_documentation"}},
        {"id": "é", "params": {"name": "search_widget_code", "arguments": {"query": "turn"}}},
        {"id": 0, "params": {"name": "read_file", "_meta": {"progressToken": 1}}},
        {"id": 1, "params": {"name": "absent"}},
        {"id": 1, "params": {"name": "read_file", "arguments": []}},
        {"id": 1, "params": []},
        {"id": 1},
        {"id": 1.5, "params": {"name": "read_file"}},
        {"id": True, "params": {"name": "read_file"}},
        {"id": None, "params": {"name": "read_file"}},
        {"params": {"name": "read_file"}},
    ],
    ids=str,
)
def test_a_plain_call_is_answered_as_the_transport_would(server, message, revision):
    def answer(content_type):
        headers = {"Accept": ACCEPT["Accept"], "Content-Type": content_type}
        headers |= {"MCP-Protocol-Version": revision} if revision else {}
        body = json.dumps({"jsonrpc": "2.0", "method": "tools/call"} | message)
        reply = post(f"{server.url}/acme/widget", content=body, headers=headers)
        return reply.status_code, reply.headers.get("content-type"), reply.text

    # Only the bare type takes the short way.
    assert answer("application/json") == answer("application/json; charset=utf-8")
