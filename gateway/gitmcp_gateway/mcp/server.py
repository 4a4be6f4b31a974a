"""One stateless MCP server for every URL. A request's endpoint decides which tools it sees."""

from typing import Any

import mcp_types as types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError

from gitmcp import __version__
from gitmcp_gateway.access.guard import Gate
from gitmcp_gateway.endpoints import Endpoint
from gitmcp_gateway.request_context import Refusal, visit_of
from gitmcp_gateway.services import Services
from gitmcp_gateway.tools.dispatch import Outcome, UnknownTool, call_tool, describe_tools

_READ_ONLY = types.ToolAnnotations(read_only_hint=True)

Context = ServerRequestContext[Any, Any]


def session_manager(services: Services, gate: Gate) -> StreamableHTTPSessionManager:
    async def on_list(context: Context, _: object) -> types.ListToolsResult:
        described = describe_tools(_endpoint(context))
        return types.ListToolsResult(
            tools=[types.Tool(**t, annotations=_READ_ONLY) for t in described]
        )

    async def on_call(context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        visit = visit_of(context.request)
        try:
            outcome = await call_tool(services, visit, call.name, call.arguments or {})
            await gate.recheck(visit)
        except UnknownTool as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        except Refusal as refusal:
            services.witness.refused(visit, refusal)
            outcome = Outcome(str(refusal), failed=True)
        visit.extra = outcome.extra
        return types.CallToolResult(
            content=[types.TextContent(text=outcome.text)], is_error=outcome.failed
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


async def _per_endpoint(ctx: Context, call_next: CallNext) -> HandlerResult:
    result = await call_next(ctx)
    if not isinstance(result, dict):
        return result
    if ctx.method not in ("initialize", "server/discover"):
        return {**result, **visit_of(ctx.request).extra}
    target = _endpoint(ctx).target
    subject = target.repository if target else "many repositories"
    return result | {
        "instructions": f"Current docs and code of {subject}. "
        "Search here before relying on a remembered API, and pass the version in use as ref."
    }


def _endpoint(context: Context) -> Endpoint:
    endpoint = visit_of(context.request).endpoint
    assert endpoint is not None
    return endpoint
