"""The Python names that the docs offer keep their import paths.

`copied_tool.py` is the three.js example as that release had it, and is never edited.
"""

import json
import sys
from importlib import import_module
from pathlib import Path

import pytest

from support.repos import Repo
from support.server import Server
from support.web import Response, WebServer

OFFERED = [
    "gitmcp.embedding.download",
    "gitmcp.replies.reply:Reply",
    "gitmcp_gateway.tools.base:Tool",
    "gitmcp_gateway.tools.toolsets:TOOLSETS",
]
PAGES = {
    "/docs/list.json": json.dumps({"en": {"Cameras": {"Camera": "api/Camera"}}}),
    "/docs/api/Camera.html": "<html><h1>[name]</h1><p>It sees.</p></html>",
}
WITH_THE_TOOL = """
import runpy, sys
from gitmcp_gateway.cli import main
from gitmcp_gateway.tools.toolsets import TOOLSETS
tools = runpy.run_path(sys.argv.pop(1))["THREEJS_TOOLS"]
TOOLSETS["acme/scene"] = lambda fetch, docs, code: tools
main()
"""


@pytest.mark.parametrize("name", OFFERED)
def test_it_is_where_it_was(name):
    module, _, attribute = name.partition(":")

    assert hasattr(import_module(module), attribute or "__name__")


@pytest.mark.parametrize("copy", sorted(Path(__file__).parent.glob("release-*/copied_tool.py")))
def test_a_tool_copied_from_the_example_works(copy, tmp_path):
    source = Repo(tmp_path / "scene", {"README.md": "# Scene\n\nLights are warm.\n"})
    arguments = ["-c", WITH_THE_TOOL, copy, "serve", f"acme/scene={source}"]

    def site(request):
        return Response(PAGES.get(request.path, ""), 200 if request.path in PAGES else 404)

    with (
        WebServer(site) as web,
        Server(arguments, sys.executable, threejs_url=web.url, data_dir=tmp_path) as server,
    ):
        call = server.client("acme/scene").call
        listed = call("get_threejs_reference_docs_list")
        read = call("get_threejs_specific_docs_content", documents=[{"documentName": "Camera"}])
        linked = call("fetch_threejs_urls_inside_docs", urls=[{"url": "api/Camera"}])
        found = call("search_threejs_documentation", query="lights")

    assert "- Camera: api/Camera" in listed.text
    assert "# Camera\n\nIt sees." in read.text and "It sees." in linked.text
    assert "Lights are warm." in found.text
