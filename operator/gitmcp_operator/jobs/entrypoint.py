"""`gitmcp-operator index`: what runs in an index Job."""

import asyncio
import logging
import os

from gitmcp.control.source_checker import SourceChecker
from gitmcp.errors import GitMcpError, InvalidInput, error_for
from gitmcp.github.client import GitHubClient
from gitmcp.github.ledger import Ledger, QuotaConsumer
from gitmcp.indexing.run import run_index
from gitmcp.indexing.task import IndexResult, IndexTask
from gitmcp.redis.atomic_store import AtomicStore
from gitmcp.redis.connection import RedisConnection
from gitmcp.sources.credentials import GitCredential, decode_credential
from gitmcp.sources.factory import open_source
from gitmcp.stores.factory import open_store
from gitmcp.telemetry.tracing import span
from gitmcp_operator.jobs.manifest import CREDENTIAL_VARIABLE, TASK_VARIABLE, decode_task
from gitmcp_operator.settings import OperatorSettings

log = logging.getLogger(__name__)


def index(settings: OperatorSettings) -> None:
    try:
        task = decode_task(os.environ[TASK_VARIABLE])
    except (KeyError, ValueError):
        raise InvalidInput(f"{TASK_VARIABLE} holds no task. The operator starts this.") from None
    credential = decode_credential(os.environ.pop(CREDENTIAL_VARIABLE, ""))
    with span("index", task.attributes, os.getenv("TRACEPARENT")):
        result = asyncio.run(_paced_run(task, credential, settings))
    settings.termination_log.write_text(result.model_dump_json(exclude_defaults=True), "utf-8")
    if result.snapshot is None:
        raise error_for(result.reason, result.message)
    log.info("%s: indexed %s. %s", task.spec.repository, task.commit, result.message)


async def _paced_run(
    task: IndexTask, credential: GitCredential, settings: OperatorSettings
) -> IndexResult:
    redis, store = RedisConnection.open(settings), open_store(settings)
    source_checker = SourceChecker(settings, GitHubClient(settings, Ledger(AtomicStore(redis))))
    try:
        # The operator looks into a refusal, since only it can ask GitHub's API.
        await source_checker.pace(task.spec, credential, QuotaConsumer(task.tenant, task.declared))
        source = open_source(task.spec, credential, settings, task.hosts)
        async with source_checker.backoff_on_429(task.spec, credential):
            return run_index(task, source, store, settings).or_raise()
    except GitMcpError as error:
        return IndexResult.of(error)
    finally:
        store.close()
        if redis:
            await redis.close()
