"""What is unknown or empty is ignored, and a slip is remarked on."""

import pytest

from support.repos import Repo
from support.server import Server


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arguments")
    page = "# Nothing\n\n" + "A missing value is null.\n\n" * 200
    source = Repo(folder / "widget", {"README.md": page})
    with Server(["serve", f"acme/widget={source}"], data_dir=folder / "data") as server:
        yield server.client("acme/widget")


@pytest.mark.parametrize(
    "extra",
    [
        {"toolCallId": "call_1", "sessionId": "s", "_meta": {}, "reason": "to learn"},
        {"max_tokens": ""},
        {"max_tokens": "null", "ref": "null"},
        {"ref": "undefined", "path": " "},
        {"ref": "None", "path": []},
        {"version": ""},
    ],
)
def test_it_changes_nothing(client, extra):
    assert client.search("null", **extra).text == client.search("null").text
    assert client.fetch(**extra).text == client.fetch().text


@pytest.mark.parametrize(
    ("slip", "remark"),
    [
        ({"version": "1.0"}, "Ignored `version`: did you mean ref?"),
        ({"maxTokens": 500}, "Ignored `maxTokens`: did you mean max_tokens?"),
        ({"pathh": "docs"}, "Ignored `pathh`: did you mean path?"),
        ({"repo": "other"}, "Ignored `repo`: this tool has no such argument."),
        ({"path": "null"}, "Ignored path=`null`; end a folder's name with /."),
    ],
)
def test_a_slip_is_remarked_on_within_the_budget(client, slip, remark):
    reply = client.search("missing value", max_tokens=100, **slip)

    assert not reply.is_error
    assert reply.text.endswith(f"\n\n{remark}") and len(reply.text) <= 400


def test_a_slip_for_a_required_argument_is_explained(client):
    reply = client.call("search_widget_documentation", q="null")

    assert reply.is_error and "did you mean query?" in reply.text


def test_the_budget_holds_when_one_tool_hands_a_call_to_another(client):
    reply = client.call("fetch_generic_url_content", url="README.md", max_tokens=100, branch="x")

    assert "Ignored `branch`" in reply.text and len(reply.text) <= 400


def test_a_version_sent_as_a_number_is_refused_since_it_may_have_lost_a_zero(client):
    reply = client.fetch(ref=1.1)

    assert reply.is_error and "ref: must be a string; put it in quotes" in reply.text
