"""The chart, installed on a real control plane of its own, with a GitHub stand-in beside it."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import redis

from gitmcp.settings import Settings
from gitmcp.stores.factory import open_store
from standins.github import GitHub
from standins.kubelet import Kubelet
from support.client import Client, get
from support.control_plane import ControlPlane, control_plane
from support.processes import eventually

ROOT = Path(__file__).resolve().parents[2]
CHART = ROOT / "charts/gitmcp"
NAMESPACE = "gitmcp"
API = "/apis/gitmcp.dev/v1alpha1"
PATIENCE = 150


def repo_manifest(name, namespace="default", **spec):
    return {
        "apiVersion": "gitmcp.dev/v1alpha1",
        "kind": "GitMcpRepo",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"repository": f"acme/{name}"} | spec,
    }


def tenant_manifest(name, **spec):
    kind = {"apiVersion": "gitmcp.dev/v1alpha1", "kind": "GitMcpTenant"}
    return kind | {"metadata": {"name": name}, "spec": spec}


def secret_manifest(name, namespace, **values):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values}


def condition(resource, kind="Ready") -> dict:
    conditions = resource.get("status", {}).get("conditions", [])
    return next((each for each in conditions if each["type"] == kind), {})


def merged(base, more):
    if isinstance(base, dict) and isinstance(more, dict):
        return base | {key: merged(base.get(key), value) for key, value in more.items()}
    return more


@dataclass
class Platform:
    cluster: ControlPlane
    kubelet: Kubelet
    github: GitHub
    values: dict

    @property
    def url(self) -> str:
        return self.kubelet.service_url(NAMESPACE, "gitmcp-gateway")

    def helm(self, command, **more):
        arguments = [command, "gitmcp", CHART, "--namespace", NAMESPACE, "--wait", "--timeout=5m"]
        return self.cluster.helm(*arguments, values=merged(self.values, more))

    def client(self, path, key=None) -> Client:
        return Client(f"{self.url}/{path}", key)

    def repo(self, name, namespace="default") -> dict:
        return self.kubelet.api.get(f"{API}/namespaces/{namespace}/gitmcprepos/{name}").json()

    def wait(self, check, what):
        return eventually(check, what, PATIENCE)

    def wait_for_reason(self, name, reason, namespace="default") -> dict:
        """The resource, once its Ready condition has this reason for its latest spec."""

        def reached():
            repo = self.repo(name, namespace)
            ready = condition(repo)
            current = ready.get("observedGeneration") == repo["metadata"]["generation"]
            return current and ready["reason"] == reason and repo

        try:
            return self.wait(reached, f"{name} to be {reason}")
        except TimeoutError as error:
            raise TimeoutError(f"{error}: {self.repo(name, namespace).get('status')}") from None

    def wait_until_served(self, repository, commit, tenant="default", key=None, **fields):
        def served():
            reply = get(f"{self.url}/t/{tenant}/api/repos", key)
            wanted = {"repository": repository, "commit": commit} | fields
            rows = reply.json()["repos"] if reply.is_success else []
            return any(wanted.items() <= row.items() for row in rows)

        self.wait(served, f"{repository} to be served at {commit[:7]}")

    def reconcile_now(self, name, namespace="default"):
        """Returns once the operator has checked the source."""
        token = f"t{self.repo(name, namespace)['metadata']['resourceVersion']}"
        annotation = f"gitmcp.dev/reconcile-at={token}"
        self.cluster.kubectl("annotate", "--overwrite", "-n", namespace, "gmr", name, annotation)
        self.wait(
            lambda: self.repo(name, namespace)["status"].get("lastHandledReconcileAt") == token,
            "the annotation to be handled",
        )

    def index_runs(self, name="") -> list:
        return self.kubelet.find("index", name=f"gitmcp-{name}")

    def jobs(self) -> list:
        path = f"/apis/batch/v1/namespaces/{NAMESPACE}/jobs"
        return self.kubelet.api.get(path, params={"labelSelector": "gitmcp.dev/release"}).json()[
            "items"
        ]

    def settings_of(self, component) -> Settings:
        """As that Pod has them, credentials included."""
        env = self.kubelet.running(component).env
        given = {
            name[7:].lower(): value for name, value in env.items() if name.startswith("GITMCP_")
        }
        return Settings(**{name: given[name] for name in given if name in Settings.model_fields})

    def redis(self, component="operator") -> redis.Redis:
        url = self.settings_of(component).redis_url.get_secret_value()
        return redis.Redis.from_url(url, decode_responses=True, protocol=2)

    @contextmanager
    def store(self, component="operator"):
        store = open_store(self.settings_of(component))
        try:
            yield store
        finally:
            store.close()

    def snapshots(self) -> list[str]:
        with self.store() as store:
            return store.names()


@contextmanager
def installed(
    folder: Path,
    *,
    model="none",
    github=None,
    prepare=None,
    show_logs=True,
    weaviate_program=None,
    **values,
):
    """`prepare(cluster)` runs before the install; keywords are chart values."""
    with ExitStack() as stack:
        cluster = stack.enter_context(control_plane(folder / "control-plane"))
        github = stack.enter_context(github or GitHub(folder / "github"))
        image = {"GITMCP_MODEL": model}
        kubelet = Kubelet(
            cluster,
            folder / "node",
            image_env=image,
            host_paths=[folder.parent],
            weaviate=weaviate_program,
        )
        stack.enter_context(kubelet)
        base = {
            "publicUrl": "http://mcp.example.com",
            "github": {"url": github.url},
            "gateway": {"replicas": 1, "drainSeconds": 0},
            "operator": {"replicas": 1, "gracePeriod": "12s"},
            "jobs": {"maxConcurrent": 2},
            # A tenant's limit is not what these tests are about.
            "defaultTenant": {"spec": {"limits": {"requestsPerMinute": 100_000}}},
        }
        platform = Platform(cluster, kubelet, github, merged(base, values))
        cluster.create_namespace(NAMESPACE)
        if prepare:
            prepare(cluster)
        try:
            platform.helm("install")
            yield platform
        finally:
            if show_logs:  # pytest shows them only for a test that failed.
                print(kubelet.logs())
