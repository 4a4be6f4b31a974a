"""The pages' style sheet, scripts and icon, from inside the package."""

import hashlib
from importlib.resources import files

from litestar import Response, get
from litestar.handlers import HTTPRouteHandler

from gitmcp_gateway.access.guard import AccessRule
from gitmcp_gateway.request_context import AnyRequest, HttpError

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def asset_route() -> HTTPRouteHandler:
    # Read once, so that no name from a request ever reaches the file system.
    contents = {
        file.name: file.read_bytes()
        for file in (files("gitmcp_gateway.ui") / "static").iterdir()
        if file.name.rpartition(".")[2] in _MEDIA_TYPES
    }
    tags = {name: f'"{hashlib.sha256(body).hexdigest()[:16]}"' for name, body in contents.items()}

    @get("/static/{name:str}", rule=AccessRule.PUBLIC)
    async def asset(request: AnyRequest) -> Response[bytes]:
        name = request.path_params["name"]
        if name not in contents:
            raise HttpError(404, "NoSuchRoute", "No such file.")
        # Checked on each use, so a script is never older than the page that it runs on.
        headers = {"ETag": tags[name], "Cache-Control": "no-cache"}
        if tags[name] in request.headers.get("if-none-match", ""):
            return Response(b"", status_code=304, headers=headers)
        media_type = _MEDIA_TYPES[name.rpartition(".")[2]]
        return Response(contents[name], media_type=media_type, headers=headers)

    return asset
