"""Keeping one repository's snapshots current."""

import asyncio
import contextvars
import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gitmcp.control import on_demand
from gitmcp.control.lifecycle import Lifecycle, Step
from gitmcp.control.metrics import IndexMetrics
from gitmcp.control.source_checker import Inspector
from gitmcp.errors import GitMcpError, explained
from gitmcp.github.ledger import Spender
from gitmcp.indexing.task import IndexResult, Progress, owner_of
from gitmcp.resources.repo import PublishedSnapshot
from gitmcp.snapshot import ref_at_commit
from gitmcp.sources.credentials import Credential
from gitmcp.telemetry.tracing import span, traceparent
from gitmcp_gateway.query.backend import Backend
from gitmcp_gateway.standalone.declarations import Declared
from gitmcp_gateway.standalone.requested_refs import RequestedRefs
from gitmcp_gateway.standalone.stored_snapshots import stored_snapshots
from gitmcp_gateway.standalone.worker_pool import Workers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workshop:
    """What all keepers share."""

    backend: Backend
    inspector: Inspector
    workers: Workers
    metrics: IndexMetrics
    show_progress: Callable[[str, Progress | None], None]


class Keeper:
    """The source is checked beside any index run, and first vectors are made beside the rest.

    So neither a push nor a newly asked version waits minutes for an embedding to end.
    """

    def __init__(self, declared: Declared, workshop: Workshop) -> None:
        self.declared = declared
        self._shop, self._model = workshop, workshop.backend.model
        settings, spec = workshop.backend.settings, declared.repo.spec
        owner = owner_of(declared.repo, declared.tenant, settings)
        self.life = Lifecycle(
            spec, declared.tenant, owner, settings, time.time(), declared.hosts, declared.on_demand
        )
        self.requested = RequestedRefs(settings.data_dir, owner)
        self.withdrawn = False
        self.known: set[str] = set()
        """Snapshots that this process made, or found when it began."""
        self._restored = False
        self._building: set[str] = set()
        self._woken = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._last_said = ""
        self._progress: dict[bool, Progress] = {}
        """By whether the run only adds vectors."""

    @property
    def in_use(self) -> set[str]:
        return {self.life.donor, *self._building, *(s.name for s in self.life.snapshots.values())}

    def restore(self, oldest_first: Sequence[PublishedSnapshot]) -> None:
        life = self.life
        self.known = {snapshot.name for snapshot in oldest_first}
        life.snapshots = {snapshot.version: snapshot for snapshot in oldest_first}
        tenant = self._shop.backend.catalog.tenants.get(life.tenant)
        if tenant and on_demand.is_allowed(tenant.spec, life.spec.repository):
            life.requested = [*self.requested.load(), *life.requested]
        self._restored = True
        for snapshot in life.snapshots.values():
            log.info("%s: reusing %s", life.spec.repository, describe(snapshot))

    def start(self) -> None:
        if not self.life.spec.suspend:
            # In a context of its own, or its spans would all join the call that caused it.
            self._task = asyncio.create_task(self._run(), context=contextvars.Context())

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._shop.show_progress(self.life.spec.repository, None)

    def wake(self) -> None:
        self._woken.set()

    def lose(self, name: str) -> None:
        """A snapshot could not be read, so it is made again."""
        if any(snapshot.name == name for snapshot in self.life.snapshots.values()):
            log.warning("%s: its snapshot is damaged or gone", self.life.spec.repository)
            self.life.forget({name})
            self.publish()
            self.wake()

    def publish(self) -> None:
        if self.withdrawn:
            return
        record = self.life.record()
        # What was public when it was last served may be so no longer.
        if self.life.on_demand and self.life.survey is None and self.life.failure is None:
            record = record.model_copy(update={"snapshots": []})
        # A caller who waits for a version must not be shown another's embedding.
        progress = self._progress.get(False, None if record.pending else self._progress.get(True))
        self._shop.backend.catalog.put(record.model_copy(update={"progress": str(progress or "")}))
        self._shop.show_progress(self.life.spec.repository, progress)

    async def catch_up(self, *, vectors: bool = True) -> None:
        """Does what is due now, one thing after another, and returns."""
        if time.time() >= self.life.check_at:
            await self._survey()
        usable = vectors and self._model.embedder is not None
        while step := self.life.next_step(time.time(), vectors=usable):
            await self._index(step)

    async def _run(self) -> None:
        lanes: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._woken.clear()
                lanes = {lane: task for lane, task in lanes.items() if not task.done()}
                now, started = time.time(), []
                if "check" not in lanes and now >= self.life.check_at:
                    self.life.checking()
                    started.append(lanes.setdefault("check", tasks.create_task(self._survey())))
                if "check" not in lanes and (step := self._next_step(now)):
                    lane = "slow" if step.upgrade else "quick"
                    if lane not in lanes and "quick" not in lanes:
                        started.append(lanes.setdefault(lane, tasks.create_task(self._index(step))))
                for task in started:
                    task.add_done_callback(lambda _: self.wake())
                self._say_problem()
                wait = math.inf if "check" in lanes else self.life.wake_at(now) - now
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(max(0, wait), 3600)):
                        await self._woken.wait()

    def _next_step(self, now: float) -> Step | None:
        if not self._model.settled and any(s.semantic for s in self.life.snapshots.values()):
            return None  # Or a new commit would lose the vectors that it can reuse.
        return self.life.next_step(now, vectors=self._model.embedder is not None)

    def _say_problem(self) -> None:
        life = self.life
        problem = life.failure or life.emptiness or life.vectors_failure
        said = str(problem or life.warning)
        if said and said != self._last_said:
            log.log(
                logging.ERROR if problem else logging.WARNING, "%s: %s", life.spec.repository, said
            )
        self._last_said = said

    async def _survey(self) -> None:
        life = self.life
        life.checking()
        with span("reconcile", {"gitmcp.tenant": life.tenant}, life.trace):
            life.trace = traceparent()
            try:
                if not self._restored:  # Or what the store holds would be indexed again.
                    store = self._shop.backend.store
                    stored = await asyncio.to_thread(stored_snapshots, store, [life.owner])
                    self.restore(stored[life.owner])
                survey = await self._shop.inspector.survey(life, self._credential())
            except Exception as error:
                life.survey_failed(explained(error), time.time())
            else:
                life.surveyed(survey, time.time())
                self.requested.save(life.requested)
        self.publish()

    async def _index(self, step: Step) -> None:
        life, inspector, started = self.life, self._shop.inspector, time.time()
        task, replaces = life.task_for(step), life.snapshots.get(step.version)

        def report(progress: Progress) -> None:
            self._progress[step.upgrade] = progress
            self.publish()

        self.known.add(task.snapshot)
        self._building |= (needed := {task.snapshot, *task.reuse})
        try:
            with span("index", task.attributes, life.trace):
                spender = Spender(life.tenant, task.declared)
                credential = await inspector.for_git(life.spec, self._credential(), spender)
                async with inspector.paced(life.spec, credential, spender):
                    ran = await self._shop.workers.run(task, credential, report, slow=step.upgrade)
                    result = ran.or_raise()
        except Exception as error:
            failure = explained(error)
            result = IndexResult.failure(failure.reason, str(failure))
        self._building -= needed
        self._progress.pop(step.upgrade, None)
        self._shop.metrics.ran(task, result, time.time() - started)
        if step.upgrade and life.snapshots.get(step.version) != replaces:
            # Its commit has been overtaken, but its vectors still count.
            life.donor = task.snapshot
        elif not life.is_shut:
            life.indexed(task, result, time.time())
            if result.snapshot:
                log.info("%s: indexed %s", life.spec.repository, describe(result.snapshot))
        self.publish()

    def _credential(self) -> Credential:
        if isinstance(self.declared.credential, GitMcpError):
            raise self.declared.credential.with_traceback(None)
        return self.declared.credential


def describe(snapshot: PublishedSnapshot) -> str:
    version = ref_at_commit(snapshot.ref, snapshot.commit)
    skipped = ", ".join(f"{count} {cause}" for cause, count in snapshot.skipped.items())
    return (
        f"{version} ({'with vectors' if snapshot.semantic else 'keyword search'}): "
        f"{snapshot.files:,} files, {snapshot.chunks:,} passages"
        + (f"; skipped {skipped}" if skipped else "")
    )
