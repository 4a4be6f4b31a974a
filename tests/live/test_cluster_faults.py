"""The chart's own Weaviate, killed and replaced under the operator's sweep."""

import pytest

from cluster.platform import NAMESPACE, installed, repo_manifest
from gitmcp.errors import StoreUnavailable
from support.watcher import Caller, edition
from support.weaviate_server import binary, needs_program

pytestmark = needs_program


@pytest.mark.timeout(900)
def test_a_killed_or_replaced_pod_costs_no_snapshot(tmp_path):
    # The sweep runs four times in a grace period.
    sweeping = {"gracePeriod": "2s", "extraEnv": [{"name": "GITMCP_IDLE_AFTER", "value": "3s"}]}
    with installed(tmp_path, weaviate_program=binary(), operator=sweeping) as platform:
        source = platform.github.create("acme/widget", edition(0))
        platform.cluster.apply(repo_manifest("widget"))
        platform.wait_until_served("acme/widget", source.head)
        before = platform.snapshots()
        with platform.store("gateway") as store, pytest.raises(StoreUnavailable, match="this key"):
            store.delete(before[0])

        with Caller(platform.client("acme/widget"), {source.head: 0}) as caller:
            first = platform.kubelet.running("weaviate")
            platform.kubelet.kill(first)
            platform.kubelet.running("weaviate")
            caller.wait_for(source.head)
            platform.cluster.kubectl("delete", "pod", "-n", NAMESPACE, first.name)
            assert platform.kubelet.running("weaviate").address != first.address
            caller.wait_for(source.head)

        assert platform.snapshots() == before
        assert len(platform.index_runs()) == 1
        assert "gone from the store" not in platform.kubelet.running("operator").log
