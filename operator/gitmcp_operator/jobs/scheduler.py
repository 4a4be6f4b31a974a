"""Who may start a Job, when more want to than the cap allows."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol


class Running(Protocol):
    """A Job that holds a slot."""

    @property
    def tenant(self) -> str: ...

    @property
    def slow(self) -> bool: ...


@dataclass(frozen=True)
class SlotRequest:
    """A repository's wait for a Job slot."""

    tenant: str
    slow: bool
    """It embeds a whole repository, which takes minutes."""
    since: float


def next_to_start(
    waiting: Mapping[str, SlotRequest],
    running: Iterable[Running],
    last_started: Mapping[str, float],
    cap: int,
) -> str | None:
    """The tenant with the fewest Jobs, then the one served longest ago; its quick work first.

    One slot is reserved for quick Jobs, so that a new commit never waits minutes for one.
    """
    running = list(running)
    if len(running) >= cap:
        return None
    by_tenant = Counter(job.tenant for job in running)
    room_for_slow = sum(job.slow for job in running) < max(1, cap - 1)

    def turn(key: str) -> tuple[int, float, bool, float]:
        claim = waiting[key]
        return by_tenant[claim.tenant], last_started.get(claim.tenant, 0), claim.slow, claim.since

    eligible = (key for key, claim in waiting.items() if room_for_slow or not claim.slow)
    return min(eligible, key=turn, default=None)
