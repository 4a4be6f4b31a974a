"""Exporting over OTLP, as the standard `OTEL_*` variables set it up."""

import logging
import os
import threading
from importlib import import_module
from typing import Any

from gitmcp import __version__

_SECONDS_TO_FLUSH = 3
_EXPORTERS = {
    "TRACES": ("trace_exporter", "OTLPSpanExporter"),
    "LOGS": ("_log_exporter", "OTLPLogExporter"),
}


def is_exported(signal: str) -> bool:
    """`signal` is TRACES or LOGS."""
    if os.getenv("OTEL_SDK_DISABLED", "").lower() == "true":
        return False
    endpoints = (f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
    exporter = os.getenv(f"OTEL_{signal}_EXPORTER")
    return exporter == "otlp" or (not exporter and any(map(os.getenv, endpoints)))


def new_exporter(signal: str) -> Any:
    """Imported late, since the SDK takes long to load and most servers export nothing."""
    names = (f"OTEL_EXPORTER_OTLP_{signal}_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
    protocol = "grpc" if next(filter(None, map(os.getenv, names)), "") == "grpc" else "http"
    module, exporter = _EXPORTERS[signal]
    logging.getLogger("opentelemetry").setLevel(logging.ERROR)  # Or each retry is a log line.
    return getattr(
        import_module(f"opentelemetry.exporter.otlp.proto.{protocol}.{module}"), exporter
    )()


def resource_of(service: str) -> Any:
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource

    ours = Resource.create({"service.name": service, "service.version": __version__})
    return ours.merge(OTELResourceDetector().detect())


def shut_down(provider: Any) -> None:
    """Sends what is waiting, but lets no dead collector hold up the exit."""
    flushing = threading.Thread(target=provider.shutdown, daemon=True)
    flushing.start()
    flushing.join(_SECONDS_TO_FLUSH)
