"""The pages, as the server sends them."""

import json
import shlex
import tomllib

import pytest
from bs4 import BeautifulSoup

from gateway.ui.deployment import KEY
from gitmcp_gateway.ui.client_configs import KEY_PLACEHOLDER, client_configs
from support.client import get, post
from support.processes import eventually

HTML = {"Accept": "text/html"}


def opened(url, key=None, **headers):
    reply = get(url, key, headers=HTML | headers)
    return reply, BeautifulSoup(reply.text, "lxml")


@pytest.mark.parametrize(
    ("path", "status"),
    [("", 200), ("docs", 200), ("acme/widget/chat", 200), ("t/payments", 401), ("t/nobody", 404)],
)
def test_every_page_has_a_strict_policy_and_is_not_stored(deployment, path, status):
    reply, page = opened(f"{deployment.url}/{path}")

    assert reply.status_code == status
    policy = reply.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert reply.headers["cache-control"] == "no-store"
    assert not page.select("script:not([src]), style, [style]")


def test_the_key_prompt_keeps_the_challenge_and_names_no_repository(deployment):
    there, absent = (opened(f"{deployment.url}/t/payments/acme/{n}")[0] for n in ("ledger", "no"))

    assert there.headers["www-authenticate"].startswith("Bearer")
    assert there.text == absent.text


@pytest.mark.parametrize(
    ("path", "endpoint", "chat"),
    [
        ("/docs/sse", "/docs", "/docs/chat"),
        ("/acme/widget?ref=main", "/acme/widget?ref=main", "/acme/widget/chat?ref=main"),
        ("/acme/widget/tree/main/a b", "/acme/widget/tree/main/a%20b", None),
        ("/t/payments/acme/ledger/", "/t/payments/acme/ledger", None),
        ("/acme.github.io/guide/v2/mcp", "/acme.github.io/guide/v2", None),
        ("/acme.github.io/_", "/acme.github.io/_", None),
    ],
)
def test_connect_and_chat_pages_lead_to_each_other(deployment, path, endpoint, chat):
    _, page = opened(deployment.url + path, KEY)
    assert page.find(id="mcp-url").text == deployment.url + endpoint
    chat = chat or f"{endpoint}/chat"
    assert page.find("a", string="Chat")["href"] == chat

    _, page = opened(deployment.url + chat, KEY)
    assert page.find(id="ask")
    assert page.find("a", string="Connect")["href"] == endpoint


def test_a_site_on_its_owners_host_keeps_that_address(deployment):
    port = deployment.url.rpartition(":")[2]
    _, page = opened(f"{deployment.url}/guide", Host=f"acme.localhost:{port}")

    assert page.find(id="mcp-url").text == f"http://acme.localhost:{port}/guide"
    assert page.select_one(".brand")["href"] == f"http://localhost:{port}"


def test_a_page_shows_no_commit_of_another_version(deployment):
    commit = deployment.widget.head[:7]

    assert commit in opened(f"{deployment.url}/acme/widget/tree/main/docs")[0].text
    assert commit not in opened(f"{deployment.url}/acme/widget?ref=v9")[0].text


def test_assets_are_public_and_revalidated(deployment):
    script = get(f"{deployment.url}/static/main.js")
    assert script.headers["content-type"].startswith("text/javascript")

    again = get(str(script.url), headers={"If-None-Match": script.headers["etag"]})
    assert again.status_code == 304
    assert get(f"{deployment.url}/static/..%2Fpages.py").status_code == 404


@pytest.mark.parametrize("needs_key", [False, True])
def test_each_setup_is_valid_in_its_own_format(needs_key):
    url = "http://mcp.example/acme/widget?ref=v1"
    texts = {
        setup.client: setup.text for setup in client_configs("widget", url, needs_key=needs_key)
    }
    header = ["--header", f"Authorization: Bearer {KEY_PLACEHOLDER}"] if needs_key else []

    assert shlex.split(texts.pop("Claude Code"))[5:] == ["widget", url, *header]
    codex = tomllib.loads(texts.pop("Codex"))["mcp_servers"]["widget"]
    assert (codex["url"], "bearer_token_env_var" in codex) == (url, needs_key)
    assert texts.pop("Highlight AI") == url
    assert "--allow-http" in texts["Claude Desktop"]
    for client, text in texts.items():
        entry = json.loads(text)["servers" if client == "VS Code" else "mcpServers"]["widget"]
        assert url in [entry.get("url"), entry.get("serverUrl"), *entry.get("args", [])]
        assert ("Bearer" in text) == needs_key


