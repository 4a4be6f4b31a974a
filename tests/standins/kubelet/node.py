"""Watches a cluster's Pods, Services and claims, and gives tests a handle on what runs."""

import json
import os
import signal
import threading
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from standins.kubelet.network import Addresses, Proxy
from standins.kubelet.pod import PodWorker, Run
from support.processes import eventually

COMPONENT = "app.kubernetes.io/component"


class Kubelet:
    """Runs the cluster's Pods for as long as the `with` block lasts.

    `image_env` is what the platform's image sets, and is not rewritten. Nor is a path under
    `host_paths`, even when a mount such as /tmp would hide it. `weaviate` is a real server's
    program, to run in place of the stand-in.
    """

    def __init__(self, cluster, folder: Path, *, image_env=None, host_paths=(), weaviate=None):
        self.weaviate = weaviate
        self.cluster = cluster
        self.folder = folder
        self.image_env = {name: str(value) for name, value in (image_env or {}).items()}
        self.host_paths = [folder, *host_paths]
        self.runs: list[Run] = []
        self.stopping = threading.Event()
        self._workers = {}
        self._services = {}
        self._proxies = {}
        self._holds = []
        self._pod_threads = []
        self._errors = []

    def __enter__(self):
        self.api = self.cluster.client()
        self.addresses = Addresses()
        self._watchers = [
            self._spawn(self._watch, "pods", self._on_pod),
            self._spawn(self._watch, "services", self._on_service),
            self._spawn(self._watch, "persistentvolumeclaims", self._on_claim),
        ]
        return self

    def __exit__(self, *_):
        self.stopping.set()
        for thread in self._watchers:
            thread.join()
        for worker in self._workers.values():
            worker.delete(grace_seconds=0)
        for thread in self._pod_threads:
            thread.join()
        for proxy in self._proxies.values():
            proxy.close()
        self.addresses.close()
        self.api.close()
        if self._errors:
            raise ExceptionGroup("the kubelet stand-in failed", self._errors)

    def service_url(self, namespace, name, port=None, scheme="http") -> str:
        """The URL of a Service's first port, or of the one with this name or number."""
        service = eventually(lambda: self._services.get((namespace, name)), f"Service {name}")
        ports = service["spec"]["ports"]
        chosen = next(p for p in ports if port is None or port in (p.get("name"), p["port"]))
        return f"{scheme}://{self.addresses.of_service(namespace, name)}:{chosen['port']}"

    def find(self, component=None, *, namespace=None, name=None) -> list[Run]:
        """Runs so far, oldest first, by component label, namespace and start of the Pod's name."""
        return [
            run
            for run in list(self.runs)
            if component in (None, run.labels.get(COMPONENT))
            and namespace in (None, run.namespace)
            and run.name.startswith(name or "")
        ]

    def running(self, component=None, *, ready=True, timeout=60, **filters) -> Run:
        """Waits for a live run that `find` matches, and returns the newest."""

        def live():
            runs = self.find(component, **filters)
            return [run for run in runs if run.exit_code is None and (run.ready or not ready)]

        return eventually(live, f"a running Pod {component or ''} {filters}", timeout)[-1]

    def kill(self, run: Run):
        """SIGKILL, as when memory runs out. The Pod's restart policy decides what follows."""
        if run.exit_code is not None:
            raise ProcessLookupError(f"{run.name} has already exited")
        os.kill(run.pid, signal.SIGKILL)
        eventually(lambda: run.exit_code is not None, f"{run.name} to exit")

    @contextmanager
    def hold(self, predicate):
        """Keeps new Pods for which `predicate(pod)` is true Pending until the block ends."""
        self._holds.append(predicate)
        try:
            yield
        finally:
            self._holds.remove(predicate)

    def logs(self, tail=3000) -> str:
        """The end of every run's output, for a failed test's report."""
        return "\n".join(
            f"--- {run.namespace}/{run.name} (exit code {run.exit_code})\n{run.log[-tail:]}"
            for run in list(self.runs)
        )

    def claim_folder(self, claim: dict) -> Path:
        return self.folder / "claims" / claim["metadata"]["uid"]

    def is_held(self, pod) -> bool:
        return any(predicate(pod) for predicate in list(self._holds))

    def _spawn(self, target, *arguments):
        def guarded():
            try:
                target(*arguments)
            except Exception as error:
                self._errors.append(error)
                raise

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _watch(self, resource, handle):
        # With no version to resume from, a watch begins with every object that exists.
        version = ""
        while not self.stopping.is_set():
            query = {"watch": "1", "timeoutSeconds": 1, "resourceVersion": version or "0"}
            with self.api.stream("GET", f"/api/v1/{resource}", params=query) as reply:
                for line in reply.raise_for_status().iter_lines():
                    event = json.loads(line)
                    if event["type"] == "ERROR":
                        version = ""
                        break
                    seen = event["object"]["metadata"]["resourceVersion"]
                    version = max(version or "0", seen, key=int)
                    handle(event["object"], gone=event["type"] == "DELETED")

    def _on_pod(self, pod, gone):
        metadata = pod["metadata"]
        if metadata["uid"] not in self._workers:
            if gone or pod["status"]["phase"] in ("Succeeded", "Failed"):
                return
            worker = self._workers[metadata["uid"]] = PodWorker(self, pod)
            self._pod_threads.append(self._spawn(worker.live))
        if gone or "deletionTimestamp" in metadata:
            grace_seconds = 0 if gone else metadata["deletionGracePeriodSeconds"]
            self._workers[metadata["uid"]].delete(grace_seconds)

    def _on_service(self, service, gone):
        key = (service["metadata"]["namespace"], service["metadata"]["name"])
        serves = not gone and service["spec"].get("selector")
        ports = {each["port"] for each in service["spec"]["ports"]} if serves else set()
        open_ports = {port for owner, port in self._proxies if owner == key}
        for port in open_ports - ports:
            self._proxies.pop((key, port)).close()
        for port in ports - open_ports:
            address = (self.addresses.of_service(*key), port)
            self._proxies[key, port] = Proxy(address, partial(self._backends, key, port))
        self._services[key] = service if serves else None

    def _backends(self, key, port):
        if not (service := self._services.get(key)):
            return []
        spec = service["spec"]
        target = next(each["targetPort"] for each in spec["ports"] if each["port"] == port)
        return [
            (run.address, run.port(target))
            for run in self.find(namespace=key[0])
            if run.ready and spec["selector"].items() <= run.labels.items()
        ]

    def _on_claim(self, claim, gone):
        """`helm --wait` waits for claims to be bound."""
        if not gone and claim["status"]["phase"] == "Pending":
            url = "/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}/status"
            self.api.patch(
                url.format(**claim["metadata"]),
                json={"status": {"phase": "Bound"}},
                headers={"Content-Type": "application/merge-patch+json"},
            )
