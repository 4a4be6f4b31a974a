"""Health, readiness and metrics."""

from litestar import Response, get
from litestar.handlers import HTTPRouteHandler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from gitmcp_gateway.access.guard import Rule
from gitmcp_gateway.request_context import Refusal
from gitmcp_gateway.services import Services


def probe_routes(services: Services) -> list[HTTPRouteHandler]:
    @get("/healthz", rule=Rule.PROBE)
    async def healthz() -> str:
        return "ok"

    @get("/readyz", rule=Rule.PROBE)
    async def readyz() -> Response[str]:
        return Response("ok") if services.is_ready() else Response("not ready", status_code=503)

    @get("/metrics", rule=Rule.PUBLIC, sync_to_thread=True)
    def metrics() -> Response[bytes]:
        if services.settings.metrics_port is not None:
            raise Refusal(404, "NoSuchRoute", "Metrics are on a port of their own.")
        body = generate_latest(services.witness.registry)
        return Response(body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    return [healthz, readyz, metrics]
