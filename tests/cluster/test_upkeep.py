"""What a platform team meets on a bad day: slips, restarts, stale repositories and restores."""

import re
import shlex
from datetime import datetime

import pytest

from cluster.platform import (
    NAMESPACE,
    ROOT,
    condition,
    installed,
    repo_manifest,
    secret_manifest,
    tenant_manifest,
)
from support.tenancy import measured
from support.web import Response

README = {"README.md": "# Widget\n\nIt turns.\n"}
OPEN = {"auth": {"anonymous": True}, "limits": {"requestsPerMinute": 100_000}}
CREDENTIALS = [f"redis-{role}-password" for role in ("operator", "gateway", "job")]
CREDENTIALS += ["weaviate-admin-key", "weaviate-read-key"]


def credentials(edition):
    values = {name: f"{edition}{number}" for number, name in enumerate(CREDENTIALS)}
    return secret_manifest("own", NAMESPACE, **values)


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    def prepare(cluster):
        cluster.apply(credentials("first"))

    with installed(
        tmp_path_factory.mktemp("upkeep"),
        prepare=prepare,
        operator={
            "gracePeriod": "10m",
            "extraEnv": [{"name": "GITMCP_GITHUB_TOKEN", "value": "pat"}],
        },
        credentials={"existingSecret": "own"},
        gateway={"accessMaxAge": "8s"},
    ) as running:
        yield running


@pytest.fixture(autouse=True)
def healthy_github(platform):
    yield
    platform.github.intercept = lambda request: None


def served(platform, name, namespace="default"):
    source = platform.github.create(f"acme/{name}", README)
    platform.cluster.apply(repo_manifest(name, namespace))
    platform.wait_until_served(f"acme/{name}", source.head, namespace)
    return source


def metric(platform, name, **labels):
    return measured(f"http://{platform.kubelet.running('operator').address}:9090", name, **labels)


def scale(platform, workload, replicas):
    platform.cluster.kubectl("scale", "-n", NAMESPACE, workload, f"--replicas={replicas}")


def test_a_mistyped_namespace_withdraws_at_once_and_costs_no_index_run(platform):
    platform.cluster.create_namespace("team")
    platform.cluster.apply(tenant_manifest("team", **OPEN))
    source = served(platform, "slip", "team")
    before = platform.repo("slip", "team")["status"]["snapshots"]

    platform.cluster.apply(tenant_manifest("team", namespaces=["taem"], **OPEN))
    status = platform.wait_for_reason("slip", "NoTenant", "team")["status"]
    assert (status["snapshots"], status["withdrawn"]["snapshots"]) == ([], before)
    platform.wait(
        lambda: platform.client("t/team/acme/slip").post("ping").status_code == 404, "404"
    )
    assert metric(platform, "gitmcp_repositories_failing", tenant="(none)", reason="NoTenant") == 1

    platform.cluster.apply(tenant_manifest("team", namespaces=["team"], **OPEN))
    status = platform.wait_for_reason("slip", "Succeeded", "team")["status"]
    platform.wait_until_served("acme/slip", source.head, "team")
    assert (status["snapshots"], "withdrawn" in status) == (before, False)
    assert len(platform.index_runs("slip")) == 1


def test_a_stale_repository_says_since_when_also_after_a_restart(platform):
    served(platform, "stale")
    fresh = platform.repo("stale")["status"]["lastFreshAt"]
    platform.github.intercept = lambda request: Response("", 502)
    platform.reconcile_now("stale")
    platform.wait_for_reason("stale", "SourceUnreachable")

    operator = platform.kubelet.running("operator")
    scale(platform, "deployment/gitmcp-operator", 0)
    platform.wait(lambda: operator.exit_code is not None, "the operator to stop")
    client = platform.client("t/team/acme/slip")
    platform.wait(lambda: "operator is not responding" in client.fetch().text, "the notice")
    scale(platform, "deployment/gitmcp-operator", 1)
    platform.reconcile_now("stale")

    status = platform.repo("stale")["status"]
    gap = datetime.fromisoformat(status["lastCheckedAt"]) - datetime.fromisoformat(fresh)
    assert (status["lastFreshAt"], gap.seconds >= 8) == (fresh, True)
    assert metric(platform, "gitmcp_repository_staleness_seconds", repository="acme/stale") >= 8
    assert metric(platform, "gitmcp_repositories_failing", tenant="default") == 1
    platform.cluster.kubectl("delete", "gmr", "stale")


