"""Middleware that opens a request's span."""

import re

from litestar.types import ASGIApp, Receive, Scope, Send
from opentelemetry.trace import SpanKind

from gitmcp.telemetry.tracing import span
from gitmcp_gateway.request_context import context_in

_PROBES = ("/healthz", "/readyz", "/metrics")
_TRACE_IN_BODY = re.compile(rb'"traceparent"\s*:\s*"([0-9a-f-]{55})"')


def with_tracing(app: ASGIApp) -> ASGIApp:
    async def traced(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in _PROBES:
            return await app(scope, receive, send)
        context = context_in(scope)
        # MCP carries a trace in the message itself, which a client may use in place of the header.
        in_body = _TRACE_IN_BODY.search(context.body)
        parent = in_body[1] if in_body else dict(scope["headers"]).get(b"traceparent", b"")
        method = {"http.request.method": str(scope.get("method"))}
        with span("request", method, parent.decode("latin-1"), SpanKind.SERVER) as current:
            if trace_id := current.get_span_context().trace_id:
                context.trace_id = f"{trace_id:032x}"
            return await app(scope, receive, send)

    return traced
