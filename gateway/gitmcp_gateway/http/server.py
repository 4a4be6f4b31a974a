"""Serving the application on uvicorn until a signal, then finishing the calls in flight."""

import asyncio
import gc
import resource
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from litestar import Litestar
from prometheus_client import CollectorRegistry, Gauge

from gitmcp.control.work_requests import WorkRequestQueue
from gitmcp.telemetry.metrics import serve_metrics
from gitmcp_gateway.access.hosts import HostRules
from gitmcp_gateway.health import Health
from gitmcp_gateway.http.app import create_app
from gitmcp_gateway.http.header_limits import BoundedHeadProtocol
from gitmcp_gateway.http.listener import url_of
from gitmcp_gateway.http.middleware.context import with_context
from gitmcp_gateway.observability.audit_log import AuditLog
from gitmcp_gateway.observability.recorder import CallRecorder
from gitmcp_gateway.query.backend import Backend

_SECONDS_TO_FINISH = 20
_OPEN_FILES = 10_240
_OBJECTS_BETWEEN_COLLECTIONS = 10_000
"""At the usual 700, waiting calls grow old enough to bring on full collections, which stop all."""


async def serve_http(
    listener: socket.socket,
    backend: Backend,
    work_requests: WorkRequestQueue,
    audit: AuditLog,
    registry: CollectorRegistry,
    health: Health,
) -> None:
    settings = backend.settings
    hosts = HostRules(settings, url_of(listener))
    app = create_app(backend, work_requests, CallRecorder(audit, registry), hosts, health)
    meaning = "Since this gateway's copy of the catalog was last known to be current."
    Gauge("gitmcp_catalog_age_seconds", meaning, registry=registry).set_function(health.catalog_age)
    meaning = "Since the rules of access that this gateway applies were last confirmed."
    Gauge("gitmcp_access_age_seconds", meaning, registry=registry).set_function(health.access_age)
    serve_metrics(registry, settings.host, settings.metrics_port)
    _allow_many_files()
    # SQLite gives up Python's lock at each row, and by default would wait 5 ms to get it back.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # What is imported never becomes garbage, and walking it pauses every call.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    backend.model.start()
    await _Server(app, health.stopping).serve([listener])


def _allow_many_files() -> None:
    """Each connection and open snapshot takes descriptors, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 < soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class _Server(uvicorn.Server):
    def __init__(self, app: Litestar, stopping: asyncio.Event) -> None:
        self._stopping = stopping
        config = uvicorn.Config(
            with_context(app),
            interface="asgi3",
            http=BoundedHeadProtocol,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn's own raises the signal again afterwards, which would cut our clean-up short."""

        def stop(number: int) -> None:
            self._stopping.set()
            self.handle_exit(number, None)

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        yield
