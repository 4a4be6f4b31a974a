"""Access closes in a cluster, whatever is down."""

import pytest

from cluster.platform import NAMESPACE, installed, repo_manifest
from support.tenancy import key_entry

KEYS = {"defaultTenant": {"spec": {"auth": {"apiKeys": [key_entry(k, k) for k in ("a", "b")]}}}}


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    folder = tmp_path_factory.mktemp("revocation")
    with installed(folder, store="embedded", operator={"replicas": 2}) as running:
        source = running.github.create("acme/vault", {"README.md": "# Vault\n"})
        running.cluster.apply(repo_manifest("vault"))
        running.wait_until_served("acme/vault", source.head)
        running.helm("upgrade", **KEYS)
        yield running


def status(platform, key):
    return platform.client("acme/vault", key).post("tools/list").status_code


def remove_first_key(platform):
    change = '[{"op": "remove", "path": "/spec/auth/apiKeys/0"}]'
    platform.cluster.kubectl("patch", "gmt", "default", "--type=json", "-p", change)


def operators(platform):
    return [run for run in platform.kubelet.find("operator") if run.exit_code is None]


def test_an_upgrade_that_adds_keys_closes_the_default_tenant(platform):
    platform.wait(lambda: status(platform, None) == 401, "the tenant to close")

    assert status(platform, "a") == 200


def test_the_standby_takes_over_and_a_removed_key_dies(platform):
    [leader] = [run for run in operators(platform) if "Holding the Lease" in run.log]
    [standby] = [run for run in operators(platform) if run is not leader]
    platform.cluster.kubectl("delete", "pod", "-n", NAMESPACE, leader.name, "--wait=false")

    remove_first_key(platform)

    platform.wait(lambda: status(platform, "a") == 401, "the key to die")
    platform.wait(lambda: leader.exit_code == 0, "the leader to stop")
    assert status(platform, "b") == 200
    assert standby.exit_code is None


def test_with_no_operator_the_documented_emergency_revocation_closes_the_tenant(platform):
    def kubectl(*arguments):
        platform.cluster.kubectl("-n", NAMESPACE, *arguments)

    kubectl("scale", "deployment/gitmcp-operator", "--replicas=0")
    platform.wait(lambda: not operators(platform), "the operators to stop")
    remove_first_key(platform)
    assert status(platform, "b") == 200

    old = platform.kubelet.running("gateway")
    kubectl("set", "env", "deployment/gitmcp-gateway", "GITMCP_ACCESS_MAX_AGE=5s")
    platform.wait(lambda: old.exit_code is not None, "the gateway to be replaced")

    platform.wait(lambda: status(platform, "b") == 503, "the tenant to close")
    kubectl("scale", "deployment/gitmcp-operator", "--replicas=1")
    assert platform.wait(lambda: (s := status(platform, "b")) != 503 and s, "an operator") == 401
