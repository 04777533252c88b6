"""State spaces small enough to list: the Gibbs measure and the posterior, state by state."""

from decimal import Decimal
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from asymptotica.language import ClaimError
from asymptotica.numerics.landscape.instance import (
    Instance,
    finite_inverse_temperature,
    symmetric_part,
    whole_number,
)
from asymptotica.numerics.landscape.wells import normalised

MAX_LISTED = 200_000


def list_states(n: int, k_prime: int, limit: int = MAX_LISTED) -> np.ndarray:
    """One row for each state, holding its coordinates from 0, in lexicographic order."""
    k_prime = whole_number(k_prime, "k_prime", 1, n)
    count = comb(n, k_prime)
    if count > limit:
        raise ClaimError(
            f"there are C({n}, {k_prime}) = {Decimal(count):.2e} states to list, and the limit is {limit:,}"
        )
    return np.array(list(combinations(range(n), k_prime)))


def energies(Y: np.ndarray, states: np.ndarray) -> np.ndarray:
    """v'Yv for each listed state."""
    return sum(Y[place[:, None], states].sum(axis=1) for place in states.T)


def gibbs_measure(Y: ArrayLike, k_prime: int, beta: float) -> np.ndarray:
    """μ(v) ∝ exp(β·v'Yv) for each state of `list_states`."""
    matrix = symmetric_part(Y)
    log_weight = finite_inverse_temperature(beta) * energies(matrix, list_states(len(matrix), k_prime))
    return np.exp(normalised(log_weight))


def posterior(Y: ArrayLike, k: int, lam: float) -> np.ndarray:
    """P[x = v | Y] for each state of `list_states`, when Y = λxx' + GOE(n) and x is uniform.

    It multiplies the entries' Gaussian densities and knows nothing of temperatures.
    """
    matrix = symmetric_part(Y)
    n = len(matrix)
    states = list_states(n, k)
    variance = (1 + np.eye(n)) / n
    log_ratio = (matrix**2 - (matrix - lam) ** 2) / (2 * variance)  # inside the planted block against outside
    return np.exp(normalised(energies(np.triu(log_ratio), states)))


def has_overlap_gap(Y: ArrayLike, x: ArrayLike, k_prime: int) -> bool:
    """Whether, for some t, the states with v'Yv ≥ t have overlaps on both sides of one that they miss."""
    instance = Instance.of(Y, x, k_prime)
    states = list_states(instance.n, instance.k_prime)
    energy, overlap = energies(instance.Y, states), instance.planted[states].sum(axis=1)
    falling = np.argsort(-energy)
    energy, overlap = energy[falling], overlap[falling]
    is_new = np.zeros(len(states), dtype=int)
    is_new[np.unique(overlap, return_index=True)[1]] = 1
    span = np.maximum.accumulate(overlap) - np.minimum.accumulate(overlap) + 1
    ends_a_level_set = np.append(energy[1:] < energy[:-1], True)
    return bool((span > np.cumsum(is_new))[ends_a_level_set].any())
