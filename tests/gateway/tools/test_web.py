"""The URL tool, served sites, and searching all of a tenant's repositories."""

import gzip
import json
import re
import subprocess
import sys

import pytest

from standins.github import GitHub
from support.citations import paths_in, quotes_in
from support.repos import write_files
from support.server import Server
from support.sites import StaticSite, docsify, files_under, page, redirect, refresh
from support.tenancy import key_entry, repo, tenant, write_manifests
from support.web import Response

MKDOCS = {
    "mkdocs.yml": "site_name: Widget\nsite_url: {url}/manual/\nnav: [index.md, guide/retries.md]\n",
    "docs/index.md": "# Widget\n\nThe widget turns. See [retries](guide/retries.md).\n",
    "docs/guide/retries.md": "# Retries\n\nSet the backoff.\n\n```python\nretry(backoff=2)\n```\n",
    "docs/unlisted.md": "# Unlisted\n\nOnly the sitemap knows the quokka.\n",
}
WIDGET = {"README.md": "# Widget\n\nThe axle turns.\n", "docs/a b.md": "# Oil\n\nOil the axle.\n"}
ALL, NARROW = "key-for-everything", "key-for-acme"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("web")


@pytest.fixture(scope="module")
def web(folder):
    with StaticSite() as site:
        files = MKDOCS | {"mkdocs.yml": MKDOCS["mkdocs.yml"].format(url=site.url)}
        project = write_files(folder / "mkdocs", files)
        subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q"], cwd=project, check=True)
        site.files = files_under(project / "site", "/manual/")
        yield site


@pytest.fixture(scope="module")
def github(folder):
    with GitHub(folder / "github") as standin:
        standin.create("acme/widget", WIDGET)
        standin.create("other/gadget", {"README.md": "# Gadget\n\nGrease the axle.\n"})
        yield standin


@pytest.fixture(scope="module")
def server(folder, web, github):
    keys = key_entry("all", ALL), key_entry("narrow", NARROW, repositories=["acme/*"])
    manifests = write_manifests(
        folder / "team.yaml",
        tenant("team", *keys, urlFetch={"allow": [web.host, github.host]}),
        repo("team", "acme/widget"),
        repo("team", "other/gadget", aliases=["httpx", "Gizmo"]),
        repo("team", "inner/manual", site=f"{web.url}/manual/"),
    )
    settings = github.settings | {"data_dir": folder / "data", "private_ranges": "127.0.0.1/32"}
    with Server(["serve", "-f", manifests], pages_url=web.url + "/{owner}", **settings) as started:
        yield started


@pytest.fixture
def fetch(server):
    def call(url, key=ALL, at="acme/widget", **arguments):
        client = server.client(f"t/team/{at}", key)
        return client.call("fetch_generic_url_content", url=url, **arguments)

    return call


def test_a_built_mkdocs_site_is_searchable_and_cited_by_url(server, web):
    manual, url = server.client("t/team/inner/manual", ALL), f"{web.url}/manual/guide/retries/"

    [quote] = quotes_in(manual.search("backoff").text)

    assert quote.text == "# Retries\n\nSet the backoff.\n\n```python\nretry(backoff=2)\n```"
    assert re.search(rf"`{url}` read \d{{4}}-", quote.remark)
    assert paths_in(manual.search("quokka").text) == ["unlisted.md"]
    assert f"[retries]({url})" in manual.fetch().text
    assert paths_in(manual.read(url).text) == ["guide/retries.md"]
    assert server.repos("team", ALL)["inner/manual"]["snapshots"][0]["files"] == 3
    assert manual.search("backoff", ref="v1").is_error


def test_a_declared_site_answers_at_its_pages_url_too(server):
    allowed, scoped = (
        server.client("t/team", key, headers={"Host": "manual.localhost"}) for key in (ALL, NARROW)
    )

    assert paths_in(allowed.search("quokka").text) == ["unlisted.md"]
    assert scoped.post("tools/list").status_code == 404


