"""Reading a tree, with the analysis of unchanged files taken from earlier snapshots."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gitmcp.analysis.file_analysis import Analysis, digest_of
from gitmcp.analysis.file_roles import is_test_data
from gitmcp.analysis.skip_rules import Skip
from gitmcp.errors import SnapshotMissing
from gitmcp.indexing.analysis_cache import AnalysisCache, from_record
from gitmcp.indexing.parser_sandbox import PARSER_SANDBOX
from gitmcp.indexing.tree_reader import ReadFile, TreeReader, skipped
from gitmcp.parsing.formats import Format
from gitmcp.resources.repo import RepoSpec
from gitmcp.settings import Settings
from gitmcp.sources.base import Tree, TreeFile
from gitmcp.stores.base import Snapshot
from gitmcp.text.decoding import decode


@dataclass(frozen=True, kw_only=True)
class AnalysedFile(ReadFile):
    """A file with its analysis, whether new or reused."""

    analysis: Analysis
    key: str
    record: str


class IncrementalReader:
    """Yields an `AnalysedFile` for each file that is neither skipped nor a link."""

    def __init__(
        self, tree: Tree, spec: RepoSpec, settings: Settings, earlier: Sequence[Snapshot]
    ) -> None:
        self._tree = tree
        self._reader = TreeReader(tree, spec, settings)
        self._caches = []
        for snapshot in earlier:
            with suppress(SnapshotMissing):
                self._caches.append(AnalysisCache(snapshot))

    def __len__(self) -> int:
        return len(self._reader)

    @property
    def warning(self) -> str:
        return self._reader.warning

    def __iter__(self) -> Iterator[ReadFile]:
        return self._reader.walk(self._read)

    def _read(self, file: TreeFile) -> ReadFile:
        # An earlier snapshot may be deleted meanwhile. An unreadable file is explained below.
        with suppress(SnapshotMissing, OSError):
            if reused := next(self._reusable(file), None):
                return reused
        path, role = file.path, self._reader.roles.of(file.path)
        text = self._reader.text_of(file)
        if isinstance(text, Skip):
            return skipped(path, text)
        made = PARSER_SANDBOX.analyse(
            path, text, role, Format.DATA if is_test_data(path, role) else None
        )
        if made is None:
            return skipped(path, Skip.UNREADABLE)
        if len(made.text) > self._reader.max_bytes:
            return skipped(path, Skip.OVERSIZED)
        entry, analysis = from_record(made.record, path, made.text)
        key = file.object_id or digest_of(text)
        return AnalysedFile(entry, made.text, analysis=analysis, key=key, record=made.record)

    def _reusable(self, file: TreeFile) -> Iterator[AnalysedFile]:
        path = file.path
        caches = [cache for cache in self._caches if path in cache]
        if not caches or not self._reader.is_wanted(file):
            return
        key = file.object_id or digest_of(decode(self._tree.read(file)) or "")
        for cache in caches:
            record = cache.record(path, key)
            if record and (text := cache.snapshot.read(path)) is not None:
                entry, made = from_record(record, path, text)
                # A new folder elsewhere can make this an old copy, and a new `include` skip it.
                same_role = entry.role is self._reader.roles.of(path)
                if same_role and not self._reader.rules.by_content(path, text):
                    yield AnalysedFile(entry, text, analysis=made, key=key, record=record)
