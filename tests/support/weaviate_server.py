"""A real Weaviate with the chart's settings, which tests can kill, stall and restart.

The program is the one that `WEAVIATE_BINARY` names. Its gRPC and cluster ports cannot be bound to
one address, so it starts only in a network namespace that has nothing but loopback. What needs no
hand on the process can use a running server instead, which `GITMCP_WEAVIATE_URL` names.
"""

import functools
import itertools
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
import yaml

from standins.kubelet.sandbox import expand
from support.processes import TetheredProcess, eventually
from support.programs import program

CHART = Path(__file__).resolve().parents[2] / "charts/gitmcp"
BINARY = os.environ.get("WEAVIATE_BINARY")
ADMIN_KEY, READ_KEY = "admin-secret", "reader-secret"
# Below the range that the kernel hands out, so that a stopped node's ports stay free for it.
_PORTS = itertools.count(12_000 + os.getpid() % 40 * 500)


@dataclass(frozen=True)
class Address:
    url: str
    grpc_url: str | None
    admin_key: str | None = ADMIN_KEY
    read_key: str | None = READ_KEY
    ca_file: str | None = None

    @property
    def settings(self) -> dict:
        """For `gitmcp serve`."""
        named = {"url": self.url, "grpc_url": self.grpc_url, "ca_file": self.ca_file}
        named |= {"api_key": self.admin_key}
        return {f"weaviate_{name}": value for name, value in named.items() if value}


def _from_environment():
    url, grpc_url, key, ca_file = (
        os.environ.get(f"GITMCP_WEAVIATE_{name}") or None
        for name in ("URL", "GRPC_URL", "API_KEY", "CA_FILE")
    )
    return url and Address(url, grpc_url, key, os.environ.get("WEAVIATE_READ_KEY") or key, ca_file)


# Read on import, before any fixture clears the environment.
RUNNING = _from_environment()
needs_program = [
    pytest.mark.live,
    pytest.mark.skipif(not BINARY, reason="WEAVIATE_BINARY is not set"),
]
needs_server = [
    pytest.mark.live,
    pytest.mark.skipif(not (BINARY or RUNNING), reason="no Weaviate server is named"),
]


@contextmanager
def any_server(folder: Path):
    """The address of a new server if there is a program, and otherwise of the running one."""
    if BINARY:
        with WeaviateServer(folder) as server:
            yield server.address
    elif RUNNING:
        yield RUNNING
    else:
        raise RuntimeError("Set WEAVIATE_BINARY or GITMCP_WEAVIATE_URL; see docs/weaviate.md.")


def binary() -> str:
    if not BINARY:
        raise RuntimeError("Set WEAVIATE_BINARY to the server's program; see docs/weaviate.md.")
    if [name for _, name in socket.if_nameindex() if _is_up(name)] != ["lo"]:
        raise RuntimeError("Weaviate would listen beyond loopback. Use `make check-weaviate`.")
    return BINARY


def _is_up(interface):
    """A new namespace may hold tunnel devices, which stay down."""
    shown = subprocess.run(["ip", "link", "show", "up", interface], capture_output=True, check=True)
    return bool(shown.stdout)


@functools.cache
def chart_container() -> dict:
    command = [program("helm"), "template", "gitmcp", CHART, "-s", "templates/weaviate.yaml"]
    rendered = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    [workload] = [each for each in yaml.safe_load_all(rendered) if each["kind"] == "StatefulSet"]
    return workload["spec"]["template"]["spec"]["containers"][0]


def chart_volume() -> str:
    return yaml.safe_load((CHART / "values.yaml").read_text())["weaviate"]["persistence"]["size"]


def chart_variables() -> dict[str, str]:
    variables = {"ADMIN_KEY": ADMIN_KEY, "READ_KEY": READ_KEY}
    for entry in chart_container()["env"]:
        if "value" in entry:
            variables[entry["name"]] = expand(entry["value"], variables)
    return variables


class Node:
    def __init__(self, folder: Path, variables):
        ports = itertools.islice(_PORTS, 6)
        self.port, self.grpc_port, self.gossip_port, data_port, self.raft_port, rpc_port = ports
        self.data, self.log = folder / "data", folder.with_suffix(".log")
        self.data.mkdir(parents=True, exist_ok=True)
        self.variables = chart_variables() | {
            "PERSISTENCE_DATA_PATH": self.data,
            "CLUSTER_ADVERTISE_ADDR": "127.0.0.1",
            "GRPC_PORT": self.grpc_port,
            "CLUSTER_GOSSIP_BIND_PORT": self.gossip_port,
            "CLUSTER_DATA_BIND_PORT": data_port,
            "RAFT_PORT": self.raft_port,
            "RAFT_INTERNAL_RPC_PORT": rpc_port,
        }
        self.variables |= variables
        self.url = f"http://127.0.0.1:{self.port}"
        self.grpc_url = f"http://127.0.0.1:{self.grpc_port}"
        self.address = Address(self.url, self.grpc_url)
        self._child = None

    @property
    def pid(self) -> int:
        return self._child.process.pid

    def start(self):
        command = [binary(), "--host", "127.0.0.1", "--port", str(self.port), "--scheme", "http"]
        env = {name: str(value) for name, value in self.variables.items() if value is not None}
        self._child = TetheredProcess(command, env=env, log=self.log, cwd=self.data.parent)

    def wait_until_ready(self):
        def answers():
            if self._child.process.poll() is not None:
                raise RuntimeError(f"Weaviate exited:\n{self.log.read_text()[-3000:]}")
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/v1/.well-known/ready", trust_env=False).is_success
            return False

        eventually(answers, "Weaviate to be ready", timeout=180)

    def stop(self):
        """As the kubelet does: it is asked first."""
        self._child.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._child.process.wait(120)
        self.kill()

    def kill(self):
        if self._child:
            self._child.kill()

    @contextmanager
    def stalled(self):
        self._child.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._child.process.send_signal(signal.SIGCONT)


class WeaviateServer:
    """Keywords change the chart's variables, and None removes one. Calls go to the first node."""

    def __init__(self, folder: Path, nodes=1, **variables):
        self.nodes = [Node(folder / f"node{n + 1}", variables) for n in range(nodes)]
        self.first = self.nodes[0]
        self.url, self.grpc_url = self.first.url, self.first.grpc_url
        voters = ",".join(f"node{n + 1}:{node.raft_port}" for n, node in enumerate(self.nodes))
        for n, node in enumerate(self.nodes if nodes > 1 else ()):
            node.variables |= {
                "CLUSTER_HOSTNAME": f"node{n + 1}",
                "CLUSTER_IN_LOCALHOST": "true",
                "CLUSTER_JOIN": ",".join(f"127.0.0.1:{each.gossip_port}" for each in self.nodes),
                "RAFT_JOIN": voters,
                "RAFT_BOOTSTRAP_EXPECT": nodes,
            }

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            node.kill()

    def start(self):
        for node in self.nodes:
            node.start()
        for node in self.nodes:
            node.wait_until_ready()

    @property
    def address(self) -> Address:
        return self.first.address

    def stalled(self):
        return self.first.stalled()

    @contextmanager
    def away(self):
        self.first.stop()
        try:
            yield
        finally:
            self.first.start()
            self.first.wait_until_ready()

    def empty(self):
        """Lose everything, as a server on a new volume does."""
        self.first.kill()
        shutil.rmtree(self.first.data)
        self.first.data.mkdir()
        self.start()
