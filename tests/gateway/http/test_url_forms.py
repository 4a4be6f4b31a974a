"""GitMCP's URL forms and tool names, folder endpoints, three.js's tools and the badge."""

import json
import re
from pathlib import Path

import pytest

from gitmcp.settings import Settings
from gitmcp_gateway.endpoints import parse_endpoint
from gitmcp_gateway.tools.toolsets import tools_of
from standins.github import GitHub
from support.citations import paths_in
from support.client import Client, get, post
from support.server import Server
from support.sites import StaticSite, page
from support.tenancy import key_entry, repo, tenant, write_manifests

NAMES = json.loads(Path(__file__).with_name("gitmcp_tool_names.json").read_text())
"""The tools that GitMCP lists at each URL."""
CALLED = [
    *("HOST/acme/.github", "HOST/acme/widget.git", "HOST/acme/widget/tree/dev/packages/core"),
    *("acme.HOST/guide/v2", "HOST/mrdoob/three.js", "HOST/docs"),
]
"""One of each kind of endpoint."""
ADDED = ("read_file", "compare_versions", "check_code")
FILES = {"README.md": "# Widget\n\nThe widget turns.\n", "widget.py": "def turn():\n    return 1\n"}
PACKAGES = {
    "packages/core/README.md": "# Core\n\nThe core turns.\n",
    "packages/core/core.py": "def turn():\n    return 2\n",
    "packages/a/README.md": "# A\n\nTo install, shake it.\n",
    "packages/a/a.py": "def install():\n    return 'a'\n",
    "packages/ab/README.md": "# AB\n\nTo install, stir it.\n",
    "packages/ab/ab.py": "def install():\n    return 'ab'\n",
    "packages/mcp/README.md": "# A folder named like an ending\n",
}
WEB = {
    "/acme/guide/v2/": page("Guide", "The guide turns."),
    "/acme/": page("Acme", "The company turns."),
    "/three/docs/list.json": json.dumps({"en": {"Reference": {"Math": {"Box": "api/en/Box"}}}}),
    "/three/manual/list.json": json.dumps({"en": {"Basics": {"Setup": "en/setup"}}}),
    "/three/docs/api/en/Box.html": page("[name]", "A [name] has corners."),
    "/three/manual/en/setup.html": page("Setup", "Add a canvas."),
}
KEY = "key-of-the-team"


@pytest.fixture(scope="module")
def web():
    with StaticSite(WEB) as site:
        yield site


@pytest.fixture(scope="module")
def server(tmp_path_factory, web):
    folder = tmp_path_factory.mktemp("forms")
    manifests = write_manifests(
        folder / "team.yaml", tenant("team", key_entry("ci", KEY)), repo("team", "acme/widget")
    )
    with GitHub(folder / "github") as github:
        widget = github.create("acme/widget", FILES)
        widget.git("switch", "--quiet", "--create", "dev")
        widget.commit(PACKAGES)
        widget.git("branch", "release/2.x")
        widget.git("switch", "--quiet", "main")
        for name in ("acme/.github", "mrdoob/three.js"):
            github.create(name, FILES)
        settings = github.settings | {
            "data_dir": folder / "data",
            "first_answer_wait": "50s",
            "allowed_hosts": "mcp.example.com",
            "pages_url": web.url + "/{owner}",
            "threejs_url": f"{web.url}/three",
        }
        with Server(["serve", "-f", manifests], **settings) as started:
            started.github = github.url
            yield started


def client_at(server, url, key=None):
    host, _, path = url.replace("HOST", "mcp.example.com").partition("/")
    return Client(f"{server.url}/{path}", key, {"Host": host})


@pytest.mark.parametrize("url", NAMES)
def test_gitmcps_tool_names_are_listed_and_each_leads_to_its_tool(server, url):
    listed = client_at(server, url).tools()
    host, _, path = url.partition("/")
    tools = tools_of(parse_endpoint(path, host[: -len(".HOST")] or None, None, Settings.load()))

    clean = [name.replace("widget_git_", "widget_") for name in NAMES[url]]
    assert [tool["name"] for tool in listed if tool["name"] not in ADDED] == clean
    assert len(json.dumps(listed)) < 4000
    for name in NAMES[url]:
        if usual := re.fullmatch(r"(fetch|search)(?!_threejs_urls).*_(doc|code)[a-z]*", name):
            assert tools[name].kind.startswith(f"{usual[1]}_{usual[2]}")


@pytest.mark.parametrize("url", CALLED)
def test_gitmcps_tools_answer(server, url):
    client = client_at(server, url)
    given = {
        "query": "turn",
        "owner": "acme",
        "repo": "widget",
        "library": "httpx",
        "url": f"{server.github}/acme/widget/blob/main/widget.py",
        "documents": [{"documentName": "Box"}],
        "urls": [{"url": "api/en/Box"}],
    }
    tools = {tool["name"]: tool["inputSchema"] for tool in client.tools()}

    for name in NAMES[url]:
        needed = tools[name.replace("widget_git_", "widget_")].get("required", ())
        needed = ("owner", "repo") if name == "fetch_generic_documentation" else needed
        result = client.call(name, **{argument: given[argument] for argument in needed})
        assert not result.is_error, (name, result.text)
        assert "documentation" not in name or "```" in result.text


