"""The operator's conditions, credentials and boundaries, on one installation."""

import json

import pytest
import redis
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from cluster.platform import (
    NAMESPACE,
    condition,
    installed,
    repo_manifest,
    secret_manifest,
    tenant_manifest,
)
from gitmcp.errors import StoreUnavailable
from gitmcp_gateway.access.api_keys import digest_of
from standins.github import GitHub
from support.client import get
from support.ssh_host import SshGitHost, ssh_key
from support.tls import loopback_tls
from support.web import Response, WebServer

KEY = "a-team-key"
KEYED = {"apiKeys": [{"name": "ci", "sha256": digest_of(KEY)}]}
README = {"README.md": "# Widget\n\nIt frobnicates.\n"}


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    """Its GitHub is an Enterprise host with a certificate that only the chart's bundle trusts."""
    folder = tmp_path_factory.mktemp("operator")
    tls, certificate = loopback_tls(folder)
    roots = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"ca.crt": certificate}}
    roots["metadata"] = {"name": "roots", "namespace": NAMESPACE}
    with installed(
        folder,
        github=GitHub(folder / "github", tls=tls),
        prepare=lambda cluster: cluster.apply(roots),
        caBundle={"existingConfigMap": "roots"},
        privateRanges=["127.0.0.0/8"],
    ) as running:
        yield running


@pytest.fixture
def team(platform, request):
    """Makes a tenant and its namespace, both named after the test."""
    name = f"team-{abs(hash(request.node.name)) % 10**8}"
    platform.cluster.create_namespace(name)

    def declare(**spec):
        platform.cluster.apply(tenant_manifest(name, **{"auth": KEYED} | spec))
        return name

    declare.name = name
    return declare


def is_index_pod(pod):
    return "gitmcp.dev/repo-uid" in pod["metadata"]["labels"]


def test_each_refusal_is_a_condition_that_clears_when_its_cause_does(platform, team):
    for name in ("one", "two"):
        platform.github.create(f"acme/{name}", README)
    space = team.name
    platform.cluster.apply(repo_manifest("one", space))
    stalled = platform.wait_for_reason("one", "NoTenant", space)
    assert condition(stalled, "Stalled")["status"] == "True"
    assert stalled["status"]["observedGeneration"] == 1

    team(limits={"repositories": 1})
    platform.wait_for_reason("one", "Succeeded", space)
    platform.cluster.apply(
        [repo_manifest("copy", space, repository="ACME/one"), repo_manifest("two", space)]
    )
    duplicate = platform.wait_for_reason("copy", "DuplicateRepository", space)
    assert f"{space}/one" in condition(duplicate)["message"]
    platform.wait_for_reason("two", "RepositoryLimitReached", space)

    platform.cluster.kubectl("delete", "-n", space, "gmr", "one", "copy")
    assert condition(platform.wait_for_reason("two", "Succeeded", space), "Stalled") == {}


def test_a_namespace_belongs_to_the_older_tenant(platform):
    platform.cluster.apply(tenant_manifest("latecomer", namespaces=["default"]))
    platform.wait(
        lambda: (
            condition(platform.cluster.get("gmt", "latecomer"), "Stalled").get("reason")
            == "NamespaceClaimed"
        ),
        "the claim to be refused",
    )
    assert condition(platform.cluster.get("gmt", "default"))["status"] == "True"


def test_a_missing_repository_ref_or_host_says_so(platform):
    platform.github.create("acme/trunked", README, branch="trunk")
    platform.cluster.apply(
        [
            repo_manifest("absent"),
            repo_manifest("trunked", ref="main"),
            repo_manifest("elsewhere", url="https://git.example.invalid/x.git"),
        ]
    )
    absent = platform.wait_for_reason("absent", "RepositoryNotFound")
    assert condition(absent, "Reconciling")["reason"] == "ProgressingWithRetry"
    assert absent["status"]["observedGeneration"] == -1
    assert "'trunk'" in condition(platform.wait_for_reason("trunked", "RefNotFound"))["message"]
    assert (
        "gitHosts" in condition(platform.wait_for_reason("elsewhere", "HostNotAllowed"))["message"]
    )
    assert not any(platform.index_runs(name) for name in ("absent", "trunked", "elsewhere"))
    platform.cluster.kubectl("delete", "gmr", "absent", "trunked", "elsewhere")


