"""λ⁺(W) = max x'Wx over unit x ≥ 0: exact for a small matrix, and otherwise a bracket."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from asymptotica.numerics.nonnegative.ascent import local_maximum
from asymptotica.numerics.nonnegative.matrices import EPS, Array, unit_scaled
from asymptotica.numerics.nonnegative.sdp import nonnegative_sdp

# Enumeration takes up to 2ⁿ small eigendecompositions.
EXACT_UP_TO = 14
# Beyond this size the relaxation is rarely tight, and costs far more than the search.
RELAXED_UP_TO = 300
# Nearly tied top eigenvalues can cost the enumeration about ε^(2/3) of the matrix's norm.
ENUMERATION_ERROR = 1e-10
STEPS = 300


@dataclass(frozen=True)
class PCASolution:
    """A bracket lower ≤ λ⁺(W) ≤ upper, and the unit x ≥ 0 that attains its lower end."""

    lower: float
    upper: float
    x: Array = field(repr=False)


def nonnegative_pca(
    W: ArrayLike, *, rng: np.random.Generator | None = None, certify: bool = True
) -> PCASolution:
    """The best non-negative direction of a symmetric matrix.

    Up to n = 14 the bracket is exact but for rounding. Beyond that x comes from local search, whose random
    starts `rng` draws, and the upper end from the SDP (n ≤ 300) or λ_max(W); with `certify=False` it is +∞.
    """
    A, exponent = unit_scaled(W)
    n = len(A)
    if n <= EXACT_UP_TO:
        x = _enumerated(A)
    else:
        x = local_maximum(A, rng or np.random.default_rng(0), random_starts(n), STEPS)
    lower = x @ A @ x - 4 * n * EPS * (x @ np.abs(A) @ x)
    if n <= EXACT_UP_TO:
        upper = lower + ENUMERATION_ERROR * np.linalg.norm(A)
    else:
        upper = ceiling(A) if certify else np.inf
    return PCASolution(float(np.ldexp(lower, exponent)), float(np.ldexp(upper, exponent)), x)


def ceiling(W: Array) -> float:
    """An upper bound on λ⁺(W) that needs no search: the SDP's up to n = 300, and then λ_max(W)."""
    return nonnegative_sdp(W, max_iterations=300 if len(W) <= RELAXED_UP_TO else 0).upper


def random_starts(n: int) -> int:
    """Small matrices have local maxima of very different heights; in large ones they are nearly level."""
    return 30 if n <= 300 else 14 if n <= 1000 else 6


def _enumerated(W: Array) -> Array:
    """A maximiser: on a smallest optimal support it is the top eigenvector of that principal submatrix.

    Supports are visited from the largest down. By interlacing, one whose top eigenvalue is below the best
    value so far has no better subset.
    """
    n = len(W)
    best = np.eye(n)[W.diagonal().argmax()]
    best_value = W.diagonal().max()
    supports = np.arange(n)[None]
    while len(supports) and (size := supports.shape[1]) > 1:
        blocks = W[supports[:, :, None], supports[:, None, :]]
        spectra, vectors = np.linalg.eigh(blocks)
        candidates = np.abs(vectors[:, :, -1])
        values = np.einsum("si,sij,sj->s", candidates, blocks, candidates)
        if values.max() > best_value:
            best, best_value = np.zeros(n), values.max()
            best[supports[values.argmax()]] = candidates[values.argmax()]
        open_supports = supports[spectra[:, -1] > best_value]
        # Dropping only indices below the first missing one reaches each subset exactly once.
        parents, dropped = np.nonzero(open_supports == np.arange(size))
        supports = open_supports[parents][np.arange(size) != dropped[:, None]].reshape(-1, size - 1)
    return best
