"""The pure function from what is declared and observed to the next thing to do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gitmcp.control.lifecycle import IndexStep, Lifecycle
from gitmcp.resources.common import GROUP
from gitmcp.resources.repo import GitMcpRepo
from gitmcp_operator.jobs.manifest import IndexJob

FINALIZER = f"{GROUP}/snapshots"


@dataclass(frozen=True)
class AddFinalizer:
    """Add the finalizer, before any snapshot exists."""


@dataclass(frozen=True)
class CleanUp:
    """Delete the snapshots, and then remove the finalizer."""


@dataclass(frozen=True)
class CancelJob:
    """Remove a Job that is no longer wanted."""

    job: IndexJob


@dataclass(frozen=True)
class CollectJob:
    """Take a finished Job's result."""

    job: IndexJob


@dataclass(frozen=True)
class CheckSource:
    """Ask the source for its commits."""


@dataclass(frozen=True)
class StartJob:
    """Make a snapshot, once a slot is free."""

    step: IndexStep


@dataclass(frozen=True)
class Wait:
    """Do nothing until this time, or the next event."""

    until: float = math.inf


Action = AddFinalizer | CleanUp | CancelJob | CollectJob | CheckSource | StartJob | Wait


def decide(
    repo: GitMcpRepo | None,
    lifecycle: Lifecycle | None,
    jobs: Sequence[IndexJob],
    *,
    checking: bool,
    now: float,
) -> Action:
    """`lifecycle` is None unless the repository is admitted. `checking`: its source is asked."""
    live = sorted((job for job in jobs if not job.deleting), key=lambda job: job.created)
    for position, job in enumerate(live):
        if position > 0 or not _is_wanted(job, lifecycle):
            return CancelJob(job)
    if repo is None:
        return Wait()
    if repo.metadata.deletion_timestamp:
        # A Pod that is still stopping could write after the clean-up.
        return CleanUp() if FINALIZER in repo.metadata.finalizers and not jobs else Wait()
    if lifecycle is None:
        return Wait()
    if FINALIZER not in repo.metadata.finalizers:
        return AddFinalizer()
    if live and live[0].finished:
        return CollectJob(live[0])
    if repo.spec.suspend or checking:
        return Wait()
    if now >= lifecycle.check_at:
        return CheckSource()
    if not live and (step := lifecycle.next_step(now)):
        return StartJob(step)
    return Wait(lifecycle.wake_at(now))


def _is_wanted(job: IndexJob, lifecycle: Lifecycle | None) -> bool:
    """One for an older commit runs on: with frequent pushes, none would otherwise ever finish."""
    if (
        lifecycle is None
        or job.task is None
        or not job.task.snapshot.startswith(f"{lifecycle.owner}-")
    ):
        return False
    if lifecycle.is_revoked:
        return False
    return lifecycle.source_state is None or job.task.version in lifecycle.source_state.wanted
