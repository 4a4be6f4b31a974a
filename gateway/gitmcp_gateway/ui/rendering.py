"""From a template to a response that a browser treats strictly."""

import time
from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from litestar import Response

from gitmcp import __version__

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    # A page depends on the caller's key, and shares its URL with MCP.
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def ago(moment: float) -> str:
    elapsed = time.time() - moment
    for unit, seconds in _UNITS:
        if (count := int(elapsed // seconds)) > 0:
            return f"{count} {unit}{'s' if count > 1 else ''} ago"
    return "just now"


_TEMPLATES = Environment(
    loader=PackageLoader("gitmcp_gateway.ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters["ago"] = ago
_TEMPLATES.globals["version"] = __version__


def render(
    template: str, *, status: int = 200, headers: Mapping[str, str] | None = None, **values: Any
) -> Response[str]:
    return Response(
        _TEMPLATES.get_template(template).render(values),
        status_code=status,
        media_type="text/html",
        headers={**(headers or {}), **_HEADERS},
    )
