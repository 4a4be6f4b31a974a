"""The Litestar application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from litestar import Litestar, Response
from litestar.exceptions import HTTPException

from gitmcp_gateway.access.guard import Gate
from gitmcp_gateway.http.middleware.request_limits import RequestLimits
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
from gitmcp_gateway.request_context import AnyRequest, Refusal, visit_of
from gitmcp_gateway.services import Services
from gitmcp_gateway.ui import pages
from gitmcp_gateway.ui.static_files import asset_route

_HOUSEKEEPING_EVERY = 1.0


def create_app(services: Services) -> Litestar:
    gate = Gate(services)
    sessions = session_manager(services, gate)
    handle_mcp = with_audited_errors(
        with_plain_calls(sessions.app, sessions.handle_request), services.witness
    )
    sse = LegacySse(services, gate, handle_mcp)

    def refuse(request: AnyRequest, error: Exception) -> Response[Any]:
        if isinstance(error, HTTPException):
            reason = "NoSuchRoute" if error.status_code in (404, 405) else "BadRequest"
            error = Refusal(error.status_code, reason, error.detail, error.headers)
        assert isinstance(error, Refusal)
        error = gate.throttle(visit_of(request), error)
        services.witness.refused(visit_of(request), error)
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            return pages.refusal(services, request, error)
        return Response(error.body, status_code=error.status, headers=error.headers)

    async def housekeeping() -> None:
        while True:
            await asyncio.sleep(_HOUSEKEEPING_EVERY)
            services.answerer.close_unpublished()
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
            *endpoint_routes(services, gate, sse, handle_mcp),
        ],
        middleware=[RequestLimits(services), with_tracing],
        guards=[gate.check],
        exception_handlers={Refusal: refuse, HTTPException: refuse},
        lifespan=[lifespan],
        openapi_config=None,
        logging_config=None,
    )
