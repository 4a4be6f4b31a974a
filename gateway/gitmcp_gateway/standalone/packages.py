"""Packages on a laptop: whose snapshots they are, and indexing the direct ones ahead of calls."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from pathlib import Path

from gitmcp.control import on_demand, packages
from gitmcp.control.projects import StoredProjects
from gitmcp.control.work_requests import WorkRequest, WorkRequestQueue
from gitmcp.errors import GitMcpError
from gitmcp.indexing.task import resource_digest
from gitmcp.resources.package import Package
from gitmcp.resources.repo import GitMcpRepo, RepoSpec
from gitmcp_gateway.query.backend import Backend

_NAMESPACE = "packages"
_LOOK_EVERY = 1.0
_SECONDS_FOR_ONE = 60

Wanted = list[tuple[str, Package]]
"""Each with its tenant."""


def package_resource(
    tenant: str, spec: RepoSpec, project: Path | None, stored: Collection[str]
) -> GitMcpRepo:
    """A download was checked against its hash, so all projects share its snapshot. An installed
    copy was not, and stays its project's own. A copy that cannot be edited has no stamp, and
    for that whichever is stored already is used.
    """
    shared = on_demand.resource_for(tenant, spec, _NAMESPACE)
    if project is None or spec.package is None:
        return shared
    own = shared.model_copy(
        update={"metadata": shared.metadata.model_copy(update={"uid": str(project)})}
    )
    for repo in own, shared:
        prefix = resource_digest(repo)
        if any(name.startswith(prefix) for name in stored):
            return (
                repo
                if repo is own
                else on_demand.resource_for(tenant, _not_installed(spec), _NAMESPACE)
            )
    return own if any(each.installed for each in (spec.package, *spec.package.stubs)) else shared


def _not_installed(spec: RepoSpec) -> RepoSpec:
    assert spec.package is not None
    stubs = [stub.model_copy(update={"installed": ""}) for stub in spec.package.stubs]
    package = spec.package.model_copy(update={"installed": "", "stubs": stubs})
    return spec.model_copy(update={"package": package})


class DependencyIndexer:
    """Adds one package at a time, which leaves a worker free for whatever a call waits for."""

    def __init__(self, backend: Backend, work_requests: WorkRequestQueue) -> None:
        self._catalog, self._work_requests = backend.catalog, work_requests
        self._stored = StoredProjects(backend.store)
        self.wanted: set[tuple[str, str]] = set()
        """The places of the direct dependencies, which never idle out."""

    async def of_declared(self) -> Wanted:
        records = [record for record in self._catalog.every_repo() if record.has_dependencies]
        return (
            await asyncio.to_thread(lambda: list(self._stored.direct(records))) if records else []
        )

    async def run(self, direct: Callable[[], Awaitable[Wanted]]) -> None:
        while True:
            with suppress(GitMcpError):
                wanted = await direct()
                self.wanted = {(tenant, package.repository.lower()) for tenant, package in wanted}
                for tenant, package in wanted:
                    if tenant in self._catalog.tenants and packages.spec_to_add(
                        package, tenant, self._catalog
                    ):
                        await self._index(tenant, package)
            await asyncio.sleep(_LOOK_EVERY)

    async def _index(self, tenant: str, package: Package) -> None:
        await self._work_requests.submit(
            WorkRequest(kind="package", tenant=tenant, package=package)
        )

        def is_done() -> bool:
            record = self._catalog.repo(tenant, package.repository)
            return record is None or record.state != "indexing"

        await self._catalog.wait_until(is_done, _SECONDS_FOR_ONE)
