"""A user's own model."""

import functools
import pickle
import re
from fractions import Fraction

import cloudpickle
import numpy as np
import pytest

from asymptotica.language import parse
from asymptotica.numerics import Model, ModelError, Sampler, TooLarge


def ridgeless(rng, n, p, sigma=1):
    X = rng.standard_normal((n, p))
    b = np.eye(1, p)[0]
    miss = np.linalg.pinv(X) @ (X @ b + sigma * rng.standard_normal(n)) - b
    return {"loss": miss @ miss, "miss": miss, "note": "not a number"}


def walk(rng, length, q, tag="unused"):
    return sum(rng.random() < q for _ in range(length))


def coins(rng, n, p):
    return {"heads": rng.binomial(n, p)}


def annotated(rng, count: int, k: float):
    return {"x": rng.random((count, 2)) * k}


def sampler(function, text, point):
    model = pickle.loads(cloudpickle.dumps(Model(function, text)))
    return Sampler([parse(text, model=model.signature).statement.left], point, model=model)


@pytest.mark.parametrize(
    ("function", "text", "parameters", "outputs"),
    [
        (ridgeless, "loss", {"n": True, "p": True}, {"loss": ()}),
        (ridgeless, "p = 2*n; miss/σ", {"n": True, "p": True, "sigma": False}, {"miss": ("p",)}),
        (functools.partial(ridgeless, p=3), "miss", {"n": True}, {"miss": (3,)}),
        (walk, "walk where q < 1", {"length": True, "q": False}, {"walk": ()}),
        (coins, "heads where p < 1", {"n": True, "p": False}, {"heads": ()}),
        (coins, "heads at p = 0.3", {"n": True, "p": False}, {"heads": ()}),
        (annotated, "x", {"count": True, "k": False}, {"x": ("count", 2)}),
        (lambda rng: {"u": rng.random()}, "u", {}, {"u": ()}),
    ],
)
def test_the_signature_is_found(function, text, parameters, outputs):
    signature = Model(function, text).signature
    assert (signature.parameters, signature.outputs) == (parameters, outputs)


def test_draws_have_the_models_law_and_outputs_come_from_one_call():
    point = {"n": 10, "p": 20, "sigma": Fraction(1, 2)}
    loss = sampler(ridgeless, "loss + 0*sigma", point).draw(2000, np.random.default_rng(0))[0]
    assert loss.mean() == pytest.approx(1 / 2 + 10 / 36, abs=5 * loss.std() / 44)
    gap = sampler(ridgeless, "loss - norm(miss)^2", point).draw(20, np.random.default_rng(0))[0]
    assert np.abs(gap).max() < 1e-12


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: np.nan], ids=["exception", "NaN"])
def test_a_failure_names_a_seed_that_reproduces_it(fault):
    def fragile(rng, n):
        return fault() if rng.random() < 0.01 else n

    with pytest.raises(ModelError, match=r"fragile\(numpy.random.default_rng\(\d+\), n=7\)") as caught:
        sampler(fragile, "fragile", {"n": 7}).draw(5000, np.random.default_rng(0))
    seed = int(re.search(r"default_rng\((\d+)", str(caught.value))[1])
    assert np.random.default_rng(seed).random() < 0.01


@pytest.mark.parametrize(
    ("function", "text", "message"),
    [
        (3, "x", "is a function"),
        (lambda n: n, "x", "random generator first"),
        (ridgeless, "risk", "which returns loss, miss"),
        (ridgeless, "note", "no number"),
        (lambda rng, n: {"x": np.ones(2 * n)}, "x", "constant or an argument"),
        (lambda rng, n: {"n": 1}, "n", "both an argument and an output"),
        (lambda rng, n: rng.nothing, "x", "AttributeError"),
    ],
)
def test_a_bad_model_gets_one_clear_error(function, text, message):
    with pytest.raises(ModelError, match=message):
        Model(function, text)


def test_the_cost_follows_the_work_and_is_reproducible():
    def cost(function, text, **point):
        return sampler(function, text, point).cost

    def largest(rng, n):
        return rng.standard_normal(n).max()

    assert cost(largest, "largest", n=10**7) / cost(largest, "largest", n=10**6) == pytest.approx(10, rel=0.2)
    assert 200 < cost(ridgeless, "loss", n=2000, p=4000) / cost(ridgeless, "loss", n=200, p=400) < 1000
    assert cost(ridgeless, "loss", n=200, p=400) == cost(ridgeless, "loss", n=200, p=400)
    with pytest.raises(TooLarge):
        cost(ridgeless, "loss", n=10**6, p=10**6)
