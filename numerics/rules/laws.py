"""How each law without hidden parts is drawn."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from asymptotica.language.tree import Expr, Random, apply
from asymptotica.numerics.planner import Planner
from asymptotica.numerics.program import FLOP, PASS, Step
from asymptotica.numerics.registry import TRAITS, law, lowering, rewrite
from asymptotica.numerics.scalar_laws import FAMILIES, ScalarLaw, scalar_law, signs

Generator = np.random.Generator
NORMAL = 5e-9


def _entries(sizes: tuple[int, ...]) -> float:
    return math.prod(map(float, sizes))


@lowering(*FAMILIES)
def _scalar(plan: Planner, node: Random) -> Step:
    return plan.call(_iid, node, [scalar_law(node.law, plan.point)], lambda law: law.seconds, None, node.name)


@law("IID", cost=lambda law, *sizes: law.seconds * _entries(sizes))
def _iid(rng: Generator, count: int, law: ScalarLaw, *sizes: int) -> np.ndarray:
    return law.rvs((count, *sizes), rng)


@law("Gaussian", cost=lambda *sizes: NORMAL * _entries(sizes))
def gaussian(rng: Generator, count: int, *sizes: int) -> np.ndarray:
    return rng.standard_normal((count, *sizes))


@law("ComplexGaussian", cost=lambda *sizes: NORMAL * _entries(sizes), traits=("complex",))
def _complex_gaussian(rng: Generator, count: int, *sizes: int) -> np.ndarray:
    parts = gaussian(rng, count, *sizes, 2)
    parts *= math.sqrt(0.5)
    return parts.view(complex)[..., 0]


@law("Rademacher", cost=lambda *sizes: 2 * PASS * _entries(sizes))
def _rademacher(rng: Generator, count: int, *sizes: int) -> np.ndarray:
    return signs(rng, (count, *sizes))


@law("Sphere", cost=lambda n: (NORMAL + 3 * PASS) * n)
def sphere(rng: Generator, count: int, n: int) -> np.ndarray:
    x = gaussian(rng, count, n)
    return x / np.sqrt(np.einsum("bi,bi->b", x, x))[:, None]


def _haar_cost(n: int) -> float:
    return 1e-6 + (NORMAL + 2e-8) * n * n + 4 * FLOP * n**3


def _unitary_factor(G: np.ndarray) -> np.ndarray:
    """Q in G = QR with a positive diagonal in R; LAPACK's own signs are not uniform (Mezzadri, 2007)."""
    Q, R = np.linalg.qr(G)
    pivots = np.diagonal(R, axis1=1, axis2=2)
    return Q * (pivots / np.abs(pivots))[:, None, :]


@law("HaarOrthogonal", cost=_haar_cost)
def _haar_orthogonal(rng: Generator, count: int, n: int) -> np.ndarray:
    return _unitary_factor(gaussian(rng, count, n, n))


@law("HaarUnitary", cost=_haar_cost, traits=("complex",))
def _haar_unitary(rng: Generator, count: int, n: int) -> np.ndarray:
    return _unitary_factor(_complex_gaussian(rng, count, n, n))


@lru_cache(maxsize=2)
def _places(n: int) -> np.ndarray:
    """Where each entry of a symmetric matrix lies in the list of its lower triangle."""
    i = np.arange(n)
    return (i * (i + 1) // 2)[np.maximum.outer(i, i)] + np.minimum.outer(i, i)


def _symmetric(triangles: np.ndarray, n: int) -> np.ndarray:
    """The symmetric matrices with these lower triangles, over √n."""
    triangles /= math.sqrt(n)
    return triangles.take(_places(n), axis=1)


def _wigner_cost(seconds: float, n: int) -> float:
    return (seconds / 2 + 3 * PASS) * n * n


@law("Wigner", cost=lambda law, n: _wigner_cost(law.seconds, n), traits=("hermitian",))
def _wigner(rng: Generator, count: int, law: ScalarLaw, n: int) -> np.ndarray:
    return _symmetric(law.rvs((count, n * (n + 1) // 2), rng), n)


@law("GOE", cost=lambda n: _wigner_cost(NORMAL, n), traits=("hermitian",))
def _goe(rng: Generator, count: int, n: int) -> np.ndarray:
    W = _symmetric(gaussian(rng, count, n * (n + 1) // 2), n)
    W.reshape(count, -1)[:, :: n + 1] *= math.sqrt(2)
    return W


@law("GUE", cost=lambda n: _wigner_cost(NORMAL, n), traits=("hermitian", "complex"))
def _gue(rng: Generator, count: int, n: int) -> np.ndarray:
    """The symmetric and the antisymmetric part of one real Gaussian matrix are independent."""
    G = gaussian(rng, count, n, n)
    G /= 2 * math.sqrt(n)
    W = np.empty((count, n, n), complex)
    np.add(G, G.swapaxes(1, 2), out=W.real)
    np.subtract(G, G.swapaxes(1, 2), out=W.imag)
    return W


def hidden(name: str, op: str, *args: Expr, shape: Any) -> Random:
    """A random object behind another. The brackets in its name keep it apart from those of a claim."""
    return Random(name, apply(op, *args, shape=shape), shape=shape)


def covariance(X: Expr, n: Expr, shape: Any) -> Expr:
    """X'X/n."""
    transposed = apply("transpose", X, shape=X.shape[::-1])
    return apply("div", apply("matmul" if X.shape else "mul", transposed, X, shape=shape), n, shape=shape)


@rewrite("Wishart")
def _wishart(S: Random) -> Expr:
    n, p = S.law.args
    return covariance(hidden(f"data({S.name})", "Gaussian", n, p, shape=(n, p)), n, S.shape)


TRAITS["Wishart"] = ("psd",)
