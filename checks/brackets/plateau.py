"""Limits of the non-negative SDP, whose own values at the sizes in reach are no guide to them.

On GOE it stays within 1% of λ⁺ up to n ≈ 500 and only then climbs, at a rate slower than n^(-1/4), to λ_max;
a spike can push that plateau out to any size. So a limit is judged only through λ⁺ ≤ SDP ≤ λ_max, whose ends
settle quickly. The SDP itself is measured for the deviation table.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from asymptotica import numerics
from asymptotica.checks.brackets import versions
from asymptotica.checks.brackets.enclosure import Enclosure, Ends, NoEnclosure
from asymptotica.checks.evidence import Deviation, Evidence
from asymptotica.checks.points import choose_points
from asymptotica.checks.trial import TOLERANCE, Trial
from asymptotica.language import Claim, Point, Undefined, to_text
from asymptotica.language.arithmetic import is_arithmetic, value_at
from asymptotica.language.statements import Expansion, Growth, Limit
from asymptotica.language.tree import ONE, Apply, Expr, apply, calls, frees, number, parameters

_PARTS = frozenset({"sdp", "sdp_primal", "sdp_dual"})
_WITNESS_SHARE = number(Fraction(1, 25))
_GLANCE = 0.03  # the share of the allowance for a first look at each end
_TABLE = 0.3
_FIRST_SIZE, _MOST_DRAWS = 125, 12


def grows(claim: Claim, array: Expr) -> bool:
    return claim.approach is not None and claim.approach.variable in parameters(*array.shape)


def relaxed_matrices(claim: Claim) -> list[Expr]:
    """The matrices of growing size whose SDP the claim is about."""
    return [call.args[0] for call in calls(_PARTS, *claim.expressions) if grows(claim, call.args[0])]


def judge_plateau(trial: Trial) -> Evidence:
    evidence = _between_neighbours(trial)
    W = relaxed_matrices(trial.claim)[0]
    if evidence is None:
        text = to_text(W)
        summary = (
            f"The SDP can sit on a plateau far beyond the sizes in reach, so numerics hold its limit only "
            f"between those of nnpca({text}) and eig({text}, 1), and those do not decide the claim."
        )
        evidence = Evidence("inconclusive", summary)
    return replace(evidence, deviations=[*evidence.deviations, *_side_by_side(trial, W)])


def _neighbours(call: Apply) -> Ends:
    if call.op != "sdp":
        return versions.proved(call)
    return apply("lower", apply("nnpca", *call.args)), apply("eig", *call.args, ONE)


def _between_neighbours(trial: Trial) -> Evidence | None:
    """A verdict that holds wherever the SDP lies between λ⁺ and λ_max, if there is one."""
    if not isinstance(trial.claim.statement, Limit | Expansion | Growth):
        return None
    enclosure = Enclosure(trial.claim, _neighbours)
    try:
        lenient, severe = versions.lenient(enclosure), versions.severe(enclosure)
    except NoEnclosure:
        return None
    if relaxed_matrices(lenient):
        return None
    if not _is_far(versions.examined(trial, severe, _GLANCE)):
        if (evidence := versions.examined(trial, severe, 0.6)).outcome == "supported":
            return replace(
                evidence, notes=[*evidence.notes, "It holds of both nnpca and the top eigenvalue."]
            )
    elif not _is_far(versions.examined(trial, lenient, _GLANCE)):
        return None
    if (evidence := versions.examined(trial, lenient, 0.8)).outcome == "refuted":
        note = "It fails for every value between nnpca and the top eigenvalue; the nearest one is quoted."
        return replace(evidence, notes=[*evidence.notes, note], deviations=[])
    return None


def _is_far(glance: Evidence) -> bool:
    """Whether the last measurement misses by so much that more work would be unlikely to bring support."""
    rows = [row for row in glance.deviations if row.claimed is not None and row.of is None]
    if glance.outcome != "inconclusive" or not rows:
        return glance.outcome == "refuted"
    last = max(rows, key=lambda row: max(row.at.values()))
    assert last.claimed is not None
    miss = abs((last.measured or 0.0) - last.claimed) - 3 * (last.stderr or 0.0)
    return miss > TOLERANCE * abs(last.claimed)


def _side_by_side(trial: Trial, W: Expr) -> list[Deviation]:
    """The SDP, λ⁺, the witness and λ_max on the same few draws, at sizes that double."""
    columns = [
        apply("sdp", W),
        apply("nnpca", W),
        apply("witness_value", W, _WITNESS_SHARE),
        apply("eig", W, ONE),
    ]
    points = [] if frees(W) else choose_points(trial, 1)
    work = min(_TABLE * trial.allowance, trial.remaining)
    rows: list[Deviation] = []
    for doubling in range(10 * bool(points)):
        if (point := trial.region.rung(points[0], _FIRST_SIZE << doubling)) is None:
            continue
        try:
            sampler = trial.sampler(columns, point)
        except (Undefined, numerics.TooLarge):
            break
        if 2 * sampler.cost > work:
            break
        count = int(np.clip(work / (5 * sampler.cost), 2, _MOST_DRAWS))
        work -= count * sampler.cost
        trial.spend(count * sampler.cost)
        for column, values in zip(
            columns, sampler.draw(count, trial.rng("side by side", doubling)), strict=True
        ):
            stderr = float(values.std(ddof=1) / np.sqrt(count))
            claimed = _claimed(trial.claim, column, point)
            rows.append(Deviation(point, claimed, float(values.mean()), stderr, to_text(column)))
    return rows


def _claimed(claim: Claim, column: Expr, point: Point) -> float | None:
    statement = claim.statement
    if isinstance(statement, Limit) and statement.left == column and is_arithmetic(statement.right):
        return float(value_at(statement.right, point))
    return None
