"""An endpoint's one URL: MCP over either transport to a client, and a page to a browser."""

from typing import Any, cast

from litestar import Response, post, route
from litestar.handlers import HTTPRouteHandler
from litestar.response import Stream
from litestar.types import ASGIApp

from gitmcp.errors import no_such_repository
from gitmcp_gateway.access.guard import AccessGuard, AccessRule
from gitmcp_gateway.chat import service
from gitmcp_gateway.endpoints import CHAT, parse_endpoint
from gitmcp_gateway.mcp.legacy_sse import SESSION, LegacySse, wants_stream
from gitmcp_gateway.plain_calls import Handler
from gitmcp_gateway.query.repo_resolver import Asker
from gitmcp_gateway.request_context import AnyRequest, HttpError, context_of
from gitmcp_gateway.services import Services
from gitmcp_gateway.ui import pages


def endpoint_routes(
    services: Services, guard: AccessGuard, sse: LegacySse, handle_mcp: Handler
) -> list[HTTPRouteHandler]:
    @route(
        ["/", "/{rest:path}", "/t/{tenant:str}", "/t/{tenant:str}/{rest:path}"],
        http_method=["GET", "POST", "DELETE"],
        rule=AccessRule.TENANT,
    )
    async def endpoint(request: AnyRequest) -> ASGIApp:
        answer = await dispatch(request)
        if answer is None:
            return cast("ASGIApp", handle_mcp)
        return answer.to_asgi_response(None, request)

    @post(
        ["/api/endpoint", "/t/{tenant:str}/api/endpoint"],
        rule=AccessRule.TENANT,
        is_page_view=True,
        status_code=200,
    )
    async def convert(request: AnyRequest) -> dict[str, Any]:
        return await pages.convert(services, request)

    async def dispatch(request: AnyRequest) -> Response[Any] | Stream | None:
        context = context_of(request)
        path = request.path_params.get("rest", "")
        owner = services.hosts.owner_in(request.headers.get("host", ""))
        found = context.endpoint = parse_endpoint(
            path, owner, request.query_params.get("ref"), services.settings
        )
        if found is None:
            if request.method == "GET" and not path.strip("/"):
                return await pages.home(services, request)
            raise HttpError(
                404, "NoSuchRoute", "Nothing here. An endpoint's path is /owner/repo or /docs."
            )
        if found.target and not services.queries.repos.could_serve(
            Asker(*context.admitted), found.target
        ):
            raise HttpError(
                404, "RepositoryNotFound", str(no_such_repository(found.target.repository))
            )
        if request.method == "POST":
            if SESSION in request.query_params:
                return await sse.message(request)
            in_chat = CHAT in (found.ending, request.query_params.get("view"))
            if in_chat and service.is_conversation(request):
                return await service.answer(services, guard, request)
        elif request.method == "GET":
            if "text/event-stream" not in request.headers.get("accept", ""):
                return await pages.endpoint(services, request)
            if wants_stream(request):
                return sse.stream(request)
        if request.method != "POST":
            # How a stateless server tells a streamable client that it has no stream or session.
            return Response(b"", status_code=405, headers={"Allow": "GET, POST"})
        return None

    return [endpoint, convert]
