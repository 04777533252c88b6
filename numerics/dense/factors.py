"""Determinants, inverses and functions of matrices."""

import warnings

import numpy as np

from asymptotica.numerics.dense.batches import (
    conjugate_transpose,
    failing,
    gram,
    looks_hermitian,
    norm,
    without_failures,
)

SINGULAR = 1e14  # a condition number past which rounding may be all that keeps a matrix invertible
_GRAM_CONDITION = 1e6
_NEGATIVE_ROUNDING = 1e-14
_RESIDUAL = 1e-9


def signed_log_determinant(M: np.ndarray, psd: bool) -> tuple[np.ndarray, np.ndarray]:
    """The sign and log |det|. A matrix of whole numbers whose determinant rounds to 0 has the sign 0."""
    sign, logarithm = np.linalg.slogdet(M)
    tiny = np.flatnonzero(logarithm < -1)
    sign[tiny[_is_whole(M[tiny])]] = 0
    return sign, logarithm


def _is_whole(M: np.ndarray) -> np.ndarray:
    candidates = M[:, 0, 0] == np.round(M[:, 0, 0])
    candidates[candidates] = (M[candidates] == np.round(M[candidates])).all(axis=(1, 2))
    return candidates


def determinant(M: np.ndarray, signed: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """NaN where it underflows. A matrix of whole numbers has a whole determinant."""
    sign, logarithm = signed
    value = sign * np.exp(logarithm)
    return failing((sign != 0) & (logarithm < -700), np.where(_is_whole(M), np.round(value), value))


def inverse(M: np.ndarray, hermitian: bool = False) -> np.ndarray:
    try:
        result = np.linalg.inv(M)
    except np.linalg.LinAlgError:
        singular = np.linalg.slogdet(M)[0] == 0
        result = failing(singular, np.linalg.inv(np.where(singular[:, None, None], np.eye(M.shape[1]), M)))
    return failing(~(norm(M) * norm(result) < SINGULAR), result)


def pseudo_inverse(M: np.ndarray, rank: int) -> np.ndarray:
    """(M'M)⁻¹M' where that is well conditioned, and otherwise from the singular value decomposition."""
    if M.shape[1] < M.shape[2]:
        return conjugate_transpose(pseudo_inverse(conjugate_transpose(M), rank))
    if rank < M.shape[2]:
        return _truncated_inverse(M, rank)
    G = gram(M)
    H = inverse(G)
    result = H @ conjugate_transpose(M)
    again = ~(norm(G) * norm(H) < _GRAM_CONDITION * rank)
    if again.any():
        result[again] = _truncated_inverse(M[again], rank)
    return result


def _truncated_inverse(M: np.ndarray, rank: int) -> np.ndarray:
    failed, M = without_failures(M)
    U, s, Vh = np.linalg.svd(M, full_matrices=False)
    kept = (s * SINGULAR > s[:, :1]) & (np.arange(s.shape[1]) < rank)
    return failing(failed, conjugate_transpose((U * np.where(kept, 1 / s, 0)[:, None, :]) @ Vh))


def matrix_function(M: np.ndarray, name: str) -> np.ndarray:
    """`expm`, or the principal `logm` or `sqrtm`, which a matrix with a negative eigenvalue lacks."""
    failed, M = without_failures(M)
    hermitian = looks_hermitian(M)
    result = np.empty_like(M, order="C")
    result[hermitian] = _of_hermitian(M[hermitian], name)
    if not hermitian.all():
        result[~hermitian] = _of_general(M[~hermitian], name)
    return failing(failed, result)


def _of_hermitian(M: np.ndarray, name: str) -> np.ndarray:
    values, V = np.linalg.eigh(M)
    rounding = _NEGATIVE_ROUNDING * np.abs(values).max(axis=1, keepdims=True)
    if name == "expm":
        values = np.exp(values)
    elif name == "logm":
        values = np.log(np.where(values > rounding, values, np.nan))
    else:
        values = np.sqrt(np.where(np.abs(values) > rounding, values, 0))
    return (V * values[:, None, :]) @ conjugate_transpose(V)


def _of_general(M: np.ndarray, name: str) -> np.ndarray:
    import scipy.linalg

    if name == "expm":
        return scipy.linalg.expm(M)
    values = np.linalg.eigvals(M)
    rounding = _NEGATIVE_ROUNDING * norm(M)[:, None]
    cut = (np.abs(values.imag) <= rounding) & (values.real <= (rounding if name == "logm" else -rounding))
    result = np.full(M.shape, np.nan, M.dtype)
    with warnings.catch_warnings(action="ignore"):  # the residual below decides instead
        for i in np.flatnonzero(~cut.any(axis=1)):
            F = getattr(scipy.linalg, name)(M[i])
            F = F if M.dtype.kind == "c" else F.real
            back = scipy.linalg.expm(F) if name == "logm" else F @ F
            if np.linalg.norm(back - M[i]) <= _RESIDUAL * np.linalg.norm(M[i]):
                result[i] = F
    return result
