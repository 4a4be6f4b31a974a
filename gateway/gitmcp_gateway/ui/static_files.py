"""The pages' style sheet, scripts and icon, from inside the package."""

from typing import cast

from litestar import get
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from gitmcp_gateway.access.guard import AccessRule
from gitmcp_gateway.connections import AnyRequest
from gitmcp_gateway.request_context import HttpError


def static_route() -> HTTPRouteHandler:
    folder = StaticFiles(packages=[("gitmcp_gateway.ui", "static")])  # Litestar's own sends no 304.

    @get("/static/{name:str}", rule=AccessRule.PUBLIC)
    async def static_file(request: AnyRequest) -> ASGIApp:
        try:
            response = await folder.get_response(request.path_params["name"], dict(request.scope))
        except HTTPException:
            raise HttpError(404, "NoSuchRoute", "No such file.") from None
        # Checked on each use, so a script is never older than the page that it runs on.
        response.headers["Cache-Control"] = "no-cache"
        return cast("ASGIApp", response)

    return static_file
