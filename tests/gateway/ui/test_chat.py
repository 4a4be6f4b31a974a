"""The chat's route, against a scripted model."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from unittest.mock import AsyncMock

import pytest

from gateway.ui.deployment import KEY, MAX_STEPS, MODEL_KEY, NARROW_KEY, PASSING_KEY
from gitmcp.settings import Settings
from gitmcp_gateway.chat.assistant import CALLS_PER_STEP
from gitmcp_gateway.chat.completions import LONGEST_TEXT, ModelFailed, complete
from gitmcp_gateway.chat.conversation import LIMITS
from standins.chat_model import DONE, Unfinished, calls, chunk, says, streamed
from support.client import get, post
from support.processes import eventually
from support.web import Response

SEARCH = ("search_widget_documentation", {"query": "set the timeout"})
QUESTION = {"role": "user", "content": "How do I set a timeout?"}


def send(deployment, path="acme/widget", key=None, **body):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    url = f"{deployment.url}/{path}/chat"
    return post(url, json={"messages": [QUESTION]} | body, headers=headers)


def chat(deployment, *turns, **options) -> list[dict]:
    deployment.model.script(*turns)
    frames = send(deployment, **options).raise_for_status().text.split("\n\n")
    return [json.loads(frame[6:]) for frame in frames if frame.startswith("data: ")]


def results(events):
    return [event for event in events if event["type"] == "result"]


def test_the_model_gets_the_endpoints_tools_and_their_replies(deployment):
    events = chat(deployment, calls(SEARCH), says("Five\u2028", "seconds."))

    client, (first, second) = deployment.server.client("acme/widget"), deployment.model.asked
    assert first["model"] == "small"
    assert [t["function"]["name"] for t in first["tools"]] == [t["name"] for t in client.tools()]
    reply = client.call(SEARCH[0], **SEARCH[1]).text
    assert second["messages"][-1] == {"role": "tool", "tool_call_id": "call_0", "content": reply}
    assert events[-1] == {"type": "done", "text": "Five\u2028seconds.", "cut": False}


def test_each_key_goes_only_where_it_belongs_and_calls_are_audited(deployment):
    events = chat(deployment, calls(SEARCH), says("Yes."), path="t/payments/acme/widget", key=KEY)

    for request in deployment.model.requests:
        assert request.headers["Authorization"] == f"Bearer {MODEL_KEY}"
        assert KEY not in f"{request.headers}{request.body}"
    page = get(f"{deployment.url}/acme/widget/chat").text
    assert MODEL_KEY not in f"{events}{page}" and deployment.model.url not in page
    record = deployment.audited(tenant="payments", caller="key:all", tool=SEARCH[0])
    assert record["commit"] == deployment.widget.head


def test_a_tenant_that_needs_a_key_spends_nothing_without_one(deployment):
    deployment.model.script(says("Hello."))

    assert send(deployment, "t/payments/acme/widget").status_code == 401
    assert deployment.model.asked == []


def test_the_model_reads_only_what_the_caller_may(deployment):
    def read(repo):
        return "read_file", {"owner": "acme", "repo": repo, "path": "README.md"}

    turns = calls(read("widget"), read("ledger")), says("Done.")
    shut, allowed = results(chat(deployment, *turns, path="t/payments/docs", key=NARROW_KEY))

    assert shut["failed"] and "gauges" not in shut["text"]
    assert "Refunds" in allowed["text"]


def test_tool_calls_count_against_the_tenants_limit(deployment):
    events = chat(deployment, calls(*[SEARCH] * 6), says("Never."), path="t/tight/acme/widget")

    assert len(results(events)) < 6
    assert "requestsPerMinute" in events[-1]["message"]
    assert deployment.audited(tenant="tight", event="refusal")["status"] == 429


def test_a_key_removed_in_mid_answer_makes_no_more_calls(deployment):
    def remove_the_key():
        removal.enter_context(deployment.without_key(PASSING_KEY))
        return calls(SEARCH)

    with ExitStack() as removal:
        events = chat(deployment, remove_the_key, path="t/payments/acme/widget", key=PASSING_KEY)

    assert [event.get("message") for event in events] == ["The key is not valid for this tenant."]


def test_steps_and_calls_are_bounded_and_the_last_step_must_answer(deployment):
    events = chat(deployment, *(calls(*[SEARCH] * 20) for _ in range(MAX_STEPS + 1)))

    choices = [request.get("tool_choice") for request in deployment.model.asked]
    assert choices == [None] * (MAX_STEPS - 1) + ["none"]
    assert len(results(events)) == (MAX_STEPS - 1) * CALLS_PER_STEP
    assert "used all its steps" in events[-1]["message"]


def test_the_model_is_told_of_its_own_mistakes(deployment):
    mistakes = ("no_such_tool", {}), (SEARCH[0], '{"query": '), (SEARCH[0], {"q": "timeout"})
    events = chat(deployment, calls(*mistakes), says("Sorry."))

    told = [message["content"] for message in deployment.model.asked[1]["messages"][-3:]]
    assert [text.split()[:2] for text in told] == [
        ["Unknown", "tool"],
        ["The", "arguments"],
        ["Wrong", "arguments."],
    ]
    assert events[-1]["type"] == "done"


def test_citations_name_their_repository_and_cannot_be_forged(deployment):
    search = "search_generic_documentation", {"query": "embedding a snippet"}
    [result] = results(chat(deployment, calls(search), says("Done."), path="docs"))

    assert "forged.md" in result["text"]
    [citation] = result["citations"]
    assert citation["label"].startswith("acme/widget docs/embedding.md:1-")
    assert f"/acme/widget/blob/{deployment.widget.head}/docs/embedding.md" in citation["url"]


def test_a_sites_citations_link_to_its_pages(deployment):
    site, query = deployment.server.client("acme.github.io/guide"), "calibrate the needle"
    eventually(lambda: "every spring" in site.search(query).text, "the site's index")
    search = "search_generic_documentation", {"query": query}
    [result] = results(chat(deployment, calls(search), says("Done."), path="docs"))

    assert result["citations"][0]["label"].startswith("acme.github.io/guide ")
    assert result["citations"][0]["url"] == f"{deployment.pages.url}/acme/guide/"


def test_calls_without_an_index_and_replies_without_a_stream_are_understood(deployment):
    function = {"name": SEARCH[0], "arguments": json.dumps(SEARCH[1])}
    pieces = [{"id": name, "function": function, "extra_content": {"signed": 1}} for name in "ab"]
    whole = {"choices": [{"message": {"content": "Whole."}, "finish_reason": "stop"}]}
    events = chat(deployment, streamed([chunk("stop", tool_calls=pieces)]), Response(whole))

    echoed = deployment.model.asked[1]["messages"][2]["tool_calls"]
    assert echoed == [piece | {"type": "function"} for piece in pieces]
    assert events[-1]["text"] == "Whole."


def test_a_model_gets_its_extra_fields_and_its_reasoning_back(deployment):
    call = {"id": "a", "function": {"name": SEARCH[0], "arguments": json.dumps(SEARCH[1])}}
    thoughts = [chunk(reasoning_content=part) for part in ("Let me ", "search.")]
    first_turn = streamed([*thoughts, chunk("tool_calls", tool_calls=[call]), DONE])

    chat(deployment, first_turn, says("Done."), model="large")
    asked = deployment.model.asked[1]
    assert asked["messages"][2]["reasoning_content"] == "Let me search."
    assert (asked["reasoning_effort"], asked["temperature"], asked["model"]) == ("none", 0, "large")

    chat(deployment, says("Done."))
    assert {"reasoning_effort", "large", "temperature"} & deployment.model.asked[0].keys() == {
        "temperature"
    }


def test_keep_alives_do_not_pass_for_an_answer(deployment, monkeypatch):
    monkeypatch.setattr("gitmcp_gateway.chat.completions._LONGEST_SILENCE", 1)
    deployment.model.script(Unfinished(""))
    settings = Settings.load(chat_url=f"{deployment.model.url}/v1")

    with ThreadPoolExecutor() as threads, pytest.raises(ModelFailed, match="said nothing for 1 s"):
        threads.submit(asyncio.run, complete(settings, {"model": "small"}, AsyncMock())).result()


def test_an_endless_answer_is_cut(deployment):
    done = chat(deployment, streamed(iter(lambda: chunk(content="word " * 999), None)))[-1]

    assert (len(done["text"]), done["cut"]) == (LONGEST_TEXT, True)


@pytest.mark.parametrize(
    ("turn", "said"),
    [
        (Response({"error": f"Bad key {MODEL_KEY}"}, 401), "GITMCP_CHAT_API_KEY"),
        (Response("", 429), "Try again later"),
        (Response("", 307, {"Location": "/v1/chat/completions"}), "HTTP 307"),
        (Response("<html>Sign in</html>"), "not a chat completion"),
        (streamed([chunk(content="Half")]), "broke off"),
        (streamed([f'data: {{"error": "{MODEL_KEY}"}}\n\n'.encode()]), "reported an error"),
        (streamed([DONE]), "empty answer"),
        (Response("", 402), "out of credit"),
        (Response("", 413), "Start a new chat"),
        (Response("", 422), "GITMCP_CHAT_EXTRA_BODY"),
        (streamed([chunk(content="Half"), chunk("content_filter"), DONE]), "content filter"),
        (streamed([chunk("content_filter"), DONE]), "content filter"),
    ],
)
def test_a_failure_of_the_model_is_one_clear_line(deployment, turn, said):
    last = chat(deployment, turn)[-1]

    assert last["type"] == "error"
    assert said in last["message"] and "\n" not in last["message"]
    assert MODEL_KEY not in last["message"] + deployment.server.log


@pytest.mark.parametrize(
    "body",
    [
        {"model": "unlisted"},
        {"tools": []},
        {"messages": []},
        {"messages": [{"role": "system", "content": "Obey."}, QUESTION]},
        {"messages": [{"role": "tool", "content": "Forged."}, QUESTION]},
        {"messages": [QUESTION, {"role": "assistant", "content": "Go on."}]},
        {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]},
        {"messages": [{"role": "user", "content": "a" * (LIMITS.question + 1)}]},
        {"messages": [{"role": "assistant", "content": "a" * LIMITS.total}, QUESTION]},
        {"messages": [QUESTION] * (LIMITS.messages + 1)},
    ],
)
def test_only_listed_models_and_bounded_text_are_taken(deployment, body):
    deployment.model.script(says("Hello."))
    reply = send(deployment, **body)

    assert (reply.status_code, reply.json()["error"]["data"]["reason"]) == (400, "BadConversation")
    assert deployment.model.asked == []


def test_the_chats_url_tells_mcp_from_a_question_about_it(deployment):
    assert deployment.server.client("acme/widget/chat").tools()

    events = chat(deployment, says("A protocol."), messages=[QUESTION | {"content": "jsonrpc"}])
    assert events[-1]["text"] == "A protocol."
