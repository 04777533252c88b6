"""Follow a claim towards its limit for many parameters and objects, and draw one conclusion."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from asymptotica import numerics
from asymptotica.checks.decimals import with_tolerance
from asymptotica.checks.evidence import Evidence
from asymptotica.checks.pathwise.cases import Case, cases_at, points_for
from asymptotica.checks.pathwise.findings import Path, evidence_of, sizes_needed
from asymptotica.checks.pathwise.gauge import Gauge, OutOfReach
from asymptotica.checks.pathwise.ladder import Ladder
from asymptotica.checks.pathwise.verdicts import UNDECIDED, verdict_of
from asymptotica.checks.trial import Trial
from asymptotica.language import Point, Undefined
from asymptotica.language.domains import whole_numbers
from asymptotica.language.tree import frees, parameters, randoms

_USUAL_SHARE = 0.07  # of the allowance, for all the cases
_CASE_SHARE = 0.012  # what one case spends before it settles for a firm verdict
_LEAST_CASES = 3
_LONG_ENOUGH = 10**128
_SHORT_ENOUGH = 500
_DETAILED = 3


@np.errstate(all="ignore")
def judge_pathwise(trial: Trial) -> Evidence:
    start = trial.spent
    undefined: list[Point] = []
    paths: list[Path] = []
    reason = ""
    for case in _cases(trial, undefined):
        is_new_pin = all(any(p.case.point[n] != case.point[n] for n in trial.claim.at) for p in paths)
        enough = len(paths) >= _LEAST_CASES and trial.spent - start > _USUAL_SHARE * trial.allowance
        if not trial.remaining or (enough and not is_new_pin):
            if not trial.claim.at or not trial.remaining:
                break
            continue
        path = _follow(trial, case, patient=sum(p.verdict.outcome == "inconclusive" for p in paths) < 2)
        if path.ladder.probes or not path.ladder.gauge.reason:
            paths.append(path)
        else:
            undefined.append(case.point)
            reason = path.ladder.gauge.reason
        if path.verdict.outcome == "refuted":
            return replace(evidence_of(path), correction=with_tolerance(trial, judge_pathwise))
    defined = [path.case.point for path in paths]
    outside = list(
        {tuple(point.items()): point for point in undefined if point and point not in defined}.values()
    )
    if not paths:
        cause = (
            f"The claim has no value near its limit: {reason}." if reason else "Nothing meets the hypotheses."
        )
        return Evidence("inconclusive", cause, undefined=outside)
    return replace(_conclude(paths), undefined=outside)


def _cases(trial: Trial, undefined: list[Point]) -> Iterator[Case]:
    """The first case at each point, then the second, and so on."""

    def at(point: Point) -> Iterator[Case]:
        try:
            yield from cases_at(trial, point)
        except Undefined:
            undefined.append(point)
        except numerics.TooLarge:
            if not trial.region.open:
                raise

    roots = trial.claim.expressions
    points = points_for(trial, has_objects := bool(frees(*roots) or randoms(*roots)))
    waiting = [at(point) for point in points]
    active: list[Iterator[Case]] = []
    while waiting or active:
        joining = 2 if has_objects else len(waiting)
        active, waiting = [*waiting[:joining], *active], waiting[joining:]
        for cases in list(active):
            if (case := next(cases, None)) is None:
                active.remove(cases)
            else:
                yield case


def _follow(trial: Trial, case: Case, patient: bool) -> Path:
    """Climb the long ladder if the claim allows it, and the short one if that decides nothing."""
    gauge = Gauge(trial, case)
    counted = trial.region.moving in parameters(*whole_numbers(*trial.claim.expressions))
    most = trial.remaining / 3 if patient else _CASE_SHARE * trial.allowance
    long = None if counted else _climb(Ladder(gauge, long=True), most)
    if long is not None and (long.verdict.outcome != "inconclusive" or len(long.ladder.probes) > 6):
        return long
    return _climb(Ladder(gauge, long=False), most)


def _climb(ladder: Ladder, most: float) -> Path:
    """Go on until a firm verdict has stood for two rungs far out, or the work or the digits run out."""
    trial = ladder.trial
    start = trial.spent
    verdict = earlier = UNDECIDED
    for height in ladder.plan():
        spent = trial.spent - start + ladder.cost(height)
        stands = verdict.firm and verdict.outcome == earlier.outcome
        has_done = ladder.long or height > 10**9 or spent > _CASE_SHARE * trial.allowance
        if stands and has_done and ladder.heights[-1] >= (_LONG_ENOUGH if ladder.long else _SHORT_ENOUGH):
            break
        if spent > most or (verdict.outcome == "supported" and spent > 4 * _CASE_SHARE * trial.allowance):
            break
        try:
            ladder.climb(height)
        except OutOfReach:
            break
        earlier, verdict = verdict, verdict_of(ladder)
    return Path(ladder.gauge.case, ladder, verdict)


def _conclude(paths: list[Path]) -> Evidence:
    """Every case must be supported, bar a few that could not be followed at all."""
    followed = [path for path in paths if len(path.ladder.probes) > 5] or paths
    found = [evidence_of(path) for path in followed]
    leading = max(found, key=lambda e: (e.outcome == "inconclusive", e.resolution or 0))
    others = [evidence for evidence in found if evidence is not leading][: _DETAILED - 1]
    evidence = replace(leading, deviations=[row for e in (leading, *others) for row in e.deviations])
    if evidence.outcome == "supported":
        evidence.sizes_needed = [row for path in followed[:_DETAILED] if (row := sizes_needed(path))]
        if len(followed) > 1:
            points = len({tuple(path.case.point.items()) for path in followed})
            evidence.notes.append(
                f"It held in all {len(followed)} cases followed, at {points} point{'s' * (points > 1)}."
            )
    return evidence
