"""The rungs on which a claim is followed towards its limit.

A long ladder squares the moving parameter at each rung, as far as 10⁵¹². Where that is out of reach, for
the terms of a sum or for digits, a short ladder doubles it.
"""

import math
from fractions import Fraction
from typing import Any

from asymptotica.checks.pathwise.gauge import Gauge, Probe
from asymptotica.checks.search.precision import FIRST_DIGITS
from asymptotica.language import Point
from asymptotica.language.tree import Expr, calls, parameters
from asymptotica.numerics.binding import free_indices

_LONG = [10 ** (2**k) for k in range(10)]
_SHORT_RUNGS = 44
_WAVES = frozenset({"sin", "cos", "floor", "ceil", "expm"})
_POWERS = frozenset({"pow", "matpow"})
_TERMS = 12


class Ladder:
    """A rung's height is the moving parameter, or its reciprocal if it tends to 0.

    Each rung has a probe at its height and others beside it, which make up the `tracks`: one more for the
    other parity, or many more if the claim has `waves`.
    """

    def __init__(self, gauge: Gauge, long: bool) -> None:
        self.gauge, self.long, self.trial = gauge, long, gauge.trial
        claim = self.trial.claim
        assert claim.approach is not None
        self.moving, self.shrinking = claim.approach.variable, claim.approach.target == "0"
        self._is_whole = claim.parameters[self.moving] == "integer"
        self.waves = any(map(self._moves, calls(_WAVES, *gauge.exprs)))
        has_parity = self._is_whole or any(
            self._moves(power.args[1]) for power in calls(_POWERS, *gauge.exprs)
        )
        self._beside = (24 if long else 4) if self.waves else int(has_parity)
        self.heights: list[int] = []
        self.probes: list[Probe] = []
        self._ratios: list[list[Any]] = []

    def _moves(self, expr: Expr) -> bool:
        return self.moving in parameters(expr) or bool(free_indices(expr))

    def point(self, height: Fraction | int) -> Point:
        value = 1 / Fraction(height) if self.shrinking else Fraction(height)
        return {**self.gauge.case.point, self.moving: int(value) if value.denominator == 1 else value}

    def _admits(self, height: Fraction | int) -> bool:
        return self.trial.region.admits(self.point(height))

    def plan(self) -> list[int]:
        """The heights, in a geometric progression on which every size is whole."""
        if self.long:
            return _LONG
        pairs = ((base, ratio) for ratio in (2, 4, 8) for base in (*range(1, 101), 3600, 5040))
        whole = (pair for pair in pairs if all(self._admits(pair[0] * pair[1] ** k) for k in (30, 31)))
        base, ratio = next(whole, (1, 2))
        return [base * ratio**k for k in range(_SHORT_RUNGS)]

    def _digits(self, height: int) -> int:
        """Enough for the cancellation that the rungs below lead one to expect."""
        earlier, latest = [0.0, 0.0, *(probe.lost for probe in self.probes)][-2:]
        return FIRST_DIGITS + int(max(math.log10(height), latest + 2.1 * max(latest - earlier, 0)))

    def cost(self, height: int) -> float:
        if not self._admits(height):
            return 0.0
        return (1 + self._beside) * self.gauge.cost(self.point(height), self._digits(height))

    def probe(self, height: Fraction | int) -> Probe | None:
        return (
            self.gauge.read(self.point(height), self._digits(int(height))) if self._admits(height) else None
        )

    def climb(self, height: int) -> None:
        """Add a rung. One without a value discards those below it, which say nothing about the limit."""
        first = self.probe(height)
        if first is None:
            self.heights, self.probes, self._ratios = [], [], []
            return
        beside = map(self.probe, self._neighbours(height))
        self._ratios.append([first.ratio, *(probe and probe.ratio for probe in beside)])
        self.heights.append(height)
        self.probes.append(first)

    def _neighbours(self, height: int) -> list[Fraction]:
        following = next((height + k for k in range(1, 13) if self._admits(height + k)), height + 1)
        spread = (height + 2 + j + height * j * j // self._beside**2 for j in range(self._beside - 1))
        between = (Fraction(0 if self._is_whole or j % 2 else 5, 17) + far for j, far in enumerate(spread))
        return [Fraction(following), *between][: self._beside]

    @property
    def tracks(self) -> list[list[Any]]:
        """The ratio along each subsequence that has a value on all the top rungs."""
        columns = zip(*self._ratios[-_TERMS:], strict=True)
        complete = (column for column in columns if all(ratio is not None for ratio in column[-7:]))
        return [[ratio for ratio in column if ratio is not None] for column in complete]

    def envelope(self, pick: Any) -> list[Any]:
        """The largest or smallest size of the ratio on each rung."""
        return [pick(abs(ratio) for ratio in rung if ratio is not None) for rung in self._ratios]

    @property
    def log_t(self) -> float:
        """How many rungs up from 1 the variable is that grows geometrically: the height, or its logarithm."""
        below, top = map(math.log, self.heights[-2:])
        return max(4.0, math.log2(top) if self.long else top / (top - below))
