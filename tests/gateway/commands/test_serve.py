"""`gitmcp serve`, as a user runs it."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from support import tenancy
from support.citations import paths_in, quotes_in
from support.processes import eventually
from support.repos import Repo, write_files
from support.web import Response

TOKEN = "s3cret-token"
MANIFESTS = f"""\
---
kind: GitMcpRepo
metadata: {{name: secret}}
spec: {{repository: acme/by-secret, secretRef: {{name: login}}, exclude: [old/]}}
---
kind: Secret
metadata: {{name: login}}
stringData: {{token: {TOKEN}}}
---
kind: GitMcpRepo
metadata: {{name: notes}}
spec: {{repository: acme/notes, url: notes}}
---
"""


def test_a_github_repository_is_served_with_a_config_to_paste(serve, github):
    repo = github.create(
        "acme/widget", {"README.md": "# Widget\n\nIt frobnicates.\n"}, branch="trunk"
    )
    server = serve("acme/widget", **github.settings)

    config, _ = json.JSONDecoder().raw_decode(server.log[server.log.index("{") :])
    assert config["mcpServers"] == {"gitmcp": {"type": "http", "url": f"{server.url}/docs"}}
    for path in ("acme/widget", "t/default/acme/widget", "ACME/Widget"):
        reply = server.client(path).search("frobnicating").text
        assert f"`README.md:1-3` @{repo.head[:7]}" in reply
        assert "`trunk`" in reply
    assert server.stop() == 0


def test_private_repositories_and_manifests_are_served_without_showing_the_token(
    serve, github, tmp_path
):
    names = ("acme/by-secret", "acme/by-helper", "acme/by-url")
    for name in names:
        github.create(name, {"README.md": "The quokka.\n", "old/a.md": "Old.\n"}, token=TOKEN)
    files = {
        "repos.yaml": MANIFESTS.replace("\n", "\r\n").encode("utf-16"),
        "notes/README.md": "The quokka.\r\n".encode("utf-16"),
        "gitconfig": f'[credential]\nusername=me\nhelper="!f() {{ echo password={TOKEN}; }}; f"',
    }
    write_files(tmp_path, files)

    server = serve(
        *("-f", tmp_path / "repos.yaml", "acme/by-helper", "acme/absent"),
        f"http://me:{TOKEN}@{github.host}/acme/by-url",
        GIT_CONFIG_GLOBAL=tmp_path / "gitconfig",
        debug=1,
        **github.settings,
    )

    for name in (*names, "acme/notes"):
        assert [quote.text for quote in quotes_in(server.client(name).fetch().text)] == [
            "The quokka."
        ]
    repos = server.repos()
    assert repos["acme/absent"]["state"] == "failed"
    assert repos["acme/by-secret"]["skipped"] == {"excluded": 1}
    assert "skipped 1 excluded" in server.log
    assert TOKEN not in server.log + json.dumps(repos)
    stored = (path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())
    assert not any(TOKEN.encode() in content for content in stored)


def test_a_new_commit_replaces_the_snapshot_in_one_step(serve, tmp_path):
    old = {"kept.md": "Quokka, first.\n", "gone.md": "Quokka wombat.\n", "a.md": "Quokka moves.\n"}
    new = {"kept.md": "Quokka, second.\n", "b.md": "Quokka moves.\n"}
    repo = Repo(tmp_path / "widget", old)
    versions = {repo.head[:7]: old}
    server = serve(repo, interval="200ms", grace_period="1s")
    client, finished = server.client("local/widget"), Event()

    def keep_searching():
        replies = {client.search("quokka").text}
        while not finished.wait(0.03):
            replies.add(client.search("quokka").text)
        return replies | {client.search("quokka").text}

    with ThreadPoolExecutor() as pool:
        searching = pool.submit(keep_searching)
        try:
            versions[repo.commit(dict.fromkeys(old) | new)[:7]] = new
            server.wait_for("local/widget", commit=repo.head)
        finally:
            finished.set()

    for reply in searching.result():
        [commit] = {quote.commit for quote in quotes_in(reply)}
        assert {quote.path: f"{quote.text}\n" for quote in quotes_in(reply)} == versions[commit]
    assert client.search("wombat").text.startswith("No relevant")
    assert client.read("a.md").is_error
    eventually(lambda: len(list((tmp_path / "data/snapshots").iterdir())) == 1, "the sweep")


def test_a_restart_indexes_nothing_and_outlives_its_host(serve, github, tmp_path):
    github.create("acme/widget", {"README.md": "The quokka.\n"})
    sources = ("acme/widget", write_files(tmp_path / "notes", {"a.md": "A note.\n"}))
    first = serve(*sources, **github.settings)
    snapshots = {name: row["snapshots"] for name, row in first.repos().items()}
    first.stop()
    github.requests.clear()

    second = serve(*sources, interval="200ms", **github.settings)
    eventually(lambda: sum("/info/refs" in request.path for request in github.requests) >= 3)

    assert {name: row["snapshots"] for name, row in second.repos().items()} == snapshots
    assert not any(b"command=fetch" in request.body for request in github.requests)
    assert "indexed" not in second.log

    github.intercept = lambda request: Response("", 502)
    client = second.client("acme/widget")
    eventually(lambda: "stale" in client.search("quokka").text, "the failed refresh to show")
    assert paths_in(client.search("quokka").text) == ["README.md"]


def test_a_repository_with_no_file_and_an_empty_manifest_say_so(serve, github, tmp_path):
    github.create("acme/widget", {"docs/a.md": "# A\n"})
    nothing = tenancy.repo("default", "acme/widget", include=["doc/**"], versions={"range": ">=9"})
    manifests = tenancy.write_manifests(tmp_path / "repo.yaml", nothing)
    (tmp_path / "empty.yaml").write_text("# Nothing yet.\n")

    server = serve("-f", manifests, "-f", tmp_path / "empty.yaml", **github.settings)

    row, said = server.repos()["acme/widget"], "No file matches `doc/**`; check spec.include."
    assert (row["reason"], said in row["message"]) == ("NothingIndexed", True)
    assert said in server.client("acme/widget").fetch().text
    eventually(lambda: said in server.log, "the warning")
    assert (
        "empty.yaml declares no GitMcpRepo" in server.log and "repo.yaml declares" not in server.log
    )

    nothing["spec"]["include"] = ["docs/**"]
    tenancy.write_manifests(manifests, nothing)
    server.wait_for(
        "acme/widget", reason="", message="No release tag is in the range; check spec.versions."
    )
