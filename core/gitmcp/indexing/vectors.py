"""A run's vectors: those that earlier snapshots have, and as many more as its time allows.

What a run cannot finish it leaves in its snapshot for the next, so nothing is embedded twice.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from gitmcp.analysis.passage_terms import embedded_text
from gitmcp.embedding.base import Embedder
from gitmcp.errors import SnapshotMissing
from gitmcp.indexing.task import Progress
from gitmcp.snapshot import Passage, Vector
from gitmcp.stores.base import Snapshot


@dataclass
class Vectors:
    """The vectors of one model that a run has so far."""

    fingerprint: str
    by_key: dict[str, Vector] = field(default_factory=dict)
    refused: int = 0
    is_whole: bool = False

    @classmethod
    def reused(cls, earlier: Sequence[Snapshot], fingerprint: str = "") -> Self:
        """With no fingerprint, those of the first snapshot's model."""
        vectors = cls(fingerprint or next(filter(None, map(_fingerprint_of, earlier)), ""))
        for snapshot in earlier:
            if vectors.fingerprint and _fingerprint_of(snapshot) == vectors.fingerprint:
                with suppress(SnapshotMissing):
                    vectors.by_key |= snapshot.vectors()
        return vectors

    def complete(
        self,
        missing: Mapping[str, Passage],
        embedder: Embedder,
        seconds: float,
        report: Callable[[Progress], None],
    ) -> None:
        """Raises `ModelUnavailable`, and keeps what it has made by then."""
        deadline = time.monotonic() + seconds
        embedded = embedder.embed_passages([embedded_text(passage) for passage in missing.values()])
        for done, (key, vector) in enumerate(zip(missing, embedded, strict=True), 1):
            report(Progress("embedding", done, len(missing)))
            if vector is None:
                self.refused += 1
            else:
                self.by_key[key] = vector
            if done < len(missing) and time.monotonic() > deadline:
                return
        self.is_whole = True


def _fingerprint_of(snapshot: Snapshot) -> str:
    return snapshot.manifest.model_fingerprint or snapshot.manifest.partial_fingerprint