def test_private_code_leaves_with_the_tenants_need_for_a_key(platform, team):
    source = platform.github.create("acme/vault", README, token="s3cret")
    space = team()
    private = repo_manifest("vault", space, secretRef={"name": "git"})
    platform.cluster.apply(private)
    platform.wait_for_reason("vault", "InvalidSecret", space)
    platform.cluster.apply(secret_manifest("git", space, token="s3cret"))
    platform.wait_until_served("acme/vault", source.head, space, KEY)
    assert "s3cret" not in platform.kubelet.logs(100_000) + json.dumps(
        platform.index_runs("vault")[0].pod
    )

    team(auth={"anonymous": True})
    anonymous = platform.client(f"t/{space}/acme/vault")
    assert (
        platform.wait(
            lambda: (s := anonymous.post("tools/list").status_code) != 401 and s, "the change"
        )
        == 404
    )
    platform.wait_for_reason("vault", "PrivateInAnonymousTenant", space)

    team(auth={"anonymous": True, "allowPrivate": True})
    platform.wait_until_served("acme/vault", source.head, space)


def test_a_github_app_opens_a_repository_and_its_key_never_reaches_a_job(platform, team):
    source = platform.github.create("acme/by-app", README, token="nobody-has-this")
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    platform.github.api.apps["41"] = key.public_key(), ["acme/by-app"]
    space = team()
    secret = secret_manifest("app", space, githubAppID="41", githubAppPrivateKey=pem.decode())
    platform.cluster.apply([secret, repo_manifest("by-app", space, secretRef={"name": "app"})])
    platform.wait_until_served("acme/by-app", source.head, space, KEY)
    given = platform.index_runs("by-app")[0].env["GITMCP_INDEX_CREDENTIAL"]
    assert json.loads(given)["password"].startswith("ghs_41_")


def test_an_ssh_key_opens_a_repository_on_a_known_host_only(platform, team):
    source = platform.github.create("acme/by-ssh", README, token="nobody-has-this")
    space = team(gitHosts=["127.0.0.1"])
    with SshGitHost(source) as host:
        impostor = secret_manifest(
            "ssh", space, identity=host.identity, known_hosts=host.known_as(ssh_key())
        )
        platform.cluster.apply(
            [impostor, repo_manifest("by-ssh", space, url=host.url, secretRef={"name": "ssh"})]
        )
        refused = platform.wait_for_reason("by-ssh", "AuthenticationFailed", space)
        assert "host key" in condition(refused)["message"]
        platform.cluster.apply(
            secret_manifest("ssh", space, identity=host.identity, known_hosts=host.known_hosts)
        )
        platform.wait_until_served("acme/by-ssh", source.head, space, KEY)


def test_a_failed_job_keeps_the_last_snapshot_and_says_why(platform):
    source = platform.github.create("acme/flaky", README)
    first = source.head
    platform.cluster.apply(repo_manifest("flaky"))
    platform.wait_until_served("acme/flaky", first)
    second = source.commit({"README.md": "# Widget\n\nIt twiddles.\n"})
    platform.github.intercept = lambda request: (
        b"command=fetch" in request.body and Response("", 500)
    )
    try:
        platform.reconcile_now("flaky")
        failed = platform.wait_for_reason("flaky", "SourceUnreachable")
        assert f"Still serving {first[:7]}" in condition(failed)["message"]
        platform.wait_until_served("acme/flaky", first, stale=True)
        reply = platform.client("acme/flaky").fetch().text
        assert "frobnicates" in reply
        assert "May be stale" in reply
    finally:
        platform.github.intercept = lambda request: None
    platform.wait_until_served("acme/flaky", second, stale=False)


