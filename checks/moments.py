"""The judge of exact statements about averages: equations and bounds on E, Var, Cov and P."""

import math
from dataclasses import dataclass, replace

import numpy as np

from asymptotica.checks.decimals import with_tolerance
from asymptotica.checks.evidence import Deviation, Evidence, Outcome, percent, point_json, sentence
from asymptotica.checks.sampling.estimates import Estimator
from asymptotica.checks.sampling.members import choose_members
from asymptotica.checks.sampling.readings import HEAVY_TAILS, Array, Reading
from asymptotica.checks.sampling.rounding import JITTER, jittered
from asymptotica.checks.screening import tightest
from asymptotica.checks.survey import survey
from asymptotica.checks.trial import LOOK, TOLERANCE, Trial
from asymptotica.language import Point, Undefined
from asymptotica.language.arithmetic import value_at, whole_at
from asymptotica.language.statements import Relation
from asymptotica.language.tree import Expr, apply, averages, difference, frees

_TO_SUPPORT = 40  # draws
_TO_REFUTE = 1000
_GLANCE = 0.004  # predicted seconds
_LEANING = 0.65  # a miss of this share of the radius, about four standard errors, withholds support


def judge_moments(trial: Trial) -> Evidence:
    statement = trial.claim.statement
    assert isinstance(statement, Relation)
    is_bound = set(statement.operators) != {"eq"}
    tight = (
        tightest(trial, lambda point, turn: _Study(trial, statement, point, turn).tightness())
        if is_bound
        else []
    )
    count = 10 if frees(*statement.expressions) and not is_bound else 6
    evidence = survey(trial, lambda place, turn: _Study(trial, statement, place.point, turn), count, tight)
    if evidence.outcome == "refuted":
        evidence.correction = with_tolerance(trial, judge_moments)
    return evidence


@dataclass(frozen=True, eq=False)
class _Link:
    """One comparison, measured. `excess` is how far each component is on the wrong side."""

    excess: Array
    gap: Reading
    row: Deviation
    strict: bool
    overshoots: bool  # even without its heavy tail, the sample is on the wrong side
    scale: float  # the size of the claimed side, or 0

    @property
    def violated(self) -> bool:
        return bool((self.excess > self.gap.radius).any())

    @property
    def clear(self) -> bool:
        """Whether a bound is met with more than the radius to spare."""
        return bool((self.excess < -self.gap.radius).all())

    @property
    def error(self) -> float:
        """The largest violation that could have gone unseen."""
        return float((np.maximum(self.excess, 0) + self.gap.radius).max())

    @property
    def resolution(self) -> float:
        return self.error / (self.scale or 1.0)

    @property
    def coarseness(self) -> float:
        """The resolution, with one draw's spread as the yardstick where the claimed value is 0."""
        return 0.0 if self.clear else self.error / (self.scale or self.gap.spread or 1.0)


def _entry_name(component: int, dims: list[int]) -> str | None:
    imaginary, position = divmod(component, math.prod(dims))
    entry = f"entry [{', '.join(str(i + 1) for i in np.unravel_index(position, dims))}]" if dims else None
    return f"the imaginary part of {entry or 'the value'}" if imaginary else entry


def _overshoots(gap: float, influence: Array, operator: str) -> bool:
    """Cutting off a one-sided heavy tail can only bring the mean back, so what is left bounds it."""
    low, middle, high = np.quantile(influence, [0.001, 0.5, 0.999])
    side = 1 if high - middle > 10 * (middle - low) else -1 if middle - low > 10 * (high - middle) else 0
    if not side or operator[0] == ("g" if side > 0 else "l"):
        return False
    trimmed = np.clip(influence, low, high)
    return bool(side * (gap + trimmed.mean()) > 6 * trimmed.std() / math.sqrt(len(trimmed)))


def _gravity(link: _Link) -> tuple[bool, float]:
    return link.violated, link.coarseness


