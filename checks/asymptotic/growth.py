"""The judges of `A = Theta(r)` and `A = B + O(r)` on a ladder: both ask how a ratio to r behaves."""

import math
from dataclasses import replace
from functools import reduce

import numpy as np

from asymptotica.checks.asymptotic.envelope import divergence
from asymptotica.checks.asymptotic.ladder import MISS, SHRINKING, Rung
from asymptotica.checks.asymptotic.reading import Finding, find_limit, range_text
from asymptotica.checks.asymptotic.statistics import ladder_of, median
from asymptotica.checks.evidence import Deviation, Evidence, percent, point_json, sentence
from asymptotica.checks.points import Place
from asymptotica.checks.sampling.estimates import Estimator
from asymptotica.checks.sampling.members import choose_members
from asymptotica.checks.sampling.readings import Reading
from asymptotica.checks.survey import survey
from asymptotica.checks.trial import TARGET_RESOLUTION, TOLERANCE, Trial
from asymptotica.language.statements import Expansion, Growth
from asymptotica.language.tree import ZERO, Apply, Expr, apply, difference


def judge_growth(trial: Trial) -> Evidence:
    return survey(trial, lambda place, turn: GrowthStudy(trial, place, turn), 2)


def _size(expr: Expr) -> Expr:
    return apply("abs" if not expr.shape else "opnorm" if len(expr.shape) == 2 else "fro", expr)


def _terms(expr: Expr) -> list[Expr]:
    """The additive terms of a scalar, with products multiplied out."""
    match expr:
        case Apply("add" | "neg", parts):
            return [term for part in parts for term in _terms(part)]
        case Apply("div", (a, b)):
            return [apply("div", term, b) for term in _terms(a)]
        case Apply("mul", (a, b)):
            return [apply("mul", x, y) for x in _terms(a)[:12] for y in _terms(b)[:12]]
    return [expr]