def pasted(deployment, text):
    found = post(f"{deployment.url}/api/endpoint", json={"pasted": text}).json()
    return found["mcp"]["url"].removeprefix(f"{deployment.url}/") if "mcp" in found else None


@pytest.mark.parametrize(
    "text",
    [
        "github.com/acme/widget/blob/v1.0.0/README.md",
        "https://github.com/acme/widget/blob/v1.0.0/docs/timeouts.md#L3",
        "https://github.com/acme/widget/releases/tag/v1.0.0",
        "https://github.com/acme/widget/commit/{commit}",
        "https://github.com/acme/widget/tree/refs/tags/v1.0.0",
        "https://github.com/acme/widget/archive/refs/tags/v1.0.0.zip",
        "https://raw.githubusercontent.com/acme/widget/v1.0.0/README.md",
        "acme/widget@v1.0.0",
    ],
)
def test_a_pasted_version_is_the_endpoints_version(deployment, text):
    path = pasted(deployment, text.format(commit=deployment.release))

    assert f"@{deployment.release[:7]}" in deployment.server.client(path).search("timeout").text


@pytest.mark.parametrize(
    "path",
    ["acme/widget@v1.0.0", "acme/widget/releases/tag/v1.0.0", "acme/widget/archive/v1.0.0.zip"],
)
def test_an_address_with_its_host_replaced_keeps_its_version(deployment, path):
    assert f"@{deployment.release[:7]}" in deployment.server.client(path).search("timeout").text


@pytest.mark.parametrize(
    "text", ["github.com/orgs/acme/repositories", "github.com/topics/mcp", "/etc", "file:///etc/a"]
)
def test_what_is_no_repository_gives_no_endpoint(deployment, text):
    assert pasted(deployment, text) is None


def test_a_page_within_an_owners_own_site_leads_to_that_site(deployment):
    assert pasted(deployment, "https://acme.github.io/blog/first.html") == "acme.github.io/_"
    assert pasted(deployment, "https://acme.github.io/guide/first.html") == "acme.github.io/guide"


@pytest.mark.parametrize("place", ["/tree/nosuchbranch", "?ref=v9", "/tree/main/nosuchfolder"])
def test_a_version_or_folder_that_is_not_there_offers_no_setup(deployment, place):
    def settled():
        reply, page = opened(f"{deployment.url}/acme/widget{place}")
        return page.select_one(".state").text != "Indexing" and (reply, page)

    reply, page = eventually(settled, "the version to be looked up")

    assert (reply.status_code, page.select_one(".state").text) == (404, "Not found")
    assert place.rpartition("/")[2].removeprefix("?ref=") in page.select_one("#live .note").text
    assert not page.select("#mcp-url, .snippet")


def test_a_page_shows_the_version_that_the_tools_would_choose(deployment):
    deployment.server.client("acme/widget?ref=1.0").search("timeout")

    facts = opened(f"{deployment.url}/acme/widget?ref=1.0")[1].select_one(".facts").text

    assert f"{deployment.release[:7]} v1.0.0" in facts


def test_a_page_lists_the_skipped_files_of_its_folder_with_the_remedy(deployment):
    listed = opened(f"{deployment.url}/acme/widget")[1].find(id="left-out").text
    assert "vendor/other/lib.py" in listed and "include" in listed

    assert not opened(f"{deployment.url}/acme/widget/tree/main/docs")[1].select("#left-out *")


def test_a_folder_called_chat_is_a_folder_and_its_parent_still_has_a_chat(deployment):
    parent = f"{deployment.url}/acme/widget/tree/main/widget"
    _, page = opened(f"{parent}/chat")
    assert page.find(id="mcp-url").text == f"{parent}/chat"

    for folder in (parent, f"{parent}/chat"):
        link = opened(folder)[1].find("a", string="Chat")["href"]
        _, chat = opened(deployment.url + link)
        assert chat.find(id="ask")
        back = opened(deployment.url + chat.find("a", string="Connect")["href"])[1]
        assert back.find(id="mcp-url").text == folder