def test_the_last_failed_job_is_kept_for_its_log_until_its_repository_goes(platform):
    def kept():
        return platform.cluster.get("jobs", namespace=NAMESPACE, selector="gitmcp.dev/failed-for")

    platform.github.create("acme/failing", README)
    platform.github.intercept = lambda r: b"command=fetch" in r.body and Response("", 500)
    platform.cluster.apply(repo_manifest("failing"))
    [first] = platform.wait(kept, "a failed Job")
    name = first["metadata"]["name"]

    assert first["spec"]["ttlSecondsAfterFinished"] == 3600
    assert platform.cluster.get("pods", namespace=NAMESPACE, selector=f"job-name={name}")
    platform.wait(lambda: [job["metadata"]["name"] != name for job in kept()] == [True], "the next")
    platform.cluster.kubectl("delete", "gmr", "failing")
    assert kept() == []


def test_a_throttled_job_is_followed_by_one_with_the_platforms_token(platform):
    platform.github.intercept = lambda request: (
        b"command=fetch" in request.body
        and "Authorization" not in request.headers
        and Response("", 401, {"WWW-Authenticate": 'Basic realm="GitHub"'})
    )

    served(platform, "throttled")

    assert '"pat"' in platform.index_runs("throttled")[-1].env["GITMCP_INDEX_CREDENTIAL"]
    with platform.redis() as redis:
        redis.mset({f"gitmcp:ledger:{account}:git": "{}" for account in ("platform", "anonymous")})


def test_the_documented_backup_restores(platform, tmp_path):
    page = (ROOT / "docs/operations.md").read_text("utf-8").replace("\\\n", "")
    backup = shlex.split(re.search(r"^kubectl (get .*) > gitmcp.yaml", page, re.MULTILINE)[1])
    saved = platform.cluster.kubectl(*backup)
    platform.cluster.kubectl("delete", "gmr", "--all", "--all-namespaces")
    platform.cluster.kubectl("delete", "gmt", "--all")
    platform.helm("upgrade")

    platform.cluster.apply(saved)

    platform.wait_for_reason("slip", "Succeeded", "team")
    platform.wait_for_reason("throttled", "Succeeded")


def test_a_changed_secret_replaces_the_pods_that_read_it(platform):
    components = ("gateway", "operator", "redis", "weaviate")
    old = [platform.kubelet.running(component) for component in components]
    platform.cluster.apply(credentials("second"))

    platform.helm("upgrade")

    platform.wait(lambda: all(run.exit_code is not None for run in old), "the old Pods to stop")
    source = platform.github.create("acme/rotated", README)
    platform.cluster.apply(repo_manifest("rotated"))
    platform.wait_for_reason("rotated", "Succeeded")
    platform.wait_until_served("acme/rotated", source.head)


def test_a_deletion_that_waits_for_the_store_says_so(platform):
    served(platform, "leaving")
    weaviate = platform.kubelet.running("weaviate")
    scale(platform, "statefulset/gitmcp-weaviate", 0)
    platform.wait(lambda: weaviate.exit_code is not None, "Weaviate to stop")

    platform.cluster.kubectl("delete", "gmr", "leaving", "--wait=false")

    platform.wait(lambda: "Weaviate" in condition(platform.repo("leaving"))["message"], "the cause")
    assert condition(platform.repo("leaving"))["reason"] == "Deleting"
    scale(platform, "statefulset/gitmcp-weaviate", 1)
    platform.wait(lambda: platform.cluster.get("gmr", "leaving") is None, "the deletion")
