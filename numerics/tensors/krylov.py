"""Extreme eigenvalues and norms of real operators that are known only through their products with vectors.

Lanczos' method with full reorthogonalisation. Most of its steps run in single precision, and the rest in
double, where the stopping test is made: the residual of the Ritz pair is at most 10⁻⁶ of its value. The
value's own error is about the square of that, over the relative gap to the next eigenvalue.
"""

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.sparse.linalg import LinearOperator

from asymptotica.language import ClaimError
from asymptotica.numerics.memory import require_memory

RESIDUAL = 1e-6
STEPS = 240
RESTARTS = 4


class NotConverged(ArithmeticError):
    """The eigenvalue lies in a cluster that the allowed steps do not resolve."""


def operator_norm(operator: LinearOperator, rng: np.random.Generator) -> float:
    """The largest singular value. The generator supplies only the starting vector."""
    rows, columns = operator.shape
    size = np.abs(operator.matvec(rng.standard_normal(columns))).max()
    if size == 0:
        return 0.0
    unit = operator * float(1 / size)
    gram = unit.H @ unit if columns <= rows else unit @ unit.H
    return float(size * np.sqrt(max(eigenpair(gram, 1, rng)[0], 0)))


def eigenpair(
    operator: LinearOperator, k: int, rng: np.random.Generator, residual: float = RESIDUAL
) -> tuple[float, np.ndarray]:
    """The k-th largest eigenvalue of a symmetric operator, and a unit eigenvector; k = −1 is the smallest.

    The pairs before it are found one at a time from fresh starts, so a repeated eigenvalue counts in full.
    The vector is only as accurate as the `residual`, so ask for a smaller one where it matters.
    """
    size = operator.shape[0]
    if not 1 <= abs(k) <= size:
        raise ClaimError(f"An operator with {size} rows has no eigenvalue number {k}.")
    require_memory(8 * size * (STEPS + abs(k)), f"A Krylov basis of vectors with {size} entries")
    signed = operator if k > 0 else -operator
    found = np.empty((0, size))
    for _ in range(abs(k)):
        value, vector = _top_pair(signed, rng.standard_normal(size), found, residual)
        found = np.vstack([found, vector])
    return (value if k > 0 else -value), oriented(vector)


def oriented(vector: np.ndarray) -> np.ndarray:
    """The unit vector or its opposite, whichever has its first entry beyond the solver's noise positive."""
    return vector * np.sign(vector[np.argmax(np.abs(vector) > RESIDUAL)])


def is_symmetric(operator: LinearOperator, rng: np.random.Generator) -> bool:
    """Up to rounding. One random probe tells with probability 1."""
    if operator.shape[0] != operator.shape[1]:
        return False
    probe = rng.standard_normal(operator.shape[0])
    return _agree(operator.matvec(probe), operator.rmatvec(probe), 1e-12)


def _agree(a: np.ndarray, b: np.ndarray, tolerance: float) -> bool:
    return bool(np.abs(a - b).max() <= tolerance * np.abs(a).max())


def _top_pair(
    operator: LinearOperator, vector: np.ndarray, found: np.ndarray, residual: float
) -> tuple[float, np.ndarray]:
    single = vector.astype(np.float32)
    with np.errstate(all="ignore"):
        image = operator.matvec(vector)
        # Cancellation or an extreme scale can spoil single precision, and lead it to another eigenvector.
        trusted = 1e-9 < np.abs(image).max() < 1e9 and _agree(image, operator.matvec(single), 1e-5)
    if trusted and not len(found):
        vector = _lanczos(operator, single, found, RESIDUAL / 2)[1].astype(float)
    for _ in range(RESTARTS):
        value, vector, converged = _lanczos(operator, vector, found, residual)
        if converged:
            return value, vector
    raise NotConverged(f"Lanczos' method did not converge in {RESTARTS * STEPS} steps.")


def _lanczos(
    operator: LinearOperator, start: np.ndarray, found: np.ndarray, residual: float
) -> tuple[float, np.ndarray, bool]:
    """The top Ritz pair orthogonal to the rows of `found`, in `start`'s precision, and if it converged."""
    first, size = found.shape
    steps = min(STEPS, size - first)
    basis = np.empty((first + steps, size), dtype=start.dtype)
    basis[:first] = found
    alpha, beta = np.empty(steps), np.empty(steps)
    w = start - basis[:first].T @ (basis[:first] @ start)
    rounding = 10 * float(np.finfo(start.dtype).eps)
    scale = 0.0
    for j in range(steps):
        known = basis[: first + j + 1]
        known[-1] = w / np.linalg.norm(w)
        w = operator.matvec(known[-1]).astype(start.dtype)
        scale = max(scale, float(np.linalg.norm(w)))
        alpha[j] = known[-1] @ w
        w -= float(alpha[j]) * known[-1]
        if j:
            w -= float(beta[j - 1]) * known[-2]
        w -= known.T @ (known @ w)
        beta[j] = np.linalg.norm(w)
        if j < 8 or j % 4 == 3 or j == steps - 1 or beta[j] <= residual * scale:
            (value,), ritz = eigh_tridiagonal(alpha[: j + 1], beta[:j], select="i", select_range=(j, j))
            converged = beta[j] * abs(ritz[j, 0]) <= max(residual * abs(value), rounding * scale)
            if converged:
                break
    return float(value), ritz[:, 0].astype(start.dtype) @ known[first:], bool(converged)
