"""Which tools an endpoint has, and what they are called there."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from gitmcp_gateway.endpoints import Endpoint
from gitmcp_gateway.tools.base import Tool
from gitmcp_gateway.tools.checks.check_code import CHECK_CODE
from gitmcp_gateway.tools.generic import (
    GENERIC_TOOLS,
    LIST_DEPENDENCIES,
    PROJECT_TOOLS,
    with_packages,
)
from gitmcp_gateway.tools.libraries import MATCH_LIBRARY
from gitmcp_gateway.tools.names import tool_name
from gitmcp_gateway.tools.repo_tools import COMPARE, FETCH, READ_FILE, SEARCH_CODE, SEARCH_DOCS
from gitmcp_gateway.tools.threejs import THREEJS_TOOLS
from gitmcp_gateway.tools.web import FETCH_URL

Toolset = Callable[[Tool, Tool, Tool], Sequence[Tool]]
"""Given a repository's fetch, docs search and code search, gives the tools to list first."""

TOOLSETS: dict[str, Toolset] = {
    # By exact letter case, as in GitMCP.
    "mrdoob/three.js": lambda fetch, docs, code: THREEJS_TOOLS,
    "remix-run/react-router": lambda fetch, docs, code: (fetch, code, docs),
}

# GitMCP's README and replies use this name, though it has no such tool.
_ALWAYS = (FETCH_URL, replace(FETCH_URL, name="fetch_url_content", listed=False))
_ON_DOCS = {tool.name: tool for tool in (MATCH_LIBRARY, *GENERIC_TOOLS, *_ALWAYS)}
_IN_A_PROJECT = {tool.name: tool for tool in (*PROJECT_TOOLS, MATCH_LIBRARY, *_ALWAYS)}
_FOR_PACKAGES = {
    tool.kind for tool in (FETCH, SEARCH_DOCS, SEARCH_CODE, READ_FILE, COMPARE, CHECK_CODE)
}
_with_packages = cache(with_packages)
"""So that thousands of endpoints share one class of arguments for each tool."""


def tools_of(endpoint: Endpoint) -> dict[str, Tool]:
    if endpoint.target is None:
        return _IN_A_PROJECT if endpoint.has_dependencies else _ON_DOCS
    tools = _project_tools if endpoint.has_dependencies else _repository_tools
    return tools(endpoint.target.pages or endpoint.target.repository, endpoint.typed)


@lru_cache(maxsize=4096)
def _project_tools(repository: str, typed: str) -> dict[str, Tool]:
    def extended(tool: Tool) -> Tool:
        if tool.kind not in _FOR_PACKAGES:
            return tool
        twin = _with_packages(replace(tool, name="", listed=True))
        return replace(twin, name=tool.name, listed=tool.listed)

    tools = {name: extended(tool) for name, tool in _repository_tools(repository, typed).items()}
    return tools | {LIST_DEPENDENCIES.name: LIST_DEPENDENCIES}


@lru_cache(maxsize=4096)
def _repository_tools(repository: str, typed: str) -> dict[str, Tool]:
    usual = _named(typed.removesuffix(".git"))
    first = TOOLSETS.get(repository, lambda *tools: tools)(*usual)
    tools = {tool.name: tool for tool in (*first, READ_FILE, COMPARE, CHECK_CODE, *_ALWAYS)}
    for tool in (*usual, *_named(typed)):
        tools.setdefault(tool.name, replace(tool, listed=False))
    return tools


def _named(repo: str) -> tuple[Tool, Tool, Tool]:
    def named(tool: Tool) -> Tool:
        prefix, _, suffix = tool.kind.partition("_")
        return replace(tool, name=tool_name(prefix, repo, suffix))

    return named(FETCH), named(SEARCH_DOCS), named(SEARCH_CODE)
