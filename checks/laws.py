"""The judges of `A ~ Law` and `A -> Law`, which compare quantiles."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from asymptotica import numerics
from asymptotica.checks.asymptotic.ladder import MISS, Ladder
from asymptotica.checks.asymptotic.reading import find_limit, sizes_needed
from asymptotica.checks.evidence import Deviation, Evidence, Outcome, percent, point_json, sentence
from asymptotica.checks.points import Place
from asymptotica.checks.sampling.draws import Draws, Known, failures
from asymptotica.checks.sampling.estimates import Estimator
from asymptotica.checks.sampling.members import choose_members
from asymptotica.checks.sampling.readings import (
    Array,
    Reading,
    distribution_gap,
    quantile_reading,
    real_components,
)
from asymptotica.checks.survey import survey
from asymptotica.checks.trial import LOOK, TARGET_RESOLUTION, TOLERANCE, Trial
from asymptotica.language import VOCABULARY, Point
from asymptotica.language.arithmetic import is_arithmetic
from asymptotica.language.statements import ExactLaw, LimitLaw
from asymptotica.language.tree import Apply, Number, Random, calls

_CENTRAL = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
_TAILS = np.array([1e-4, 1e-3, 0.01, 0.04, 0.17, 0.37, 0.63, 0.83, 0.96, 0.99, 0.999, 0.9999])
_COMPLEX = "the left side is complex, and the law is real"


def judge_law(trial: Trial) -> Evidence:
    statement = trial.claim.statement
    if isinstance(statement, LimitLaw):
        return survey(trial, lambda place, turn: _LimitStudy(trial, statement, place, turn), 2)
    assert isinstance(statement, ExactLaw)
    sampled = statement.law.shape or calls(
        frozenset({"ComplexGaussian", "GUE", "HaarUnitary"}), statement.law
    )
    study = _TwoSampleStudy if sampled else _ExactStudy
    return survey(trial, lambda place, turn: study(trial, statement, place, turn), 4)


def _settled(trial: Trial, law: Apply, point: Point, known: Known) -> Apply:
    """The law with a number for each scalar argument that is more than arithmetic."""
    args = list(law.args)
    for i, (arg, formal) in enumerate(zip(law.args, VOCABULARY[law.op].formals(len(args)), strict=True)):
        if formal.kind == "scalar" and not is_arithmetic(arg):
            estimator = Estimator(trial, arg, point, known, "argument")
            if not estimator.exact:
                raise NotImplementedError("the arguments of a law must be known exactly, not by sampling")
            args[i] = Number(Fraction(float(estimator.read(LOOK).value[0])))
    return replace(law, args=tuple(args))


class _Reference:
    """A claimed scalar law, with levels at which its quantiles are stable: clear of the ends of any atom."""

    def __init__(
        self, trial: Trial, law: Apply, point: Point, known: Known, levels: Array = _CENTRAL
    ) -> None:
        self.law = numerics.scalar_law(_settled(trial, law, point, known), point)
        spans = [
            (float(self.law.cdf(x)) - mass, float(self.law.cdf(x))) for x, mass in self.law.atoms.items()
        ]
        ends = np.unique([0.0, 1.0, *(end for span in spans for end in span)])
        if spans:
            pieces = [(a, b) for a, b in pairwise(ends) if b - a > 1e-6]
            levels = np.array([a + (b - a) * t for a, b in pieces for t in (0.1, 0.3, 0.5, 0.7, 0.9)])
        self.levels = levels
        self.quantiles = np.asarray(self.law.ppf(levels), dtype=float)
        low, high = self.law.ppf(np.array([0.25, 0.75]))
        width = float(np.ptp(self.quantiles)) / 2 if spans else float(high - low)
        self.scale = width or abs(float(high)) or 1.0

    def read(self, values: np.ndarray, miss: float) -> Reading:
        """The sample's quantiles less the law's, in units of the law's interquartile range."""
        found = quantile_reading(values, self.levels, miss)
        value = (found.value - self.quantiles) / self.scale
        radius, stderr = found.radius / self.scale + 1e-8, found.stderr / self.scale
        return Reading(value, radius, stderr, found.spread / self.scale, found.count)

    def row(self, point: Point, reading: Reading, i: int) -> Deviation:
        claimed = float(self.quantiles[i])
        measured, stderr = (
            claimed + self.scale * float(reading.value[i]),
            self.scale * float(reading.stderr[i]),
        )
        return Deviation(point, claimed, measured, stderr, f"{100 * self.levels[i]:.4g}% quantile")

    def picture(self, point: Point, values: np.ndarray) -> dict[str, Any] | None:
        """A histogram of the draws, and the mass that the law puts in the same bins."""
        values = values.real[np.isfinite(values)]
        if not values.size:
            return None
        ends = [*np.quantile(values, [0.002, 0.998]), *self.law.ppf(np.array([0.002, 0.998]))]
        edges = np.linspace(min(ends) - 0.1 * self.scale, max(ends) + 0.1 * self.scale, 49)
        measured = np.histogram(values, edges)[0] / values.size / np.diff(edges)
        claimed = np.diff(self.law.cdf(edges)) / np.diff(edges)
        curves = {"edges": edges.tolist(), "measured": measured.tolist(), "claimed": claimed.tolist()}
        return {"kind": "histogram", "at": point_json(point), **curves}


