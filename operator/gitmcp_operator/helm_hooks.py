"""What the chart runs before an upgrade and after an uninstall."""

from gitmcp.control.on_demand import TENANT_LABEL
from gitmcp_operator.controllers.decision import FINALIZER
from gitmcp_operator.crds.definitions import definitions
from gitmcp_operator.jobs.manifest import RELEASE_LABEL
from gitmcp_operator.kube.client import CRDS, JOBS, LEASES, REPOS, connect
from gitmcp_operator.settings import OperatorSettings


async def apply_crds() -> None:
    async with connect() as kube:
        for crd in definitions():
            # Under Helm's name, so that its own first install meets no conflict.
            await kube.apply(CRDS.path("", crd["metadata"]["name"]), crd, manager="helm")


async def release(settings: OperatorSettings) -> None:
    """With the operator gone, nothing else would ever remove its finalizers."""
    async with connect() as kube:
        for repo in (await kube.list(REPOS.path()))[0]:
            metadata = repo["metadata"]
            path = REPOS.path(metadata["namespace"], metadata["name"])
            if FINALIZER in metadata.get("finalizers", []):
                others = [name for name in metadata["finalizers"] if name != FINALIZER]
                await kube.patch(path, {"metadata": {"finalizers": others}})
            ours = metadata["namespace"] == settings.namespace
            if ours and TENANT_LABEL in metadata.get("labels", {}):
                await kube.delete(path)
        selector = f"{RELEASE_LABEL}={settings.release}"
        for job in (await kube.list(JOBS.path(settings.namespace), selector))[0]:
            await kube.delete(JOBS.path(settings.namespace, job["metadata"]["name"]))
        await kube.delete(LEASES.path(settings.namespace, settings.release))
