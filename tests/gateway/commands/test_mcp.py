"""`gitmcp mcp` and `gitmcp deps`, as real processes in small projects."""

import json
import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gitmcp_gateway.mcp.generate import project_tools
from gitmcp_gateway.mcp.stdio import PROJECT_TOOLS
from gitmcp_gateway.standalone.claims import KEPT_SECONDS
from support.citations import paths_in, quotes_in
from support.processes import eventually
from support.projects import in_venv, npm_lock, pinned
from support.repos import Repo, write_files
from support.stdio import PROGRAM, Stdio, environment
from support.web import Response

MANUALS = {"1.0": "# Retries\n\nPass `tries`.\n", "2.0": "# Retries\n\nPass `attempts`.\n"}


@pytest.fixture
def kit(registry, github):
    """Each version's hash."""
    repo, hashes = github.create("acme/kit"), {}
    for version, argument in ("1.0", "tries"), ("2.0", "attempts"):
        manifest = f'[project]\nname = "kit"\nversion = "{version}"\n'
        repo.commit(
            {"pyproject.toml": manifest, "docs/retries.md": MANUALS[version]}, f"v{version}"
        )
        code = {"kit/__init__.py": f"def get(url, {argument}=1):\n    return url\n"}
        hashes[version] = registry.wheel("kit", version, code, f"{github.url}/acme/kit")
    return hashes


@pytest.fixture
def project(tmp_path, kit):
    files = {"requirements.txt": pinned("kit", "1.0", kit["1.0"]), "README.md": "# Shop\n\nHats.\n"}
    return write_files(tmp_path / "shop", files)


@pytest.fixture
def variables(tmp_path, registry, github):
    return environment(tmp_path / "home", GITMCP_GITHUB_URL=github.url, **registry.settings)


def downloads(registry):
    return [path for path in registry.paths if path.startswith("/files/")]


def deps(project, variables, *flags):
    command = [PROGRAM, "deps", *flags]
    return subprocess.run(
        command, cwd=project, env=variables, capture_output=True, text=True, check=True
    )


def test_a_dependency_answers_at_its_locked_version_and_follows_the_lock(project, variables, kit):
    with Stdio(project, variables) as server:
        reply = server.search("retries", package="kit").text
        [quote] = quotes_in(reply)
        assert (quote.path, quote.commit) == ("docs/retries.md", "1.0")
        assert quote.is_exactly_in(MANUALS["1.0"])
        assert reply.startswith("pypi:kit@1.0.")
        assert "tries=1" in server.call("read_file", path="kit/__init__.py", package="kit").text
        assert "pass package" in server.call("read_file", path="kit/__init__.py").text
        changes = server.call("compare_versions", package="kit", to_ref="2.0").text
        assert "from pypi:kit@1.0 to pypi:kit@2.0" in changes
        assert "removed `tries`" in changes
        overruled = server.search("retries", package="kit@2.0", ref="1.0").text
        assert "Version `1.0` is from the ref, while package names `2.0`." in overruled

        write_files(project, {"requirements.txt": pinned("kit", "2.0", kit["2.0"])})

        assert "`attempts`" in server.search("retries", package="kit").text
        assert "pypi:kit@2.0" in server.call("list_dependencies").text


def test_with_no_package_the_project_and_its_direct_dependencies_answer(
    project, variables, registry
):
    registry.wheel("deep", "1.0", {}, readme="# Deep\n\nNarwhals.\n")
    write_files(project, {"requirements-dev.txt": "deep==1.0\n    # via kit\nabsent==1\n"})

    with Stdio(project, variables) as server:
        both = server.search("hats retries").text
        assert set(paths_in(both)) == {"README.md", "docs/retries.md"}
        assert "Not searched; ask for one as package to see why: `pypi:absent@1`" in both
        assert server.search("narwhals").text.startswith("No relevant")
        assert "/simple/deep/" not in registry.paths
        indirect = server.search("narwhals", package="deep").text
        assert "Narwhals" in indirect
        assert "Manual: none, since the package names no repository" in indirect


def test_the_working_tree_has_each_edit_and_nothing_that_is_ignored(tmp_path, variables):
    repo = Repo(
        tmp_path / "app", {"a.md": "# Walrus\n", ".gitignore": "*.log.md\n", "gone.md": "# Dodo\n"}
    )
    write_files(
        repo.path, {"b.log.md": "# Ocelot\n", "sub/.gitignore": "c.md\n", "sub/c.md": "# Ocelot\n"}
    )

    with Stdio(repo.path, variables) as server:
        assert paths_in(server.search("walrus").text) == ["a.md"]
        write_files(repo.path, {"a.md": "# Heron\n", "new.md": "# Heron too\n", "gone.md": None})
        assert set(paths_in(server.search("heron").text)) == {"a.md", "new.md"}
        assert server.search("walrus ocelot dodo").text.startswith("No relevant")
        shutil.rmtree(repo.path / ".git")
        assert server.search("ocelot").text.startswith("No relevant")