def _disagreement(row: Deviation) -> str:
    return f"the {row.of} is {row.measured:.5g} ± {row.stderr:.2g}, and the law's is {row.claimed:.5g}"


def _agreement(error: float) -> str:
    return f"a quantile that was off by {percent(error)} of the law's interquartile range would have shown"


class _ExactStudy:
    def __init__(self, trial: Trial, statement: ExactLaw, place: Place, turn: int) -> None:
        self.point = place.point
        known = choose_members(trial, self.point, turn)
        self.draws = Draws(trial, [statement.left], self.point, known, ("law", turn))
        self.reference = _Reference(
            trial, statement.law, self.point, known, np.concatenate([_CENTRAL, _TAILS])
        )
        self.central = len(self.reference.levels) if self.reference.law.atoms else len(_CENTRAL)

    def advance(self, work: float, final: bool) -> Evidence:
        draws, reference = self.draws, self.reference
        if not _extended(draws, work):
            return Evidence(
                "inconclusive", sentence("one draw costs too much; try --effort deep", self.point)
            )
        reading = draws.read_scalar(lambda values: reference.read(values, LOOK))
        if reading.doubt:
            return Evidence("inconclusive", sentence(reading.doubt, self.point))
        strain = np.abs(reading.value) / reading.radius
        worst = reference.row(self.point, reading, int(strain.argmax()))
        rows = [reference.row(self.point, reading, i) for i in range(self.central)]
        error = float((np.abs(reading.value) + reading.radius)[: self.central].max())
        outcome: Outcome
        if draws.is_complex or strain.max() > 1:
            outcome, reason = "refuted", _COMPLEX if draws.is_complex else _disagreement(worst)
        elif strain.max() > 0.75 or error > TOLERANCE:
            outcome, reason = "inconclusive", f"{_disagreement(worst)}; try --effort deep"
        else:
            outcome, reason = "supported", f"{_agreement(error)} in {draws.count:,} draws"
        evidence = Evidence(
            outcome, sentence(reason, self.point), error if outcome == "supported" else None, rows
        )
        evidence.suspect, evidence.picture = (
            bool(strain.max() > 0.75),
            reference.picture(self.point, draws.values[0]),
        )
        evidence.counterexample = {"at": point_json(self.point)} if outcome == "refuted" else None
        return evidence


def _extended(draws: Draws, work: float) -> bool:
    """Spend the work on more draws, unless even a few hundred are out of reach."""
    if (300 - draws.count) * draws.cost > max(work, draws.trial.remaining / 4):
        return False
    draws.extend(max(300, draws.count + int(work / draws.cost)))
    return True


