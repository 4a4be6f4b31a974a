"""Real MCP clients, and the protocol's conformance scenarios."""

import asyncio

import mcp
import pytest

from support.citations import paths_in
from support.node_clients import ask_with_mcp_remote, ask_with_sdk, run_conformance
from support.repos import Repo
from support.server import Server

FILES = {"README.md": "# Widget\n\nIt turns.\n", "widget.py": "def turn():\n    return 1\n"}
CALLS = [
    ("fetch_widget_documentation", {}),
    ("search_widget_documentation", {"query": "turning"}),
    ("search_widget_code", {"query": "turn"}),
    ("read_file", {"path": "widget.py"}),
    ("read_file", {"path": "absent.py"}),
]
ANSWERS = [({"README.md"}, False)] * 2 + [({"widget.py"}, False)] * 2 + [(set(), True)]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clients")
    source = f"acme/widget={Repo(folder / 'widget', FILES)}"
    with Server(["serve", source], data_dir=folder / "data") as server:
        yield f"{server.url}/acme/widget"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_python_sdk_lists_and_calls_the_tools(url, mode):
    async def ask():
        async with mcp.Client(url, mode=mode) as client:
            return await client.list_tools(), [await client.call_tool(*call) for call in CALLS]

    listed, results = asyncio.run(ask())

    assert {tool.name for tool in listed.tools} >= {name for name, _ in CALLS}
    assert [(set(paths_in(r.content[0].text)), r.is_error) for r in results] == ANSWERS


@pytest.mark.parametrize("transport", ["http", "sse"])
@pytest.mark.parametrize("ask", [ask_with_sdk, ask_with_mcp_remote])
def test_npm_clients_list_and_call_the_tools(url, ask, transport):
    session = ask(url, CALLS, transport=transport)

    assert {tool["name"] for tool in session.tools} >= {name for name, _ in CALLS}
    assert [(set(paths_in(r.text)), r.is_error) for r in session.results] == ANSWERS
    assert session.results[0].raw["fileUsed"] == "README.md"


@pytest.mark.parametrize(
    "scenario", ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"]
)
def test_a_conformance_scenario_passes(url, scenario):
    report = run_conformance(url, scenario)

    assert "SUCCESS" in report
    assert " 0 failed" in report
