"""From `helm install` to `helm uninstall`, on each store, with a real MCP client."""

import asyncio

import pytest
from mcp import Client

from cluster.platform import NAMESPACE, ROOT, condition, installed, secret_manifest
from gitmcp_gateway.access.api_keys import digest_of
from support.client import get
from support.weaviate_server import binary, needs_program

KEY = "the-payments-key"


def ask(url, query):
    async def call():
        async with Client(url) as client:
            result = await client.call_tool("search_httpx_documentation", {"query": query})
        assert not result.is_error, result.content
        return result.content[0].text

    return asyncio.run(call())


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    "store", ["weaviate", "embedded", pytest.param("live", marks=needs_program)]
)
def test_the_whole_story(store, tmp_path, model_folder):
    chosen = {"weaviate_program": binary()} if store == "live" else {"store": store}
    with installed(tmp_path, model=model_folder, **chosen) as platform:
        source = serves_what_is_applied(platform)
        follows_commits_and_starts_no_job_without_one(platform, source)
        recovers_once_a_secret_is_mended(platform)
        survives_an_upgrade(platform, source)
        leaves_nothing_after_a_delete(platform)
        leaves_nothing_stuck_after_an_uninstall(platform)


def serves_what_is_applied(platform):
    docs = {
        "README.md": "# HTTPX\n",
        "docs/timeouts.md": "# Timeouts\n\nThe default is five seconds.\n",
    }
    source = platform.github.create("encode/httpx", docs, branch="master")
    platform.cluster.apply(ROOT / "examples/public-repo.yaml")
    platform.cluster.kubectl("wait", "gitmcprepo/httpx", "--for=condition=Ready", "--timeout=180s")

    row = platform.cluster.kubectl("get", "gmr", "--no-headers").split()
    url = "http://mcp.example.com/encode/httpx"
    assert row[:6] == ["httpx", "encode/httpx", "True", "Succeeded", source.head, url]
    platform.wait_until_served("encode/httpx", source.head, semantic=True)
    # No word of this is in the page, so the vectors have found it.
    answer = ask(f"{platform.url}/encode/httpx", "how long until a slow request gives up")
    assert f"`docs/timeouts.md:1-3` @{source.head[:7]}" in answer
    return source


def follows_commits_and_starts_no_job_without_one(platform, source):
    before = len(platform.index_runs())
    commit = source.commit({"docs/timeouts.md": "# Timeouts\n\nThe default is nine seconds.\n"})
    platform.reconcile_now("httpx")
    platform.wait_until_served("encode/httpx", commit, semantic=True)
    answer = ask(f"{platform.url}/encode/httpx", "default timeout")
    assert "nine seconds" in answer
    assert "five" not in answer

    for _ in range(2):
        platform.reconcile_now("httpx")
    platform.wait(lambda: not platform.jobs(), "the finished Job to be removed")
    assert len(platform.index_runs()) == before + 1
    repo = platform.repo("httpx")
    assert [each["type"] for each in repo["status"]["conditions"]] == ["Ready"]
    assert repo["status"]["observedGeneration"] == repo["metadata"]["generation"]
    assert f"Serving master at {commit[:7]}" in platform.cluster.kubectl(
        "events", "--for=gmr/httpx"
    )


def recovers_once_a_secret_is_mended(platform):
    source = platform.github.create(
        "acme/ledger", {"README.md": "# Ledger\n\nDouble entry.\n"}, token="right"
    )
    tenant = (ROOT / "examples/tenant.yaml").read_text().replace("0" * 64, digest_of(KEY))
    platform.cluster.apply(tenant)
    platform.cluster.apply(ROOT / "examples/private-repo.yaml")
    refused = platform.wait_for_reason("ledger", "AuthenticationFailed", "payments")
    assert "check that the credential is current" in condition(refused)["message"]

    platform.cluster.apply(secret_manifest("github-token", "payments", token="right\n"))
    platform.wait_until_served("acme/ledger", source.head, "payments", KEY, semantic=True)
    assert "Double entry" in platform.client("t/payments/acme/ledger", KEY).fetch().text
    assert platform.client("t/payments/acme/ledger").post("tools/list").status_code == 401


def survives_an_upgrade(platform, source):
    cluster = platform.cluster
    short_names = '[{"op": "remove", "path": "/spec/names/shortNames"}]'
    cluster.kubectl("patch", "crd", "gitmcprepos.gitmcp.dev", "--type=json", "-p", short_names)
    operator, runs = platform.kubelet.running("operator"), len(platform.index_runs())
    credentials = cluster.get("secret", "gitmcp-credentials", namespace=NAMESPACE)["data"]

    platform.helm("upgrade", jobs={"deadlineSeconds": 900}, gateway={"replicas": 2})

    platform.wait(lambda: operator.exit_code is not None, "the old operator to stop")
    assert operator.exit_code == 0
    assert cluster.get("crd", "gitmcprepos.gitmcp.dev")["spec"]["names"]["shortNames"] == ["gmr"]
    assert cluster.get("secret", "gitmcp-credentials", namespace=NAMESPACE)["data"] == credentials
    platform.reconcile_now("httpx")
    for gateway in platform.kubelet.find("gateway"):
        assert source.head[:7] in ask(f"http://{gateway.address}:8080/encode/httpx", "timeouts")
    assert len(platform.index_runs()) == runs


def leaves_nothing_after_a_delete(platform):
    with platform.redis() as redis:
        assert list(redis.scan_iter("gitmcp:cache:*"))
        platform.cluster.kubectl("delete", "gmr", "--all", "--all-namespaces", "--timeout=120s")
        platform.wait(
            lambda: get(f"{platform.url}/encode/httpx").status_code == 404, "the endpoint to go"
        )
        assert platform.snapshots() == []
        assert list(redis.scan_iter("gitmcp:cache:*")) == []
        platform.wait(
            lambda: sorted(redis.hkeys("gitmcp:catalog:records")) == ["default/", "payments/"],
            "a catalog of tenants alone",
        )
    assert platform.jobs() == []
    platform.wait(
        lambda: (
            not any(
                "ledger" in s["metadata"]["name"]
                for s in platform.cluster.get("secrets", namespace=NAMESPACE)
            )
        ),
        "the Jobs' Secrets to go",
    )


def leaves_nothing_stuck_after_an_uninstall(platform):
    cluster = platform.cluster
    with platform.kubelet.hold(lambda pod: "gitmcp.dev/repo-uid" in pod["metadata"]["labels"]):
        cluster.apply(ROOT / "examples/public-repo.yaml")
        platform.wait(platform.jobs, "a Job")
        cluster.helm("uninstall", "gitmcp", "--namespace", NAMESPACE, "--wait")
    assert "finalizers" not in platform.repo("httpx")["metadata"]
    cluster.kubectl("delete", "gmr", "httpx", "--timeout=30s")
    platform.wait(
        lambda: not cluster.get("jobs,pods,leases,pvc", namespace=NAMESPACE), "an empty namespace"
    )
