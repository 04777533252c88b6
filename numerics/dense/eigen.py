"""Eigenproblems. Each learns all that a plan wants of its matrix, and then picks one method."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from asymptotica.numerics.dense.batches import (
    conjugate_transpose,
    failing,
    looks_hermitian,
    norm,
    without_failures,
)
from asymptotica.numerics.program import FLOP

_IMAGINARY_ROUNDING = 1e-7  # rounding can split a double real eigenvalue by the root of the precision
_SQUARED_CONDITION = 1e6  # past this, the eigenvalues of F'F lose too many digits, and F itself is used
_ZERO_ENTRY = 1e-14


class Solution(NamedTuple):
    values: np.ndarray  # (batch, n), largest first; only the wanted ones need be right
    vectors: np.ndarray  # (batch, n, wanted), in the order of their positions


@dataclass(eq=False)
class Problem:
    """A Hermitian matrix of order n. Positions count from 0, the largest eigenvalue first."""

    n: int
    rank: int
    psd: bool = False
    work_factor: float = 1.0
    values: set[int] = field(default_factory=set)
    vectors: set[int] = field(default_factory=set)

    def cost(self) -> float:
        return _full_cost(self.n, bool(self.vectors)) * self.work_factor

    def scratch(self) -> float:
        return (4.0 if self.vectors else 1.0) * self.n**2

    def __call__(self, M: np.ndarray) -> Solution:
        failed, M = without_failures(M)
        return self._finished(failed, *self._solve(M))

    def _solve(self, M: np.ndarray) -> Solution:
        return _hermitian(M, sorted(self.vectors))

    def _finished(self, failed: np.ndarray, values: np.ndarray, vectors: np.ndarray) -> Solution:
        """Set the eigenvalues that the rank forces to be 0, and fix the sign of each vector."""
        if self.psd:
            values = np.maximum(values, 0)
            values[:, self.rank :] = 0
        elif self.rank < self.n:
            np.put_along_axis(values, np.argsort(np.abs(values), axis=1)[:, : self.n - self.rank], 0, axis=1)
        first = np.argmax(np.abs(vectors) > _ZERO_ENTRY, axis=1, keepdims=True)
        vectors = vectors / np.sign(np.take_along_axis(vectors, first, axis=1))
        return Solution(failing(failed, values), failing(failed, vectors))


@dataclass(eq=False)
class GeneralProblem(Problem):
    """A square matrix that may not be Hermitian. It has no answer unless its whole spectrum is real."""

    def cost(self) -> float:
        n = float(self.n)
        return (2e-6 + 1e-7 * n * n + 20 * FLOP * n**3) * (1.7 if self.vectors else 1.0) * self.work_factor

    def _solve(self, M: np.ndarray) -> Solution:
        wanted, others = sorted(self.vectors), ~looks_hermitian(M)
        if others.all():
            return _general(M, wanted)
        values, vectors = _hermitian(M, wanted)
        if others.any():
            values[others], vectors[others] = _general(M[others], wanted)
        return Solution(values, vectors)


@dataclass(eq=False)
class GramProblem(Problem):
    """F'F, for F with so many rows. Its `values` are the singular values of F, padded with zeros."""

    rows: int = 0

    @property
    def order(self) -> int:
        return min(self.rows, self.n)

    def cost(self) -> float:
        hard = self.order - 1 in self.values and self.order > 100 and self.rows == self.n
        return _full_cost(self.order, bool(self.vectors)) * self.work_factor * (4 if hard else 1)

    def scratch(self) -> float:
        return 4.0 * self.order**2 + float(self.rows + self.n) * self.n * bool(self.vectors)

    def __call__(self, F: np.ndarray, G: np.ndarray) -> Solution:  # type: ignore[override]
        """G is the smaller of F'F and FF'."""
        wanted = sorted(self.vectors)
        if wanted and wanted[-1] >= self.rank:
            failed, F = without_failures(F)
            return self._finished(failed, *self._by_svd(F))
        failed, G = without_failures(G)
        squares, vectors = _hermitian(G, wanted)
        if self.rows < self.n:
            vectors = conjugate_transpose(F) @ vectors
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        values = np.zeros((len(F), self.n))
        values[:, : self.order] = np.sqrt(np.maximum(squares, 0))
        last = max((k for k in self.values | self.vectors if k < self.rank), default=0)
        again = failed | (squares[:, last] * _SQUARED_CONDITION < squares[:, 0]) | (squares[:, 0] < 1e-250)
        if again.any():
            failed[again], rest = without_failures(F[again])
            values[again], vectors[again] = self._by_svd(rest)
        return self._finished(failed, values, vectors)

    def _by_svd(self, F: np.ndarray) -> Solution:
        values = np.zeros((len(F), self.n))
        if not self.vectors:
            values[:, : self.order] = np.linalg.svd(F, compute_uv=False)
            return Solution(values, np.empty((len(F), self.n, 0)))
        _, values[:, : self.order], right = np.linalg.svd(F, full_matrices=self.rows < self.n)
        return Solution(values, conjugate_transpose(right[:, sorted(self.vectors)]))


def _full_cost(order: int, vectors: bool) -> float:
    n = float(order)
    return 2e-7 + 1e-7 * n * n + 7 * FLOP * n**3 if vectors else 1e-7 + 4e-8 * n * n + 2 * FLOP * n**3


def _hermitian(M: np.ndarray, wanted: list[int]) -> Solution:
    if not wanted:
        return Solution(np.linalg.eigvalsh(M)[:, ::-1], np.empty((*M.shape[:2], 0), M.dtype))
    values, vectors = np.linalg.eigh(M)
    return Solution(values[:, ::-1], vectors[:, :, ::-1][:, :, wanted])


def _general(M: np.ndarray, wanted: list[int]) -> Solution:
    values, vectors = np.linalg.eig(M) if wanted else (np.linalg.eigvals(M), np.empty((*M.shape[:2], 0)))
    not_real = np.abs(values.imag).max(axis=1) > _IMAGINARY_ROUNDING * norm(M)
    order = np.argsort(-values.real, axis=1)
    vectors = np.take_along_axis(vectors, order[:, None, wanted], axis=2)
    if M.dtype.kind != "c":
        vectors = vectors.real / np.linalg.norm(vectors.real, axis=1, keepdims=True)
    return Solution(
        failing(not_real, np.take_along_axis(values.real, order, axis=1)), failing(not_real, vectors)
    )
