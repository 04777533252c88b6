from itertools import product
from math import prod

import numpy as np
import pytest
import sympy

from asymptotica.language import ClaimError
from asymptotica.theory.sos import moment_spectrum

n = sympy.Symbol("n", integer=True, positive=True)


def moment_matrix(size, d):
    def moment(indices):
        return prod(0 if k % 2 else prod(range(1, k, 2)) for k in np.bincount(indices))

    words = list(product(range(size), repeat=d))
    return np.array([[moment(u + v) for v in words] for u in words], dtype=float)


def listed(spectrum, size):
    spaces = [(e.value.subs(n, size), e.multiplicity.subs(n, size)) for e in spectrum.eigenspaces]
    return [float(value) for value, count in spaces for _ in range(count)]


@pytest.mark.parametrize(
    ("size", "d"), [(1, 3), (2, 1), (2, 2), (5, 2), (4, 3), (2, 4), (3, 4), (2, 5), (2, 6)]
)
def test_symbolic_spectrum_matches_diagonalisation(size, d):
    measured = np.linalg.eigvalsh(moment_matrix(size, d))[::-1]
    np.testing.assert_allclose(listed(moment_spectrum(n, d), size), measured, atol=1e-8)


def test_fourth_moments():
    spectrum = moment_spectrum(n, 2)
    assert [e.value for e in spectrum.eigenspaces] == [n + 2, 2, 0]
    assert spectrum.best == 3
    assert r"n + 2 & 1 \\" in spectrum.latex


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_on_the_sphere_the_trace_is_one(d):
    spaces = moment_spectrum(n, d, sphere=True).eigenspaces
    assert sympy.cancel(sum(e.value * e.multiplicity for e in spaces)) == 1


@pytest.mark.parametrize(("size", "d"), [(0, 2), (3, 0), (3, 1000), ("n", 2), (2.5, 2)])
def test_bad_sizes(size, d):
    with pytest.raises(ClaimError):
        moment_spectrum(size, d)