def test_a_link_into_a_served_site_is_read_from_its_snapshot(fetch, web):
    web.files["/manual/late"] = page("Late", "Added after the crawl.")
    web.requests.clear()

    result = fetch(f"{web.url}/manual/guide/retries/#retries")

    assert paths_in(result.text) == ["guide/retries.md"] and web.requests == []
    assert "Added after the crawl." in fetch(f"{web.url}/manual/late").text


@pytest.mark.parametrize(
    "path", ["/manual/", "/manual", "/manual/unlisted/?a", "/x/%2e%2e/%6danual/", "/hop"]
)
def test_a_site_that_the_caller_may_not_read_is_not_fetched_either(fetch, web, path):
    web.files["/hop"] = redirect("/manual/")
    web.requests.clear()

    result = fetch(web.url + path, NARROW)

    assert set(web.paths) <= {"/hop", "/robots.txt"}
    assert result.text == fetch(f"{web.url}/absent", NARROW).text


def test_a_page_is_returned_as_markdown_with_gitmcps_keys(server, fetch, web):
    web.files["/page"] = page("Title", "Some <b>bold</b> text.", "/menu")

    result = fetch(f"{web.url}/page")
    by_old_name = server.client("t/team/docs", ALL).call("fetch_url_content", url=f"{web.url}/page")

    assert result.text.endswith("```\n# Title\n\nSome **bold** text.\n```")
    assert (result.raw["url"], result.raw["status"]) == (f"{web.url}/page", "success")
    assert by_old_name.text == result.text


def test_the_pages_of_a_two_megabyte_document_fit_the_budget_and_rejoin(fetch, web):
    whole = web.files["/big.txt"] = "".join(f"Line {n:06} {'x' * 87}\n" for n in range(20_000))
    first = fetch(f"{web.url}/big.txt").text
    pages, cursor = [], {}

    while not pages or cursor:
        text = fetch(f"{web.url}/big.txt", max_tokens=25_000, **cursor).text
        pages.append(text.split("```\n")[1].removesuffix("```"))
        cursor = (onward := re.search(r'cursor="(.+)"', text)) and {"cursor": onward[1]}
        assert len(text) <= 100_000

    assert len(first) <= 20_000 and "Cut at line" in first
    assert "".join(pages) == whole
    assert web.sent.count("/big.txt") == 1


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (Response("", 404), "not_found"),
        (Response("", 500), "error"),
        (
            Response(b"\x89PNG\r\n\x1a\n" + bytes(300), 200, {"Content-Type": "image/png"}),
            "blocked",
        ),
        (Response(gzip.compress(bytes(20_000_000), 1), 200, {"Content-Encoding": "gzip"}), "error"),
    ],
)
def test_what_cannot_be_read_is_an_error_with_a_status(server, fetch, web, answer, status):
    web.files["/odd"] = answer

    result = fetch(f"{web.url}/odd")

    assert (result.is_error, result.raw["status"]) == (True, status)
    assert "Traceback" not in server.log


def test_a_forbidden_host_sees_no_request_and_a_local_file_is_not_read(fetch, web, folder):
    secret = write_files(folder, {"secret.txt": "hunter2"}) / "secret.txt"
    with StaticSite({"/": "hunter2"}) as forbidden:
        web.files |= {"/away": redirect(forbidden.url), "/file": redirect(secret.as_uri())}

        for url in (forbidden.url, f"{web.url}/away", f"{web.url}/file", secret.as_uri()):
            result = fetch(url)
            assert result.raw["status"] == "blocked" and "hunter2" not in result.text
        assert fetch(str(secret)).raw["status"] == "not_found"
        assert forbidden.requests == []


@pytest.mark.parametrize("url", ["http://", "http://[", "http://a b/", "//x", "a" * 3000, "x:\0"])
def test_a_wrong_url_is_an_error_of_one_line(server, fetch, url):
    result = fetch(url)

    assert result.is_error and "\n" not in result.text
    assert "Traceback" not in server.log


