"""Middleware that gives each request its `RequestContext`."""

import time
from collections.abc import MutableMapping
from typing import Any

from gitmcp_gateway.request_context import SCOPE_KEY, AsgiHandler, RequestContext

Message = MutableMapping[str, Any]


def with_context(app: AsgiHandler) -> AsgiHandler:
    """Outside Litestar, so that a request that matches no route has one too."""

    async def handle(scope: Message, receive: Any, send: Any) -> None:
        if scope["type"] == "http":
            authorization = dict(scope["headers"]).get(b"authorization", b"").decode("latin-1")
            scheme, _, token = authorization.partition(" ")
            context = RequestContext(time.perf_counter(), (scope.get("client") or [""])[0])
            context.token = token.strip() if scheme.lower() == "bearer" else ""
            scope[SCOPE_KEY] = context
        if scope.get("method") == "POST":
            # Replies are always JSON, whatever else a client says that it accepts.
            others = [header for header in scope["headers"] if header[0] != b"accept"]
            scope["headers"] = [*others, (b"accept", b"application/json, text/event-stream")]
        await app(scope, receive, send)

    return handle
