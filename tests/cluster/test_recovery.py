"""Killing and emptying parts of a cluster while a client keeps calling."""

import os
import shutil
import signal

import pytest

from cluster.platform import NAMESPACE, installed, repo_manifest
from support.watcher import Caller, edition

on_one_store = pytest.mark.parametrize("platform", ["weaviate"], indirect=True, scope="module")
on_each_store = pytest.mark.parametrize(
    "platform", ["weaviate", "embedded"], indirect=True, scope="module"
)


@pytest.fixture(scope="module")
def platform(request, tmp_path_factory):
    short_lease = {"extraEnv": [{"name": "GITMCP_LEASE_DURATION", "value": "12s"}]}
    with installed(
        tmp_path_factory.mktemp("healing"),
        store=request.param,
        operator=short_lease,
        gateway={"drainSeconds": 2},
    ) as running:
        running.source = running.github.create("acme/widget", edition(0))
        running.editions = {running.source.head: 0}
        running.cluster.apply(repo_manifest("widget"))
        running.wait_until_served("acme/widget", running.source.head)
        yield running


@pytest.fixture
def caller(platform):
    """Fails the test if any reply was neither whole and from one commit, nor a clear error."""
    with Caller(platform.client("acme/widget"), platform.editions) as calling:
        yield calling


def push(platform, pages=6):
    number = len(platform.editions)
    commit = platform.source.commit(edition(number, pages))
    platform.editions[commit] = number
    platform.reconcile_now("widget")
    return commit


@on_one_store
def test_an_operator_killed_mid_reconcile_picks_up_its_job(platform, caller):
    runs = len(platform.index_runs())
    with platform.kubelet.hold(lambda pod: "gitmcp.dev/repo-uid" in pod["metadata"]["labels"]):
        commit = push(platform)
        platform.wait(platform.jobs, "a Job")
        platform.kubelet.kill(platform.kubelet.running("operator"))
    caller.wait_for(commit)
    assert len(platform.index_runs()) == runs + 1
    assert caller.errors == []


@on_each_store
def test_a_job_killed_mid_write_is_run_again_and_its_partial_snapshot_is_deleted(platform, caller):
    with platform.store() as store:
        before = set(store.names())
        commit = push(platform, pages=700)
        job = platform.kubelet.running("index", ready=False)
        [half] = platform.wait(lambda: set(store.names()) - before, "the Job to start writing")
        platform.kubelet.kill(job)
        caller.wait_for(commit)
        assert half not in [s["name"] for s in platform.repo("widget")["status"]["snapshots"]]
        platform.wait(lambda: len(store.names()) == 1, "the sweep")
    assert "exit status 137" in platform.cluster.kubectl("events", "--for=gmr/widget")
    assert caller.errors == []
    caller.wait_for(push(platform))


@on_one_store
def test_an_emptied_redis_is_filled_again_and_no_call_fails(platform, caller):
    platform.kubelet.kill(platform.kubelet.running("redis"))
    caller.wait_for(push(platform))
    assert caller.errors == []


@on_each_store
def test_an_emptied_store_is_filled_again(platform, caller):
    [lost] = [snapshot["name"] for snapshot in platform.repo("widget")["status"]["snapshots"]]
    if platform.values["store"] == "weaviate":
        platform.kubelet.kill(platform.kubelet.running("weaviate"))  # The stand-in keeps nothing.
    else:
        shutil.rmtree(platform.settings_of("operator").data_dir / "snapshots")
    platform.wait(
        lambda: (
            [s["name"] for s in platform.repo("widget")["status"].get("snapshots", [])]
            not in ([], [lost])
        ),
        "a new snapshot",
    )
    caller.wait_for(platform.source.head)


@on_one_store
def test_rolling_the_gateway_fails_no_call(platform, caller):
    old = [run for run in platform.kubelet.find("gateway") if run.exit_code is None]
    platform.cluster.kubectl("rollout", "restart", "-n", NAMESPACE, "deployment/gitmcp-gateway")
    platform.wait(lambda: all(run.exit_code == 0 for run in old), "the old gateways to stop")
    caller.wait_for(platform.source.head)
    assert caller.errors == []


@on_one_store
def test_one_operator_acts_and_another_takes_over_when_it_hangs(platform, caller):
    def holder():
        return platform.cluster.get("lease", "gitmcp", namespace=NAMESPACE)["spec"][
            "holderIdentity"
        ]

    first = platform.kubelet.running("operator")
    platform.cluster.kubectl("scale", "-n", NAMESPACE, "deployment/gitmcp-operator", "--replicas=2")
    second = platform.wait(
        lambda: (run := platform.kubelet.running("operator")) is not first and run, "a second"
    )
    platform.wait(lambda: f"held by {first.name}" in second.log, "it to stand by")
    os.kill(first.pid, signal.SIGSTOP)
    platform.wait(lambda: holder() == second.name, "the takeover")
    os.kill(first.pid, signal.SIGCONT)
    platform.wait(lambda: first.exit_code == 1, "the first to stand down")
    assert "lost its Lease" in first.log
    caller.wait_for(push(platform))
    assert caller.errors == []