class GrowthStudy:
    """The ladder measures (A − B)/r: its estimate if no randomness is left, or else the median of its size."""

    def __init__(self, trial: Trial, place: Place, turn: int) -> None:
        statement = trial.claim.statement
        assert isinstance(statement, Growth | Expansion)
        self.trial, self.point, self.turn = trial, place.point, turn
        self.two_sided = isinstance(statement, Growth)
        self.little = isinstance(statement, Expansion) and statement.little
        self.main = ZERO if isinstance(statement, Growth) else statement.right
        self.gauge = statement.rate if isinstance(statement, Growth) else statement.remainder
        gap = difference(statement.left, self.main)
        self.signed = not (gap.shape or gap.is_random or self.gauge.is_random)
        ratio = apply("div", gap if self.signed else _size(gap), apply("abs", self.gauge))
        self.ladder = ladder_of(trial, place, turn, ratio, median, fine=self.signed and self.main != ZERO)
        self.values: dict[tuple[Expr, float], float] = {}

    def _value(self, expr: Expr, rung: Rung) -> float:
        """A part of the right side at a rung, or NaN unless it is known exactly."""
        if (expr, rung.n) not in self.values:
            self.values[expr, rung.n] = math.nan
            if not expr.is_random and not expr.shape:
                members = choose_members(self.trial, rung.point, self.turn)
                estimator = Estimator(self.trial, expr, rung.point, members, "term")
                if estimator.exact:
                    self.values[expr, rung.n] = float(estimator.read(MISS).value[0])
        return self.values[expr, rung.n]

    def _last_term(self, rungs: list[Rung]) -> list[float]:
        """The size at each rung of the smallest term that is stated, in units of r. Terms of one order add."""
        terms = _terms(self.main) if self.main != ZERO and not self.main.shape else []
        ends = [
            [abs(self._value(term, rung) / self._value(self.gauge, rung)) for rung in rungs[-2:]]
            for term in terms
        ]
        growth = [math.log(b / a) if a > 0 and b > 0 else math.inf for a, b in ends]
        if not terms or min(growth) == math.inf:
            return [math.nan] * len(rungs)
        last = [term for term, g in zip(terms, growth, strict=True) if g < min(growth) + 0.05]
        largest = reduce(lambda a, b: apply("max", a, b), (apply("abs", term) for term in last))
        return [self._value(largest, rung) / abs(self._value(self.gauge, rung)) for rung in rungs]

    def advance(self, work: float, final: bool) -> Evidence:
        for share in (0.3, 0.7) if not self.ladder.steps else (1.0,):
            sizes = [abs(float(rung.reading.value[0])) for rung in self.ladder.rungs()]
            typical = float(np.median(sizes)) if sizes else 1.0
            self.ladder.climb(share * work, (0.003 if self.ladder.fine else 0.1) * typical)
        everything = [replace(rung, reading=_real(rung.reading)) for rung in self.ladder.rungs()]
        finding = self._find(everything, final)
        evidence = Evidence(finding.outcome, sentence(finding.reason, self.point), suspect=finding.suspect)
        evidence.deviations = [self._row(rung) for rung in everything]
        evidence.resolution = finding.error if finding.outcome == "supported" else None
        evidence.notes = [finding.note] if finding.note else []
        if finding.outcome == "refuted":
            evidence.counterexample = {"at": point_json(self.point)}
        return evidence

    def _row(self, rung: Rung) -> Deviation:
        gauge, reading = abs(self._value(self.gauge, rung)), rung.reading
        value, stderr = float(reading.value[0]), float(reading.stderr[0])
        main = self._value(self.main, rung) if self.signed else math.nan
        if math.isfinite(gauge + main):
            return Deviation(
                rung.point, gauge if self.two_sided else main, main + gauge * value, gauge * stderr
            )
        label = f"{'' if self.signed else 'median '}{'ratio' if self.two_sided else 'remainder'} to the rate"
        return Deviation(rung.point, None, value, stderr, label)

    def _find(self, everything: list[Rung], final: bool) -> Finding:
        rungs, gate = self.ladder.usable(everything, rescaled=self.ladder.spread_exponent() < SHRINKING)
        if gate is not None:
            return Finding("inconclusive", gate)
        what = "the ratio to the rate" if self.two_sided else "the remainder, divided by its claimed size,"
        note = f"Measured over {range_text(self.ladder, rungs)}."
        slow = self.ladder.character.is_logarithmic
        slope = _Slope(rungs)
        runs_away = divergence(rungs, slow)[0] != 0 or slope.persists(1, slow)
        vanishes = slope.persists(-1, slow)
        refuting = runs_away or (vanishes and self.two_sided)
        if short := self.ladder.too_short(rungs, final, refuting):
            return Finding("inconclusive", short, suspect=refuting)
        if refuting:
            like = f", like the power {slope.late:.2g}" if slope.persists(1, slow) or vanishes else ""
            return Finding("refuted", f"{what} {'grows' if runs_away else 'falls to 0'}{like}", note=note)
        if self.little and not vanishes:
            scale = self._last_term(rungs)[-1]
            first = float(np.abs(rungs[0].reading.value[0]))
            found = find_limit(
                self.ladder, rungs, min(scale, 10 * first) if scale > 0 else first or 1.0, final
            )
            verb = {"refuted": "does not tend", "supported": "tends"}.get(found.outcome)
            error = found.error / (scale if scale > 0 else 1.0)
            return replace(found, reason=f"{what} {verb} to 0" if verb else found.reason, error=error)
        unseen = slope.unseen(self.two_sided, slow)
        if unseen <= TOLERANCE:
            reason = f"{what} levels off or falls" if not self.two_sided else f"{what} levels off"
            return Finding(
                "supported", f"{reason}; an exponent off by {unseen:.2g} would have shown", None, unseen, note
            )
        if not self.two_sided and self.signed:
            return self._resolve_last_term(rungs, what, note)
        return Finding("inconclusive", f"{what} has not levelled off; try --effort deep", note=note)

    def _resolve_last_term(self, rungs: list[Rung], what: str, note: str) -> Finding:
        """Where noise swamps the remainder itself, say how well the last stated term is confirmed."""
        bounds = [abs(float(rung.reading.value[0])) + float(rung.reading.radius[0]) for rung in rungs]
        shares = [bound / size for bound, size in zip(bounds, self._last_term(rungs), strict=True)]
        error = min((max(pair) for pair in zip(shares[1:], shares[2:], strict=False)), default=math.inf)
        if _is_climbing(rungs):
            return Finding(
                "inconclusive", f"{what} is still growing; try --effort deep", note=note, suspect=True
            )
        if not error <= TOLERANCE:
            return Finding("inconclusive", "noise hides the last term; try --effort deep", note=note)
        reason = f"the last term is right to {percent(error)}; noise hides the order of the remainder itself"
        return Finding("supported", reason, None, max(error, TARGET_RESOLUTION / 100), note)


