"""What indexing and search need from an embedding model."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from gitmcp.settings import Settings
from gitmcp.snapshot import Vector


class Embedder(Protocol):
    """Raises `ModelUnavailable` when the model as a whole fails."""

    @property
    def fingerprint(self) -> str:
        """Equal for two embedders only if their vectors can be compared."""

    def embed_query(self, query: str) -> Vector: ...

    def embed_passages(self, passages: Sequence[str]) -> Iterator[Vector | None]:
        """In order; None for a passage that the model refuses."""


def load_embedder(settings: Settings, patience: float = 30) -> Embedder:
    """`patience` is how many seconds one request for passages may wait for a busy endpoint."""
    if settings.model_url:
        from gitmcp.embedding.endpoint import EndpointEmbedder

        return EndpointEmbedder(settings, patience)
    from gitmcp.embedding.download import model_folder
    from gitmcp.embedding.onnx import OnnxEmbedder

    return OnnxEmbedder(model_folder(settings.model), settings)


def unit_length(numbers: ArrayLike) -> Vector:
    vector = np.asarray(numbers, dtype=np.float32)
    return vector / np.float32(max(float(np.linalg.norm(vector)), 1e-12))
