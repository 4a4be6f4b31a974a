"""Index Jobs: building one from the chart's template, and reading how it ended."""

import base64
import copy
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from pydantic import ValidationError

from gitmcp.errors import IndexingFailed
from gitmcp.indexing.task import IndexResult, IndexTask
from gitmcp.resources.common import GROUP
from gitmcp.resources.repo import GitMcpRepo
from gitmcp.snapshot import SnapshotName
from gitmcp.sources.credentials import GitCredential, encode_credential

Object = dict[str, Any]

RELEASE_LABEL, UID_LABEL, TENANT_LABEL = (f"{GROUP}/{n}" for n in ("release", "repo-uid", "tenant"))
FAILED_LABEL = f"{GROUP}/failed-for"
REPO_ANNOTATION, SLOW_ANNOTATION = f"{GROUP}/repo", f"{GROUP}/first-vectors"
TASK_VARIABLE, CREDENTIAL_VARIABLE = "GITMCP_INDEX_TASK", "GITMCP_INDEX_CREDENTIAL"
_CREDENTIAL_KEY = "credential"


@dataclass(frozen=True)
class IndexJob:
    """What the operator reads from a Job."""

    name: str
    uid: str
    repo_key: str
    repo_uid: str
    tenant: str
    task: IndexTask | None
    """None if another release of the operator wrote one that this cannot read."""
    slow: bool
    needs_secret: bool
    created: float
    deleting: bool
    finished: bool
    failure: str
    """Kubernetes' reason, such as DeadlineExceeded."""

    @classmethod
    def parse(cls, raw: Object) -> Self:
        metadata = raw["metadata"]
        labels, annotations = metadata.get("labels", {}), metadata.get("annotations", {})
        variables = {v["name"]: v.get("value", "") for v in _container(raw).get("env", [])}
        conditions = {
            condition["type"]: condition.get("reason", "")
            for condition in raw.get("status", {}).get("conditions") or []
            if condition["status"] == "True"
        }
        try:
            task = decode_task(variables.get(TASK_VARIABLE, ""))
        except ValueError:
            task = None
        return cls(
            name=metadata["name"],
            uid=metadata["uid"],
            repo_key=annotations.get(REPO_ANNOTATION, ""),
            repo_uid=labels.get(UID_LABEL, ""),
            tenant=labels.get(TENANT_LABEL, ""),
            task=task,
            slow=SLOW_ANNOTATION in annotations,
            needs_secret=CREDENTIAL_VARIABLE in variables,
            created=datetime.fromisoformat(metadata["creationTimestamp"]).timestamp(),
            deleting="deletionTimestamp" in metadata,
            finished="Complete" in conditions or "Failed" in conditions,
            failure=conditions.get("Failed", ""),
        )


def build_job(
    template: Object,
    release: str,
    repo: GitMcpRepo,
    task: IndexTask,
    *,
    slow: bool,
    trace: str,
    borrows: bool = False,
) -> Object:
    """One that `borrows` gets the platform's token, as another gets its repository's credential."""
    attempt = SnapshotName.parse(task.snapshot)
    assert attempt is not None
    stem = f"{release[:24]}-{repo.metadata.name}".replace(".", "-")[:50].rstrip("-")
    name = f"{stem}-{attempt.attempt}"
    labels = {RELEASE_LABEL: release, UID_LABEL: repo.metadata.uid, TENANT_LABEL: task.tenant}
    job = copy.deepcopy(template)
    for metadata in (job["metadata"], job["spec"]["template"].setdefault("metadata", {})):
        metadata["labels"] = (metadata.get("labels") or {}) | labels
    job["metadata"]["name"] = name
    job["metadata"]["annotations"] = {REPO_ANNOTATION: repo.key}
    if slow:
        job["metadata"]["annotations"][SLOW_ANNOTATION] = "true"
    # In base64, because the kubelet would expand a tenant's "$(NAME)" to our credentials.
    packed = base64.b64encode(task.model_dump_json(exclude_defaults=True).encode()).decode()
    variables: list[Object] = [{"name": TASK_VARIABLE, "value": packed}]
    if trace and "$" not in trace:
        variables.append({"name": "TRACEPARENT", "value": trace})
    if repo.spec.secret_ref or borrows:
        source = {"secretKeyRef": {"name": name, "key": _CREDENTIAL_KEY}}
        variables.append({"name": CREDENTIAL_VARIABLE, "valueFrom": source})
    _container(job)["env"] = [*_container(job).get("env", []), *variables]
    return job


def build_secret(job: IndexJob, credential: GitCredential) -> Object:
    """Owned by the Job, so it dies with it."""
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": job.name, "uid": job.uid}
    return {
        "metadata": {"name": job.name, "ownerReferences": [owner]},
        "immutable": True,
        "stringData": {_CREDENTIAL_KEY: encode_credential(credential)},
    }


def decode_task(packed: str) -> IndexTask:
    return IndexTask.model_validate_json(base64.b64decode(packed))


def result_of(job: IndexJob, pods: list[Object]) -> IndexResult:
    """A Job has read a stranger's files, so it is believed only about the snapshot it was given."""
    assert job.task is not None
    ended = [
        status["state"]["terminated"]
        for pod in pods
        for status in pod.get("status", {}).get("containerStatuses") or []
        if status["name"] == "index" and "terminated" in status.get("state", {})
    ]
    for ending in ended:
        try:
            result = IndexResult.model_validate_json(ending.get("message", ""))
        except ValidationError:
            continue
        if result.snapshot:
            given = job.task.model_dump(include={"version", "commit", "ref"})
            snapshot = result.snapshot.model_copy(update=given | {"name": job.task.snapshot})
            return result.model_copy(update={"snapshot": snapshot})
        if result.reason:
            return result
    return IndexResult.failure(IndexingFailed.__name__, _cause(job, pods, ended))


def _cause(job: IndexJob, pods: list[Object], ended: list[Object]) -> str:
    if any(ending.get("reason") == "OOMKilled" for ending in ended):
        return "The index Job ran out of memory. Exclude files, or raise jobs.resources."
    for status in (pod.get("status", {}) for pod in pods):
        if status.get("reason") == "Evicted":  # Its container's state says only "killed".
            why = status.get("message", "").strip()[:300].rstrip(".")
            return (
                f"The index Job's Pod was evicted ({why}). It is tried again. If that recurs, "
                "raise jobs.scratchSize or jobs.resources."
            )
    if job.failure == "DeadlineExceeded":
        return (
            "The index Job passed its deadline. Exclude files, raise the chart's "
            "jobs.deadlineSeconds, or see why its Pod did not start."
        )
    if not ended:
        return "The index Job's Pod was removed before it finished. It is tried again."
    last_words = ended[0].get("message", "").strip().rpartition("\n")[2][:200]
    status = f"exit status {ended[0].get('exitCode')}"
    cause = ", ".join(filter(None, (status, last_words)))
    return f"The index Job stopped ({cause}). It is tried again."


def _container(job: Object) -> Object:
    container: Object = job["spec"]["template"]["spec"]["containers"][0]
    return container
