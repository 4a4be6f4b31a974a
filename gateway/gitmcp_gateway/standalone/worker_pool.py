"""Starting index runs as child processes."""

import asyncio
import logging
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress

from gitmcp import durations
from gitmcp.errors import IndexingFailed
from gitmcp.indexing.task import IndexResult, IndexTask, Progress
from gitmcp.indexing.worker_protocol import MESSAGE, encode_request
from gitmcp.settings import Settings
from gitmcp.sources.credentials import GitCredential

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 3
_PRIORITY = 10
_LOGGED = 8000


class WorkerPool:
    """Runs index tasks in a limited number of processes, each with a deadline."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Embedding a whole repository takes minutes, and no first snapshot should queue behind it.
        self._quick = asyncio.Semaphore(settings.index_workers)
        self._slow = asyncio.Semaphore(1)

    async def run(
        self,
        task: IndexTask,
        credential: GitCredential,
        report: Callable[[Progress], None],
        *,
        slow: bool,
    ) -> IndexResult:
        async with self._slow if slow else self._quick:
            with tempfile.TemporaryFile() as errors:
                # -P keeps the working folder, which may be the repository, off the import path.
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "gitmcp.indexing.worker"),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=errors,
                    # The threads' memory would count against the limit of the forked parser.
                    env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                )
                with suppress(OSError):  # Replies come first, whenever the two compete.
                    os.setpriority(os.PRIO_PROCESS, process.pid, _PRIORITY)
                try:
                    async with asyncio.timeout(durations.seconds(self._settings.index_timeout)):
                        result = await self._converse(process, task, credential, report)
                except TimeoutError:
                    result = _failure(
                        f"The index run took longer than {self._settings.index_timeout}. "
                        "Exclude files, or raise GITMCP_INDEX_TIMEOUT."
                    )
                finally:
                    await _stop(process)
                errors.seek(0)
                printed = errors.read().decode(errors="replace").strip()
        if printed:
            level = logging.WARNING if result else logging.ERROR
            for line in printed[-_LOGGED:].split("\n"):
                log.log(level, "%s: %s", task.spec.repository, line)
        cause = printed.rpartition("\n")[2][:200] or f"exit status {process.returncode}"
        return result or _failure(
            f"The indexer stopped ({cause}). It is tried again; if memory ran out, exclude files."
        )

    async def _converse(
        self,
        process: asyncio.subprocess.Process,
        task: IndexTask,
        credential: GitCredential,
        report: Callable[[Progress], None],
    ) -> IndexResult | None:
        assert process.stdin and process.stdout
        process.stdin.write(encode_request(task, credential, self._settings))
        while (line := await process.stdout.readline()).endswith(b"\n"):
            message = MESSAGE.validate_json(line)
            if isinstance(message, IndexResult):
                return message
            report(message)
        await process.wait()
        return None


def _failure(message: str) -> IndexResult:
    return IndexResult.failure(IndexingFailed.__name__, message)


async def _stop(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.terminate()
        try:
            await asyncio.wait_for(process.wait(), _SECONDS_TO_STOP)
        except TimeoutError:
            process.kill()
            await process.wait()
