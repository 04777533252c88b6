"""The floating-point step: Gram matrices as deep inside the semidefinite cone as the equations allow."""

from dataclasses import dataclass

import clarabel
import numpy as np
from scipy import sparse

from asymptotica.theory.sos.gram import GramSystem


@dataclass(frozen=True)
class Solution:
    """A guess, which proves nothing until it has been rounded.

    `entries`, the system's unknowns, and `margin`, their least eigenvalue, are in units of `scale`.
    `moments` is the dual solution, with one value for each equation.
    """

    margin: float
    entries: np.ndarray
    moments: np.ndarray
    scale: float

    def matrices(self, system: GramSystem) -> list[np.ndarray]:
        grams = [np.zeros((len(block.basis),) * 2) for block in system.blocks]
        for (b, i, j), value in zip(system.unknowns, self.entries, strict=True):
            grams[b][i, j] = grams[b][j, i] = value
        return grams


def solve(system: GramSystem) -> Solution | None:
    """Maximise t ≤ 1 subject to A(Q) = b and Q ⪰ t·I; None if the solver finds no such Q.

    The solver is given the dual: minimise b'y + μ subject to A*(y) ⪰ 0, μ ≥ 0 and tr A*(y) + μ = 1. Where the
    best t is 0, an interior-point method ends at a Q of the largest rank, whose kernel every Q shares.
    """
    diagonal = np.array([i == j for _, i, j in system.unknowns])
    packing = np.where(diagonal, 1, np.sqrt(2))
    adjoint = sparse.lil_array((len(diagonal), len(system.rows)))
    for k, row in enumerate(system.rows.values()):
        for column, coefficient in row.items():
            adjoint[column, k] = float(coefficient) / packing[column]
    wanted = np.array([float(c) for c in system.right_side])
    scale = float(np.abs(wanted).max(initial=0)) or 1.0
    one = np.ones((1, 1))
    trace = (diagonal @ adjoint)[None, :]
    constraints = sparse.bmat([[trace, one], [None, -one], [-adjoint, None]], format="csc")
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(1)]
    cones += [clarabel.PSDTriangleConeT(len(block.basis)) for block in system.blocks]
    count = len(wanted) + 1
    found = clarabel.DefaultSolver(
        sparse.csc_matrix((count, count)),
        np.append(wanted / scale, 1),
        sparse.csc_matrix(constraints),
        np.append(1.0, np.zeros(len(diagonal) + 1)),
        cones,
        _settings(),
    ).solve()
    dual = np.array(found.z)
    if "Infeasible" in str(found.status) or not np.isfinite(dual).all():
        return None
    margin = -float(dual[0])
    return Solution(margin, dual[2:] / packing + margin * diagonal, np.array(found.x[:-1]), scale)


def _settings() -> clarabel.DefaultSettings:
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    settings.max_iter = 60
    settings.chordal_decomposition_enable = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-12
    return settings
