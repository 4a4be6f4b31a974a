"""Embedding a query's phrasings on other threads, while the keyword search runs."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from gitmcp.embedding.base import Embedder
from gitmcp.errors import ModelUnavailable
from gitmcp.snapshot import Manifest, Vector

_UNAVAILABLE = "Keyword search only: the model is unavailable."
_POOL = ThreadPoolExecutor(64, "embed")
"""Threads start on demand. Many may be needed, since a remote model mostly waits."""


class QueryVectors:
    """The work starts at once, and `wait` gives its result."""

    def __init__(
        self, manifest: Manifest, phrasings: Sequence[str], embedder: Embedder | None
    ) -> None:
        self._futures: list[Future[Vector]] = []
        self.caveat = ""
        """After `wait`: why a snapshot that has vectors is searched without them."""
        if not manifest.semantic:
            return
        if embedder is None:
            self.caveat = _UNAVAILABLE
        elif embedder.fingerprint != manifest.model_fingerprint:
            self.caveat = "Keyword search only: the index was made with another model."
        else:
            self._futures = [_POOL.submit(embedder.embed_query, text) for text in phrasings]

    def wait(self) -> list[Vector]:
        """One for each phrasing, or none."""
        try:
            return [future.result() for future in self._futures]
        except ModelUnavailable:
            self.caveat = _UNAVAILABLE
            return []
