"""Working out a resource's status. No I/O."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from gitmcp.errors import GitMcpError
from gitmcp.indexing.lifecycle import Lifecycle
from gitmcp.indexing.survey import DEFAULT
from gitmcp.resources.common import Condition
from gitmcp.resources.repo import GitMcpRepo, RepoStatus
from gitmcp.resources.tenant import OPEN_DESPITE_KEYS, GitMcpTenant, TenantStatus
from gitmcp.snapshot import ref_at_commit, short_commit
from gitmcp.urls import endpoint_url

READY, RECONCILING, STALLED = "Ready", "Reconciling", "Stalled"


class Finding(NamedTuple):
    type: str
    status: Literal["True", "False"]
    reason: str
    message: str


def refused_status(repo: GitMcpRepo, error: GitMcpError, now: float) -> RepoStatus:
    generation = repo.metadata.generation
    conditions = _conditions(_stalled(error), repo.status.conditions, generation, now)
    return RepoStatus(observed_generation=generation, conditions=conditions)


def served_status(
    repo: GitMcpRepo, life: Lifecycle, *, queued: bool, handled: str | None, now: float
) -> RepoStatus:
    findings, generation = _findings(life, queued=queued), repo.metadata.generation
    # As in Flux, the generation is observed once it is served or stalled, not while it is retried.
    settled = any((f.type, f.status) in ((READY, "True"), (STALLED, "True")) for f in findings)
    default = life.snapshots.get(DEFAULT)
    return RepoStatus(
        observed_generation=generation if settled else repo.status.observed_generation,
        conditions=_conditions(findings, repo.status.conditions, generation, now),
        tenant=life.tenant,
        endpoint=endpoint_url(life.settings.public_url or "", life.tenant, life.spec.repository),
        commit=default.commit if default else None,
        snapshots=[life.snapshots[version] for version in sorted(life.snapshots)],
        repository_id=life.repository_id,
        requested_refs=life.requested,
        last_handled_reconcile_at=handled,
    )


def tenant_status(
    tenant: GitMcpTenant, problem: GitMcpError | None, endpoint: str, repositories: int, now: float
) -> TenantStatus:
    warning = f" {OPEN_DESPITE_KEYS}" if tenant.spec.auth.ignores_credentials else ""
    findings = [Finding(READY, "True", "Succeeded", f"The tenant is published.{warning}")]
    if problem:
        findings = _stalled(problem) if problem.needs_person else [_not_ready(problem)]
    generation = tenant.metadata.generation
    return TenantStatus(
        observed_generation=generation,
        conditions=_conditions(findings, tenant.status.conditions, generation, now),
        endpoint=endpoint,
        repositories=repositories,
    )


def _findings(life: Lifecycle, *, queued: bool) -> list[Finding]:
    default = life.snapshots.get(DEFAULT)
    if life.spec.suspend:
        if default is None:
            return [Finding(READY, "False", "Suspended", "Set spec.suspend to false to index it.")]
        unchecked = f"Serving {short_commit(default.commit)}, unchecked."
        return [Finding(READY, "True", "Suspended", unchecked)]
    if failure := life.failure:
        kept = f" Still serving {short_commit(default.commit)}." if default else ""
        if failure.needs_person:
            return _stalled(failure, kept)
        retrying = Finding(RECONCILING, "True", "ProgressingWithRetry", "It is tried again.")
        return [_not_ready(failure, kept), retrying]

    assert life.survey is not None
    progress = []
    if step := next(life.steps(), None):
        revision = life.survey.wanted[step.version]
        what = ref_at_commit(revision.ref, revision.commit)
        if step.upgrade and (problem := life.vectors_failure):
            reason, message = problem.reason, f"Keyword search only. {problem}"
        elif queued:
            reason, message = "Queued", f"Waiting for a free Job to index {what}."
        elif step.upgrade:
            reason, message = "Embedding", f"Keyword search works; making the vectors of {what}."
        else:
            reason, message = "Indexing", f"Indexing {what}."
        progress = [Finding(RECONCILING, "True", reason, message)]
    as_declared = default is not None and default.name.startswith(life.owner)
    if default is None or not as_declared or not life.survey.declared <= life.snapshots.keys():
        return [progress[0]._replace(type=READY, status="False"), *progress]
    if emptiness := life.emptiness:
        return [_not_ready(emptiness), *progress] if progress else _stalled(emptiness)
    serving = f"Serving {ref_at_commit(default.ref, default.commit)}. {life.warning}".rstrip()
    return [Finding(READY, "True", "Succeeded", serving), *progress]


def _not_ready(error: GitMcpError, more: str = "") -> Finding:
    return Finding(READY, "False", error.reason, f"{error}{more}")


def _stalled(error: GitMcpError, more: str = "") -> list[Finding]:
    return [_not_ready(error, more), Finding(STALLED, "True", error.reason, str(error))]


def _conditions(
    findings: list[Finding], earlier: list[Condition], generation: int, now: float
) -> list[Condition]:
    since = {(old.type, old.status): old.last_transition_time for old in earlier}
    return [
        Condition(
            **finding._asdict(),
            observed_generation=generation,
            last_transition_time=since.get(finding[:2], datetime.fromtimestamp(int(now), UTC)),
        )
        for finding in findings
    ]
