"""One index run: the same code in a local worker and in a cluster's Job."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from datetime import UTC, datetime

from gitmcp import durations
from gitmcp.embedding.base import Embedder
from gitmcp.embedding.factory import load_embedder
from gitmcp.errors import GitMcpError, ModelUnavailable, NewerFormat, SnapshotMissing
from gitmcp.indexing.incremental import IncrementalReader
from gitmcp.indexing.lock_files import DEPENDENCIES_PATH, dependencies_in
from gitmcp.indexing.parser_sandbox import PARSER_SANDBOX
from gitmcp.indexing.snapshot_builder import SnapshotBuilder
from gitmcp.indexing.stored_tree import StoredTree
from gitmcp.indexing.task import IndexResult, IndexTask, Progress, pointer_to
from gitmcp.indexing.vectors import Vectors
from gitmcp.settings import Settings
from gitmcp.snapshot import FileEntry, FileKind, Manifest
from gitmcp.sources.base import Revision, Source, TreeWithProvenance, TreeWithRecords
from gitmcp.stores.base import Snapshot, Store
from gitmcp.text import tokenizer

URGENT_PASSAGES = 500
_URGENT_SECONDS = 30
"""A new commit that needs more than these is served by keyword first."""


def run_index(
    task: IndexTask,
    source: Source,
    store: Store,
    settings: Settings,
    report: Callable[[Progress], None] = lambda progress: None,
) -> IndexResult:
    try:
        return _build(task, source, store, settings, report)
    except BaseException as error:
        with suppress(GitMcpError):
            store.delete(task.snapshot)
        if isinstance(error, GitMcpError):
            return IndexResult.of(error)
        raise


def _build(
    task: IndexTask,
    source: Source,
    store: Store,
    settings: Settings,
    report: Callable[[Progress], None],
) -> IndexResult:
    report(Progress("fetching"))
    PARSER_SANDBOX.start()
    # Well within the run's deadline, so that what has been made by then can be stored.
    seconds = _URGENT_SECONDS if task.urgent else durations.seconds(settings.index_timeout) / 2
    patience = seconds if task.urgent else seconds / 4
    loading = _start_loading(settings, patience) if task.vectors else None
    earlier = list(_reusable(task, store))
    stored = StoredTree.among(earlier, task.commit)
    with (
        nullcontext(stored) if stored else source.checkout(Revision(task.commit, task.ref)) as tree
    ):
        reader = IncrementalReader(tree, task.spec, settings, earlier)
        writer = store.create(task.snapshot)
        builder = SnapshotBuilder(writer, report, task.spec)
        builder.add_files(reader)
        for path, text in tree.records.items() if isinstance(tree, TreeWithRecords) else ():
            writer.add_file(FileEntry(path, FileKind.DATA), text)
        if task.spec.dependencies:
            writer.add_file(
                FileEntry(DEPENDENCIES_PATH, FileKind.DATA), dependencies_in(tree).dump()
            )
        provenance = tree.provenance if isinstance(tree, TreeWithProvenance) else {}

    vectors, note = Vectors(""), IndexResult()
    if loading:
        try:
            embedder = loading.result()
            vectors = Vectors.reused(earlier, embedder.fingerprint)
            missing = builder.unembedded(vectors.by_key)
            if not task.urgent or len(missing) <= URGENT_PASSAGES:
                vectors.complete(missing, embedder, seconds, report)
        except ModelUnavailable as error:
            # The new commit is worth serving without vectors.
            note = IndexResult.of(error)
    if settings.wants_vectors and not vectors.fingerprint:
        vectors = Vectors.reused(earlier)
    builder.add_docs(vectors.by_key, vectors.refused)

    manifest = Manifest(
        name=task.snapshot,
        repository=task.spec.package.label if task.spec.package else task.spec.repository,
        commit=task.commit,
        ref=task.ref,
        version=task.version,
        created=datetime.now(UTC),
        analyser=tokenizer.VERSION,
        model=settings.model if vectors.is_whole else "",
        model_fingerprint=vectors.fingerprint if vectors.is_whole else "",
        partial_fingerprint="" if vectors.is_whole else vectors.fingerprint,
        **builder.summary() | dict(provenance),
    )
    writer.finish(manifest)
    return note.model_copy(update={"snapshot": pointer_to(manifest)})


def _start_loading(settings: Settings, patience: float) -> Future[Embedder]:
    """The model loads while files are read, which shortens a small commit's run by a fifth."""
    loading: Future[Embedder] = Future()

    def load() -> None:
        try:
            loading.set_result(load_embedder(settings, patience))
        except Exception as error:
            loading.set_exception(error)

    # A daemon, so that a slow download cannot hold up a run that failed or was stopped.
    threading.Thread(target=load, name="model", daemon=True).start()
    return loading


def _reusable(task: IndexTask, store: Store) -> Iterator[Snapshot]:
    for name in dict.fromkeys(task.reuse):
        with suppress(SnapshotMissing, NewerFormat):
            yield store.open(name)
