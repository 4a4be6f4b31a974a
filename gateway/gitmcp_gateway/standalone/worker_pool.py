"""Starting index runs as child processes."""

import asyncio
import logging
from collections.abc import Callable

from gitmcp import durations
from gitmcp.errors import IndexingFailed
from gitmcp.indexing.task import IndexResult, IndexTask, Progress
from gitmcp.indexing.worker_protocol import MESSAGE, encode_request
from gitmcp.settings import Settings
from gitmcp.sources.credentials import GitCredential
from gitmcp_gateway.standalone.worker_process import WorkerProcess

log = logging.getLogger(__name__)

_LOGGED = 8000


class WorkerPool:
    """Runs index tasks in a limited number of processes, each with a deadline."""

    def __init__(self, settings: Settings, spare: WorkerProcess | None = None) -> None:
        """Given a spare, it keeps one, so that a caller who waits for a run is spared its start."""
        self._settings = settings
        self._spares, self._keeps_a_spare = [spare] if spare else [], spare is not None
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
            worker = await self._take(slow=slow)
            try:
                async with asyncio.timeout(durations.seconds(self._settings.index_timeout)):
                    result = await self._converse(worker.process, task, credential, report)
            except TimeoutError:
                result = _failure(
                    f"The index run took longer than {self._settings.index_timeout}. "
                    "Exclude files, or raise GITMCP_INDEX_TIMEOUT."
                )
            finally:
                printed = await worker.stop()
            if self._keeps_a_spare and not self._spares:
                self._spares.append(await WorkerProcess.start())
        if printed:
            level = logging.WARNING if result else logging.ERROR
            for line in printed[-_LOGGED:].split("\n"):
                log.log(level, "%s: %s", task.spec.repository, line)
        cause = printed.rpartition("\n")[2][:200] or f"exit status {worker.process.returncode}"
        return result or _failure(
            f"The indexer stopped ({cause}). It is tried again; if memory ran out, exclude files."
        )

    async def _take(self, *, slow: bool) -> WorkerProcess:
        while self._spares and not slow:
            if (spare := self._spares.pop()).process.returncode is None:
                return spare
            await spare.stop()
        return await WorkerProcess.start()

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
