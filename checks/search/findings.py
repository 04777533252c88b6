"""What a search found, as evidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from asymptotica import numerics
from asymptotica.checks.evidence import Deviation, Evidence, percent
from asymptotica.checks.search.comparisons import Comparison
from asymptotica.checks.search.hunt import Hunt
from asymptotica.checks.search.precision import Values
from asymptotica.checks.search.referee import Counterexample
from asymptotica.checks.search.site import Site
from asymptotica.checks.search.wording import (
    as_float,
    example_json,
    example_text,
    number_text,
    opening,
    pair_text,
    point_of,
)
from asymptotica.language import Point
from asymptotica.language.printing import value_text
from asymptotica.language.tree import ZERO

_FLOAT_RESOLUTION = 1e-9
_PRECISE_RESOLUTION = 1e-25
_MAX_ROWS = 10
_MAX_UNDEFINED = 8


def _compared_entries(link: Comparison, values: Values) -> tuple[Any, Any, str | None]:
    """Both sides or, for arrays, the entries in which they differ most, and which those are."""
    left, right = np.broadcast_arrays(*(np.asarray(values[side], dtype=object) for side in link.sides[:2]))
    if not left.shape:
        return left.item(), right.item(), None
    at = np.unravel_index(np.argmax(abs(left - right)), left.shape)
    shown = at[:1] if left.shape[1:] == (1,) else at
    return left[at], right[at], f"entry [{', '.join(str(i + 1) for i in shown)}]"


def _row(link: Comparison, values: Values, point: Point, name: str | None) -> Deviation:
    left, right, entry = _compared_entries(link, values)
    return Deviation(point, as_float(right), as_float(left), of=entry or name)


def refutation(found: Counterexample, name: str | None) -> Evidence:
    """`name` says which link of a chain it is."""
    link, space, values = found.land.link, found.land.space, found.values
    point = point_of(space, values)
    left, right, entry = _compared_entries(link, values)
    left_text, right_text = pair_text(left, right)
    if found.tie:
        clause = f"both sides equal {number_text(left)}"
        clause += ", so the inequality is not strict" * (link.op != "ne")
    else:
        clause = f"{f'{entry} of ' * bool(entry)}the left side is {left_text} and the right side {right_text}"
    if link.tolerance != ZERO:
        clause += f", which differ by more than {number_text(values[link.tolerance])}"
    summary = opening(example_text(space, values, point), f"{name} fails: {clause}" if name else clause)
    notes = [
        f"Confirmed in mpmath at {found.digits[0]} and {found.digits[1]} digits."
        if found.digits
        else "Beyond the reach of mpmath; in floats, the violation is over 1,000 times the rounding error."
    ]
    if space.mask("random").any():
        notes.append("It fails at random points close by too, so with positive probability, however small.")
    return Evidence(
        "refuted",
        summary,
        deviations=[_row(link, values, point, name)],
        counterexample=example_json(space, values, point, values[link.left], values[link.right]),
        notes=notes,
    )


def _closest_values(site: Site) -> Values:
    assert site.closest is not None
    known = site.space.known(site.closest.row[None])
    exprs = [*site.land.link.sides, *site.space.objects]
    computed = dict(zip(exprs, numerics.evaluate(exprs, site.space.point, known), strict=True))
    return {node: value[0] for node, value in (known | computed).items()}


def _range_text(hunt: Hunt, sites: Sequence[Site]) -> str:
    ranges = []
    for name in (name for name in hunt.trial.claim.parameters if name not in hunt.setting.loose):
        low, high = (value_text(end(site.space.point[name] for site in sites)) for end in (min, max))
        ranges.append(f"{name} = {low}" if low == high else f"{name} from {low} to {high}")
    return f", with {', '.join(ranges)}" if ranges else ""


def _undefined(hunt: Hunt) -> list[tuple[Point, str]]:
    found = [
        *hunt.undefined,
        *((s.space.point, s.referee.reason) for s in hunt.sites if s.referee.reason and not s.defined),
    ]
    return [({k: v for k, v in p.items() if k not in hunt.setting.loose}, reason) for p, reason in found]


def survival(hunt: Hunt, name: str | None) -> Evidence:
    """The evidence when no counterexample was found."""
    undefined = _undefined(hunt)
    evidence = _unmet(hunt, undefined) or _support(hunt, name)
    evidence.undefined = [point for point, _ in undefined if point][:_MAX_UNDEFINED]
    return evidence


def _unmet(hunt: Hunt, undefined: Sequence[tuple[Point, str]]) -> Evidence | None:
    if any(site.suspect for site in hunt.sites):
        cause = "Floats show a violation that could not be confirmed in mpmath; try --effort deep or smaller sizes."
        return Evidence("inconclusive", cause, suspect=True)
    if any(site.met for site in hunt.sites):
        return None
    if any(site.defined for site in hunt.sites) or not (hunt.sites or undefined or hunt.skipped):
        return Evidence("inconclusive", "Nothing was found that meets the hypotheses.")
    if undefined:
        return Evidence("inconclusive", f"The claim has no value at any point tried: {undefined[-1][1]}.")
    return Evidence("inconclusive", "The claim could not be evaluated at any point; try smaller sizes.")


def _support(hunt: Hunt, name: str | None) -> Evidence:
    link = hunt.link
    met = [site for site in hunt.sites if site.met]
    ranked = sorted(((site.closest.slack, i) for i, site in enumerate(met) if site.closest))
    spread = {
        *(i for _, i in ranked[:3]),
        *sorted(i for _, i in ranked)[:: 1 + len(ranked) // (_MAX_ROWS - 3)],
    }
    values = {i: _closest_values(met[i]) for i in sorted(spread)}
    points = {i: point_of(met[i].space, values[i]) for i in values}
    rows = [_row(link, values[i], points[i], name) for i in values]
    varied = any(site.space.size for site in met)
    count = sum(site.land.evaluated for site in met) if varied else len(met)
    tried = f"{count:,} case{'s' * (count > 1)}{_range_text(hunt, met)}"
    notes = [f"{len(hunt.skipped)} of the points in 'at' were too large to try."] * bool(
        hunt.skipped and not hunt.setting.region.open
    )
    if any(site.space.pool for site in met):
        notes.append("The model's outputs were only sampled: a failure that is rare would be missed.")
    if link.is_identity or not ranked:
        checked = sum(site.checked for site in met)
        summary = f"It holds to rounding in {tried}" + f", and in mpmath at {checked} of the points" * (
            checked > 0
        )
        summary = "It holds in mpmath" if count == checked == 1 else summary
        resolution = (
            _PRECISE_RESOLUTION
            if checked and link.is_identity and not met[0].space.pool
            else _FLOAT_RESOLUTION
        )
        return Evidence("supported", f"{summary}.", resolution, rows, notes=notes)
    (_, slack), best = ranked[0]
    closest = met[best].closest
    assert closest is not None
    where = example_text(met[best].space, {}, points[best])
    if link.op == "eq":
        tolerance, claimed = (float(np.max(abs(values[best][side]))) for side in link.sides[:0:-1])
        summary = f"The sides differ by at most {tolerance - closest.gap:.2g} in {tried}."
        return Evidence(
            "supported", summary, max(tolerance / (claimed or 1), _PRECISE_RESOLUTION), rows, notes=notes
        )
    if np.isnan(closest.ratio):
        sharpness = f"the least gap between the sides was {closest.gap:.3g}"
    elif slack < 1e-4:
        sharpness = "the bound is sharp: the ratio of the sides reaches 1"
    else:
        sharpness = (
            f"the ratio of the sides reaches {closest.ratio:.4g}, so it may have {percent(slack)} to spare"
        )
    summary = f"No counterexample in {tried}. " + opening(
        where, f"in {name}, {sharpness}" if name else sharpness
    )
    if met[best].space.objects:
        notes.append(f"The tightest case is {example_text(met[best].space, values[best], points[best])}.")
    return Evidence("supported", summary, max(slack, _FLOAT_RESOLUTION), rows, notes=notes)
