"""Three estimates of the planted set. Each returns a binary vector with k ones."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh

from asymptotica.numerics.landscape.enumeration import overlap_profile
from asymptotica.numerics.landscape.instance import symmetric_part, whole_number


def mle_support(Y: ArrayLike, k: int, *, threads: int | None = None) -> np.ndarray:
    """The state that maximises v'Yv, by enumeration."""
    matrix = symmetric_part(Y)
    return overlap_profile(matrix, np.zeros(len(matrix)), k, 0.0, threads=threads).mle


def pca_support(Y: ArrayLike, k: int) -> np.ndarray:
    """The k largest entries of the top eigenvector, taken with the sign that gives the larger v'Yv."""
    matrix = symmetric_part(Y)
    top = eigh(matrix, subset_by_index=[len(matrix) - 1] * 2)[1][:, 0]
    return max(largest(top, k), largest(-top, k), key=lambda v: v @ matrix @ v)


def diagonal_support(Y: ArrayLike, k: int) -> np.ndarray:
    """Diagonal thresholding: the k largest entries of the diagonal."""
    return largest(np.diag(symmetric_part(Y)), k)


def largest(scores: np.ndarray, k: int) -> np.ndarray:
    """Ones at the k largest scores."""
    support = np.zeros(len(scores), dtype=int)
    support[np.argsort(-scores, kind="stable")[: whole_number(k, "k", 1, len(scores))]] = 1
    return support
