"""Tensors, their injective norms, and Kronecker sums that are never formed."""

from asymptotica.numerics.tensors.algebra import contract, flatten, partial_trace, symmetrise
from asymptotica.numerics.tensors.injective import (
    degree_four_bound,
    flattening_bound,
    injective_norm,
    multilinear_norm,
)
from asymptotica.numerics.tensors.kronecker import KroneckerSum, Matrix, SymmetrisedPower
from asymptotica.numerics.tensors.krylov import eigenpair, operator_norm
from asymptotica.numerics.tensors.recovery import compressed, recover

__all__ = [
    "KroneckerSum",
    "Matrix",
    "SymmetrisedPower",
    "compressed",
    "contract",
    "degree_four_bound",
    "eigenpair",
    "flatten",
    "flattening_bound",
    "injective_norm",
    "multilinear_norm",
    "operator_norm",
    "partial_trace",
    "recover",
    "symmetrise",
]
