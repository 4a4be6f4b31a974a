"""`gitmcp gateway`."""

import asyncio
import math
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import uvloop

from gitmcp import durations
from gitmcp.catalog.replication import CatalogFollower
from gitmcp.control.work_requests import RedisWorkRequestQueue
from gitmcp.redis.connection import RedisConnection
from gitmcp.settings import Settings
from gitmcp.telemetry.logs import log_to_stderr
from gitmcp.telemetry.metrics import new_registry
from gitmcp.telemetry.tracing import tracing
from gitmcp_gateway.health import Health
from gitmcp_gateway.http.listener import listen, url_of
from gitmcp_gateway.http.server import serve_http
from gitmcp_gateway.observability.audit_log import AuditLog
from gitmcp_gateway.query.backend import THREADS, Backend

_LONGEST_SILENCE = 45
"""Of the operator, before replies say so. A standby takes over well within it."""


def gateway(settings: Settings) -> None:
    log_to_stderr()
    redis = RedisConnection.required(settings)
    with (
        listen(settings.host, settings.port) as listener,
        closing(AuditLog(settings)) as audit,
        tracing("gitmcp-gateway"),
    ):
        print(f"Listening on {url_of(listener)}", flush=True)
        uvloop.run(_run(listener, Backend.open(settings, redis), redis, audit))


async def _run(
    listener: socket.socket, backend: Backend, redis: RedisConnection, audit: AuditLog
) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    follower = CatalogFollower(backend.catalog, redis)
    silence = min(_LONGEST_SILENCE, durations.seconds(backend.settings.access_max_age))
    async with asyncio.TaskGroup() as tasks:
        following = tasks.create_task(follower.run())
        try:
            await serve_http(
                listener,
                backend,
                RedisWorkRequestQueue(redis),
                audit,
                new_registry(),
                Health(
                    # Once it has had a catalog it stays ready: every replica loses Redis together.
                    is_ready=lambda: follower.age < math.inf and backend.model.settled,
                    catalog_age=lambda: follower.age,
                    access_age=lambda: follower.access_age,
                    is_operator_silent=lambda: follower.access_age > silence,
                ),
            )
        finally:
            following.cancel()
    backend.store.close()
