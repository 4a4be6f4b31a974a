"""Health, readiness and metrics."""

from litestar import Response, get
from litestar.handlers import HTTPRouteHandler
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from gitmcp.settings import Settings
from gitmcp_gateway.access.guard import AccessRule
from gitmcp_gateway.health import Health
from gitmcp_gateway.request_context import HttpError


def probe_routes(
    settings: Settings, health: Health, registry: CollectorRegistry
) -> list[HTTPRouteHandler]:
    @get("/healthz", rule=AccessRule.PROBE)
    async def healthz() -> str:
        return "ok"

    @get("/readyz", rule=AccessRule.PROBE)
    async def readyz() -> Response[str]:
        return Response("ok") if health.is_ready() else Response("not ready", status_code=503)

    @get("/metrics", rule=AccessRule.PUBLIC, sync_to_thread=True)
    def metrics() -> Response[bytes]:
        if settings.metrics_port is not None:
            raise HttpError(404, "NoSuchRoute", "Metrics are on a port of their own.")
        body = generate_latest(registry)
        return Response(body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    return [healthz, readyz, metrics]
