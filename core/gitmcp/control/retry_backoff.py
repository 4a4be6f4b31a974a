"""When a failed source check or index Job is tried again."""

import math
import random
from dataclasses import dataclass

from gitmcp.errors import GitMcpError, QuotaSpent

FIRST_RETRY = 5.0
LONGEST_INDEX_RETRY = 3600.0
JITTER = 0.1


@dataclass(frozen=True)
class Backoff:
    """A failure, how often in a row it has happened, and when to try again."""

    error: GitMcpError
    count: int
    retry_at: float


def next_backoff(
    earlier: Backoff | None, error: GitMcpError, now: float, longest: float
) -> Backoff:
    count = earlier.count + 1 if earlier else 1
    wait = jittered(min(FIRST_RETRY * 2 ** min(count - 1, 20), longest))
    if isinstance(error, QuotaSpent) and error.retry_at:
        wait = error.retry_at - now + random.random()
    return Backoff(error, count, math.inf if error.permanent else now + wait)


def jittered(seconds: float) -> float:
    return seconds * random.uniform(1 - JITTER, 1 + JITTER)
