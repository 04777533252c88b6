from dataclasses import replace

import numpy as np
import pytest
import sympy
from sympy import Rational

from asymptotica.language import ClaimError
from asymptotica.theory.sos import certify, obstruction

x, y, z, w, a, b, c = sympy.symbols("x y z w a b c")
MOTZKIN = x**4 * y**2 + x**2 * y**4 - 3 * x**2 * y**2 + 1
SPHERE = {"zero": [x**2 + y**2 + z**2 - 1]}
ORTHANT = {"positive": [a, b, c]}

# Each is tight, so that taking off a little of the second entry makes it false.
TIGHT = {
    "am-gm": (x**4 + y**4 + z**4 + w**4 - 4 * x * y * z * w, x**4, {}),
    "motzkin": (MOTZKIN, 1, {}),
    "choi-lam": (x**2 * y**2 + y**2 * z**2 + z**2 * x**2 + w**4 - 4 * x * y * z * w, w**4, {}),
    "vasc": ((x**2 + y**2 + z**2) ** 2 - 3 * (x**3 * y + y**3 * z + z**3 * x), x**4, {}),
    "irrational zero": ((x**3 - 2) ** 2 * (1 + y**2), 1, {}),
    "mixed scales": (10**6 * x**2 - 2000 * x * y + y**2 + x**4, y**2, {}),
    "schur": (a * (a - b) * (a - c) + b * (b - a) * (b - c) + c * (c - a) * (c - b), a**3, ORTHANT),
    "cubic am-gm": ((a + b + c) ** 3 - 27 * a * b * c, a * b * c, ORTHANT),
    "bernoulli": ((1 + x) ** 7 - 1 - 7 * x, 1, {"nonnegative": [x + 1]}),
    "fourth powers": (x**4 + y**4 + z**4 - Rational(1, 3), 1, SPHERE),
    "product": (Rational(1, 27) - (x * y * z) ** 2, 1, SPHERE),
}


@pytest.mark.parametrize("name", TIGHT)
def test_tight_inequality_is_certified_and_its_twin_is_not(name):
    polynomial, slack, region = TIGHT[name]
    left, right = certify(polynomial, **region).sides
    assert sympy.expand(left.doit() - right.doit()) == 0
    assert sympy.denom(sympy.cancel(left.doit() / polynomial)).is_number
    assert certify(polynomial - slack * Rational(1, 10**10), **region) is None


def test_a_margin_below_the_solvers_accuracy_is_decided_exactly():
    assert certify(x**2 + y**2 - (2 - Rational(1, 10**14)) * x * y).is_sum_of_squares
    assert certify(x**2 + y**2 - (2 + Rational(1, 10**14)) * x * y) is None


def test_motzkin_is_non_negative_and_not_a_sum_of_squares():
    assert not certify(MOTZKIN).is_sum_of_squares
    proof = obstruction(MOTZKIN)
    basis = [x**i * y**j for i in range(4) for j in range(4 - i)]
    assert sympy.Matrix([[proof.moments[p * q] for p in basis] for q in basis]).is_positive_semidefinite
    assert proof.value == sum(k * proof.moments[m] for m, k in MOTZKIN.as_coefficients_dict().items()) < 0
    assert obstruction(MOTZKIN + 3 * x**2 * y**2) is None


def test_constraints_are_needed():
    assert certify(a**3 + b**3 - a**2 * b - a * b**2, **ORTHANT)
    assert certify(a**3 + b**3 - a**2 * b - a * b**2, positive=[a]) is None


@pytest.mark.parametrize(
    ("polynomial", "region", "strict"),
    [
        (x**2 - x + 1, {}, True),
        (x**2 - 2 * x + 1, {}, False),
        (x**2 + y**2, {}, False),
        (x**2 + y**2 + z**2, SPHERE, True),
        ((a - 1) ** 2, {"positive": [a, a - 1]}, True),
        ((a - 1) ** 2, {"positive": [a], "nonnegative": [a - 1]}, False),
        (x - x, {}, False),
    ],
)
def test_strictness(polynomial, region, strict):
    assert certify(polynomial, **region)
    assert (certify(polynomial, **region, strict=True) is not None) == strict


def test_a_multiplier_that_vanishes_at_the_origin_proves_nothing_there():
    assert certify(sympy.Integer(-1), zero=[x]) is None
    assert certify(x**2 - 1, nonnegative=[x**2 * (x**2 - 1)]) is None


@pytest.mark.parametrize("seed", range(8))
def test_random_sums_of_squares_with_a_common_zero(seed):
    rng = np.random.default_rng(seed)
    basis = [x * x - 1, x * y - 2, y * y - 4, x - 1, y - 2]
    p = sympy.expand(sum(np.dot(rng.integers(-3, 4, 5), basis) ** 2 for _ in range(6)))
    assert certify(p).is_sum_of_squares
    assert certify(p - Rational(1, 10**9)) is None


def test_a_changed_certificate_is_not_confirmed():
    certificate = certify(x**2 - x + 1)
    assert str(certificate) == "x^2 - x + 1 = (2*x - 1)^2/4 + 3/4"
    assert r"\left(2 x - 1\right)^{2}" in certificate.latex
    assert not replace(certificate, terms=certificate.terms[1:]).confirmed()


@pytest.mark.parametrize("bad", ["x**2", sympy.sin(x), sympy.sqrt(2) * x**2, 1 / x])
def test_only_rational_polynomials_are_taken(bad):
    with pytest.raises(ClaimError, match="polynomial"):
        certify(bad)
