"""From floating-point Gram matrices to exact ones.

Inside the cone, rounding and an exact correction suffice (Peyrl and Parrilo, "Computing sum of squares
decompositions with rational coefficients", 2008). A tight inequality puts every Gram matrix on the boundary.
Their common kernel is then recognised as rational and divided out first, which is facial reduction.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import floor, log2

import numpy as np
from flint import fmpq, fmpq_mat
from scipy.linalg import qr

from asymptotica.theory.sos.gram import Block, GramSystem
from asymptotica.theory.sos.solver import Solution

Matrix = list[list[fmpq]]
Square = tuple[fmpq, list[fmpq]]

# Coarse grids come first, since they give certificates that a person can read.
GRIDS = (1, 2, 6, 12, 120, 10**4, 10**6, 10**9, 10**12)
SOLVER_NOISE = 1e-10
LARGEST_KERNEL_EIGENVALUE = 1e-3


def squares(Q: Matrix) -> list[Square] | None:
    """Weights w > 0 and vectors u with Q = Σ w·uu', by an exact LDL'.

    None unless Q is positive semidefinite.
    """
    found = []
    rest = [list(row) for row in Q]
    for k, row in enumerate(rest):
        if row[k] < 0 or (row[k] == 0 and any(row)):
            return None
        if row[k] > 0:
            u = [entry / row[k] for entry in row]
            found.append((row[k], u))
            for i in range(k + 1, len(rest)):
                if u[i]:
                    rest[i] = [a - u[i] * b for a, b in zip(rest[i], row, strict=True)]
    return found


def exact_grams(system: GramSystem, solution: Solution) -> Iterator[list[Matrix]]:
    """Rational solutions of the equations, ever nearer to the solver's. None of them need be semidefinite."""
    count = len(system.unknowns)
    augmented = fmpq_mat(len(system.rows), count + 1)
    for k, (row, wanted) in enumerate(zip(system.rows.values(), system.right_side, strict=True)):
        for column, coefficient in (*row.items(), (count, wanted)):
            augmented[k, column] = coefficient
    echelon, rank = augmented.rref()
    pivots, column = [], 0
    for k in range(rank):
        while not echelon[k, column]:
            column += 1
        pivots.append(column)
    if count in pivots:
        return
    unit = fmpq(2) ** floor(log2(solution.scale))
    for grid in GRIDS:
        steps = solution.entries * (solution.scale / float(unit) * grid)
        values = [unit * fmpq(round(step), grid) for step in steps]
        excess = echelon * fmpq_mat(count + 1, 1, [*values, -1])
        for k, column in enumerate(pivots):
            values[column] -= excess[k, 0]
        grams = [[[fmpq(0)] * len(block.basis) for _ in block.basis] for block in system.blocks]
        for (b, i, j), value in zip(system.unknowns, values, strict=True):
            grams[b][i][j] = grams[b][j][i] = value
        yield grams


def faces(system: GramSystem, solution: Solution) -> Iterator[GramSystem]:
    """Smaller programs without the solution's kernel. It is cut off at the widest gaps of the spectrum."""
    spectra = [np.linalg.eigh(Q) for Q in solution.matrices(system)]
    noise = max(SOLVER_NOISE, abs(solution.margin))
    levels = np.sort(np.concatenate([*(values for values, _ in spectra), [1]]).clip(noise))
    gaps = np.where(levels[:-1] < LARGEST_KERNEL_EIGENVALUE, levels[1:] / levels[:-1], 0)
    for cut in np.argsort(-gaps)[:2]:
        if gaps[cut] < 10:
            return
        ranges = [_rational_span(vectors[:, values > levels[cut]]) for values, vectors in spectra]
        blocks = [
            Block(block.constraints, tuple(block.combination(u) for u in span))
            for block, span in zip(system.blocks, ranges, strict=True)
            if span is not None
        ]
        if len(blocks) == len(system.blocks):
            yield GramSystem(system.target, system.region, blocks).pruned()


def _rational_span(vectors: np.ndarray) -> Matrix | None:
    """Rational rows with the span of these columns, if their echelon form has small denominators."""
    rank = vectors.shape[1]
    if rank == 0:
        return []
    leading = np.sort(qr(vectors.T, mode="r", pivoting=True)[1][:rank])
    echelon = np.linalg.solve(vectors[leading].T, vectors.T)
    for error in (1e-10, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2):
        # A random number is this near to a fraction with so small a denominator only once in fifteen.
        largest = int((0.1 / error) ** 0.5)
        guess = [[Fraction(x).limit_denominator(largest) for x in row] for row in echelon]
        if np.abs(np.array(guess, dtype=float) - echelon).max() < error:
            return [[fmpq(x.numerator, x.denominator) for x in row] for row in guess]
    return None
