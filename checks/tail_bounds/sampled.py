"""Tail bounds by sampling: explore the region cheaply, then settle the tightest points on fresh draws."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from asymptotica import numerics
from asymptotica.checks.evidence import Evidence, at_text, sentence
from asymptotica.checks.tail_bounds.bound import Bound, Demand, demand_at
from asymptotica.checks.tail_bounds.climbing import Climb, range_text, starting_points
from asymptotica.checks.tail_bounds.counting import Batch, Source, swept_parameters
from asymptotica.checks.tail_bounds.readings import Measurement, by_sampling, by_splitting, within_reach
from asymptotica.checks.trial import Trial
from asymptotica.language import Point, Undefined

# Shares of the allowance.
_GLANCE = 0.0007  # drawing at one site
_EXPLORING = 0.05
_STUDY = 0.006  # drawing again at one of the best sites
_SETTLING = 0.03
_SPLITTING = 0.02

_FEWEST_DRAWS = 30
_MOST_DRAWS = 400_000
_FINALISTS = 3
_CAUTION = 0.02  # points are ranked by the kinder end of an interval that misses this often
_UNSEEN = -1e3  # the score of a bound too small for the draws to say anything about
_VACUOUS = -1e6
_SWEEP = [2.0 ** (sign * j) for j in (1, 2, 3, 4, 6, 8, 10) for sign in (1, -1)]
_RARE_LEVEL = 1e-16


@dataclass(frozen=True)
class _Site:
    score: float
    demand: Demand  # the tightest that the sweep found
    swept: list[Demand]


def judge_by_sampling(trial: Trial, bound: Bound, limit: float) -> Evidence:
    """`limit` is the most that the trial may have spent afterwards."""
    return _Examination(trial, bound, limit).run()


class _Examination:
    def __init__(self, trial: Trial, bound: Bound, limit: float) -> None:
        self.trial, self.bound, self.limit = trial, bound, limit
        self.allowance = limit - trial.spent
        self.swept = swept_parameters(trial, bound)
        self.sites: list[_Site] = []
        self.undefined: list[Point] = []
        self.found: list[Measurement] = []

    def run(self) -> Evidence:
        is_open = bool(self.trial.region.open)
        starts = starting_points(self.trial, 6)
        groups = self._finalists(starts) if is_open else [[demand] for demand in self._demands(starts)]
        undecided: list[Measurement] = []
        for done, demands in enumerate(groups):
            share = (self.limit - self.trial.spent) / (len(groups) - done)
            results = self._settle(demands, min(share, _SETTLING * self.allowance) if is_open else share)
            if results and not any(found.supports for found in results):
                undecided.append(results[0])
            if any(found.violated for found in results):
                break
        else:
            if self.swept:
                self._try_rare_events()
        evidence = self._conclusion(undecided)
        evidence.undefined = self.undefined
        return evidence

    def _demands(self, points: Sequence[Point]) -> list[Demand]:
        demands = []
        for point in points:
            try:
                demands.append(demand_at(self.bound, self.trial.region.deferred, point))
            except Undefined:
                self.undefined.append(point)
        return demands

    def _source(self, point: Point) -> Source:
        return Source(self.trial, self.bound, point, ("tail", self.trial.spent))

    def _finalists(self, starts: list[Point]) -> list[list[Demand]]:
        """The tightest demands for each combination of `at` values."""
        trial, stop = self.trial, self.trial.spent + _EXPLORING * self.allowance
        names = [name for name in trial.region.open if name not in self.swept]
        visited: set[tuple[object, ...]] = set()

        def glance(point: Point) -> float | None:
            if (key := tuple(v for name, v in sorted(point.items()) if name not in self.swept)) in visited:
                return None
            visited.add(key)
            site = self._site(point, _GLANCE * self.allowance, starts)
            return None if site is None else site.score

        climb = Climb(
            trial, names, glance, lambda: trial.spent > stop and len(visited) >= len(trial.region.pinned)
        )
        climb.visit(sorted(starts, key=trial.region.largest_size))
        if self.sites:
            best = max(self.sites, key=lambda site: site.score).demand.point
            starts.insert(0, best)
            sizes = [name for name in names if trial.claim.parameters[name] == "integer"]
            climb.visit(climb.moved(best, dict.fromkeys(sizes, factor)) for factor in (1 / 64, 4, 16, 128))
            climb.scan(best, [1 / 64, 8, 64])
        climb.ascend([3, 1.5])
        groups: dict[tuple[object, ...], list[_Site]] = {}
        for site in sorted(self.sites, key=lambda site: -site.score):
            groups.setdefault(tuple(site.demand.point[name] for name in trial.claim.at), []).append(site)
        count = max(1, _FINALISTS // max(len(groups), 1))
        return [[self._studied(site, len(groups)) for site in sites[:count]] for sites in groups.values()]

    def _studied(self, site: _Site, rivals: int) -> Demand:
        again = self.swept and self._site(site.demand.point, _STUDY * self.allowance / rivals, [])
        return (again or site).demand

    def _site(self, point: Point, work: float, others: Sequence[Point]) -> _Site | None:
        """Draw once, and sweep the other parameters from the point and from their values in `others`."""
        try:
            source = self._source(point)
            size = min(int(work / (3 * source.cost - 2 * source.sampler.cost) + 1), _MOST_DRAWS)
            if size < _FEWEST_DRAWS and (self.sites or _FEWEST_DRAWS * source.cost > self.allowance / 4):
                return None
            batch = source.draw(max(size, _FEWEST_DRAWS))
        except (Undefined, numerics.TooLarge) as error:
            self.undefined += [point] * isinstance(error, Undefined)
            return None
        scored: list[tuple[float, Demand]] = []

        def score(at: Point) -> float | None:
            with suppress(Undefined):
                demand = demand_at(self.bound, self.trial.region.deferred, at)
                scored.append((_score(batch, demand), demand))
                return scored[-1][0]
            return None

        stop = self.trial.spent + 3 * work
        climb = Climb(self.trial, self.swept, score, lambda: self.trial.spent > stop and bool(scored))
        climb.visit([point, *({**point, **{name: p[name] for name in self.swept}} for p in others[:3])])
        climb.scan(point, _SWEEP)
        climb.ascend([1.4, 1.15])
        if not scored:
            return None
        self.sites.append(_Site(*max(scored, key=lambda pair: pair[0]), [demand for _, demand in scored]))
        return self.sites[-1]

    def _settle(self, demands: Sequence[Demand], work: float) -> list[Measurement]:
        results: list[Measurement] = []
        for demand in demands:
            try:
                source = self._source(demand.point)
                reachable = within_reach(demand, source, work / 4)
                rare = None if reachable else by_splitting(self.trial, demand, work / 4, self.limit)
                if rare is not None and not (rare.supports or rare.violated):
                    rare = by_splitting(self.trial, demand, 3 * work / 4, self.limit) or rare
                effort = work / len(demands) if within_reach(demand, source, work) else work / 20
                results.append(rare or by_sampling(self.trial, source, demand, effort, self.limit))
            except Undefined:
                self.undefined.append(demand.point)
            if results and results[-1].violated:
                break
        self.found += results
        return results

    def _try_rare_events(self) -> None:
        """Follow the bound far below what plain draws can see, at the tightest site and at the smallest."""
        smallest = min(
            self.sites, key=lambda s: (self.trial.region.largest_size(s.demand.point), -s.score), default=None
        )
        tightest = max(self.sites, key=lambda site: site.score, default=None)
        sites = {
            tuple(s.demand.point[n] for n in s.demand.point if n not in self.swept): s
            for s in (smallest, tightest)
            if s
        }
        for site in sites.values():
            demand = self._rare_demand(site)
            found = demand and by_splitting(self.trial, demand, _SPLITTING * self.allowance, self.limit)
            self.found += [found] if found else []
            if found and found.violated:
                return

    def _rare_demand(self, site: _Site) -> Demand | None:
        demands: list[tuple[float, Demand]] = []

        def closeness(point: Point) -> float | None:
            with suppress(Undefined):
                demand = demand_at(self.bound, self.trial.region.deferred, point)
                if 0 < demand.level < 1:
                    demands.append((-abs(demand.tightness(_RARE_LEVEL)), demand))
                    return demands[-1][0]
            return None

        climb = Climb(self.trial, self.swept, closeness, lambda: len(demands) > 150)
        climb.visit(demand.point for demand in site.swept)
        climb.ascend([16, 4, 2, 1.4, 1.15, 1.05])
        best = max(demands, key=lambda pair: pair[0], default=(0, None))[1]
        return best if best is not None and 1e-30 < best.level < 1e-5 else None

    def _conclusion(self, undecided: list[Measurement]) -> Evidence:
        if not self.found:
            return Evidence(
                "inconclusive", "No point was found that meets the hypotheses and can be sampled."
            )
        for found in self.found:
            if found.violated:
                return found.demand.refutation(found.estimate, found.stderr, f" ({found.method})")
        supporting = [found for found in self.found if found.supports]
        supporting.sort(key=lambda found: (found.demand.is_vacuous, -found.demand.tightness(found.estimate)))
        shown = [*supporting, *(found for found in self.found if not found.supports and found.stderr)]
        rows = [found.demand.row(found.estimate, found.stderr) for found in shown]
        for found in [*(found for found in self.found if found.leaning), *undecided][:1]:
            reason = f"{_finding(found)}; {found.method} cannot decide it, but --effort deep may"
            return Evidence(
                "inconclusive", sentence(reason, found.demand.point), deviations=rows, suspect=found.leaning
            )
        tightest = supporting[0]
        demand = tightest.demand
        seen = tightest.estimate or tightest.high
        looseness = demand.looseness(seen) + " or more" * (not tightest.estimate)
        summary = f"The bound is {looseness} where it is tightest{at_text(demand.point)}: {_finding(tightest)} ({tightest.method})."
        if demand.is_vacuous:
            summary = "The bound holds wherever it was tried, but only because every probability meets it."
        return Evidence("supported", summary, tightest.resolution, rows, notes=self._notes(supporting))

    def _notes(self, supporting: list[Measurement]) -> list[str]:
        points = [demand.point for site in self.sites for demand in site.swept if _is_seen(demand)]
        notes = [f"Searched {len(points):,} points, with {range_text(points)}."] if len(points) > 1 else []
        smallest = min(supporting, key=lambda found: abs(found.demand.level))
        if len(supporting) > 1 and smallest.demand.level:
            level = float(smallest.demand.level)
            notes.append(
                f"The smallest bound confirmed is {level:.2g}{at_text(smallest.demand.point)} ({smallest.method})."
            )
        return notes


def _is_seen(demand: Demand) -> bool:
    return not demand.is_vacuous and abs(demand.level) * _MOST_DRAWS > 1


def _finding(found: Measurement) -> str:
    if found.estimate:
        return found.demand.comparison(found.estimate, found.stderr)
    return found.demand.comparison(found.high).replace(" is ", " is below ", 1)


def _score(batch: Batch, demand: Demand) -> float:
    """The tightness that the draws make fairly sure of."""
    if demand.is_vacuous:
        return _VACUOUS
    count = batch.count(demand)
    low, high = count.interval(_CAUTION)
    if demand.upper and not low:
        low = 0.01 / (count.total + 1)
        if demand.level * count.total < _FEWEST_DRAWS:
            return _UNSEEN + math.log(max(float(demand.level) * count.total, 1e-300))
    return min(demand.tightness(low if demand.upper else high), 100)
