"""A package's earlier snapshot as its tree, so that adding vectors needs no second download."""

from collections.abc import Sequence
from typing import Self

from gitmcp.indexing.analysis_cache import AnalysisCache
from gitmcp.snapshot import RESERVED, FileKind
from gitmcp.sources.base import TreeFile
from gitmcp.stores.base import Snapshot


class StoredTree:
    """Each file has the key under which its analysis is kept, and so is not parsed again."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, cache = snapshot, AnalysisCache(snapshot)
        self.provenance = snapshot.manifest.model_dump(
            include={"code_from", "manual_from", "pending_manual"}
        )
        self.files = [
            TreeFile(entry.path, 0, skip=entry.skip_reason)
            if entry.kind is FileKind.SKIPPED
            else TreeFile(entry.path, 0, object_id=cache.key_of(entry.path))
            for entry in snapshot.files()
            if not entry.path.startswith(RESERVED)
        ]

    @classmethod
    def among(cls, earlier: Sequence[Snapshot], commit: str) -> Self | None:
        """A later release's analysis needs the files as they were written."""
        trees = (cls(s) for s in earlier if s.manifest.is_package and s.manifest.commit == commit)
        return next((t for t in trees if all(f.skip or f.object_id for f in t.files)), None)

    def read(self, file: TreeFile) -> bytes:
        return (self._snapshot.read(file.path) or "").encode()