@pytest.mark.parametrize(
    ("path", "cited"),
    [
        ("/acme/widget", "README.md"),
        ("/Acme/Widget/blob/main/docs/a%20b.md#oil", "docs/a b.md"),
        ("/acme/widget/raw/refs/heads/main/docs/a%20b.md", "docs/a b.md"),
        ("/raw/acme/widget/HEAD/README.md", "README.md"),
    ],
)
def test_a_link_into_a_repository_is_read_from_its_snapshot(fetch, github, path, cited):
    before = len(github.requests)

    assert paths_in(fetch(github.url + path, at="docs").text) == [cited]
    assert len(github.requests) == before


@pytest.mark.parametrize(
    "path",
    [
        "/other/gadget",
        "/other/gadget/blob/main/README.md",
        "/other/gadget/issues/1",
        "/raw/other/gadget/main/README.md",
        "/api/v3/repos/other/gadget/readme",
        "/api/v3/repositories/1001",
        "/acme/widget/%2e%2e/%2e%2e/other/gadget/issues",
    ],
)
def test_no_link_leads_into_a_repository_outside_the_callers_scope(fetch, web, github, path):
    web.files["/hop"] = redirect(github.url + path)
    before = len(github.requests)

    for url in (github.url + path, f"{web.url}/hop"):
        assert fetch(url, NARROW).text.startswith("No such repository")
    assert len(github.requests) == before


@pytest.mark.parametrize(
    ("key", "owner", "expected"),
    [
        (ALL, {}, {"acme/widget", "other/gadget"}),
        (ALL, {"owner": "Other"}, {"other/gadget"}),
        (NARROW, {}, {"acme/widget"}),
        (NARROW, {"owner": "other"}, set()),
    ],
)
def test_a_search_without_a_repository_covers_all_that_the_caller_sees(
    server, key, owner, expected
):
    text = server.client("t/team/docs", key).search("axle", **owner).text

    assert {quote.remark.split(" · ")[1] for quote in quotes_in(text)} == expected
    assert ("gadget" in text) == ("other/gadget" in expected)


def test_a_tenants_own_names_come_first_for_those_who_may_see_them(server):
    def match(library, key):
        client = server.client("t/team/docs", key)
        return client.call("match_common_libs_owner_repo_mapping", library=library).text

    assert json.loads(match("httpx", ALL))["repo"] == json.loads(match("gizmo", ALL))["repo"]
    assert json.loads(match("httpx", NARROW))["owner"] == "encode"
    assert "gadget" not in match("gizmo", NARROW)


def test_a_stub_readme_is_served_with_a_note_that_wikis_are_not_read(server):
    stub, documented = (server.client(f"t/team/{n}", ALL) for n in ("other/gadget", "acme/widget"))

    for client, noted in ((stub, True), (documented, False)):
        for result in (client.fetch(), client.search("zxqv")):
            assert not result.is_error
            assert ("Wikis are not read" in result.text) == noted


def test_a_meta_refresh_is_followed_but_not_into_a_site_that_the_caller_may_not_read(fetch, web):
    web.files |= {"/was": refresh("/is"), "/is": page("Is", "Here."), "/in": refresh("/manual/")}

    assert f"`{web.url}/is`" in fetch(f"{web.url}/was").text
    assert fetch(f"{web.url}/in", NARROW).text == fetch(f"{web.url}/absent", NARROW).text


def test_docsify_is_read_by_route_and_another_shell_is_an_error(fetch, web):
    web.files |= {"/d/": docsify(), "/d/README.md": "# Home\n", "/d/oil.md": "# Oil\n"}
    web.files["/spa"] = "<div id=root></div><script src=app.js></script>"

    shell = fetch(f"{web.url}/spa")

    assert "# Home" in fetch(f"{web.url}/d/").text
    assert "# Oil" in fetch(f"{web.url}/d/#/oil?id=top").text
    assert shell.is_error and "JavaScript" in shell.text
