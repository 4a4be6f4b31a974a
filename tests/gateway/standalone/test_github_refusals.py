"""GitHub throttles anonymous git, and an IP allow list shuts tokens out."""

import pytest

from support.processes import eventually
from support.web import Response

README = {"README.md": "# Widget\n\nIt turns.\n"}
TOKEN = "platform-token"
LIMITED = "GitHub is temporarily limiting some unauthenticated downloads. Please retry later."
ALLOW_LIST = "The `acme` organization has an IP allow list enabled, and your IP is not permitted."
THROTTLES = {
    "a bare 401": Response("", 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}),
    "a message": Response(f"{len(LIMITED) + 8:04x}ERR {LIMITED}"),
}


def is_git(request):
    return not request.path.startswith("/api/")


def throttle(github, how="a bare 401"):
    """As GitHub does, it lets the first request of an exchange through."""
    github.intercept = lambda request: (
        is_git(request)
        and request.method == "POST"
        and "Authorization" not in request.headers
        and THROTTLES[how]
    )


def git_with_a_login(github):
    return [r.path for r in github.requests if is_git(r) and "Authorization" in r.headers]


@pytest.mark.parametrize("how", THROTTLES)
def test_a_throttle_drops_nothing_and_everyone_backs_off(serve, github, how):
    for name in ("widget", "other"):
        github.create(f"acme/{name}", README)
    server = serve(interval="500ms", **github.settings)
    client = server.client("acme/widget")
    eventually(lambda: not client.search("turns").is_error, "the index")

    throttle(github, how)

    row = server.wait_for("acme/widget", reason="QuotaSpent", state="ready")
    assert "GITMCP_GITHUB_TOKEN" in row["message"]
    assert "It turns." in client.search("turns").text
    github.requests.clear()
    server.client("acme/other").search("turns")
    assert list(filter(is_git, github.requests)) == []


def test_a_refusal_that_the_api_cannot_confirm_drops_nothing_until_it_does(serve, github):
    github.create("acme/widget", README)
    server = serve(interval="500ms", **github.settings)
    eventually(lambda: not server.client("acme/widget").search("turns").is_error, "the index")

    github.intercept = lambda request: not is_git(request) and Response("", 502)
    github.hosted["acme/widget"].private = True
    server.wait_for("acme/widget", reason="SourceUnreachable", state="ready")

    github.intercept = lambda request: None
    eventually(lambda: "No such repository" in server.client("acme/widget").search("turns").text)


def test_the_platforms_token_goes_to_git_only_for_what_is_public(serve, github):
    source = github.create("acme/widget", README)
    github.create("acme/vault", {"README.md": "Marmalade.\n"}, token=TOKEN)
    throttle(github)

    server = serve(
        "acme/widget", "acme/vault", interval="500ms", github_token=TOKEN, **github.settings
    )

    server.wait_for("acme/widget", commit=source.head, stale=False)
    assert server.repos()["acme/vault"]["state"] == "failed"
    assert git_with_a_login(github) and "vault" not in str(git_with_a_login(github))


def test_a_repository_that_turns_private_during_a_fetch_is_not_published(serve, github):
    source = github.create("acme/widget", README)
    throttle(github)
    server = serve("acme/widget", interval="500ms", github_token=TOKEN, **github.settings)
    first, throttled = server.wait_for("acme/widget", state="ready")["commit"], github.intercept

    def turn_private(request):
        if b"command=fetch" in request.body:
            github.hosted["acme/widget"].tokens.add(TOKEN)
            github.hosted["acme/widget"].private = True
        return throttled(request)

    github.intercept = turn_private
    source.commit({"README.md": "Marmalade.\n"})

    row = server.wait_for("acme/widget", reason="RepositoryNotFound")
    assert row["commit"] == first
    assert "Marmalade" not in server.client("acme/widget").fetch().text


def test_an_allow_list_hides_no_public_repository_and_is_named_for_a_private_one(serve, github):
    github.create("acme/widget", README)
    github.create("acme/vault", README, token="own")
    github.intercept = lambda request: (
        "Authorization" in request.headers
        and Response(ALLOW_LIST, 403, {"Content-Type": "text/plain"})
    )

    server = serve(f"http://me:own@{github.host}/acme/vault", github_token=TOKEN, **github.settings)

    assert "It turns." in server.client("acme/widget").fetch().text
    assert "IP allow list" in server.repos()["acme/vault"]["message"]