@pytest.mark.parametrize(
    "url",
    [
        *(f"HOST/acme/widget{end}" for end in ("/", ".git", ".git/", "/sse", "/mcp", "/mcp/")),
        *(f"HOST/acme/widget/{rest}" for rest in ("issues/4", "tree/main", "tree/main/sse")),
        "HOST/ACME/Widget",
        "HOST/t/default/acme/widget.git/mcp",
        "HOST/t/team/acme/widget/sse",
        "HOST/t/team/acme/widget/tree/main/",
        "localhost/acme/widget",
    ],
)
def test_a_pasted_url_leads_to_the_repository(server, url):
    result = client_at(server, url, KEY).fetch()

    assert paths_in(result.text) == ["README.md"]
    assert result.raw["fileUsed"] == "README.md"


@pytest.mark.parametrize(
    "url", ["HOST/docs/", "HOST/docs/sse", "HOST/docs/mcp", "docs.HOST/", "HOST/t/team/docs"]
)
def test_the_generic_endpoint_has_several_urls(server, url):
    assert paths_in(client_at(server, url, KEY).fetch(owner="acme", repo="widget").text)


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("acme.HOST/guide/v2/sse", "The guide turns"),
        ("acme.localhost/guide/v2/", "The guide turns"),
        ("acme.HOST/", "The company turns"),
        ("acme.HOST/t/default/guide/v2", "The guide turns"),
    ],
)
def test_an_owners_host_leads_to_its_pages_site(server, url, said):
    assert said in client_at(server, url).fetch().text


def test_a_tenant_without_on_demand_access_answers_a_pages_url_from_the_repository(server):
    assert paths_in(client_at(server, "acme.HOST/t/team/widget", KEY).fetch().text) == ["README.md"]


@pytest.mark.parametrize("path", ["acme", "docs/other", "acme/..git", "t/nobody/acme/widget", ""])
def test_a_post_to_no_endpoint_is_refused_in_json(server, path):
    reply = server.client(path).post("tools/list")

    assert reply.status_code == 404
    assert reply.json()["error"]["message"]


def test_one_url_serves_a_json_only_client_and_a_browser(server):
    url, ping = f"{server.url}/acme/widget", {"jsonrpc": "2.0", "id": 1, "method": "ping"}

    for accept in ("application/json", "text/html", "*/*"):
        assert post(url, json=ping, headers={"Accept": accept}).json()["result"] == {}
    assert "text/html" in get(url, headers={"Accept": "text/html"}).headers["Content-Type"]


@pytest.mark.parametrize("ref", ["dev", "release/2.x"])
def test_a_folders_endpoint_returns_only_its_own_files(server, ref):
    client = server.client(f"acme/widget/tree/{ref}/packages/a/mcp")

    assert paths_in(client.search("install").text) == ["packages/a/README.md"]
    assert paths_in(client.search_code("install").text) == ["packages/a/a.py"]
    assert paths_in(client.fetch().text) == ["packages/a/README.md"]
    assert f"(`{ref}`)" in client.fetch().text
    for path in ("a.py", "packages/a/a.py"):
        assert paths_in(client.read(path).text) == ["packages/a/a.py"]
    for path in ("../ab/ab.py", "packages/ab/ab.py", "packages/a/../ab/ab.py", "widget.py"):
        assert client.read(path).is_error
    assert "ab.py" not in client.read("").text


def test_a_folder_may_be_named_like_an_ending_but_must_exist(server):
    named = server.client("acme/widget/tree/dev/packages/mcp").fetch()
    absent = server.client("acme/widget/tree/dev/packages/none").fetch()

    assert paths_in(named.text) == ["packages/mcp/README.md"]
    assert absent.is_error and absent.text.startswith("No folder")


def test_threejs_is_read_from_its_site(server, web):
    client = server.client("mrdoob/three.js")
    content, links = "get_threejs_specific_docs_content", "fetch_threejs_urls_inside_docs"

    listed = client.call("get_threejs_reference_docs_list")
    both = client.call(content, documents=[{"documentName": "box"}, {"documentName": "en/setup"}])

    assert "## docs > Reference > Math\n- Box: api/en/Box" in listed.text
    assert "A Box has corners." in both.text and "Add a canvas." in both.text
    assert both.raw["filesUsed"][0] == f"{web.url}/three/docs/api/en/Box.html"
    assert "Add a canvas." in client.call(links, urls=[{"url": "en/setup"}]).text
    assert client.call(content, documents=[{"documentName": "Absent"}]).is_error
    assert "get_threejs_reference_docs_list" in client.search("zxqv").text


def test_a_link_in_threejs_docs_is_guarded_like_any_url(server):
    with StaticSite({"/": "Secret."}) as other:
        result = server.client("mrdoob/three.js").call(
            "fetch_threejs_urls_inside_docs", urls=[{"url": other.url}]
        )

        assert result.is_error and other.requests == []


def test_the_badge_counts_calls_and_tells_nothing_of_a_closed_repository(server):
    def badge(path, **query):
        return get(f"{server.url}/{path}", params=query)

    server.client("acme/widget").fetch()
    server.client("t/team/acme/widget", KEY).fetch()
    before = int(badge("badge/acme/widget").json()["message"])
    for _ in range(3):
        server.client("acme/widget").fetch()
    reply = badge("badge/Acme/Widget", color="red")

    assert reply.json() == {
        "schemaVersion": 1,
        "label": "GitMCP",
        "message": str(before + 3),
        "color": "red",
        "cacheSeconds": 300,
    }
    assert reply.headers["Access-Control-Allow-Origin"] == "*"
    assert badge("t/team/badge/acme/widget").json() == badge("t/nobody/badge/no/such").json()
