"""Middleware that reads a request's body within its route's limits, and sheds load."""

import asyncio
import re
from collections import Counter
from typing import Any, cast

from litestar.types import ASGIApp, Receive, Scope, Send

from gitmcp.resources.common import DEFAULT_TENANT
from gitmcp_gateway.observability.audit_log import AuditLog
from gitmcp_gateway.request_context import HttpError, context_in

MAX_BODY = 1_000_000
MAX_NESTING = 64
SECONDS_FOR_A_BODY = 20
_BODIES_HELD = 128_000_000

_JSON_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)


class RequestLimitsMiddleware:
    """A route that sets `max_body` takes that much, and parses it within limits of its own."""

    def __init__(self, max_calls: int, audit: AuditLog) -> None:
        self._max_calls, self._audit = max_calls, audit
        self._in_flight: Counter[str] = Counter()
        self._bytes_held = 0

    def __call__(self, app: ASGIApp) -> ASGIApp:
        async def limited(scope: Scope, receive: Receive, send: Send) -> None:
            if scope.get("method") == "POST":
                await self._post(app, scope, receive, send)
            else:
                await app(scope, receive, send)

        return limited

    async def _post(self, app: ASGIApp, scope: Scope, receive: Any, send: Send) -> None:
        own_limit = scope["route_handler"].opt.get("max_body")
        body = context_in(scope).body = await self._read_body(scope, receive, own_limit or MAX_BODY)
        if not own_limit and _nests_too_deeply(body):
            raise HttpError(
                400, "TooDeep", f"The request nests more than {MAX_NESTING} levels deep."
            )
        tenant = scope["path_params"].get("tenant", DEFAULT_TENANT).lower()
        self._shed_if_busy(tenant)
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Any:
            return unread.pop() if unread else await receive()

        self._in_flight[tenant] += 1
        try:
            await app(scope, cast("Receive", replay), send)
        finally:
            self._in_flight[tenant] -= 1
            if not self._in_flight[tenant]:
                del self._in_flight[tenant]

    def _shed_if_busy(self, tenant: str) -> None:
        limit = self._max_calls
        if self._audit.is_stuck:
            raise HttpError(
                503, "AuditStuck", "The audit log cannot be written.", {"Retry-After": "30"}
            )
        if self._in_flight.total() >= limit or self._in_flight[tenant] >= max(1, limit // 2):
            raise _overloaded()

    async def _read_body(self, scope: Scope, receive: Any, limit: int) -> bytes:
        too_large = HttpError(413, "TooLarge", f"The request is larger than {limit:,} bytes.")
        if int(dict(scope["headers"]).get(b"content-length", b"0")) > limit:
            raise too_large
        body = bytearray()
        try:
            async with asyncio.timeout(SECONDS_FOR_A_BODY):
                while True:
                    message = await receive()
                    body += (part := message.get("body", b""))
                    self._bytes_held += len(part)
                    if len(body) > limit:
                        raise too_large
                    if not message.get("more_body"):
                        return bytes(body)
                    if self._bytes_held > _BODIES_HELD:
                        raise _overloaded()
        except TimeoutError:
            raise HttpError(
                408, "TooSlow", f"The request took more than {SECONDS_FOR_A_BODY} s to arrive."
            ) from None
        finally:
            self._bytes_held -= len(body)


def _overloaded() -> HttpError:
    return HttpError(
        503, "Overloaded", "The server is busy. Try again in a moment.", {"Retry-After": "1"}
    )


def _nests_too_deeply(body: bytes) -> bool:
    if body.count(b"[") + body.count(b"{") <= MAX_NESTING:
        return False
    depth = 0
    for bracket in re.sub(rb"[^][{}]+", b"", _JSON_STRING.sub(b"", body)):
        depth += 1 if bracket in b"[{" else -1
        if depth > MAX_NESTING:
            return True
    return False