def test_serve_keeps_to_the_commit_and_says_when_the_tree_differs(tmp_path, serve):
    repo = Repo(tmp_path / "app", {"a.md": "# Walrus\n"})
    client = serve(repo, "--interval", "200ms").client("local/app")
    assert "differs" not in client.search("walrus").text

    write_files(repo.path, {"a.md": "# Heron\n"})

    eventually(lambda: "The working tree differs" in client.search("walrus").text)
    assert "# Walrus" in client.search("walrus").text


def test_offline_an_earlier_snapshot_and_an_installed_copy_answer(project, variables, tmp_path):
    with Stdio(project, variables) as server:
        assert not server.search("retries", package="kit").is_error
    files = in_venv("loose", "3.1", {"loose.py": "def tighten(): ...\n"}) | in_venv(
        "kit", "2.0", {}
    )
    write_files(project, files | {"requirements-dev.txt": "loose\nabsent==1\n"})

    with Stdio(project, environment(tmp_path / "home")) as server:
        locked = server.search("retries", package="kit").text
        assert "`tries`" in locked
        assert "This is the locked version; `2.0` is installed." in locked
        installed = server.search_code("tighten", package="loose").text
        assert "`loose.py:1-1` @3.1" in installed
        assert "No lock file pins it" in installed
        assert "Source unreachable" in server.search("a", package="absent").text


def test_a_manual_that_was_out_of_reach_is_added_later(project, variables, github):
    github.intercept = lambda request: Response("", 503)
    with Stdio(project, variables) as server:
        assert "could not be reached yet" in server.search_code("get", package="kit").text
    github.intercept = lambda request: None

    with Stdio(project, variables) as server:
        eventually(lambda: "`tries`" in server.search("retries", package="kit").text)


def test_an_installed_copy_is_not_served_to_another_project(project, variables, tmp_path):
    other = shutil.copytree(project, tmp_path / "other")
    write_files(project, in_venv("kit", "1.0", {"kit/__init__.py": "def get(patched): ...\n"}))

    for folder, expected in (project, "patched"), (other, "tries"):
        with Stdio(folder, variables) as server:
            assert expected in server.search_code("get", package="kit").text


def test_an_edit_to_an_installed_copy_is_noticed(project, variables):
    def install(argument):
        write_files(
            project, in_venv("kit", "1.0", {"kit/__init__.py": f"def get({argument}): 1\n"})
        )

    with Stdio(project, variables) as server:
        assert "tries" in server.search_code("get", package="kit").text
        for argument in "installed", "patched":
            install(argument)
            assert f"get({argument})" in server.search_code("get", package="kit").text
    install("later")

    with Stdio(project, variables) as server:
        assert "get(later)" in server.search_code("kit get").text


def test_deps_says_what_stands_for_a_version(tmp_path, variables):
    wanted = {"a": f"git+https://git.example.com/a.git#{'c' * 40}", "b": "file:b"}
    project = write_files(tmp_path / "app", {"package.json": json.dumps({"dependencies": wanted})})

    shown = deps(project, variables).stdout

    assert f"npm:a git {'c' * 12} (direct" in shown
    assert "npm:b path (direct" in shown


def test_two_versions_and_a_path_dependency(tmp_path, variables, registry):
    rows = {
        place: {"version": v, "integrity": registry.npm("left", v, {"README.md": f"# Pad {v}\n"})}
        for place, v in (("left", "2.0.0"), ("old/node_modules/left", "1.0.0"))
    }
    rows |= {
        "ui": {"link": True, "resolved": "packages/ui"},
        "far": {"link": True, "resolved": "../far"},
    }
    files = {
        "package-lock.json": npm_lock(rows, ["left", "ui"]),
        "packages/ui/a.md": "# Pad\n",
        "b.md": "# Pad\n",
    }
    write_files(tmp_path, {"far/secret.md": "# Pad\n"})

    with Stdio(write_files(tmp_path / "app", files), variables) as server:
        assert "# Pad 2.0.0" in server.search("pad", package="left").text
        assert "# Pad 1.0.0" in server.search("pad", package="left@1.0.0").text
        assert paths_in(server.search("pad", package="ui").text) == ["packages/ui/a.md"]
        assert "outside the project" in server.search("pad", package="far").text


def test_a_projects_own_credentials_are_never_sent(tmp_path, variables, registry):
    registry.npm("left", "1.0.0", {"README.md": "# Pad\n"})
    url = f"http://me:word@{registry.host}/npm/left/-/left-1.0.0.tgz"
    files = {
        "package-lock.json": npm_lock({"left": {"version": "1.0.0", "resolved": url}}),
        ".npmrc": f"//{registry.host}/npm/:_authToken=${{TOKEN}}\n",
    }

    with Stdio(write_files(tmp_path / "app", files), variables | {"TOKEN": "word"}) as server:
        assert "# Pad" in server.search("pad", package="left").text

    assert {request.headers.get("Authorization") for request in registry.requests} == {None}


