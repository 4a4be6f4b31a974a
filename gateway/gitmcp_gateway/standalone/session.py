"""The one-process platform behind `gitmcp mcp`."""

import asyncio
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from prometheus_client import CollectorRegistry

from gitmcp.resources.common import DEFAULT_TENANT
from gitmcp.settings import Settings
from gitmcp.sources.git import git_process
from gitmcp.sources.packages.names import is_package, parse_package
from gitmcp_gateway.caller import ANONYMOUS, Caller
from gitmcp_gateway.endpoints import Endpoint
from gitmcp_gateway.observability.audit_log import AuditLog
from gitmcp_gateway.observability.recorder import CallRecorder
from gitmcp_gateway.query.backend import THREADS
from gitmcp_gateway.query.service import QueryService
from gitmcp_gateway.request_context import RequestContext
from gitmcp_gateway.standalone.declarations import declare, working_tree_of
from gitmcp_gateway.standalone.factory import create_controller
from gitmcp_gateway.standalone.project import WorkingProject
from gitmcp_gateway.standalone.worker_process import WorkerProcess
from gitmcp_gateway.tools.dispatch import call_tool, describe_tools
from gitmcp_gateway.tools.result import ToolResult

_HEAD_START = 1.0
"""Seconds in which a first call's package goes before the working tree and the model."""


class StdioSession:
    """Its one caller is whoever started it, and may read all that it serves."""

    def __init__(
        self, sources: Sequence[str], folder: Path | None, settings: Settings, spare: WorkerProcess
    ) -> None:
        locked = [source for source in sources if folder and _means_a_dependency(source)]
        self._declarations = declare([s for s in sources if s not in locked], [], settings)
        self._controller = create_controller(settings, lambda *_: None, CollectorRegistry(), spare)
        self._backend, self._project = self._controller.backend, None
        if folder:
            tree, others = working_tree_of(folder, settings), self._declarations.repos
            self._declarations.repos = [
                tree,
                *(each for each in others if each.place != tree.place),
            ]
            self._controller.project = folder
            self._project = WorkingProject(
                folder, tree.repo.spec.repository, self._controller, locked
            )
        self._queries = QueryService(self._backend, self._controller, project=self._project)
        self._recorder = CallRecorder(AuditLog(settings), CollectorRegistry())
        self._endpoint = Endpoint(None, has_dependencies=folder is not None)

    def tools(self) -> list[dict[str, Any]]:
        return describe_tools(self._endpoint)

    async def call(self, name: str, arguments: object) -> ToolResult:
        tenant = self._backend.catalog.tenants[DEFAULT_TENANT]
        context = RequestContext(time.perf_counter(), "", tenant=tenant, endpoint=self._endpoint)
        context.caller = Caller(tenant, ANONYMOUS)
        return await call_tool(self._queries, self._recorder, context, name, arguments)

    def progress(self) -> str:
        records = [
            r for r in self._backend.catalog.every_repo() if r.state == "indexing" or r.newer
        ]
        return "; ".join(f"{r.name}: {r.progress or 'starting'}" for r in records[:3]) or "working"

    async def run(self, on_ready: Callable[[], None]) -> None:
        """Until it is cancelled."""
        controller, backend = self._controller, self._backend
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
        await controller.apply(self._declarations)
        on_ready()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(controller.run(head_start=_HEAD_START))
                try:
                    await asyncio.sleep(_HEAD_START)
                    backend.model.start()
                    if self._project:
                        tasks.create_task(controller.dependencies.run(self._project.direct))
                    while True:
                        self._queries.close_unpublished()
                        await backend.usage.sync()
                        await asyncio.sleep(1)
                finally:
                    git_process.end_all()
        finally:
            await backend.usage.sync()
            self._recorder.audit.close()


def _means_a_dependency(source: str) -> bool:
    if is_package(source):
        return not parse_package(source).version
    return not Path(source).exists() and (source.startswith("@") or not {"/", ":"} & set(source))
