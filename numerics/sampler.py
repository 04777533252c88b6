"""Joint draws of expressions, and their values on given samples."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from asymptotica.language import Point, Undefined, to_text
from asymptotica.language.arithmetic import whole_at
from asymptotica.language.sizes import rows
from asymptotica.language.tree import Expr, is_call, walk
from asymptotica.numerics.binding import free_indices
from asymptotica.numerics.memory import require_memory
from asymptotica.numerics.planner import Planner
from asymptotica.numerics.program import Program

if TYPE_CHECKING:
    from asymptotica.numerics.models import Model

_STREAM_COST = 2e-5
_SURELY_UNDEFINED = 30  # so many failed draws, and no other, show that the point is outside the claim


class Sampler:
    """Joint draws of several expressions at one point.

    `known` gives any subtree one value for all draws; every `Free` object and average needs one. `dense`
    draws each law literally, even where a fast path applies. With `grouped`, each matrix under `spectrum`
    gives `group` adjacent rows instead of one.

    `cost` is the predicted time of one draw, and `setup_cost` that of one call of `draw`, in seconds.
    """

    def __init__(
        self,
        exprs: Sequence[Expr],
        point: Point,
        *,
        known: Mapping[Expr, Any] = MappingProxyType({}),
        model: "Model | None" = None,
        dense: bool = False,
        grouped: bool = False,
    ) -> None:
        self._exprs = tuple(exprs)
        self._known = {node: _floats(value)[None] for node, value in known.items()}
        self._reduction = None if dense else _reduction(self._exprs, point, known, grouped)
        given = dict.fromkeys(self._known, 0)
        self.method, self.group, self.cost = "dense", 1, 0.0
        if (reduction := self._reduction) is not None:
            self.method, self.group, self.cost = reduction.method, reduction.group, reduction.cost
            given.update(dict.fromkeys(reduction.nodes, reduction.group))
        if grouped and self.group == 1:
            self.group = _group(self._exprs, point, given)
        planner = Planner(point, given, model=model, group=self.group, literal=dense)
        self._program = planner.program(self._exprs)
        self.cost = max(self.cost + self._program.cost, 1e-9)
        self.setup_cost = self._program.setup_cost + _STREAM_COST * (1 + len(self._program.streams))

    def draw(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        """One array of shape (count · group, *dims) for each expression. A failed draw is NaN.

        Each random object has its own stream, so the same state of `rng` gives it the same noise whatever
        the other objects and the parameters that are not sizes.
        """
        program, total = self._program, count * self.group
        require_memory(
            8 * total * sum(step.entries / step.rows for step in program.outputs), f"{count:,} draws"
        )
        streams = _streams(program.streams, int(rng.integers(2**63)))
        results = [np.empty((total, *step.dims)) for step in program.outputs]
        for start in range(0, count, program.batch):
            size = min(program.batch, count - start)
            given = self._known if self._reduction is None else self._known | self._reduction.draw(size, rng)
            for i, value in enumerate(program.run(size, streams, given)):
                if value.dtype.kind == "c":
                    results[i] = results[i].astype(complex, copy=False)
                results[i][start * self.group : (start + size) * self.group] = _finite_or_nan(value)
        for expr, result in zip(self._exprs, results, strict=True):
            if count >= _SURELY_UNDEFINED and np.isnan(result[0]).all() and np.isnan(result).all():
                raise Undefined(f"{to_text(expr)} has a finite value in none of {count:,} draws")
        return results


def evaluate(exprs: Sequence[Expr], point: Point, known: Mapping[Expr, Any]) -> list[np.ndarray]:
    """The expressions in floats, given a value for every random object, free object and average.

    Each known value and each result has a leading batch axis; a length of 1 stands for the whole batch.
    A spiked model may be given whole, or by its parts: `noise(M)`, and `latent(M)` or `planted(M)`.
    """
    program = _program(tuple(exprs), tuple(point.items()), tuple(known))
    given = {node: _floats(value) for node, value in known.items()}
    count = max(map(len, given.values()), default=1)
    return [_finite_or_nan(value) for value in program.run(count, _streams(program.streams, 0), given)]


def evaluate_cost(exprs: Sequence[Expr], point: Point, known: Iterable[Expr]) -> float:
    """The predicted seconds that `evaluate` takes for each row, with values for these nodes."""
    return _program(tuple(exprs), tuple(point.items()), tuple(known)).cost


@lru_cache(maxsize=64)
def _program(exprs: tuple[Expr, ...], point: tuple[Any, ...], known: tuple[Expr, ...]) -> Program:
    return Planner(dict(point), dict.fromkeys(known, 1), drawing=False).program(exprs)


def _reduction(exprs: tuple[Expr, ...], point: Point, known: Mapping[Expr, Any], grouped: bool) -> Any:
    """The fast path, unless a known value fixes some of the randomness that it would draw."""
    if not any(expr.is_random for expr in exprs) or any(node.is_random for node in known):
        return None
    from asymptotica.numerics import fast

    return fast.reduce(exprs, point, grouped=grouped) if hasattr(fast, "reduce") else None


def _group(exprs: Sequence[Expr], point: Point, given: Mapping[Expr, int]) -> int:
    """The order of the smallest matrix under `spectrum`."""
    nodes = (node for node in walk(*exprs, stop=given.__contains__) if node not in given)
    sizes = (rows(node.children[0]) for node in nodes if is_call(node, "spectrum"))
    return max(1, min((whole_at(size, point) for size in sizes if not free_indices(size)), default=1))


def _streams(names: Iterable[str], key: int) -> dict[str, np.random.Generator]:
    return {name: np.random.Generator(np.random.SFC64([key, zlib.crc32(name.encode())])) for name in names}


def _floats(value: Any) -> np.ndarray:
    return np.asarray(value, dtype=complex if np.iscomplexobj(value) else float)


def _finite_or_nan(value: np.ndarray) -> np.ndarray:
    overflowed = np.isinf(value)
    return np.where(overflowed, np.nan, value) if overflowed.any() else value