def test_several_share_a_data_folder_and_index_once(project, variables, registry):
    def ask(_):
        with Stdio(project, variables) as server:
            return server.search("hats retries").text

    with ThreadPoolExecutor(3) as pool:
        replies = set(pool.map(ask, range(3)))

    assert [set(paths_in(reply)) for reply in replies] == [{"README.md", "docs/retries.md"}]
    assert len(downloads(registry)) == 1


def test_vectors_are_added_without_a_second_download(project, variables, registry, model_folder):
    with Stdio(project, variables | {"GITMCP_MODEL": str(model_folder)}) as server:
        query = "repeat a failed call"
        eventually(lambda: "`tries`" in server.search(query, package="kit").text, timeout=90)
        assert "at `v1.0`" in server.search(query, package="kit").text

    assert len(downloads(registry)) == 1


def test_snapshots_that_nobody_has_used_for_long_are_deleted(project, variables, tmp_path):
    with Stdio(project, variables) as server:
        server.search("hats retries")
    data = Path(variables["GITMCP_DATA_DIR"])
    old = set((data / "snapshots").iterdir())
    for claim in (data / "claims").iterdir():
        os.utime(claim, (0, time.time() - KEPT_SECONDS - 1))

    with Stdio(
        write_files(tmp_path / "other", {"a.md": "a"}), variables | {"GITMCP_GRACE_PERIOD": "1s"}
    ):
        eventually(lambda: old and not any(map(Path.exists, old)))


def test_a_source_adds_a_package_and_no_home_folder_is_a_project(variables, kit):
    home = write_files(Path(variables["HOME"]), {"diary.md": "# Retries\n"})

    with Stdio(home, variables, "pypi:kit@2.0") as server:
        assert "list_dependencies" not in [tool["name"] for tool in server.tools()]
        assert "`attempts`" in server.search("retries", package="kit").text
        assert paths_in(server.search("retries").text) == ["docs/retries.md"]


def test_it_reports_progress_opens_no_port_and_ends_with_its_client(project, variables, registry):
    handle = registry.handle
    registry.handle = lambda request: time.sleep(1) or handle(request)

    with Stdio(project, variables) as server:
        server.search("retries", package="kit")
        pid = server.process.pid
        rows = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()]
        listening = {f"socket:[{row[9]}]" for row in rows if row[3] == "0A"}
        assert not listening & {
            os.path.realpath(f).rpartition("/")[2] for f in Path(f"/proc/{pid}/fd").iterdir()
        }
        children = [
            c for f in Path(f"/proc/{pid}/task").glob("*/children") for c in f.read_text().split()
        ]

    assert server.process.returncode == 0
    assert any("pypi:kit@1.0" in report["message"] for report in server.progress)
    counts = [report["progress"] for report in server.progress]
    assert counts == sorted(set(counts))

    def is_running(child):
        status = Path(f"/proc/{child}/stat")
        return status.exists() and ") Z " not in status.read_text()

    eventually(lambda: children and not any(map(is_running, children)))


def test_the_tool_list_is_current_and_short():
    assert PROJECT_TOOLS.read_text() == project_tools(), "make generate"
    assert len(project_tools()) <= 1200 * 4


@pytest.mark.parametrize("arguments", [["--project", "absent"], ["npm:a@^1"]])
def test_a_wrong_argument_gives_one_line(arguments, project, variables):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [PROGRAM, "mcp", *arguments], cwd=project, env=variables, **pipes
    ) as process:
        assert process.wait(60) == 1
        assert (process.stdout.read(), process.stderr.read().count(b"\n")) == (b"", 1)


def test_deps_shows_origins_drift_and_what_it_cannot_read(project, variables, registry, github):
    write_files(project, in_venv("kit", "2.0", {}) | {"yarn.lock": "nonsense\n"})

    before = deps(project, variables)
    assert "pypi:kit 1.0 (direct, requirements.txt, drift: 2.0 is installed)" in before.stdout
    assert f"code: {registry.url}/simple" in before.stdout
    assert before.stderr.startswith("gitmcp: yarn.lock:1: ")
    assert before.stderr.count("\n") == 1
    assert registry.requests == []
    with Stdio(project, variables) as server:
        assert "yarn.lock:1" in server.call("list_dependencies").text
        server.search("retries", package="kit")

    [row] = json.loads(deps(project, variables, "--json").stdout)["dependencies"]
    assert (
        row.items()
        >= {"ecosystem": "pypi", "name": "kit", "version": "1.0", "direct": True}.items()
    )
    assert row["manual"] == f"{github.host}/acme/kit at v1.0"
