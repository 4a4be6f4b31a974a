"""The limit on requests without a valid credential, which no tenant's limit counts."""

import math
import time
from dataclasses import dataclass

from cachetools import TTLCache

from gitmcp_gateway.access.rate_limit import WINDOW
from gitmcp_gateway.request_context import HttpError

_ADDRESSES = 100_000


@dataclass
class _Window:
    ends: float
    requests: int = 0


class Throttled(HttpError):
    """The 429 for an address. Only the first of each minute is audited."""

    def __init__(self, limit: int, retry_after: int, *, is_first: bool) -> None:
        super().__init__(
            429,
            "AddressRateLimit",
            f"This address has sent over {limit:,} requests without a valid key or token within "
            f"a minute. Send a valid one, or try again in {retry_after} s.",
            {"Retry-After": str(retry_after), "X-RateLimit-Scope": "address"},
        )
        self.is_audited = is_first


class AddressRateLimiter:
    """Each gateway counts by itself, so that a flood costs Redis nothing."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._windows: TTLCache[str, _Window] = TTLCache(_ADDRESSES, WINDOW)

    def count(self, address: str) -> Throttled | None:
        now = time.monotonic()
        window = self._windows.setdefault(address, _Window(now + WINDOW))
        window.requests += 1
        if window.requests <= self._limit:
            return None
        retry_after = max(1, math.ceil(window.ends - now))
        return Throttled(self._limit, retry_after, is_first=window.requests == self._limit + 1)
