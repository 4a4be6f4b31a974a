"""MCP over standard input and output, for the one client that started the process.

It greets the client and lists a project's tools before the rest of the platform is imported.
"""

import asyncio
import itertools
import json
from pathlib import Path
from typing import Any, Protocol

from mcp.server.stdio import stdio_server

from gitmcp_gateway.mcp.tool_server import McpContext, instructions_for, tool_server
from gitmcp_gateway.tools.result import ToolResult

PROJECT_TOOLS = Path(__file__).with_name("project_tools.json")
"""Written by `make generate`."""
_FIRST_REPORT, _REPORT_EVERY = 0.25, 1.0


class Session(Protocol):
    """What answers the calls."""

    def tools(self) -> list[dict[str, Any]]: ...

    async def call(self, name: str, arguments: object) -> ToolResult: ...

    def progress(self) -> str: ...


async def serve_stdio(session: "asyncio.Future[Session]", *, has_project: bool) -> None:
    """Returns when the client closes its end. Meanwhile, stray output goes to standard error."""

    async def list_tools(_: McpContext) -> list[dict[str, Any]]:
        if has_project:
            return list(json.loads(PROJECT_TOOLS.read_bytes()))
        return (await asyncio.shield(session)).tools()

    async def call(context: McpContext, name: str, arguments: object) -> ToolResult:
        ready = await asyncio.shield(session)
        reporting = asyncio.create_task(_report_progress(context, ready))
        try:
            return await ready.call(name, arguments)
        finally:
            reporting.cancel()

    server = tool_server(list_tools, call)
    server.instructions = instructions_for(None, has_dependencies=has_project)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _report_progress(context: McpContext, session: Session) -> None:
    """A call may wait for several runs, so what counts up is the number of reports."""
    await asyncio.sleep(_FIRST_REPORT)
    for count in itertools.count(1):
        await context.session.report_progress(count, None, session.progress())
        await asyncio.sleep(_REPORT_EVERY)
