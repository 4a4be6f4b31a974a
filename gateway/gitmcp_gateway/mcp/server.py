"""One stateless MCP server for every URL. A request's endpoint decides which tools it sees."""

from typing import Any

from mcp.server.context import CallNext, HandlerResult
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from gitmcp_gateway.access.guard import AccessGuard
from gitmcp_gateway.endpoints import Endpoint
from gitmcp_gateway.mcp.tool_server import McpContext, instructions_for, tool_server
from gitmcp_gateway.observability.recorder import CallRecorder
from gitmcp_gateway.request_context import HttpError, context_of
from gitmcp_gateway.tools.dispatch import CallTool, describe_tools
from gitmcp_gateway.tools.result import ToolResult


def session_manager(
    call_tool: CallTool, guard: AccessGuard, recorder: CallRecorder
) -> StreamableHTTPSessionManager:
    async def guarded_call(mcp_context: McpContext, name: str, arguments: object) -> ToolResult:
        context = context_of(mcp_context.request)
        try:
            result = await call_tool(context, name, arguments)
            await guard.recheck(context)
        except HttpError as refusal:
            recorder.refused(context, refusal)
            result = ToolResult(str(refusal), failed=True)
        context.extra = result.extra
        return result

    async def list_tools(mcp_context: McpContext) -> list[dict[str, Any]]:
        return describe_tools(_endpoint(mcp_context))

    server = tool_server(list_tools, guarded_call)
    server.middleware.append(_per_endpoint)
    return StreamableHTTPSessionManager(server, stateless=True, json_response=True)


async def _per_endpoint(ctx: McpContext, call_next: CallNext) -> HandlerResult:
    result = await call_next(ctx)
    if not isinstance(result, dict):
        return result
    if ctx.method not in ("initialize", "server/discover"):
        return {**result, **context_of(ctx.request).extra}
    endpoint = _endpoint(ctx)
    repository = endpoint.target.repository if endpoint.target else None
    instructions = instructions_for(repository, has_dependencies=endpoint.has_dependencies)
    return result | {"instructions": instructions}


def _endpoint(mcp_context: McpContext) -> Endpoint:
    endpoint = context_of(mcp_context.request).endpoint
    assert endpoint is not None
    return endpoint