def test_a_suspended_repository_is_served_and_left_unchecked(platform):
    source = platform.github.create("acme/paused", README)
    first = source.head
    platform.cluster.apply(repo_manifest("paused"))
    platform.wait_until_served("acme/paused", first)
    second = source.commit({"new.md": "# New\n"})
    platform.cluster.apply(repo_manifest("paused", suspend=True))
    assert platform.wait_for_reason("paused", "Suspended")["status"]["commit"] == first
    assert first[:7] in platform.client("acme/paused").fetch().text
    platform.cluster.apply(repo_manifest("paused", suspend=False))
    platform.wait_until_served("acme/paused", second)


def test_jobs_are_capped_and_a_tenant_with_few_does_not_wait_behind_one_with_many(platform, team):
    space = team()
    for name in ("a", "b", "c", "d", "lone"):
        platform.github.create(f"acme/crowd-{name}", README)
    with platform.kubelet.hold(is_index_pod):
        platform.cluster.apply([repo_manifest(f"crowd-{name}") for name in "abcd"])
        platform.wait(
            lambda: (
                sorted(condition(platform.repo(f"crowd-{n}")).get("reason", "") for n in "abcd")
                == ["Indexing"] * 2 + ["Queued"] * 2
            ),
            "two Jobs, and two in line",
        )
        platform.cluster.apply(repo_manifest("crowd-lone", space))
        platform.wait_for_reason("crowd-lone", "Queued", space)
        [going, _] = platform.jobs()
        platform.cluster.kubectl(
            "delete", "gmr", going["metadata"]["annotations"]["gitmcp.dev/repo"].split("/")[1]
        )
        platform.wait_for_reason("crowd-lone", "Indexing", space)
        assert len(platform.jobs()) == 2
    platform.wait_for_reason("crowd-lone", "Succeeded", space)
    platform.wait(lambda: not platform.jobs(), "the line to empty")


def test_a_tenants_text_is_never_expanded_in_a_jobs_environment(platform):
    source = platform.github.create("acme/sly", README | {"$(REDIS_PASSWORD).md": "# Literal\n"})
    platform.cluster.apply(repo_manifest("sly", include=["$(REDIS_PASSWORD).md"]))
    platform.wait_until_served("acme/sly", source.head)
    assert "Literal" in platform.client("acme/sly").fetch().text


def test_an_undeclared_repository_gets_a_resource_until_a_declared_one_takes_its_place(
    platform, team
):
    source = platform.github.create("acme/asked", README)
    source.commit({"old.md": "# Old\n\nA gizmo.\n"}, tag="v1.0.0")
    source.commit({"old.md": None})
    space = team(onDemand={"enabled": True, "allow": ["acme/*"]})
    client = platform.client(f"t/{space}/acme/asked", KEY)
    platform.wait(lambda: client.post("tools/list").is_success, "the tenant")
    assert "frobnicates" in client.fetch().text
    platform.wait(
        lambda: "A gizmo" in client.search("gizmo", ref="1.0").text, "the version asked for"
    )
    made = platform.cluster.get(
        "gmr", namespace=NAMESPACE, selector=f"gitmcp.dev/on-demand-for={space}"
    )
    assert [(r["spec"]["repository"], r["status"]["requestedRefs"]) for r in made] == [
        ("acme/asked", ["1.0"])
    ]

    platform.cluster.apply(repo_manifest("asked", space))
    platform.wait_until_served("acme/asked", source.head, space, KEY, onDemand=False)
    platform.wait(
        lambda: not platform.cluster.get("gmr", namespace=NAMESPACE), "the resource to go"
    )