def _real(reading: Reading) -> Reading:
    """A complex reading as its modulus."""
    if len(reading.value) == 1:
        return reading
    value, radius, stderr = (np.hypot(*x).reshape(1) for x in (reading.value, reading.radius, reading.stderr))
    return replace(reading, value=value, radius=radius, stderr=stderr)


def _is_climbing(rungs: list[Rung]) -> bool:
    """Whether the size rises clearly on the last two steps that noise lets one see, and does not slow."""
    sizes = np.abs([rung.reading.value[0] for rung in rungs])
    radii = np.array([rung.reading.radius[0] for rung in rungs])
    for stride in (1, 2):
        rises, noise = sizes[stride:] - sizes[:-stride], 0.7 * np.hypot(radii[stride:], radii[:-stride])
        for i in range(stride, len(rises)):
            beyond = (sizes + radii)[i + stride :] >= sizes[i + stride] + 0.5 * rises[i] * np.arange(
                len(rises) - i
            ) / stride
            if (
                rises[i] > max(noise[i], 0.85 * rises[i - stride])
                and rises[i - stride] > noise[i - stride]
                and beyond.all()
            ):
                return True
    return False


class _Slope:
    """The exponent of a ratio's size over the top of the ladder (`late`), and over the stretch before."""

    def __init__(self, rungs: list[Rung]) -> None:
        self.top = rungs[-1]
        self.stretches = []
        for span in (3.9, 15, 250, 60_000):
            middle = next((r for r in reversed(rungs) if span * r.n <= self.top.n), None)
            bottom = middle and next((r for r in reversed(rungs) if span * r.n <= middle.n), None)
            if middle and bottom:
                self.stretches.append(
                    (_exponent(bottom, middle), _exponent(middle, self.top), _exponent(bottom, self.top))
                )
        self.late = self.stretches[-1][1][2] if self.stretches else math.nan

    def persists(self, sign: int, slow: bool) -> bool:
        """Whether it grows (1) or falls (−1) as a power: clearly, and as fast at the end as before."""
        least = 0.05 + (3 if slow else 0.3) / math.log(self.top.n)
        for early, late, _ in self.stretches:
            early_low, early_high = sorted(sign * end for end in early[:2])
            late_low = min(sign * end for end in late[:2])
            if (
                early_low > least
                and late_low > least
                and late_low > 0.6 * min(early_high, 1.5 * late_low + 0.3)
            ):
                return True
        return False

    def unseen(self, two_sided: bool, slow: bool) -> float:
        """The largest error in the exponent that the ladder leaves open; infinite if a slope lingers."""
        best = math.inf
        for early, late, whole in self.stretches:
            signs = (1, -1) if two_sided else (1,)
            lingers = any(
                sign * late[2] > 0.6 * sign * early[2]
                and min(sign * end for end in whole[:2]) > 0.1 * slow / math.log(self.top.n) ** 0.5
                for sign in signs
            )
            if lingers and abs(late[2]) > 0.002:
                return math.inf
            for low, high, _ in (late, whole):
                best = min(
                    best, max(high, -low if two_sided else (high - low) / 2 if high > 0 else 0.0, 1e-3)
                )
        return best


def _exponent(low: Rung, high: Rung) -> tuple[float, float, float]:
    """The least, the greatest and the measured log-log slope of the size between two rungs."""
    length = math.log(high.n / low.n)
    (a, da), (b, db) = ((abs(float(r.reading.value[0])), float(r.reading.radius[0])) for r in (low, high))

    def slope(before: float, after: float) -> float:
        return (math.log(max(after, 1e-300)) - math.log(max(before, 1e-300))) / length

    return slope(a + da, b - db), slope(a - da, b + db), slope(a, b)
