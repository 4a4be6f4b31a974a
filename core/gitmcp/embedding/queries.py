"""Embedding a query's phrasings."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from gitmcp.embedding.base import Embedder
from gitmcp.errors import ModelUnavailable
from gitmcp.snapshot import Manifest, Vector

_UNAVAILABLE = "Keyword search only: the model is unavailable."
_POOL = ThreadPoolExecutor(64, "embed")
"""Threads start on demand. Many may be needed, since a remote model mostly waits."""


def query_vectors(
    manifest: Manifest, phrasings: Sequence[str], embedder: Embedder | None
) -> tuple[list[Vector], str]:
    """One for each phrasing, or why a snapshot that has vectors is searched without them."""
    if not manifest.semantic:
        return [], ""
    if embedder is None:
        return [], _UNAVAILABLE
    if embedder.fingerprint != manifest.model_fingerprint:
        return [], "Keyword search only: the index was made with another model."
    try:
        # At once, since the time goes to native code or to the network.
        others = _POOL.map(embedder.embed_query, phrasings[1:])
        return [embedder.embed_query(phrasings[0]), *others], ""
    except ModelUnavailable:
        return [], _UNAVAILABLE
