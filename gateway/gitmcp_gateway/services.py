"""What the routes share."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from gitmcp.catalog.memory import Catalog
from gitmcp.settings import Settings
from gitmcp_gateway.access.hosts import HostRules
from gitmcp_gateway.access.rate_limit import RateLimiter
from gitmcp_gateway.observability.recorder import CallRecorder
from gitmcp_gateway.query.backend import Backend
from gitmcp_gateway.query.service import QueryService
from gitmcp_gateway.request_context import Connection


@dataclass(frozen=True)
class Services:
    backend: Backend
    queries: QueryService
    recorder: CallRecorder
    limiter: RateLimiter
    hosts: HostRules
    own_url: str
    """The public URL, or else the address that is listened on."""
    is_ready: Callable[[], bool]
    catalog_age: Callable[[], float]
    access_age: Callable[[], float] = lambda: 0
    """Seconds since the tenants' rules were confirmed: by an operator, or by the manifests."""
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    """Set on a signal, so that streams end and let the server stop."""

    @property
    def settings(self) -> Settings:
        return self.backend.settings

    @property
    def catalog(self) -> Catalog:
        return self.backend.catalog

    def base_url(self, connection: Connection) -> str:
        """For links. Without a public URL, the caller's Host, which has been checked."""
        if self.settings.public_url:
            return self.settings.public_url
        host = connection.headers.get("host", "")
        owner = self.hosts.owner_in(host)
        return f"{connection.scope['scheme']}://{host[len(owner) + 1 :] if owner else host}"
