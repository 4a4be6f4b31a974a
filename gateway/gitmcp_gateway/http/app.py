"""The Litestar application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from litestar import Litestar, Response
from litestar.exceptions import HTTPException

from gitmcp_gateway.access.guard import AccessGuard
from gitmcp_gateway.http.middleware.request_limits import RequestLimitsMiddleware
from gitmcp_gateway.http.middleware.tracing import with_tracing
from gitmcp_gateway.http.routes.endpoint import endpoint_routes
from gitmcp_gateway.http.routes.oauth import oauth_routes
from gitmcp_gateway.http.routes.probes import probe_routes
from gitmcp_gateway.http.routes.status import status_routes
from gitmcp_gateway.http.routes.webhooks import webhook_routes
from gitmcp_gateway.mcp.legacy_sse import LegacySse
from gitmcp_gateway.mcp.protocol_errors import with_audited_errors
from gitmcp_gateway.mcp.server import session_manager
from gitmcp_gateway.plain_calls import with_plain_calls
from gitmcp_gateway.request_context import AnyRequest, HttpError, context_of
from gitmcp_gateway.services import Services
from gitmcp_gateway.ui import pages
from gitmcp_gateway.ui.static_files import asset_route

_HOUSEKEEPING_EVERY = 1.0


def create_app(services: Services) -> Litestar:
    guard = AccessGuard(services)
    sessions = session_manager(services, guard)
    handle_mcp = with_audited_errors(
        with_plain_calls(sessions.app, sessions.handle_request), services.recorder
    )
    sse = LegacySse(services, guard, handle_mcp)

    def refuse(request: AnyRequest, error: Exception) -> Response[Any]:
        if isinstance(error, HTTPException):
            reason = "NoSuchRoute" if error.status_code in (404, 405) else "BadRequest"
            error = HttpError(error.status_code, reason, error.detail, error.headers)
        assert isinstance(error, HttpError)
        error = guard.throttle(context_of(request), error)
        services.recorder.refused(context_of(request), error)
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            return pages.refusal(services, request, error)
        return Response(error.body, status_code=error.status, headers=error.headers)

    async def housekeeping() -> None:
        while True:
            await asyncio.sleep(_HOUSEKEEPING_EVERY)
            services.queries.close_unpublished()
            await services.backend.usage.sync()

    @asynccontextmanager
    async def lifespan(_: Litestar) -> AsyncIterator[None]:
        async with sessions.run(), asyncio.TaskGroup() as tasks:
            background = [tasks.create_task(sse.relay.listen()), tasks.create_task(housekeeping())]
            yield
            for task in background:
                task.cancel()
        await services.backend.usage.sync()

    return Litestar(
        [
            *probe_routes(services),
            *status_routes(services),
            *oauth_routes(services),
            *webhook_routes(services),
            asset_route(),
            *endpoint_routes(services, guard, sse, handle_mcp),
        ],
        middleware=[RequestLimitsMiddleware(services), with_tracing],
        guards=[guard.check],
        exception_handlers={HttpError: refuse, HTTPException: refuse},
        lifespan=[lifespan],
        openapi_config=None,
        logging_config=None,
    )
