"""Seeded fuzzing of the small parsers that strangers' text reaches: an answer or a clear error."""

import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from gitmcp import durations
from gitmcp.errors import GitMcpError
from gitmcp.resources.repo import checked_repository
from gitmcp.settings import Settings
from gitmcp.snapshot import SnapshotName
from gitmcp.sources.git.refs import Refs
from gitmcp_gateway.access.hosts import HostRules
from gitmcp_gateway.endpoints import parse_endpoint
from gitmcp_gateway.http.middleware.request_limits import MAX_NESTING, _nests_too_deeply
from gitmcp_gateway.tools.toolsets import tools_of

SETTINGS = Settings(public_url="https://mcp.example.com")
PIECES = [
    "acme",
    "docs",
    "tree",
    "mcp",
    "t",
    "/",
    "/",
    ".",
    "..",
    ".git",
    ".github.io",
    "_",
    "-",
    ":",
    "@",
    "[",
    "]",
    "%",
    "é",
    "\n",
    " ",
    "x" * 90,
    "mcp.example.com",
    "8080",
]
odd_text = st.lists(st.sampled_from(PIECES), max_size=9).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('[]{}"\\a', max_size=6) | odd_text,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["url", "documentName", "]"]), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=1000)
@given(odd_text, odd_text, st.none() | odd_text)
def test_any_host_and_path_name_a_valid_repository_or_none(host, path, ref):
    hosts = HostRules(SETTINGS)
    if hosts.allows_host(host):
        hosts.allows_origin(path, host)
    endpoint = parse_endpoint(path, hosts.owner_in(host), ref, SETTINGS)
    if endpoint and endpoint.target:
        assert checked_repository(endpoint.target.repository)
        assert all(name.isascii() and name.isidentifier() for name in tools_of(endpoint))


@settings(max_examples=300)
@given(st.sampled_from(["docs", "mrdoob/three.js"]), st.data())
def test_any_arguments_are_taken_or_refused_in_one_short_line(path, data):
    tool = data.draw(
        st.sampled_from(list(tools_of(parse_endpoint(path, None, None, SETTINGS)).values()))
    )
    names = st.sampled_from([*tool.arguments.model_fields, "other"])
    try:
        assert tool.arguments.parse(data.draw(st.dictionaries(names, json_values))).budget >= 400
    except GitMcpError as error:
        assert len(str(error)) < 400
        assert "\n" not in str(error)


@given(json_values, st.integers(MAX_NESTING - 6, MAX_NESTING + 1))
def test_nesting_is_measured_as_a_json_parser_would(value, wrapped):
    def depth(node):
        children = node.values() if isinstance(node, dict) else node
        return 1 + max(map(depth, children), default=0) if isinstance(node, dict | list) else 0

    body = b"[" * wrapped + json.dumps(value).encode() + b"]" * wrapped
    assert _nests_too_deeply(body) == (wrapped + depth(value) > MAX_NESTING)


@given(st.text("0123456789.hms-٣²\n", max_size=10))
def test_a_duration_or_a_snapshots_name_is_read_or_refused(text):
    with suppress(ValueError):
        assert durations.seconds(text) >= 0
    name = SnapshotName.parse(f"a-b-{text}-c")
    assert name is None or name.started == int(text)


@given(
    st.lists(
        st.sampled_from(
            ["ref: ", "refs/heads/", "refs/tags/", "HEAD", "\t", "\n", "v1", "^{}", "a" * 40, "/"]
        ),
        max_size=14,
    ),
    odd_text,
)
def test_any_listing_of_refs_gives_one_of_its_commits_or_an_error(pieces, ref):
    refs = Refs.parse("".join(pieces))
    found = refs.find(ref)
    assert (
        found.commit in "".join(pieces) if found else "No branch" in str(refs.not_found(ref, "u"))
    )