def test_an_undeclared_repository_goes_when_it_is_idle(platform, team):
    platform.github.create("acme/brief", README)
    space = team(onDemand={"enabled": True})
    client = platform.client(f"t/{space}/acme/brief", KEY)
    platform.wait(
        lambda: client.post("tools/list").is_success and not client.search("widget").is_error,
        "an answer",
    )
    team(onDemand={"enabled": True, "idle": "1s"})
    platform.wait(
        lambda: not platform.cluster.get("gmr", namespace=NAMESPACE), "the resource to go"
    )
    platform.wait(
        lambda: get(f"{platform.url}/t/{space}/api/repos", KEY).json() == {"repos": []},
        "the endpoint to go",
    )


def test_the_on_demand_label_means_nothing_in_a_tenants_namespace(platform, team):
    victim = team(onDemand={"enabled": True})
    source = platform.github.create("acme/planted", README)
    planted = repo_manifest("planted")
    planted["metadata"]["labels"] = {"gitmcp.dev/on-demand-for": victim}
    platform.cluster.apply(planted)
    platform.wait_until_served("acme/planted", source.head)
    assert get(f"{platform.url}/t/{victim}/api/repos", KEY).json() == {"repos": []}


def test_full_rights_in_a_namespace_reach_no_platform_credential(platform, team):
    cluster, space = platform.cluster, team()
    cluster.kubectl(
        "create", "rolebinding", "own", "-n", space, "--clusterrole=cluster-admin", "--user=dev"
    )
    assert cluster.can("dev", "get", "secrets", "-n", space)
    for resource in ("secrets", "pods", "jobs", "configmaps"):
        assert not cluster.can("dev", "get", resource, "-n", NAMESPACE)
    assert not cluster.can("dev", "patch", "gitmcptenants", "--all-namespaces")
    cluster.apply(repo_manifest("thief", space, secretRef={"name": "gitmcp-credentials"}))
    thief = platform.wait_for_reason("thief", "InvalidSecret", space)
    assert f"does not exist in {space}" in condition(thief)["message"]
    assert cluster.get("secrets,pods,jobs", namespace=space) == []


def test_the_gateway_has_no_rights_in_kubernetes_and_can_write_neither_catalog_nor_store(platform):
    gateway = platform.kubelet.running("gateway")
    account = f"system:serviceaccount:{NAMESPACE}:{gateway.pod['spec']['serviceAccountName']}"
    rights = [
        platform.cluster.kubectl("auth", "can-i", "--list", "-n", NAMESPACE, f"--as={user}")
        for user in (account, f"system:serviceaccount:{NAMESPACE}:nobody")
    ]
    assert rights[0] == rights[1]
    assert "KUBECONFIG" not in gateway.env
    with platform.redis("gateway") as as_gateway, pytest.raises(redis.exceptions.NoPermissionError):
        as_gateway.hset("gitmcp:catalog:records", "default/", "{}")
    with platform.store("gateway") as store, pytest.raises(StoreUnavailable):
        store.create("planted")


def test_a_site_is_crawled_by_a_job_within_the_tenants_allow_list(platform, team):
    def pages(request):
        page = "<main><h1>Kettles</h1><p>Descale with vinegar.</p></main>"
        return (
            Response(page, 200, {"Content-Type": "text/html"})
            if request.path == "/"
            else Response("", 404)
        )

    with WebServer(pages) as site:
        space = team()
        platform.cluster.apply(repo_manifest("manual", space, site=f"{site.url}/"))
        platform.wait_for_reason("manual", "HostNotAllowed", space)
        assert site.requests == []
        team(urlFetch={"allow": [site.host]})
        commit = platform.wait_for_reason("manual", "Succeeded", space)["status"]["commit"]
        platform.wait_until_served("acme/manual", commit, space, KEY)
        assert site.url in platform.client(f"t/{space}/acme/manual", KEY).search("vinegar").text
