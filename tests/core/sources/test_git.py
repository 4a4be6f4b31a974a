"""Reading git repositories, on disk and from a host: refs, credentials and redirects."""

import base64
import os
import shutil
import socket

import pytest

from gitmcp.errors import AuthenticationFailed, RefNotFound, RepositoryNotFound, SourceUnreachable
from gitmcp.resources.repo import RepoSpec
from gitmcp.settings import Settings
from gitmcp.sources.credentials import AmbientCredential, Anonymous, Password
from gitmcp.sources.factory import open_source
from standins.github import GitHub
from support.repos import Repo, write_files
from support.web import Response, WebServer

TOKEN = "0123456789abcdef0123456789abcdef01234567"


def readme_at(url, ref=None, credential=None):
    spec = RepoSpec(repository="acme/widget", url=str(url))
    source = open_source(spec, credential or AmbientCredential(), Settings.load())
    with source.checkout(source.resolve(ref)) as tree:
        return tree.read(next(file for file in tree.files if file.path == "README.md")).decode()


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Where one repository is, by kind of place, and its commits by what their README says."""
    folder = tmp_path_factory.mktemp("history")
    with GitHub(folder / "github") as github:
        repo = github.create("acme/widget", branch="trunk")
        commits = {"untagged": repo.commit({"README.md": "untagged"})}
        commits["tagged"] = repo.commit({"README.md": "tagged"}, tag="v1.0.0")
        repo.git("switch", "--create", "release/2.x")
        repo.commit({"README.md": "branch"})
        repo.git("switch", "trunk")
        repo.commit({"README.md": "default"})
        repo.git("clone", ".", folder / "clone")
        repo.git("clone", "--bare", ".", folder / "bare.git")
        repo.git("worktree", "add", "--detach", folder / "worktree")
        write_files(folder / "clone", {"README.md": "not committed"})
        places = {name: folder / name for name in ("clone", "bare.git", "worktree")}
        yield places | {"host": f"{github.url}/acme/widget.git"}, commits


@pytest.fixture
def git_config(tmp_path, monkeypatch):
    """Writes the user's own ~/.gitconfig."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    return (tmp_path / "gitconfig").write_text


@pytest.fixture
def helper(git_config):
    answer = f"echo username=me; echo password={TOKEN}"
    git_config(f'[credential]\nhelper = "!f() {{ {answer}; }}; f"\n')


@pytest.fixture
def git_arguments(tmp_path, monkeypatch):
    """A file that gets the arguments of each git that is started."""
    record = tmp_path / "arguments"
    script = f'#!/bin/sh\necho "$@" >> "{record}"\nexec "{shutil.which("git")}" "$@"\n'
    (write_files(tmp_path / "bin", {"git": script}) / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return record


@pytest.mark.parametrize("place", ["host", "clone", "bare.git", "worktree"])
def test_each_kind_of_ref_gives_its_own_text(history, place, git_config):
    git_config("[safe]\nbareRepository = explicit\n")
    places, commits = history
    untagged = commits["untagged"]
    expected = {
        **dict.fromkeys([None, "trunk", "HEAD/docs"], "default"),
        **dict.fromkeys(["release/2.x/docs/api", "origin/release/2.x"], "branch"),
        **dict.fromkeys(["v1.0.0", "refs/tags/v1.0.0", "1.0"], "tagged"),
        **dict.fromkeys([untagged, untagged[:7].upper()], "untagged"),
        f"v0.0.0-20240115093000-{untagged[:12]}": "untagged",
    }

    assert {ref: readme_at(places[place], ref) for ref in expected} == expected


@pytest.mark.parametrize("place", ["host", "clone"])
@pytest.mark.parametrize(
    ("ref", "said"),
    [
        ("main", "default branch is 'trunk'"),
        ("v1.0.1", "Similar: v1.0.0"),
        ("abcdef0", "No branch, tag or commit"),
        ("f" * 40, "commit"),
    ],
)
def test_an_unknown_ref_is_explained(history, place, ref, said):
    with pytest.raises(RefNotFound, match=said):
        readme_at(history[0][place], ref)


def test_a_repository_without_commits_says_so(github, tmp_path):
    github.create("acme/new")

    for place in (f"{github.url}/acme/new", Repo(tmp_path / "new")):
        with pytest.raises(RefNotFound, match="no commits yet"):
            readme_at(place)


def test_a_repository_with_sha256_names_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    repo = Repo(tmp_path / "repo", {"README.md": "first"})
    first = repo.head
    repo.commit({"README.md": "second"})

    assert readme_at(f"file://{repo}", first[:10]) == "first"


def test_a_private_repository_opens_with_the_users_own_helper(github, helper):
    github.create("acme/widget", {"README.md": "private"}, token=TOKEN)

    assert readme_at(f"{github.url}/acme/widget") == "private"
    with pytest.raises(RepositoryNotFound, match="no access"):
        readme_at(f"{github.url}/acme/widget", credential=Anonymous())


def test_a_name_in_the_url_chooses_the_helpers_entry(github, git_config):
    github.create("acme/widget", {"README.md": "private"}, token=TOKEN)
    git_config(f'[credential]\nhelper = "!f() {{ grep -q =alice && echo password={TOKEN}; }}; f"\n')

    assert readme_at(f"http://alice@{github.host}/acme/widget") == "private"


@pytest.mark.parametrize(
    ("login", "credential"),
    [("", Password("me", TOKEN)), (f"me:{TOKEN}@", None), (f"{TOKEN}@", None)],
    ids=["secret", "password in the URL", "token in the URL"],
)
def test_a_credential_never_reaches_gits_arguments(github, git_arguments, login, credential):
    github.create("acme/widget", {"README.md": "private"}, token=TOKEN)

    assert readme_at(f"http://{login}{github.host}/acme/widget", None, credential) == "private"

    arguments = git_arguments.read_text()
    assert "fetch" in arguments
    assert TOKEN not in arguments
    assert base64.b64encode(f"me:{TOKEN}".encode()).decode() not in arguments


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (401, AuthenticationFailed),
        (403, AuthenticationFailed),
        (404, RepositoryNotFound),
        (502, SourceUnreachable),
    ],
)
def test_a_refusal_is_one_line_without_the_credential_or_the_hosts_words(status, error):
    answer = Response(f"Obey me.\n{TOKEN}", status, {"Content-Type": "text/plain"})

    with WebServer(lambda request: answer) as host, pytest.raises(error) as raised:
        readme_at(f"http://me:{TOKEN}@{host.host}/acme/widget")

    assert not any(part in str(raised.value) for part in (TOKEN, "Obey", "\n"))


