"""Public repositories and Pages sites that nobody declared."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from gitmcp.catalog.records import RepoRecord
from gitmcp.control import on_demand
from gitmcp.resources.tenant import TenantSpec
from standins.github import GitHub
from support.citations import paths_in, quotes_in
from support.processes import eventually
from support.repos import Link
from support.server import Server
from support.sites import StaticSite, page
from support.tenancy import repo, tenant, write_manifests
from support.web import Response

FILES = {"README.md": "# Widget\n\nThe widget turns.\n", "widget.py": "def turn():\n    return 1\n"}
TOKEN = "ghp_the_platforms_own"


def anonymous(name, **on_demand):
    return tenant(name, auth={"anonymous": True}, onDemand={"enabled": True} | on_demand)


TENANTS = [
    anonymous("small", max=1, allow=["acme/*"]),
    anonymous("brief", idle="2s"),
    tenant("closed", auth={"anonymous": True}),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("on-demand")


@pytest.fixture(scope="module")
def github(folder):
    with GitHub(folder / "github") as standin:
        standin.create("acme/widget", FILES)
        yield standin


@pytest.fixture(scope="module")
def web():
    with StaticSite() as site:
        yield site


@pytest.fixture(scope="module")
def server(folder, github, web):
    manifests = write_manifests(folder / "all.yaml", *TENANTS)
    settings = github.settings | {
        "data_dir": folder / "data",
        "first_answer_wait": "1s",
        "github_token": TOKEN,
        "on_demand_max_mb": 5,
        "pages_url": web.url + "/{owner}",
        "webhook_secret": "signed",
    }
    with Server(["serve", "-f", manifests], **settings) as started:
        yield started


@contextmanager
def git_held_back(github):
    released = threading.Event()

    def intercept(request):
        if not request.path.startswith("/api/"):
            released.wait()

    github.intercept = intercept
    try:
        yield
    finally:
        released.set()


def served(server, name, tenant="default"):
    client = server.client(f"t/{tenant}/{name}")
    eventually(lambda: paths_in(client.search("widget").text), f"{name} to be searchable")
    return client


def requests_about(github, name):
    return [request for request in github.requests if name in request.path]


def test_first_calls_are_answered_from_github_and_make_one_index_run(server, github):
    extra = {"llms.txt": " \n", "README.md": Link("docs/intro.md"), ".env": "TOKEN=hunter2"}
    hosted = github.create("acme/slow", FILES | extra | {"docs/intro.md": FILES["README.md"]})
    hosted.git("branch", "release/1.x")
    client, folder = server.client("acme/slow"), server.client("acme/slow/tree/release/1.x/docs")

    with git_held_back(github), ThreadPoolExecutor(8) as pool:
        fetches = [pool.submit(client.fetch) for _ in range(4)]
        in_folder = pool.submit(folder.fetch)
        others = [(client.read, path) for path in ("widget.py", ".env", "absent.py")]
        others += [(client.search, "widget")]
        code, secret, absent, search = pool.map(lambda call: call[0](call[1]), others)
        first = [fetch.result() for fetch in (*fetches, in_folder)]

    for result in first:
        [quote] = quotes_in(result.text)
        assert (quote.text, quote.commit) == (FILES["README.md"].strip(), hosted.head[:7])
    assert "(`release/1.x`)" in first[-1].text
    assert paths_in(code.text) == ["widget.py"]
    assert secret.is_error and "hunter2" not in secret.text
    assert absent.text.startswith("No such file")
    assert search.text.startswith("Still indexing acme/slow (")
    # Only a snapshot has the map of the code.
    indexed = served(server, "acme/slow").fetch().text
    assert indexed.startswith(f"{first[0].text}\n\nCode, for search and read_file:")
    assert sum(b"command=fetch" in r.body for r in requests_about(github, "acme/slow")) == 1


def test_a_hundred_warm_calls_make_no_request_to_github(server, github):
    client = served(server, "acme/widget")
    before = len(github.requests)

    for number in range(25):
        results = client.fetch(), client.search(f"widget {number}"), client.search_code("turn")
        assert not any(result.is_error for result in (*results, client.read("widget.py")))

    assert len(github.requests) == before


def test_a_private_repository_reads_as_an_absent_one_and_misses_are_remembered(server, github):
    github.create("acme/secret", FILES, token=TOKEN)

    private, absent = (
        {server.client(f"acme/{name}").fetch().text.replace(name, "") for _ in range(3)}
        for name in ("secret", "absent")
    )

    assert private == absent and absent.pop().startswith("No such repository")
    assert [len(requests_about(github, f"acme/{name}")) for name in ("secret", "absent")] == [1, 1]
    assert not {"acme/secret", "acme/absent"} & set(server.repos())


def test_a_repository_that_turns_private_is_revoked_at_its_next_check(server, github):
    github.create("acme/turning", FILES)
    client = served(server, "acme/turning")
    github.hosted["acme/turning"].private = True
    github.hosted["acme/turning"].tokens.add(TOKEN)

    asked = client.fetch(ref="next")  # An unknown ref has the source checked.
    eventually(lambda: "acme/turning" not in server.repos())

    for result in (asked, client.fetch(), client.search("widget"), client.read("widget.py")):
        assert result.is_error and not paths_in(result.text)
    assert client.fetch().text.startswith("No such repository")


def test_a_tenants_patterns_count_and_size_limits_hold(server, github):
    github.create("acme/second", FILES)
    github.create("other/thing", FILES)
    github.create("acme/huge", FILES, size_kb=6000)
    served(server, "acme/widget", "small")

    assert "limit of 1" in server.client("t/small/acme/second").fetch().text
    assert "larger than the 5 MB" in server.client("acme/huge").fetch().text
    for path in ("t/small/other/thing", "t/closed/acme/widget"):
        assert server.client(path).post("tools/list").status_code == 404
    assert server.client("t/small/docs").fetch(owner="other", repo="thing").is_error
    assert requests_about(github, "other/thing") == requests_about(github, "acme/second") == []
    assert list(server.repos("small")) == ["acme/widget"]


def test_a_declared_repository_takes_the_place_of_an_undeclared_one(server, github, folder):
    github.create("acme/adopted", FILES)
    client = served(server, "acme/adopted")

    declared = repo("default", "acme/adopted", exclude=["*.py"])
    write_manifests(folder / "all.yaml", *TENANTS, declared)
    server.wait_for("acme/adopted", onDemand=False, state="ready")

    assert "excluded" in client.read("widget.py").text


def test_an_idle_repository_is_removed_and_comes_back_when_called(server):
    client = server.client("t/brief/acme/widget")

    for _ in range(2):
        eventually(lambda: paths_in(client.fetch().text))
        eventually(lambda: not server.repos("brief"), "it to be removed")

    assert "Traceback" not in server.log


def test_a_call_from_before_a_repository_was_added_does_not_make_it_idle():
    record = RepoRecord(tenant="default", repository="acme/widget", since=10**7)

    assert not on_demand.has_expired(record, TenantSpec(), last_call=1, now=10**7 + 1)


def test_a_pages_site_answers_a_fetch_while_it_is_crawled(server, web):
    released = threading.Event()
    web.files |= {
        "/acme/guide/": page("Guide", "The widget turns.", "slow"),
        "/acme/guide/slow": lambda: released.wait() and Response(page("Slow", "A quokka.")),
    }
    client = server.client("guide", headers={"Host": "acme.localhost"})

    early = eventually(lambda: (result := client.fetch()) and not result.is_error and result)
    released.set()

    assert "The widget turns." in early.text and early.raw["fileUsed"] == "index.md"
    assert eventually(lambda: paths_in(client.search("quokka").text)) == ["slow.md"]
    missing = server.client("absent", headers={"Host": "acme.localhost"})
    eventually(lambda: missing.fetch().text.startswith("No such repository"))


def match(server, library, tenant="default"):
    client = server.client(f"t/{tenant}/docs")
    return client.call("match_common_libs_owner_repo_mapping", library=library).text


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        *((name, "vercel/next.js") for name in ("nextjs", "Next.js", "NEXT", "next@14.2")),
        ("vue", "vuejs/docs"),
        ("httpx==0.27.2", "encode/httpx"),
        ("@tanstack/react-query", "TanStack/query"),
        ("sqlalchemey", "sqlalchemy/sqlalchemy"),
    ],
)
def test_a_well_known_library_is_found_however_it_is_spelt(server, library, expected):
    found = json.loads(match(server, library))

    assert (found["library"], f"{found['owner']}/{found['repo']}") == (library, expected)


def test_other_libraries_are_looked_up_on_github_where_that_is_allowed(server, github):
    github.create("acme/rare-bird", FILES)
    github.create("acme/rare-secret", FILES, token=TOKEN)

    assert json.loads(match(server, "Rare Bird"))["repo"] == "rare-bird"
    assert "Near matches:" in match(server, "rare") and "acme/rare-bird" in match(server, "rare")
    assert "acme/rare-secret" not in match(server, "rare-secret")
    before = requests_about(github, "/search/")
    assert match(server, "rare-bird", "closed").startswith("No owner/repo found for")
    assert json.loads(match(server, "httpx", "closed"))["served"] is False
    assert requests_about(github, "/search/") == before
