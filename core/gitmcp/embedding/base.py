"""What indexing and search need from an embedding model."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from gitmcp.snapshot import Vector


class Embedder(Protocol):
    """Raises `ModelUnavailable` when the model as a whole fails."""

    @property
    def fingerprint(self) -> str:
        """Equal for two embedders only if their vectors can be compared."""

    def embed_query(self, query: str) -> Vector: ...

    def embed_passages(self, passages: Sequence[str]) -> Iterator[Vector | None]:
        """In order; None for a passage that the model refuses."""


def unit_length(numbers: ArrayLike) -> Vector:
    vector = np.asarray(numbers, dtype=np.float32)
    return vector / np.float32(max(float(np.linalg.norm(vector)), 1e-12))
