"""Claims on which a plain statistical test gives the wrong verdict. Withholding one is allowed here."""

import pytest

import asymptotica as asy


def verdict(text):
    return asy.check(text, route="numerics", effort="quick").verdict


@pytest.mark.parametrize(
    "true",
    [
        # means carried by rare events, and infinite variance
        "x ~ Normal(0, 1); y ~ Normal(0, 1); E[exp(5*(x + y))] = exp(25)",
        "x ~ Normal(0, 1); y ~ Normal(0, 1); E[y + cases(10^12 if x + y > 10, 0)] = 10^12*Phi(-10/sqrt(2))",
        "x ~ Rademacher(n); E[prod(1 + x[i], i, 1, n)] = 1 at n = 40",
        "S ~ Wishart(n, p); E[tr(inv(S))] = n*p/(n - p - 1) at n = 5, p = 3",
        "x ~ IID(StudentT(2.2), n); x'*x/n -> 11 as n -> oo",
        # rounding error
        "Q ~ HaarOrthogonal(n); E[fro(Q'*Q - Id(n))] = 0",
        "x ~ Sphere(n); n*(x'*x - 1) -> 0 as n -> oo",
        # slow rates and critical windows
        "x ~ Gaussian(n); max(x) - sqrt(2*log(n)) -> 0 as n -> oo",
        "W ~ GOE(n); n^0.6*(eig(W, 1) - 2) -> 0 as n -> oo",
        "Y ~ SpikedWigner(n, 0.95); n^(2/3)*(eig(Y, 1) - 2) -> TracyWidom(1) as n -> oo",
        # a change of regime at a large size
        "W ~ GOE(n); P[eig(W, 1) > 1.9999] -> 1 as n -> oo",
        "x ~ IID(Bernoulli(1/100000), n); ones(n)'*x/n -> 1/100000 as n -> oo",
        "X ~ Rademacher(n, n); opnorm(X) + 300 = Theta(sqrt(n)) as n -> oo",
        "x ~ Gaussian(n); norm(x) + 1000 = Theta(sqrt(n)) as n -> oo",
        "C ~ SpikedCovariance(n, 50, 1/5, 1); overlap(C, 1) -> 1 as n -> oo",
    ],
)
def test_a_true_claim_is_not_refuted(true):
    assert verdict(true) in ("supported", "inconclusive")


@pytest.mark.parametrize(
    "wrong",
    [
        "x ~ Rademacher(n); E[prod(1 + x[i], i, 1, n)] = 0 at n = 40",
        "S ~ Wishart(n, p); E[tr(inv(S))] = n*p/(n - p - 1) where n >= p",
        "x ~ Gaussian(n); E[norm(x)^2] < n",
    ],
)
def test_a_wrong_claim_is_not_supported(wrong):
    assert verdict(wrong) in ("refuted", "inconclusive")


@pytest.mark.parametrize(
    "wrong",
    [
        "W ~ GOE(n); sqrt(n)*eig(W, 1) -> 2 as n -> oo",
        "W ~ GOE(n); tr(W) -> 0 as n -> oo",
        "W ~ GOE(n); P[eig(W, 1) < 1.9] -> 1 as n -> oo",
        "x ~ Gaussian(n); max(x) = O(1) as n -> oo",
        "W ~ GOE(n); fro(W)*log(n) = Theta(sqrt(n)) as n -> oo",
        "x ~ ChiSquared(k); E[1/x] = 1/(k - 2)",
        "S ~ Wishart(n, p); p = c*n; eig(S, -1) -> (1 - sqrt(c))^2 as n -> oo",
    ],
)
def test_divergence_leftover_randomness_and_the_far_side_of_a_threshold_refute(wrong):
    assert verdict(wrong) == "refuted"


def test_the_numerics_alone_see_a_wrong_last_term():
    claim = (
        "C ~ SpikedCovariance(n, p, 1, sigma, u = fixed); E[eig(C, 1)] = 1 + sigma^2*(n + p - 1)/n"
        " + sigma^4*{}*(p - 1)/n^2 + O(sigma^5) as sigma -> 0 at n = 4, p = 5"
    )
    assert [verdict(claim.format(factor)) for factor in ("(n - 1)", "n")] == ["supported", "refuted"]


def test_a_bound_on_averages_is_searched_over_parameters_and_sets():
    claim = (
        "A in Symmetric(n); x ~ Gaussian(n); P[x'*A*x - tr(A) > 2*fro(A)*sqrt(t){}] <= exp(-t) where t > 0"
    )
    assert [verdict(claim.format(term)) for term in (" + 2*opnorm(A)*t", "")] == ["supported", "refuted"]


@pytest.mark.parametrize("left", ["sum(E[x[i]^2], i, 1, n)", "sum(Var[x[i]], i, 1, n)"])
def test_an_average_may_depend_on_the_index_of_a_sum(left):
    verdicts = [verdict(f"x ~ Sphere(n); {left} = {right} at n = 3") for right in ("1", "2/n")]
    assert verdicts == ["supported", "refuted"]


def test_averages_that_differ_support_an_inequation():
    verdicts = [verdict(f"x ~ Sphere(3); y ~ Sphere(3); E[(x'*y)^2] != {value}") for value in ("1/2", "1/3")]
    assert verdicts == ["supported", "inconclusive"]


def test_hypotheses_that_are_never_met_give_no_verdict():
    assert verdict("W ~ GOE(n); E[tr(W^2)] = 7 where n > 3, n < 2") == "inconclusive"


def test_undefined_points_are_named_and_left_out():
    result = asy.check("x ~ Sphere(n); E[x[2]^2] = 1/n at n = {1, 3}", route="numerics", effort="quick")
    assert (result.verdict, result.undefined) == ("supported", [{"n": 1}])


def test_a_decimal_that_is_right_to_its_last_digit_gets_a_tolerance():
    result = asy.check("T ~ TracyWidom(1); E[T] = -1.2065", route="numerics")
    assert result.verdict == "refuted"
    assert "+- 0.00005" in result.correction
    assert asy.check(result.correction).holds
