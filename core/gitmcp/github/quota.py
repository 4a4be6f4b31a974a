"""The rules of one quota: what is left, and whose it is. No I/O; times are passed in."""

import math
from collections.abc import Mapping

from pydantic import BaseModel

RESERVE = 0.1
"""The part that only the upkeep of declared repositories may spend."""
SECONDARY_WAIT = 60.0
LONGEST_WAIT = 3600.0
_LONGEST_FLIGHT = 15.0


class Quota(BaseModel):
    """One credential's allowance for one window, shared out between tenants."""

    limit: int | None = None
    """None until a reply states one. Some servers never do."""
    remaining: int = 0
    reset: float = 0
    window: float = 3600
    confirmed: bool = False
    """Whether `reset` is GitHub's word, and not our guess."""
    ended: float = 0
    """GitHub's `reset` of the last window that we left."""
    used: dict[str, int] = {}
    held: dict[str, int] = {}
    """What is still kept for each tenant. Nobody else can spend it."""
    drawn: int = 0
    """What has been spent of the reserve."""
    blocked_until: float = 0
    strikes: int = 0

    def spend(
        self, tenant: str, shares: Mapping[str, int], now: float, *, declared: bool
    ) -> float | None:
        """Takes one request, or says when to try again.

        It comes from the tenant's own share, else from what is nobody's, else from the reserve.
        """
        if now < self.blocked_until:
            return self.blocked_until
        if self.limit is None:
            if now >= self.reset:  # Only what may be in flight counts against a first limit.
                self.used, self.reset = {}, now + _LONGEST_FLIGHT
        else:
            if now >= self.reset:
                self._renew()
                self.remaining, self.reset, self.confirmed = self.limit, now + self.window, False
            if self.remaining <= 0:
                return self.reset
            reserve = int(self.limit * RESERVE)
            for_tenants = max(0, self.remaining - max(0, reserve - self.drawn))
            self._hold(shares, self.limit - reserve, for_tenants, now)
            if self.held.get(tenant):
                self.held[tenant] -= 1
            elif for_tenants <= sum(self.held.values()):
                if not declared or self.drawn >= reserve:
                    return min(self.reset, now + self.window / 20)
                self.drawn += 1
            self.remaining -= 1
        self.used[tenant] = self.used.get(tenant, 0) + 1
        return None

    def refund(self, tenant: str) -> None:
        if not self.used.get(tenant):
            return  # It was spent in the window before.
        self.remaining += 1
        self.used[tenant] -= 1
        if self.drawn and not self.held.get(tenant):
            self.drawn -= 1
        elif tenant in self.held:
            self.held[tenant] += 1

    def correct(self, limit: int, remaining: int, reset: float) -> None:
        """GitHub's figures win, but requests in flight are in our count and not yet in theirs."""
        if reset <= self.ended or (self.confirmed and reset < self.reset):
            return  # A late reply from the window before.
        if self.confirmed and reset > self.reset:
            self._renew()
        if limit != self.limit:
            self.held, remaining = {}, max(0, min(remaining, limit - sum(self.used.values())))
        same_window = self.limit == limit and (not self.confirmed or reset == self.reset)
        self.remaining = min(self.remaining, remaining) if same_window else remaining
        self.limit, self.reset, self.confirmed = limit, reset, True

    def block(self, now: float, until: float | None) -> float:
        """After a refusal. With no time given, each in a row waits twice as long."""
        if until is None and now >= self.blocked_until:
            until = now + min(SECONDARY_WAIT * 2**self.strikes, LONGEST_WAIT)
            self.strikes = min(self.strikes + 1, 10)
        self.blocked_until = max(self.blocked_until, min(until or 0, now + LONGEST_WAIT))
        return self.blocked_until

    def _renew(self) -> None:
        self.ended = self.reset if self.confirmed else self.ended
        self.used, self.held, self.drawn = {}, {}, 0

    def _hold(self, shares: Mapping[str, int], whole: int, left: int, now: float) -> None:
        """A share that is not used lapses evenly over the window.

        So a greedy tenant can borrow what an idle one has let pass, and never the rest.
        """
        weights, time_left = sum(shares.values()) or 1, (self.reset - now) / self.window
        held = {}
        for tenant, weight in shares.items():
            share = whole * weight // weights
            unused = max(0, share - self.used.get(tenant, 0))
            held[tenant] = min(self.held.get(tenant, share), unused, math.ceil(share * time_left))
        # What is spent of the credential outside the platform costs each tenant its part.
        total = sum(held.values())
        self.held = held if total <= left else {t: n * left // total for t, n in held.items()}
