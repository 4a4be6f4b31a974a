"""The BM25 formula. Both stores and the multi-repo search score by it, so all rank alike."""

import math
from typing import Any, TypeVar

from numpy.typing import NDArray

K1, B = 1.2, 0.75
"""BM25's parameters. Wherever terms are scored, these are used, so that all rank alike."""

N = TypeVar("N", float, NDArray[Any])


def idf(holders: int, total: int) -> float:
    """The weight of a term that `holders` of `total` passages have."""
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def term_score(weight: float, count: N, length: N, average_length: float) -> N:
    score: N = weight * count / (count + K1 * (1 - B + B * length / average_length))
    return score
