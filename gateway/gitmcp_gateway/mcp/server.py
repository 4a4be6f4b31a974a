"""One stateless MCP server for every URL. A request's endpoint decides which tools it sees."""

from typing import Any

import mcp_types as types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError

from gitmcp import __version__
from gitmcp_gateway.access.guard import AccessGuard
from gitmcp_gateway.endpoints import Endpoint
from gitmcp_gateway.observability.recorder import CallRecorder
from gitmcp_gateway.request_context import HttpError, context_of
from gitmcp_gateway.tools.dispatch import CallTool, ToolResult, UnknownTool, describe_tools

_READ_ONLY = types.ToolAnnotations(read_only_hint=True)

McpContext = ServerRequestContext[Any, Any]


def session_manager(
    call_tool: CallTool, guard: AccessGuard, recorder: CallRecorder
) -> StreamableHTTPSessionManager:
    async def on_list(mcp_context: McpContext, _: object) -> types.ListToolsResult:
        described = describe_tools(_endpoint(mcp_context))
        return types.ListToolsResult(
            tools=[types.Tool(**t, annotations=_READ_ONLY) for t in described]
        )

    async def on_call(
        mcp_context: McpContext, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        context = context_of(mcp_context.request)
        try:
            result = await call_tool(context, call.name, call.arguments or {})
            await guard.recheck(context)
        except UnknownTool as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        except HttpError as refusal:
            recorder.refused(context, refusal)
            result = ToolResult(str(refusal), failed=True)
        context.extra = result.extra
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
    server.middleware.append(_per_endpoint)
    return StreamableHTTPSessionManager(server, stateless=True, json_response=True)


async def _per_endpoint(ctx: McpContext, call_next: CallNext) -> HandlerResult:
    result = await call_next(ctx)
    if not isinstance(result, dict):
        return result
    if ctx.method not in ("initialize", "server/discover"):
        return {**result, **context_of(ctx.request).extra}
    target = _endpoint(ctx).target
    subject = target.repository if target else "many repositories"
    return result | {
        "instructions": f"Current docs and code of {subject}. "
        "Search here before relying on a remembered API, and pass the version in use as ref. "
        "Give each search 2 other phrasings in also, which finds far more than one query does."
    }


def _endpoint(mcp_context: McpContext) -> Endpoint:
    endpoint = context_of(mcp_context.request).endpoint
    assert endpoint is not None
    return endpoint
