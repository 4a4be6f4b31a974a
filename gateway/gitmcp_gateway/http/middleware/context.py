"""What every request meets before it is routed: a record of its own, and CORS."""

import time
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from gitmcp_gateway.request_context import SCOPE_KEY, RequestContext
from gitmcp_gateway.services import Services

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_EXPOSED = b"WWW-Authenticate, Retry-After, MCP-Protocol-Version"


class ContextMiddleware:
    def __init__(self, app: Callable[..., Awaitable[None]], services: Services) -> None:
        self._app, self._services = app, services

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        scheme, _, token = headers.get(b"authorization", "").partition(" ")
        context = scope[SCOPE_KEY] = RequestContext(
            time.perf_counter(), (scope.get("client") or [""])[0]
        )
        context.token = token.strip() if scheme.lower() == "bearer" else ""
        send = self._with_headers(send, headers)
        if scope["method"] == "OPTIONS":
            await send(
                {"type": "http.response.start", "status": 204, "headers": _preflight(headers)}
            )
            return await send({"type": "http.response.body", "body": b""})
        if scope["method"] == "POST":
            # Replies are always JSON, whatever else a client says that it accepts.
            others = [header for header in scope["headers"] if header[0] != b"accept"]
            scope["headers"] = [*others, (b"accept", b"application/json, text/event-stream")]
        return await self._app(scope, receive, send)

    def _with_headers(self, send: Send, headers: dict[bytes, str]) -> Send:
        added = [(b"x-content-type-options", b"nosniff")]
        origin = headers.get(b"origin")
        if origin and self._services.hosts.allows_origin(origin, headers.get(b"host", "")):
            added += [
                (b"access-control-allow-origin", origin.encode("latin-1")),
                (b"access-control-expose-headers", _EXPOSED),
                (b"vary", b"Origin"),
            ]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = list(message.get("headers", ()))
                names = {name.lower() for name, _ in own}
                message["headers"] = own + [header for header in added if header[0] not in names]
            await send(message)

        return send_with_headers


def _preflight(headers: dict[bytes, str]) -> list[tuple[bytes, bytes]]:
    """These count for nothing in a browser unless the origin was allowed too."""
    asked = headers.get(b"access-control-request-headers", "*")
    return [
        (b"access-control-allow-methods", b"GET, POST, OPTIONS"),
        (b"access-control-allow-headers", asked.encode("latin-1")),
        (b"access-control-max-age", b"3600"),
    ]
