"""Measure a claim's deviation at one value of its moving parameter, to about 15 digits."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from mpmath import mp

from asymptotica import numerics
from asymptotica.checks.pathwise.cases import Case
from asymptotica.checks.search.comparisons import Comparison, magnitude
from asymptotica.checks.search.precision import MAX_DIGITS, Values, cost_of, last_terms, measure, size_of
from asymptotica.checks.search.referee import all_hold, compared
from asymptotica.checks.trial import Trial
from asymptotica.language import Point, Undefined
from asymptotica.language.arithmetic import Enormous
from asymptotica.language.statements import Expansion, Growth, Limit, Statement
from asymptotica.language.tree import ONE, ZERO, Apply, Expr, apply, difference, is_call, walk
from asymptotica.numerics.binding import free_indices
from asymptotica.numerics.multiprecision import GUARD_DIGITS, to_mp
from asymptotica.numerics.planner import Planner
from asymptotica.numerics.program import Program

_FLOAT_ROUNDING = 1e-15
_FLOAT_ACCURACY = 1e-9
_COSTLY = 0.05  # floats are tried where mpmath would take longer


class OutOfReach(Exception):
    """This point, and those beyond it, need more digits or more memory than there are."""


@dataclass(frozen=True)
class Probe:
    point: Point
    left: Any
    right: Any
    tolerance: Any
    ratio: Any  # the deviation over its claimed size; it has a sign if it is a real scalar
    values: Values
    lost: float  # digits, to cancellation


def infinite_side(statement: Statement) -> int:
    """1 for a limit oo, −1 for −oo, and otherwise 0."""
    sides = {apply("oo"): 1, apply("neg", apply("oo")): -1}
    return sides.get(statement.right, 0) if isinstance(statement, Limit) else 0


def _terms_of(statement: Statement) -> tuple[Expr, Expr, Expr, Expr]:
    """A, B, R and the tolerance, such that the claim is about the ratio (A − B)/R."""
    match statement:
        case Expansion(left, right, remainder):
            return left, right, remainder, ZERO
        case Growth(left, rate):
            return left, ZERO, rate, ZERO
    assert isinstance(statement, Limit)
    return (
        statement.left,
        ZERO if infinite_side(statement) else statement.right,
        ONE,
        statement.tolerance or ZERO,
    )


class Gauge:
    """Works in mpmath, or in floats where that would be slow and little cancels."""

    def __init__(self, trial: Trial, case: Case) -> None:
        self.trial, self.case = trial, case
        self._terms = left, right, _, _ = _terms_of(trial.claim.statement)
        self._deviation = difference(left, right)
        self._events = trial.region.deferred
        hypotheses = compared(Comparison.within(*self._events))
        self.exprs = [self._deviation, *self._terms, *case.land.space.objects, *hypotheses]
        self.reason = ""  # why the latest point without a value has none
        self._floats_serve = not self._events and not case.land.space.size

    def cost(self, point: Point, digits: int) -> float:
        precise = 2 * cost_of(self.exprs, point, digits)
        if self._floats_serve and 2 * cost_of(self.exprs, point) > _COSTLY:
            try:
                return self._program(point)[1].setup_cost
            except (Undefined, numerics.TooLarge):
                return precise
        return precise

    def read(self, point: Point, digits: int) -> Probe | None:
        """None where the claim has no value, or its hypotheses fail."""
        try:
            if self._floats_serve and 2 * cost_of(self.exprs, point) > _COSTLY:
                if probe := self._in_floats(point):
                    return probe
                if 2 * cost_of(self.exprs, point, digits) > self.trial.remaining / 8:
                    raise OutOfReach("it is too costly in mpmath, and cancels too much for floats")
            try:
                return self._precisely(point, min(digits, MAX_DIGITS))
            except NotImplementedError as error:
                if self._floats_serve and (probe := self._in_floats(point)):
                    return probe
                raise OutOfReach(str(error)) from None
        except (Enormous, numerics.TooLarge, OverflowError) as error:
            raise OutOfReach(str(error)) from None
        except (Undefined, ZeroDivisionError) as error:
            self.reason = str(error)
            return None

    def _precisely(self, point: Point, digits: int) -> Probe | None:
        found = measure(self.trial, self.exprs, point, partial(self.case.known, point), digits=digits)
        if found.lossy:
            raise OutOfReach("it needs too many digits")
        if not all_hold(self._events, found):
            return None
        deviation = found.high[self._deviation]
        size, error = size_of(deviation), size_of(deviation - found.low[self._deviation])
        if not size or error > 1e-15 * size:
            return self._probe(point, found.high, mp.zero, 0.0)
        lost = found.digits + GUARD_DIGITS + float(mp.log10(error / size)) if error else 0.0
        return self._probe(point, found.high, deviation, lost)

    def _probe(self, point: Point, values: Values, deviation: Any, lost: float) -> Probe:
        left, right, remainder, tolerance = (values[term] for term in self._terms)
        if hasattr(deviation, "shape") or mp.im(deviation):
            deviation = size_of(deviation)
        ratio = mp.re(deviation) / abs(remainder) if deviation else mp.zero
        return Probe(point, left, right, tolerance, ratio, values, lost)

    def _program(self, point: Point) -> tuple[list[Expr], Program]:
        parts = walk(*self.exprs, *last_terms(*self.exprs).values(), stop=lambda node: is_call(node, "cases"))
        scalars = [node for node in parts if _is_plain_scalar(node)]
        exprs = list(dict.fromkeys((magnitude(self._deviation), *self.exprs, *scalars)))
        return exprs, Planner(point, {}, drawing=False).program(exprs)

    def _in_floats(self, point: Point) -> Probe | None:
        exprs, program = self._program(point)
        self.trial.spend(program.setup_cost)
        values = {
            expr: to_mp(value[0].tolist()) for expr, value in zip(exprs, program.run(1, {}, {}), strict=True)
        }
        deviation, noise = values[self._deviation], _FLOAT_ROUNDING * values[exprs[0]]
        if noise < _FLOAT_ACCURACY * size_of(deviation) and mp.isfinite(
            size_of(deviation) + values[self._terms[2]]
        ):
            return self._probe(point, values, deviation, 0.0)
        self._floats_serve = False
        return None


def _is_plain_scalar(node: Expr) -> bool:
    return (
        not node.shape
        and not free_indices(node)
        and not (isinstance(node, Apply) and node.op in ("range", "oo"))
    )
