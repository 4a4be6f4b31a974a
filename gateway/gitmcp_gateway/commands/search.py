"""`gitmcp search`."""

import asyncio
import logging
from contextlib import closing

from prometheus_client import CollectorRegistry

from gitmcp.resources.common import DEFAULT_TENANT
from gitmcp.settings import Settings
from gitmcp.sources.git import git_process
from gitmcp_gateway.caller import ANONYMOUS, Caller
from gitmcp_gateway.commands.terminal import Terminal
from gitmcp_gateway.endpoints import Target
from gitmcp_gateway.query.service import QueryService
from gitmcp_gateway.standalone.controller import StandaloneController
from gitmcp_gateway.standalone.declarations import Declarations, declare
from gitmcp_gateway.standalone.factory import create_controller
from gitmcp_gateway.tools.arguments import Arguments
from gitmcp_gateway.tools.base import Call, Tool
from gitmcp_gateway.tools.repo_tools import SEARCH_CODE, SEARCH_DOCS


def search(source: str, given: dict[str, object], settings: Settings, *, code: bool) -> str:
    tool = SEARCH_CODE if code else SEARCH_DOCS
    arguments = tool.arguments.parse(given)
    settings = settings.model_copy(update={"first_answer_wait": settings.git_timeout})
    with closing(Terminal()) as terminal:
        terminal.install(logging.WARNING)
        declarations = declare([source], [], settings)
        controller = create_controller(settings, terminal.show_progress, CollectorRegistry())
        with closing(controller.backend.store):
            return asyncio.run(_search(controller, declarations, tool, arguments))


async def _search(
    controller: StandaloneController, declarations: Declarations, tool: Tool, arguments: Arguments
) -> str:
    backend = controller.backend
    await controller.apply(declarations)
    [reconciler] = controller.reconcilers.values()
    try:
        # Code search needs no vectors, but a new commit should keep those that it can reuse.
        vectors = any(snapshot.semantic for snapshot in reconciler.lifecycle.snapshots.values())
        if not vectors:
            await reconciler.catch_up(vectors=False)
        if vectors or (tool is SEARCH_DOCS and reconciler.lifecycle.snapshots):
            backend.model.start()
            await backend.model.wait()
            await reconciler.catch_up()
        await controller.collector.collect(controller.reconcilers.values(), at_once=True)
        if reconciler.lifecycle.snapshots:
            reconciler.start()  # It makes a damaged snapshot again, if the search meets one.
        caller = Caller(backend.catalog.tenants[DEFAULT_TENANT], ANONYMOUS)
        target = Target(reconciler.lifecycle.spec.repository)
        call = Call(QueryService(backend, controller), caller, target)
        return (await tool.run(call, arguments)).text
    finally:
        await reconciler.stop()
        git_process.end_all()
