import itertools

import numpy as np
import pytest
import sympy

from asymptotica.language import ClaimError, parse
from asymptotica.theory import derive, eigenvalue_series


def hermitian(rng, size, complex_entries=False):
    X = rng.standard_normal((size, size)) + (1j * rng.standard_normal((size, size)) if complex_entries else 0)
    return X + X.conj().T


@pytest.mark.parametrize(("k", "complex_entries"), [(1, False), (2, True), (-1, False)])
def test_the_series_converges_to_the_eigenpair(k, complex_entries):
    rng = np.random.default_rng(0)
    terms, small = [hermitian(rng, 5, complex_entries) for _ in range(3)], 0.005
    series = eigenvalue_series(terms, k, order=8)
    values, vectors = np.linalg.eigh(sum(term * small**j for j, term in enumerate(terms)))
    value, vector = (
        sum(c * small**j for j, c in enumerate(part)) for part in (series.values, series.vectors)
    )
    place = -k if k > 0 else -k - 1
    assert value == pytest.approx(values[place], abs=1e-12)
    assert abs(np.vdot(vector, vectors[:, place])) == pytest.approx(1, abs=1e-12)
    assert abs(value - small**2 * series.values[2] - values[place]) > 1e-6


def test_the_series_equals_pymablock():
    pymablock = pytest.importorskip("pymablock")
    rng = np.random.default_rng(1)
    terms = [np.diag([3.0, 1, 0, -2]), hermitian(rng, 4), hermitian(rng, 4)]
    effective, *_ = pymablock.block_diagonalize(
        {(j,): M for j, M in enumerate(terms)}, subspace_indices=[0, 1, 1, 1]
    )
    theirs = [effective[0, 0, k][0, 0] for k in range(1, 7)]
    np.testing.assert_allclose(eigenvalue_series(terms, order=6).values[1:], theirs, rtol=1e-10)


def test_sympy_matrices_give_exact_coefficients():
    gap = sympy.Symbol("gap", positive=True)
    series = eigenvalue_series([sympy.diag(0, gap), sympy.Matrix([[0, 1], [1, 0]])], order=6)
    assert series.values == [gap, 0, 1 / gap, 0, -1 / gap**3, 0, 2 / gap**5]
    assert series.vectors[1] == sympy.Matrix([1 / gap, 0])


@pytest.mark.parametrize(
    ("terms", "k", "cause"),
    [
        ([np.eye(2), np.ones((2, 2))], 1, "not simple"),
        ([sympy.eye(2), sympy.ones(2)], 1, "not simple"),
        ([np.triu(np.ones((2, 2)))], 1, "Hermitian"),
        ([np.eye(2), np.eye(3)], 1, "one size"),
        ([], 1, "one size"),
        ([np.diag([1.0, 2])], 3, "k runs"),
    ],
)
def test_a_problem_without_a_series_is_refused(terms, k, cause):
    with pytest.raises(ClaimError, match=cause):
        eigenvalue_series(terms, k)


def by_quadrature(matrix, dimension, nodes):
    """Weights, top eigenvalues and overlaps on a Gauss–Hermite grid of the model's standard normals."""
    points, weights = np.polynomial.hermite_e.hermegauss(nodes)
    grid = np.array(list(itertools.product(range(nodes), repeat=dimension)))
    values, vectors = np.linalg.eigh(matrix(points[grid]))
    return (weights / weights.sum())[grid].prod(axis=1), values[:, -1], vectors[:, 0, -1] ** 2


def derived_value(quantity, order, value):
    formula = derive(parse(quantity), order).expr
    return float(formula.subs(dict.fromkeys(formula.free_symbols, value)))


@pytest.mark.parametrize(("n", "p"), [(3, 2), (2, 3), (1, 4)])
def test_small_noise_moments_agree_with_quadrature_on_the_dense_model(n, p):
    def covariance(z):
        X = np.eye(p)[0] + 0.04 * z.reshape(-1, n, p)
        return X.transpose(0, 2, 1) @ X / n

    weights, top, overlap = by_quadrature(covariance, n * p, 6)
    exact = {
        "E[eig(C, 1)]": weights @ top,
        "Var[eig(C, 1)]": weights @ top**2 - (weights @ top) ** 2,
        "E[sqrt(overlap(C, 1))]": weights @ np.sqrt(overlap),
        "Cov[eig(C, 1), overlap(C, 1)]": weights @ (top * overlap) - (weights @ top) * (weights @ overlap),
    }
    for quantity, value in exact.items():
        text = f"C ~ SpikedCovariance({n}, {p}, 1, sigma, u = fixed); {quantity} as sigma -> 0"
        assert derived_value(text, 12, 0.04) == pytest.approx(value, abs=1e-11)
        assert derived_value(text, 2, 0.04) != pytest.approx(value, abs=1e-11) or n == 1


def test_strong_spike_moments_agree_with_quadrature_on_the_dense_model():
    def spiked(z):
        W = np.zeros((len(z), 3, 3))
        W[:, *np.triu_indices(3)] = z * np.where(
            np.equal(*np.triu_indices(3)), np.sqrt(1 / 6), np.sqrt(1 / 3)
        )
        return W + W.transpose(0, 2, 1) + np.diag([25.0, 0, 0])

    weights, top, overlap = by_quadrature(spiked, 6, 6)
    for quantity, value in {"E[eig(Y, 1)]": weights @ top, "E[overlap(Y, 1)]": weights @ overlap}.items():
        text = f"Y ~ SpikedWigner(3, theta); {quantity} as theta -> oo"
        assert derived_value(text, 10, 25) == pytest.approx(value, abs=1e-11)


def test_the_mean_of_sin_theta_agrees_with_simulation_for_gaussian_latent_values():
    rng, (n, p, sigma, count) = np.random.default_rng(2), (12, 4, 0.15, 40_000)
    X = sigma * rng.standard_normal((count, n, p))
    X[:, :, 0] += rng.standard_normal((count, n))
    sines = np.sqrt(1 - np.linalg.eigh(X.transpose(0, 2, 1) @ X)[1][:, 0, -1] ** 2)
    error = 4 * sines.std() / np.sqrt(count)
    text = f"C ~ SpikedCovariance({n}, {p}, 1, sigma, u = {{}}); E[sqrt(1 - overlap(C, 1))] as sigma -> 0"
    assert derived_value(text.format("gaussian"), 5, sigma) == pytest.approx(sines.mean(), abs=error)
    assert derived_value(text.format("fixed"), 5, sigma) != pytest.approx(sines.mean(), abs=error)