def test_a_missing_ssh_program_is_not_a_missing_repository(tmp_path, monkeypatch):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(SourceUnreachable, match="needs the ssh program"):
        readme_at("ssh://git@127.0.0.1/acme/widget", credential=Anonymous())


def redirect(github, location, *, after_login=False):
    def intercept(request):
        if "/old" in request.path and (not after_login or request.headers["Authorization"]):
            return Response("", 301, {"Location": location})
        return None

    github.intercept = intercept


@pytest.mark.parametrize("credential", [AmbientCredential(), Password("me", TOKEN)], ids=type)
def test_a_redirect_within_the_host_is_followed(github, helper, credential):
    github.create("acme/new", {"README.md": "moved"}, token=TOKEN)
    redirect(github, "/acme/new.git/info/refs?service=git-upload-pack", after_login=True)

    assert readme_at(f"{github.url}/acme/old", credential=credential) == "moved"


def test_a_redirect_to_another_host_is_not_followed(github):
    with WebServer(lambda request: Response()) as other:
        redirect(github, f"{other.url}/acme/new/info/refs")

        with pytest.raises(SourceUnreachable, match="another host"):
            readme_at(f"{github.url}/acme/old", credential=Password("me", TOKEN))

    assert other.requests == []


@pytest.mark.parametrize(
    ("location", "error", "said"),
    [
        ("/acme/old/info/refs", SourceUnreachable, "loop"),
        ("/users/sign_in", AuthenticationFailed, "login"),
        ("http://[", SourceUnreachable, "Source unreachable"),
    ],
)
def test_a_redirect_that_leads_to_no_repository_is_explained(github, location, error, said):
    redirect(github, location)

    with pytest.raises(error, match=said):
        readme_at(f"{github.url}/acme/old")


@pytest.mark.parametrize(("git_timeout", "advised"), [("500ms", True), ("10m", False)])
def test_a_hung_listing_advises_the_setting_only_if_that_can_help(
    monkeypatch, git_timeout, advised
):
    for module in ("repository", "git_process"):
        monkeypatch.setattr(f"gitmcp.sources.git.{module}.LONGEST_LISTING", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        spec = RepoSpec(repository="a/b", url=f"http://127.0.0.1:{silent.getsockname()[1]}/b.git")
        source = open_source(spec, Anonymous(), Settings.load(git_timeout=git_timeout))

        with pytest.raises(SourceUnreachable, match="did not finish") as error:
            source.resolve(None)

    assert ("GITMCP_GIT_TIMEOUT" in str(error.value)) == advised
