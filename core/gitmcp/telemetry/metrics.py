"""The Prometheus registry, and its port."""

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client import disable_created_metrics as _disable_created_metrics

from gitmcp.errors import InvalidInput

NO_TENANT = "(none)"


def new_registry() -> CollectorRegistry:
    _disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    return registry


def serve_metrics(registry: CollectorRegistry, host: str, port: int | None) -> None:
    """On a port of their own, if one is set. It answers on every path, `/healthz` included."""
    if port is not None:
        try:
            start_http_server(port, host, registry)
        except OSError as error:
            raise InvalidInput(
                f"Cannot serve metrics on port {port}: {error.strerror}. "
                "Change GITMCP_METRICS_PORT."
            ) from None
