"""`gitmcp mcp`. A client waits for the tool list, so all else is imported after that is ready."""

import asyncio
import gc
import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import uvloop

from gitmcp.errors import GitMcpError, InvalidInput
from gitmcp.settings import Settings
from gitmcp.telemetry.logs import set_own_level
from gitmcp_gateway.standalone.worker_process import WorkerProcess

if TYPE_CHECKING:
    from gitmcp_gateway.mcp.stdio import Session

log = logging.getLogger(__name__)

_DEFAULTS = {
    "first_answer_wait": "45s",  # The client hears of progress meanwhile.
    "grace_period": "30s",  # Each edit makes a snapshot.
    "audit_log": Path(os.devnull),
}
_SECONDS_TO_STOP = 5


def serve_project(sources: Sequence[str], project: Path | None, settings: Settings) -> NoReturn:
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    set_own_level(logging.INFO)
    unset = {k: v for k, v in _DEFAULTS.items() if k not in settings.model_fields_set}
    # No port is opened, so the rules are those for a server on loopback.
    settings = settings.model_copy(update=unset | {"host": "127.0.0.1"})
    sys.setswitchinterval(0.0005)  # As in `serve_http`.
    uvloop.run(_run(sources, _project_folder(project), settings))


def _project_folder(given: Path | None) -> Path | None:
    """Some clients start their servers in the home folder or the root, which are no projects."""
    folder = (given or Path()).expanduser().resolve()
    if not folder.is_dir():
        raise InvalidInput(f"No such folder: {folder}. Give the project's folder as --project.")
    if given is None and folder in (Path.home().resolve(), Path(folder.anchor)):
        log.warning("%s is not served as a project. Name one with --project.", folder)
        return None
    return folder


async def _run(sources: Sequence[str], folder: Path | None, settings: Settings) -> NoReturn:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        loop.add_signal_handler(number, stopping.set)
    spare = await WorkerProcess.start()
    from gitmcp_gateway.mcp.stdio import serve_stdio

    ready: asyncio.Future[Session] = loop.create_future()

    async def work() -> None:
        await asyncio.to_thread(importlib.import_module, "gitmcp_gateway.standalone.session")
        from gitmcp_gateway.standalone.session import StdioSession

        session = StdioSession(sources, folder, settings, spare)
        gc.freeze()
        gc.enable()
        await session.run(lambda: ready.set_result(session))

    working = asyncio.create_task(work())
    serving = asyncio.create_task(serve_stdio(ready, has_project=folder is not None))
    waits = working, serving, asyncio.create_task(stopping.wait())
    ended, _ = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    if failure := next(filter(None, (task.exception() for task in ended)), None):
        log.error(
            "gitmcp: %s", failure, exc_info=None if isinstance(failure, GitMcpError) else failure
        )
    working.cancel()
    await asyncio.wait([working], timeout=_SECONDS_TO_STOP)
    os._exit(1 if failure else 0)  # A thread may be waiting for input that will never come.
