"""The SDK's server with our tools, for any transport."""

from collections.abc import Awaitable, Callable
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from gitmcp import __version__
from gitmcp_gateway.tools.result import ToolResult, UnknownTool

_READ_ONLY = types.ToolAnnotations(read_only_hint=True)

McpContext = ServerRequestContext[Any, Any]


def tool_server(
    list_tools: Callable[[McpContext], Awaitable[list[dict[str, Any]]]],
    call_tool: Callable[[McpContext, str, object], Awaitable[ToolResult]],
) -> Server[Any]:
    async def on_list(context: McpContext, _: object) -> types.ListToolsResult:
        described = await list_tools(context)
        return types.ListToolsResult(
            tools=[types.Tool(**t, annotations=_READ_ONLY) for t in described]
        )

    async def on_call(
        context: McpContext, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            result = await call_tool(context, call.name, call.arguments or {})
        except UnknownTool as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        return types.CallToolResult(
            content=[types.TextContent(text=result.text)], is_error=result.failed
        )

    server: Server[Any] = Server(
        "GitMCP Platform",
        version=__version__,
        on_list_tools=on_list,
        on_call_tool=on_call,
        get_tool_input_schema=lambda name: None,  # Or each call would also list the tools.
    )
    server.middleware.clear()  # The SDK's own only makes spans, named by whatever a caller sent.
    return server


def instructions_for(repository: str | None, *, has_dependencies: bool) -> str:
    subject, version = repository or "many repositories", "pass the version in use as ref"
    if has_dependencies:
        subject = f"{repository or 'this project'}, and of its dependencies as locked"
        version = "pass the library's name as package. Run check_code on what you write"
    return (
        f"Current docs and code of {subject}. "
        f"Search here before relying on a remembered API, and {version}. "
        "Give each search 2 other phrasings in also, which finds far more than one query does."
    )
