from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose

from asymptotica.language import ClaimError
from asymptotica.numerics.forms import Form, best_pseudo_expectation, best_representation
from asymptotica.numerics.tensors import degree_four_bound, injective_norm


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def gaussian_moments(n):
    I = np.eye(n)
    return sum(np.einsum(pairs + "->ijkl", I, I) for pairs in ("ij,kl", "ik,jl", "il,jk")).reshape(n * n, -1)


def test_a_form_evaluates_as_its_matrix_does(rng):
    F, x = rng.standard_normal((27, 27)), rng.standard_normal(3)
    form, power = Form.of_matrix(F, 3), reduce(np.kron, [x] * 3)
    assert_allclose(form(x), power @ F @ power)
    assert_allclose(form.raised(10)(x), form(x) * (x @ x) ** 2)


def test_two_representations_of_the_gaussian_quartic():
    form = Form.of_matrix(3 * np.eye(16), 4)
    assert form.is_represented_by(gaussian_moments(4))
    assert not form.is_represented_by(3.000001 * np.eye(16))
    assert_allclose(form.symmetric_representation(), gaussian_moments(4))
    assert best_representation(form).lambda_max == pytest.approx(3, abs=1e-7)


def test_the_zero_form_has_the_zero_representation():
    assert not best_representation(Form.of_matrix(np.zeros((4, 4)), 2)).matrix.any()


def test_a_quadratic_has_one_symmetric_representation():
    best = best_representation(Form.of_terms({(2, 0): 1, (1, 1): 4, (0, 2): 1}))
    assert_allclose(best.matrix, [[1, 2], [2, 1]])


@pytest.mark.parametrize(("n", "degree", "shift"), [(1, 4, 0), (2, 4, 0), (3, 4, -20), (4, 4, 0), (3, 6, 0)])
def test_least_eigenvalue_equals_best_pseudo_expectation(rng, n, degree, shift):
    size = n ** (degree // 2)
    form = Form.of_matrix(rng.standard_normal((size, size)) + shift * np.eye(size), n)
    best, relaxed = best_representation(form), best_pseudo_expectation(form)
    assert form.is_represented_by(best.matrix, tolerance=1e-13)
    assert_allclose(np.linalg.eigvalsh(best.matrix)[-1], best.lambda_max)
    assert relaxed.lower - 1e-12 <= best.lambda_max <= relaxed.lower + 1e-5
    assert relaxed.lower - 1e-12 <= relaxed.upper <= relaxed.lower + 1e-5


def test_the_relaxation_sees_that_motzkin_is_not_a_sum_of_squares():
    negated = Form.of_terms({(4, 2, 0): -1, (2, 4, 0): -1, (2, 2, 2): 3, (0, 0, 6): -1})
    assert best_pseudo_expectation(negated).lower > 0.004
    assert best_pseudo_expectation(negated, 8).upper < 1e-5


def test_cubic_relaxation_lies_between_the_maximum_and_the_certificate(rng):
    G = rng.standard_normal((5, 5, 5))
    relaxed = best_pseudo_expectation(Form.of_tensor(G), 4)
    assert injective_norm(G, rng).lower <= relaxed.upper < degree_four_bound(G)
    assert relaxed.pseudo_expectation(Form.of_tensor(G)) == pytest.approx(relaxed.lower)


def test_the_axioms_and_cauchy_schwarz(rng):
    E = best_pseudo_expectation(Form.of_tensor(rng.standard_normal((4, 4, 4))), 4).pseudo_expectation
    assert E(Form(4, 0, np.ones(1))) == pytest.approx(1)
    assert np.linalg.eigvalsh(E.moment_matrix())[0] > -1e-12
    for f, g in zip(rng.standard_normal((20, 4)), rng.standard_normal((20, 4, 4)), strict=True):
        fg, ff, gg = (E(Form.of_tensor(np.multiply.outer(p, q))) for p, q in ((f, g), (f, f), (g, g)))
        assert fg**2 <= ff * gg + 1e-9


def test_refusals():
    with pytest.raises(ClaimError, match="even degree"):
        best_representation(Form.of_tensor(np.ones((2, 2, 2))))
    with pytest.raises(ClaimError, match="same degree"):
        Form.of_terms({(2, 0): 1, (1, 0): 1})
    with pytest.raises(ClaimError, match="GB"):
        best_pseudo_expectation(Form.of_tensor(np.ones((30, 30))), 12)
