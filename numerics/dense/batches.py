"""Small helpers for arrays whose first axis counts draws."""

import numpy as np

_SYMMETRIC_FROM = 16  # below this order a general product is faster than a symmetric one
_ASYMMETRY = 1e-14


def conjugate_transpose(M: np.ndarray) -> np.ndarray:
    return np.conj(M).swapaxes(-1, -2) if M.dtype.kind == "c" else M.swapaxes(-1, -2)


def gram(F: np.ndarray) -> np.ndarray:
    """F'F. numpy sees that the two factors share their memory, and takes the symmetric routine."""
    left = conjugate_transpose(F)
    return (left if F.shape[-1] >= _SYMMETRIC_FROM else left.copy()) @ F


def squared_norm(A: np.ndarray) -> np.ndarray:
    flat = A.reshape(len(A), -1, order="A" if len(A) == 1 else "C")
    short = flat.shape[1] <= _SYMMETRIC_FROM**2 and flat.dtype.kind != "c"
    return np.einsum("bi,bi->b", flat, flat) if short else np.vecdot(flat, flat).real


def norm(A: np.ndarray) -> np.ndarray:
    """The root of the sum of squares of each draw's entries, even where the squares are out of range."""
    result = np.sqrt(squared_norm(A))
    extreme = (result < 1e-140) | (result > 1e140)
    if extreme.any():
        result[extreme] = np.hypot.reduce(np.abs(A[extreme]).reshape(extreme.sum(), -1), axis=1)
    return result


def looks_hermitian(M: np.ndarray) -> np.ndarray:
    return norm(M - conjugate_transpose(M)) <= _ASYMMETRY * norm(M)


def failing(failed: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values, with NaN throughout each failed draw."""
    return np.where(failed.reshape(-1, *[1] * (values.ndim - 1)), np.nan, values) if failed.any() else values


def without_failures(M: np.ndarray, largest: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
    """Which draws have no norm below `largest`, and the matrices with a harmless one in the place of each."""
    failed = ~(norm(M) < largest)
    return failed, np.where(failed[:, None, None], np.eye(*M.shape[1:]), M) if failed.any() else M
