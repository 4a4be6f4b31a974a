"""Health, readiness and metrics."""

from litestar import Response, get
from litestar.handlers import HTTPRouteHandler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from gitmcp_gateway.access.guard import AccessRule
from gitmcp_gateway.request_context import HttpError
from gitmcp_gateway.services import Services


def probe_routes(services: Services) -> list[HTTPRouteHandler]:
    @get("/healthz", rule=AccessRule.PROBE)
    async def healthz() -> str:
        return "ok"

    @get("/readyz", rule=AccessRule.PROBE)
    async def readyz() -> Response[str]:
        return Response("ok") if services.is_ready() else Response("not ready", status_code=503)

    @get("/metrics", rule=AccessRule.PUBLIC, sync_to_thread=True)
    def metrics() -> Response[bytes]:
        if services.settings.metrics_port is not None:
            raise HttpError(404, "NoSuchRoute", "Metrics are on a port of their own.")
        body = generate_latest(services.recorder.registry)
        return Response(body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    return [healthz, readyz, metrics]
