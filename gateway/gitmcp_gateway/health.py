"""How current this gateway is, and whether it is stopping."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Health:
    """What the probes report, and what the guard closes access by. Ages are in seconds."""

    is_ready: Callable[[], bool]
    catalog_age: Callable[[], float] = lambda: 0
    access_age: Callable[[], float] = lambda: 0
    """Since the tenants' rules were confirmed: by an operator, or by the manifests."""
    is_operator_silent: Callable[[], bool] = lambda: False
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    """Set on a signal, so that streams end and let the server stop."""
