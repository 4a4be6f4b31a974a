"""Reading a tree, with the analysis of unchanged files taken from earlier snapshots."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from gitmcp.analysis.file_analysis import Analysis, digest_of
from gitmcp.analysis.file_roles import is_test_data
from gitmcp.analysis.skip_rules import Skip, unreadable
from gitmcp.errors import SnapshotMissing
from gitmcp.indexing.analysis_cache import AnalysisCache, from_record
from gitmcp.indexing.parser_sandbox import PARSER_SANDBOX
from gitmcp.indexing.tree_reader import ReadFile, TreeReader, skipped
from gitmcp.parsing.formats import Format, format_of
from gitmcp.parsing.outline import MalformedFile
from gitmcp.resources.repo import RepoSpec
from gitmcp.settings import Settings
from gitmcp.snapshot import Role
from gitmcp.sources.base import Tree, TreeFile
from gitmcp.stores.base import Snapshot
from gitmcp.text.secret_masking import mask_secrets


@dataclass(frozen=True, kw_only=True)
class AnalysedFile(ReadFile):
    """A file with its analysis, whether new or reused."""

    analysis: Analysis
    key: str
    record: str


class _Unparsed(NamedTuple):
    path: str
    content: str | bytes
    role: Role
    read_as: Format | None

    @property
    def is_stored_as_read(self) -> bool:
        return isinstance(self.content, str) and format_of(self.path) is not Format.NOTEBOOK


class IncrementalReader:
    """Yields an `AnalysedFile` for each file that is neither skipped nor a link."""

    def __init__(
        self, tree: Tree, spec: RepoSpec, settings: Settings, earlier: Sequence[Snapshot]
    ) -> None:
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
        return self._reader.walk(self._pipelined)

    def real_path(self, path: str) -> str | None:
        return self._reader.real_path(path)

    def read_again(self, path: str) -> str:
        """The text of a file that is stored as it was written. Empty if it is unreadable now."""
        content = self._reader.content_of(self._reader.file_at(path))
        return "" if isinstance(content, Skip | bytes) else mask_secrets(content)

    def _pipelined(self, files: Iterable[TreeFile]) -> Iterator[ReadFile]:
        """The sandbox parses a file while the one before is stored and the next one is read."""
        waiting: list[tuple[TreeFile, ReadFile | _Unparsed]] = []
        for file in files:
            read = self._read(file)
            done = [self._parsed(*each) for each in waiting]
            if isinstance(read, _Unparsed):
                PARSER_SANDBOX.prefetch(*read)
            waiting = [(file, read)]
            yield from done
        yield from (self._parsed(*each) for each in waiting)

    def _read(self, file: TreeFile) -> ReadFile | _Unparsed:
        # An earlier snapshot may be deleted meanwhile. An unreadable file is explained below.
        with suppress(SnapshotMissing, OSError):
            if reused := next(self._reusable(file), None):
                return reused
        path, role = file.path, self._reader.roles.of(file.path)
        content = self._reader.content_of(file)
        if isinstance(content, Skip):
            return skipped(path, content)
        read = _Unparsed(path, content, role, Format.DATA if is_test_data(path, role) else None)
        if read.is_stored_as_read and not self._reader.has_room_for(path, str(content)):
            return skipped(path, Skip.OVERSIZED)
        return read

    def _parsed(self, file: TreeFile, read: ReadFile | _Unparsed) -> ReadFile:
        if isinstance(read, ReadFile):
            return read
        try:
            made = PARSER_SANDBOX.analyse(*read)
        except MalformedFile as cause:
            return skipped(file.path, unreadable(cause))
        if not read.is_stored_as_read and not self._reader.has_room_for(file.path, made.text):
            return skipped(file.path, Skip.OVERSIZED)
        entry, analysis = from_record(made.record, file.path, made.text)
        key = file.object_id or digest_of(read.content)
        return AnalysedFile(entry, made.text, analysis=analysis, key=key, record=made.record)

    def _reusable(self, file: TreeFile) -> Iterator[AnalysedFile]:
        path = file.path
        caches = [cache for cache in self._caches if path in cache]
        if not caches or self._reader.skip_by_entry(file):
            return
        key = file.object_id or digest_of(self._reader.content_of(file))
        for cache in caches:
            record = cache.record(path, key)
            if record and (text := cache.snapshot.read(path)) is not None:
                entry, made = from_record(record, path, text)
                # A new folder elsewhere can make this an old copy, and a new `include` skip it.
                same_role = entry.role is self._reader.roles.of(path)
                is_kept = same_role and not self._reader.rules.by_content(path, text)
                if is_kept and self._reader.has_room_for(path, text):
                    yield AnalysedFile(entry, text, analysis=made, key=key, record=record)