class _TwoSampleStudy:
    """An array's law is compared with draws of the claimed one, through features that see dependence."""

    def __init__(self, trial: Trial, statement: ExactLaw, place: Place, turn: int) -> None:
        self.trial, self.point = trial, place.point
        known = choose_members(trial, self.point, turn)
        law = _settled(trial, statement.law, self.point, known)
        sides = (statement.left, Random("claimed", law, shape=law.shape))
        self.samples = [
            Draws(trial, [side], self.point, known, ("law", turn, i)) for i, side in enumerate(sides)
        ]

    def advance(self, work: float, final: bool) -> Evidence:
        if not all(_extended(draws, work / 4) for draws in self.samples):
            return Evidence(
                "inconclusive", sentence("one draw costs too much; try --effort deep", self.point)
            )
        self.trial.spend(work / 2 * (self.samples[0].count < self.samples[0].capacity))
        ours, theirs = (draws.values[0][:200_000, 0] for draws in self.samples)
        if doubt := failures(ours):
            return Evidence("inconclusive", sentence(doubt, self.point))
        ours, theirs = (self._features(x.astype(np.result_type(ours, theirs))) for x in (ours, theirs))
        gaps = {name: distribution_gap(ours[name], theirs[name], LOOK) for name in ours}
        name = max(gaps, key=lambda feature: gaps[feature][0])
        distance, allowed = gaps[name]
        rows = [Deviation(self.point, 0.0, distance, allowed / 7, f"Kolmogorov distance of {name}")]
        if distance > allowed:
            reason = f"the distribution of {name} is {distance:.2g} from the law's, in Kolmogorov distance"
            return Evidence(
                "refuted", sentence(reason, self.point), None, rows, {"at": point_json(self.point)}
            )
        error = distance + allowed
        reason = f"on {len(gaps)} features, a Kolmogorov distance of {error:.2g} would have shown"
        if error > TOLERANCE or distance > 0.5 * allowed:
            return Evidence(
                "inconclusive", sentence(reason, self.point), None, rows, suspect=distance > 0.5 * allowed
            )
        return Evidence("supported", sentence(reason, self.point), error, rows)

    def _features(self, arrays: np.ndarray) -> dict[str, Array]:
        rows = real_components(arrays)
        weights = self.trial.rng("features").standard_normal((rows.shape[1], 2))
        features = {"the first entry": rows[:, 0], "the last entry": rows[:, -1]}
        features["the norm"] = np.linalg.norm(rows, axis=1)
        features["the sum of the entries"] = rows.sum(axis=1)
        features["a random projection"] = rows @ weights[:, 0]
        features["a random quadratic form"] = rows**2 @ weights[:, 1]
        if rows.shape[1] > 1:
            features["the second entry"] = rows[:, 1]
            features["the product of two entries"] = rows[:, 0] * rows[:, 1]
            features["the product of the end entries"] = rows[:, 0] * rows[:, -1]
        if arrays.ndim == 3 and arrays.shape[1] == arrays.shape[2] > 1:
            features["the trace of the square"] = np.einsum("bij,bji->b", arrays, arrays).real
            features["the determinant"] = np.linalg.det(arrays[:20_000]).real
        return {name: np.round(values, 11) for name, values in features.items()}


class _LimitStudy:
    def __init__(self, trial: Trial, statement: LimitLaw, place: Place, turn: int) -> None:
        self.trial, self.law, self.point = trial, statement.law, place.point
        self.references: dict[int, _Reference] = {}
        least = 24 if calls("spectrum", statement.left) else 300
        self.ladder = Ladder(
            trial, place, turn, lambda *where: Draws(trial, [statement.left], *where), self._read, least
        )

    def _reference(self, draws: Draws) -> _Reference:
        if id(draws) not in self.references:
            self.references[id(draws)] = _Reference(self.trial, self.law, draws.point, draws.known)
        return self.references[id(draws)]

    def _read(self, draws: Draws) -> Reading:
        return draws.read_scalar(lambda values: self._reference(draws).read(values, MISS))

    def advance(self, work: float, final: bool) -> Evidence:
        self.ladder.climb(work, TARGET_RESOLUTION / 3)
        rungs, steps = self.ladder.rungs(), self.ladder.steps
        finding = find_limit(self.ladder, rungs, 1.0, final, shared=True)
        if not rungs or steps[-1].source.is_complex:
            return Evidence("inconclusive", sentence(_COMPLEX if rungs else finding.reason, self.point))
        top = steps[rungs.index(finding.interval.top) if finding.interval else -1]
        worst = int(np.argmax(np.nan_to_num(np.abs(top.reading.value) / top.reading.radius)))
        rows = [self._reference(step.source).row(step.point, step.reading, worst) for step in steps]
        reason = _agreement(finding.error) if finding.outcome == "supported" else finding.reason
        if finding.outcome == "refuted":
            reason = _disagreement(rows[steps.index(top)]) + (
                f"; {reason}" if reason else " and not closing in"
            )
        evidence = Evidence(
            finding.outcome, sentence(reason, self.point), deviations=rows, suspect=finding.suspect
        )
        evidence.resolution = finding.error if math.isfinite(finding.error) else None
        evidence.notes = [finding.note] if finding.note else []
        evidence.picture = self._reference(top.source).picture(top.point, top.source.values[0])
        if finding.outcome == "refuted":
            evidence.counterexample = {"at": point_json(top.point)}
        else:
            evidence.sizes_needed = [sizes_needed(self.ladder, rungs, 1.0)]
        return evidence
