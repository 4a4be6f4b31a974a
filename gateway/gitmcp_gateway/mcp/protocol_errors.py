"""Auditing the JSON-RPC messages that the SDK rejects before any tool sees them."""

import json
from collections.abc import MutableMapping
from typing import Any

import mcp_types as types

from gitmcp_gateway.observability.recorder import CallRecorder
from gitmcp_gateway.request_context import AsgiHandler, HttpError, context_in

_REASONS = {
    types.PARSE_ERROR: "ParseError",
    types.METHOD_NOT_FOUND: "UnknownMethod",
    types.INVALID_PARAMS: "InvalidParams",
}


def with_audited_errors(handler: AsgiHandler, recorder: CallRecorder) -> AsgiHandler:
    async def handle(scope: Any, receive: Any, send: Any) -> None:
        context, status = context_in(scope), 200

        async def observe(message: MutableMapping[str, Any]) -> None:
            nonlocal status
            status = message.get("status", status)
            if message["type"] == "http.response.body" and not context.audited:
                code = _error_code(message.get("body", b""))
                if code or status >= 400:
                    reason = _REASONS.get(code, "InvalidRequest")
                    recorder.refused(context, HttpError(status, reason, ""))
            await send(message)

        await handler(scope, receive, observe)

    return handle


def _error_code(body: bytes) -> int:
    try:
        return int(json.loads(body)["error"]["code"])
    except (ValueError, LookupError, TypeError):
        return 0