class _Study:
    def __init__(self, trial: Trial, statement: Relation, point: Point, turn: int) -> None:
        self.trial, self.statement, self.point, self.turn = trial, statement, point, turn
        self.members = choose_members(trial, self.point, turn)
        self.tolerance = float(value_at(statement.tolerance, self.point)) if statement.tolerance else 0.0
        self.sides = (statement.left, *statement.others)
        self.estimator = self._estimator(self.sides, "first")
        self.rounding = 0.0

    def _estimator(self, sides: tuple[Expr, ...], stream: object) -> Estimator:
        everything = apply("together", *sides)
        return Estimator(self.trial, everything, self.point, self.members, ("moments", self.turn, stream))

    def tightness(self) -> float:
        """At a glance: about 0 where a bound is tight, −1 where it is slack, positive where it fails."""
        estimator = self._estimator(self.sides, "glance")
        self.trial.spend(_GLANCE)
        if not estimator.exact and _GLANCE / estimator.cost < 100:
            return -math.inf
        estimator.extend(int(_GLANCE / (estimator.cost or 1)))
        links = self._links(estimator, self.sides)
        shares = [
            (link.excess - 2 * link.gap.stderr).max() / (link.scale or link.gap.spread or 1.0)
            for link in links
        ]
        return float(np.nan_to_num(max(shares), nan=-math.inf))

    def advance(self, work: float, final: bool) -> Evidence:
        estimator = self.estimator
        if not estimator.exact:
            needed, reserve = _TO_REFUTE - estimator.count, work if final else self.trial.remaining / 4
            least = _TO_REFUTE if needed * estimator.cost <= reserve else 0
            count = max(least, estimator.count + int(work / estimator.cost))
            if count < _TO_SUPPORT:
                return Evidence("inconclusive", "One draw costs too much at this size; try --effort deep.")
            estimator.extend(count)
        links = self._links(estimator, self.sides)
        worst = max(links, key=_gravity)
        if worst.violated and not worst.gap.doubt and not estimator.exact:
            if estimator.count < _TO_REFUTE:
                reason = (
                    f"{estimator.count} draws disagree with it, and are too few to refute; try --effort deep"
                )
                return self._evidence("inconclusive", reason, links, suspect=True)
            sides = tuple(map(jittered, self.sides))
            fresh = self._estimator(sides, estimator.count)
            fresh.extend(2 * estimator.count)
            again = self._links(fresh, sides)[links.index(worst)]
            change = float(np.abs(again.gap.value - worst.gap.value).max())
            if change > 10 * np.abs(worst.gap.value).max():
                self.rounding = change
                links = self._links(estimator, self.sides)
            elif not again.violated or again.gap.doubt:
                return self._evidence("inconclusive", "two independent samples disagree", links, suspect=True)
        return self._verdict(max(links, key=_gravity), links)

    def _links(self, estimator: Estimator, sides: tuple[Expr, ...]) -> list[_Link]:
        links = []
        for left, operator, right in zip(sides, self.statement.operators, sides[1:], strict=False):
            if not averages(left) and averages(right):
                left, right, operator = right, left, operator.translate(str.maketrans("lg", "gl"))
            links.append(self._link(estimator, left, operator, right))
        return links

    def _link(self, estimator: Estimator, left: Expr, operator: str, right: Expr) -> _Link:
        claimed = estimator.read(LOOK, right)
        if not averages(right) and not np.isfinite(claimed.value).all():
            raise Undefined("the formula has no finite value here")
        gap = estimator.read(LOOK, difference(left, right))
        if self.rounding:
            gap = replace(gap.widened(self.rounding), spread=max(gap.spread, self.rounding / float(JITTER)))
        signed = {"lt": gap.value, "le": gap.value, "gt": -gap.value, "ge": -gap.value}
        excess = signed.get(operator, np.abs(gap.value) - self.tolerance)
        if estimator.diverges:  # an infinite or undefined average satisfies no finite formula
            excess = np.where(np.isnan(excess), math.inf if not averages(right) else math.nan, excess)
            gap = Reading(gap.value, np.zeros_like(excess), gap.stderr)
        entry = int(np.argmax(np.nan_to_num(excess / np.maximum(gap.radius, 1e-300), nan=-math.inf)))
        target = float(claimed.value[entry]) if entry < len(claimed.value) else 0.0
        label = _entry_name(entry, [whole_at(size, self.point) for size in left.shape])
        row = Deviation(self.point, target, target + float(gap.value[entry]), float(gap.stderr[entry]), label)
        scale = float(np.abs(claimed.value).max())
        overshoots = gap.doubt == HEAVY_TAILS and _overshoots(
            gap.value[entry], estimator.influence[:, entry], operator
        )
        return _Link(
            excess,
            gap,
            row,
            operator in ("lt", "gt"),
            overshoots,
            scale if scale > 2 * float(claimed.radius.max()) else 0.0,
        )

    def _verdict(self, worst: _Link, links: list[_Link]) -> Evidence:
        row = worst.row
        found = f"{row.measured:.6g}" + (f" ± {row.stderr:.2g}" if row.stderr else "")
        comparison = f"{row.of or 'the value'} is {found}, against {row.claimed:.6g}"
        doubt = next((link.gap.doubt for link in links if link.gap.doubt), None)
        if worst.violated and not worst.gap.doubt:
            evidence = self._evidence("refuted", comparison, links)
            members = {free.name: np.squeeze(self.members[free]).tolist() for free in frees(*self.members)}
            evidence.counterexample = {"at": point_json(self.point), **members}
            return evidence
        leaning = (
            any((link.excess > _LEANING * link.gap.radius).any() for link in links)
            and not self.estimator.exact
        )
        if doubt or not math.isfinite(worst.error) or "ne" in self.statement.operators:
            return self._evidence(
                "inconclusive",
                doubt or "sampling cannot decide this",
                links,
                any(link.violated or link.overshoots for link in links),
            )
        if leaning:
            return self._evidence("inconclusive", f"{comparison}; --effort deep may refute it", links, True)
        if any(link.strict and not link.clear for link in links):
            return self._evidence(
                "inconclusive", "the two sides of a strict bound cannot be told apart", links
            )
        if worst.coarseness > TOLERANCE:
            reason = f"only an error of {percent(worst.coarseness)} would show; try --effort deep"
            return self._evidence("inconclusive", reason, links)
        return self._support(worst, links)

    def _support(self, worst: _Link, links: list[_Link]) -> Evidence:
        method = "by quadrature" if self.estimator.exact else f"on {self.estimator.count:,} draws"
        size = percent(worst.resolution) if worst.scale else f"{worst.resolution:.2g}"
        summary = f"An error of {size} would have shown, {method}."
        ample = worst.resolution <= TOLERANCE and all(
            (link.excess < -2 * link.gap.radius).all() for link in links
        )
        return Evidence("supported", summary, worst.resolution, [link.row for link in links], ample=ample)

    def _evidence(self, outcome: Outcome, reason: str, links: list[_Link], suspect: bool = False) -> Evidence:
        rows = [link.row for link in links]
        return Evidence(outcome, sentence(reason, self.point), deviations=rows, suspect=suspect)
