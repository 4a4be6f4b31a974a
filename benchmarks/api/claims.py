"""What the product says of an upgrade."""

import tempfile
from pathlib import Path

from benchmarks.api.upgrades import Release, Upgrade
from gitmcp.api.changes import Change, Comparison
from gitmcp.api.pairing import paired
from gitmcp.indexing.run import run_index
from gitmcp.indexing.task import IndexTask
from gitmcp.resources.repo import RepoSpec
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.settings import Settings
from gitmcp.snapshot import SnapshotName
from gitmcp.sources.credentials import AmbientCredential
from gitmcp.sources.factory import open_source
from gitmcp.sources.packages.names import named_package, parse_package
from gitmcp.stores.factory import open_store


def changes_in(upgrade: Upgrade, work: Path) -> list[Change]:
    old, new = (_indexed(release, work).api for release in upgrade)
    return Comparison(old, new).changes(paired(old, new))


def _indexed(release: Release, work: Path) -> SnapshotView:
    # The manual adds nothing to the API, but the same limit bounds the package's download.
    settings = Settings.load(data_dir=tempfile.mkdtemp(dir=work), model="none", git_timeout="30s")
    package = named_package(parse_package(release.label))
    spec = RepoSpec(repository=package.repository, package=package)
    source, store = open_source(spec, AmbientCredential(), settings), open_store(settings)
    revision, name = source.resolve(None), str(SnapshotName.new("0" * 16, "1" * 16))
    task = IndexTask(
        snapshot=name, spec=spec, commit=revision.commit, ref=revision.ref, vectors=False
    )
    if not (result := run_index(task, source, store, settings)).snapshot:
        raise RuntimeError(f"{release.label} was not indexed: {result.message}")
    return SnapshotView(store.open(name))
