"""Searches and semidefinite programs on tensors and forms, solved one draw at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from asymptotica.language import ClaimError, Undefined
from asymptotica.numerics.program import FLOP, PASS, Dims
from asymptotica.numerics.registry import Cost, Trait, rule
from asymptotica.numerics.rules.tensors import tensor_order

# A proved upper end is moved out by this share, which covers the rounding in its eigenvalue.
_ROUNDING = 1e-12


def _each_draw(
    op: str, cost: Cost, shape: Callable[[Dims], Dims] = lambda _: (), traits: tuple[Trait, ...] = ()
) -> Callable[[Callable[..., Any]], Any]:
    def register(function: Callable[..., Any]) -> Any:
        def batched(arrays: np.ndarray, *sizes: int) -> np.ndarray:
            if np.iscomplexobj(arrays):
                raise ClaimError(f"{op} is for real arrays")
            results = np.full((len(arrays), *shape(arrays.shape[1:])), np.nan)
            for i, array in enumerate(arrays):
                if np.isfinite(array).all():
                    results[i] = function(array, *sizes)
            return results + _ROUNDING * np.abs(results) if op.startswith("upper") else results

        rule(op, cost=cost, scratch=lambda A, *_: 5 * math.prod(A), traits=traits)(batched)
        return function

    return register


def _search_cost(T: Dims) -> float:
    return 2e-3 + 1e4 * FLOP * math.prod(T)


def _bound_cost(T: Dims) -> float:
    return 2e-4 + math.prod(T) * (20 * PASS + FLOP * T[0]) + (2e-11 * T[0] ** 6 if T[0] <= 24 else 0)


@_each_draw("injnorm", _search_cost)
def _injective_norm(T: np.ndarray) -> float:
    from asymptotica.numerics.tensors import injective_norm

    return injective_norm(T, np.random.default_rng(0)).lower


@_each_draw("upper injnorm", _bound_cost)
def _injective_bound(T: np.ndarray) -> float:
    from asymptotica.numerics.tensors.injective import injective_bound

    return injective_bound(T)


@_each_draw("multinorm", lambda T: 2.5 * _search_cost(T))
def _multilinear_norm(T: np.ndarray) -> float:
    from asymptotica.numerics.tensors import multilinear_norm

    return multilinear_norm(T, np.random.default_rng(0)).lower


@_each_draw("upper multinorm", _bound_cost)
def _multilinear_bound(T: np.ndarray) -> float:
    from asymptotica.numerics.tensors.injective import multilinear_bound

    return multilinear_bound(T)


@_each_draw("recover", lambda T: 6e-5 + 2 * PASS * math.prod(T), lambda T: T[:1])
def _recover(T: np.ndarray) -> np.ndarray:
    from asymptotica.numerics.tensors import recover

    return recover(T)


def _program_cost(n: int, degree: int, D: int) -> float:
    from asymptotica.numerics.forms.programs import moment_matrix_size

    if D % 2 or degree > D:
        raise Undefined(f"a pseudo-expectation of this form needs an even degree of at least {degree}")
    rows = moment_matrix_size(n, (D // 2, D // 2 - 1) if degree % 2 else (D // 2,))
    return 4e-3 + 1e-5 * rows**2 + 1e-7 * rows**3


def _form_cost(F: Dims, n: int, D: int | None = None) -> float:
    degree = 2 * tensor_order(F[0], n)
    return _program_cost(n, degree, degree if D is None else D)


@_each_draw("bestrep", _form_cost, lambda F: F, traits=("real", "hermitian"))
def _best_representation(F: np.ndarray, n: int) -> np.ndarray:
    from asymptotica.numerics.forms import Form, best_representation

    return best_representation(Form.of_matrix(F, n)).matrix


def _relaxations(prefix: str, end: str) -> None:
    @_each_draw(f"{prefix}sosmax", _form_cost)
    def of_matrix(F: np.ndarray, n: int, D: int) -> float:
        from asymptotica.numerics.forms import Form, best_pseudo_expectation

        return getattr(best_pseudo_expectation(Form.of_matrix(F, n), D), end)

    @_each_draw(f"{prefix}sosnorm", lambda T, D: _program_cost(T[0], 3, D))
    def of_tensor(T: np.ndarray, D: int) -> float:
        from asymptotica.numerics.forms import Form, best_pseudo_expectation

        return getattr(best_pseudo_expectation(Form.of_tensor(T), D), end)


_relaxations("", "lower")
_relaxations("upper ", "upper")
