"""Passing a tool call straight to the SDK's server.

For revisions before 2026-07-28, the SDK's transport builds streams and tasks for each request,
which costs more than a cached reply does. A well-formed tool call needs none of them. Everything
else, every malformed request included, is still the transport's.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import anyio
import mcp_types as types
from mcp.server.connection import Connection
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_one
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.jsonrpc_dispatcher import handler_exception_to_error_data
from mcp.shared.message import MessageMetadata, ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import Response

from gitmcp_gateway.request_context import context_of

Handler = Callable[[Any, Any, Any], Awaitable[None]]

_TRANSPORT = TransportContext(kind="streamable-http", can_send_request=False)


def with_plain_calls(server: Server[Any], transport: Handler) -> Handler:
    async def handle(scope: Any, receive: Any, send: Any) -> None:
        request = Request(scope)
        revision = request.headers.get("mcp-protocol-version", types.DEFAULT_NEGOTIATED_VERSION)
        call = _tool_call_in(request) if revision in HANDSHAKE_PROTOCOL_VERSIONS else None
        if call is None:
            await transport(scope, receive, send)
            return
        reply = await _answer(server, call, request, revision)
        body = reply.model_dump_json(by_alias=True, exclude_unset=True)
        await Response(body, media_type="application/json")(scope, receive, send)

    return handle


def _tool_call_in(request: Request) -> types.JSONRPCRequest | None:
    if request.headers.get("content-type") != "application/json":
        return None
    try:
        message = types.JSONRPCRequest.model_validate_json(context_of(request).body, by_name=False)
    except ValidationError:
        return None
    return message if message.method == "tools/call" else None


async def _answer(
    server: Server[Any], call: types.JSONRPCRequest, request: Request, revision: str
) -> types.JSONRPCResponse | types.JSONRPCError:
    exchange = _Exchange(call.id, ServerMessageMetadata(request_context=request))
    connection = Connection.from_envelope(revision, None, None)
    try:
        result = await serve_one(
            server, exchange, call.method, call.params, connection=connection, lifespan_state=None
        )
    except Exception as error:
        if (data := handler_exception_to_error_data(error)) is None:
            raise
        return types.JSONRPCError(jsonrpc="2.0", id=call.id, error=data)
    return types.JSONRPCResponse(jsonrpc="2.0", id=call.id, result=result)


@dataclass
class _Exchange:
    """The SDK's `DispatchContext`, for a reply that carries nothing but its result."""

    request_id: types.RequestId | None
    message_metadata: MessageMetadata
    transport: TransportContext = _TRANSPORT
    can_send_request: bool = False
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)

    async def send_raw_request(self, method: str, params: Any, opts: Any = None) -> NoReturn:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Any, opts: Any = None) -> None:
        pass

    async def progress(
        self, progress: float, total: float | None = None, message: str | None = None
    ) -> None:
        pass
