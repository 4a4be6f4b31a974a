"""Indexing and asking in this process, for tests that need no server."""

import tempfile
from pathlib import Path

from gitmcp.indexing.run import run_index
from gitmcp.indexing.task import IndexTask
from gitmcp.resources.repo import RepoSpec
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.settings import Settings
from gitmcp.snapshot import FileKind, SnapshotName
from gitmcp.sources.credentials import AmbientCredential
from gitmcp.sources.factory import open_source
from gitmcp.stores.factory import open_store
from support.repos import write_files


def index_source(url, scratch: Path, *, spec=None, **settings) -> SnapshotView:
    """With a `model` among the settings, the snapshot has vectors."""
    loaded = Settings.load(data_dir=tempfile.mkdtemp(dir=scratch), **settings)
    wanted = RepoSpec(repository="acme/widget", url=str(url), **spec or {})
    source, store = open_source(wanted, AmbientCredential(), loaded), open_store(loaded)
    revision = source.resolve(wanted.ref)
    task = IndexTask(
        snapshot=str(SnapshotName.new("0" * 16, "1" * 16)),
        spec=wanted,
        commit=revision.commit,
        ref=revision.ref,
        vectors=loaded.wants_vectors,
    )
    result = run_index(task, source, store, loaded)
    assert result.snapshot, result.message
    return SnapshotView(store.open(task.snapshot))


def index_files(files: dict, scratch: Path, **options) -> SnapshotView:
    folder = write_files(Path(tempfile.mkdtemp(dir=scratch)), files)
    return index_source(folder, scratch, **options)


def skipped_in(view: SnapshotView) -> dict[str, str]:
    """Why each file was left out."""
    return {path: e.detail for path, e in view.files.items() if e.kind is FileKind.SKIPPED}
