"""Versions through the server: declared tags, refs on demand, and comparing two."""

import re

import pytest

from gitmcp.sources.address import parse_source
from gitmcp.versions import matching_tag
from standins.github import GitHub
from support.citations import quotes_in
from support.embeddings import EmbeddingServer
from support.processes import eventually
from support.server import Server
from support.tenancy import repo, tenant, write_manifests

UNCHANGED = "The axle has never changed."
OLD = "def connect(url, proxies=None):\n    pass\n\n\ndef open_tunnel():\n    pass\n"
NEW = "def connect(url, proxy=None):\n    pass\n"
TAGS = ["v0.9.0", "v1.0", "v1.1.0", "v1.1.1"]


def release(name, code):
    readme = f"# Widget\n\nThis is {name} of the widget.\n"
    return {"README.md": readme, "widget.py": code, "docs/axle.md": f"# Axle\n\n{UNCHANGED}\n"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("versions")


@pytest.fixture(scope="module")
def github(folder):
    with GitHub(folder / "github") as standin:
        widget = standin.create("acme/widget", branch="trunk")
        standin.commits = {tag: widget.commit(release(tag, OLD), tag) for tag in TAGS}
        widget.git("switch", "--quiet", "--create", "release/2.x")
        standin.commits["release/2.x"] = widget.commit(release("release/2.x", NEW))
        widget.git("switch", "--quiet", "trunk")
        changelog = {"CHANGELOG.md": "# Changes\n\n## 2.0\n\n- Tunnels are gone.\n"}
        standin.commits["trunk"] = widget.commit(release("trunk", NEW) | changelog)
        yield standin


@pytest.fixture(scope="module")
def start(folder, github):
    manifests = write_manifests(
        folder / "all.yaml",
        repo("default", "acme/widget", versions={"range": ">=1", "keep": 2}),
        tenant("fixed", auth={"anonymous": True}),
        repo("fixed", "acme/widget", versions={"range": "1.0"}),
    )
    settings = github.settings | {"data_dir": folder / "data", "first_answer_wait": "50s"}
    return lambda: Server(["serve", "-f", manifests], **settings)


@pytest.fixture(scope="module")
def server(start):
    with start() as started:
        yield started


def answering(github, result):
    """The version whose text and commit a fetch shows, and which it names."""
    [quote] = quotes_in(result.text)
    name = quote.text.split()[4]
    assert quote.commit == github.commits[name][:7]
    assert result.text.startswith(f"acme/widget@{quote.commit} (`{name}`)")
    return name


def test_declared_tags_are_indexed_beside_the_default_branch(server, github):
    refs = [row["ref"] for row in server.repos()["acme/widget"]["snapshots"]]

    assert {"trunk", "v1.1.0", "v1.1.1"} <= set(refs)
    assert answering(github, server.client("acme/widget").fetch()) == "trunk"


@pytest.mark.parametrize(
    ("ref", "expected"),
    [
        *((ref, "v1.1.1") for ref in ("1.1", "^1.0", "v1")),
        *((ref, "v1.1.0") for ref in ("v1.1.0", "==1.1.0", "widget@1.1.0", "refs/tags/v1.1.0")),
        ("v1.0", "v1.0"),
        ("release/2.x", "release/2.x"),
        ("trunk", "trunk"),
    ],
)
def test_a_ref_is_served_however_it_is_spelt_and_indexed_if_need_be(server, github, ref, expected):
    assert answering(github, server.client("acme/widget").fetch(ref=ref)) == expected


def test_a_commit_and_the_endpoints_url_choose_a_version(server, github):
    by_commit = server.client("acme/widget").fetch(ref=github.commits["v1.1.0"][:9])
    pinned = server.client("acme/widget?ref=v1.1.0")

    assert answering(github, by_commit) == answering(github, pinned.fetch()) == "v1.1.0"
    assert answering(github, pinned.fetch(ref="trunk")) == "trunk"
    generic = server.client("docs?ref=v1.1.0").call(
        "fetch_generic_documentation", owner="acme", repo="widget"
    )
    assert answering(github, generic) == "v1.1.0"
    assert "`docs/axle.md:1-3`" in server.client("acme/widget/tree/1.1/docs").fetch().text


@pytest.mark.parametrize("tenant", ["default", "fixed"])
@pytest.mark.parametrize("ref", ["main", "1.1.7", "3", "trunk/typo", "--upload-pack=x", "abcdef1"])
def test_an_unknown_ref_is_an_error_that_names_the_default_and_the_known(server, tenant, ref):
    result = server.client(f"t/{tenant}/acme/widget").search("widget", ref=ref)

    assert result.is_error
    assert re.search(r"Indexed: `trunk` \(the default\), .*`v1\.", result.text)


def test_without_on_demand_access_only_declared_versions_answer(server, github):
    fixed = server.client("t/fixed/acme/widget")

    assert answering(github, fixed.fetch(ref="==1.0")) == "v1.0"
    assert fixed.fetch(ref="v1.1.1").is_error and fixed.fetch(ref="release/2.x").is_error


def test_comparing_reports_what_breaks_callers_and_cites_both_commits(server, github):
    text = server.client("acme/widget").call("compare_versions", from_ref="v1.1.0").text
    generic = server.client("docs").call(
        "compare_versions", owner="acme", repo="widget", from_ref="v1.1.0", to_ref="trunk"
    )

    assert text.index("open_tunnel`") < text.index("removed `proxies`") < text.index("are gone")
    assert github.commits["v1.1.0"][:7] in text and github.commits["trunk"][:7] in text
    assert generic.text == text


def test_a_search_says_when_only_another_version_defines_the_name(server):
    fixed = server.client("t/fixed/acme/widget")

    assert "not defined in this version, but is in `v1.0`" in fixed.search_code("open_tunnel").text
    assert "not defined" not in fixed.search_code("open_tunnel", ref="v1.0").text


def test_another_start_keeps_every_version_and_indexes_nothing(server, start, github):
    assert answering(github, server.client("acme/widget").fetch(ref="0.9")) == "v0.9.0"
    before = server.repos()["acme/widget"]["snapshots"]

    with start() as again:
        row = eventually(lambda: (row := again.repos()["acme/widget"])["checked"] and row)

        assert row["snapshots"] == before
        assert answering(github, again.client("acme/widget").fetch(ref="0.9")) == "v0.9.0"
        assert ": indexed" not in again.log


def test_a_passage_that_tags_share_is_embedded_once(serve, github, tmp_path):
    declared = repo("default", "acme/widget", versions={"keep": 1})
    with EmbeddingServer() as model:
        manifests = write_manifests(tmp_path / "repo.yaml", declared)
        server = serve("-f", manifests, **github.settings, **model.settings)

        def embedded():
            return [row["semantic"] for row in server.repos()["acme/widget"]["snapshots"]]

        eventually(lambda: embedded() == [True, True])

    texts = [text for request in model.requests for text in request.json()["input"]]
    assert sum(UNCHANGED in text for text in texts) == 1


@pytest.mark.parametrize(
    ("written", "expected"),
    [("^1.0", "v1.1.1"), ("~1.0", "v1.0"), ("1.*", "v1.1.1"), ("*", "v1.1.1"), ("~=0.9", "v0.9.0")],
)
def test_a_source_may_name_a_range(written, expected):
    address = parse_source(f"acme/widget@{written}", "https://github.example.com")

    assert matching_tag(address.ref, TAGS) == expected
