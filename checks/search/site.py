"""The search for a counterexample to one comparison at one point."""

from dataclasses import dataclass

import numpy as np

from asymptotica.checks.search.comparisons import ratio
from asymptotica.checks.search.descent import descend, leaders
from asymptotica.checks.search.landscape import Landscape, Reading
from asymptotica.checks.search.referee import Counterexample, Referee
from asymptotica.checks.search.simplify import complexity, simplify

_CHAINS = 12
_GENERATIONS = 30
_MAX_ENTRIES = 2**21
_START_COST = 1.2e-3  # for each block
_SIMPLIFYING = 0.01  # of the allowance
_MAX_FALSE_ALARMS = 3


@dataclass(frozen=True)
class Closest:
    """The row that came nearest to failing. `ratio` is NaN unless both sides have one sign."""

    row: np.ndarray
    gap: float
    ratio: float

    @property
    def slack(self) -> tuple[bool, float]:
        return (True, self.gap) if np.isnan(self.ratio) else (False, 1 - self.ratio)


class Site:
    """`suspect` means that floats showed a violation which could be neither confirmed nor dismissed."""

    def __init__(self, land: Landscape) -> None:
        self.land, self.space, self.trial = land, land.space, land.trial
        self.referee = Referee(land)
        self.closest: Closest | None = None
        self.defined = self.met = self.suspect = self.checked = False
        self.promise = np.inf  # the least relative slack, away from equality
        self._rows = np.empty((0, self.space.size))
        self._ties: list[np.ndarray] = []
        self._false_alarms = 0

    def survey(self, work: float) -> Counterexample | None:
        """Try as many starts as `work` pays for."""
        land, space = self.land, self.space
        row_cost = land.row_cost * (40 if land.equations else 1)
        count = int(np.clip(work / row_cost, 8, min(2000, _MAX_ENTRIES // max(space.size, 1) + 1)))
        count = max(count, space.pool) if space.movable.any() else space.pool or 1
        self.trial.spend(_START_COST * len(space.blocks))
        x = np.concatenate([space.starts(land.rng, count), space.ordinary(land.rng, 1 + count // 16)])
        x = land.projected(x)
        reading = land.read(x)
        self.defined |= bool(reading.defined.any())
        self.met |= bool(reading.feasible.any())
        self._rows, self._scores = x, reading.scores()
        clear = reading.feasible & ~reading.tied
        self.promise = float(np.min(self._scores[0][clear], initial=self.promise))
        self._remember_ties(x[reading.tied], (abs(reading.small) > reading.noise)[reading.tied])
        best = np.argsort(self._scores[0], kind="stable")[: 2 + min(6, count // 32)]
        failing = np.flatnonzero(reading.violated)[:200]
        simplest = failing[np.argsort(complexity(x[failing]), kind="stable")[:6]]
        return self._inspect(x[np.concatenate([simplest, best])])

    def descend(self, work: float) -> Counterexample | None:
        """Optimise from the best starts of the latest survey."""
        rows = work / _GENERATIONS / self.land.row_cost / (40 if self.land.equations else 1)
        chains = int(np.clip(rows // 6, 2, _CHAINS))
        children = int(np.clip(rows // chains, 3, 16))
        chosen, measures = leaders(self._scores, chains, self.land.rng)
        return self._inspect(descend(self.land, self._rows[chosen], measures, children, work))

    def probe(self, most: int) -> Counterexample | None:
        """Ask mpmath about what floats cannot see: an ordinary row, and those at or near equality."""
        rows = [*self._ties]
        if self.land.link.is_identity or not self.defined:
            rows = [*self.land.projected(self.space.ordinary(self.land.rng, 1)), *rows[::-1]]
        elif self.closest is not None and self.closest.slack[1] < 1e-3:
            rows += self._simplified_tie(self.closest.row)
        for row in list({row.tobytes(): row for row in rows}.values())[:most]:
            try:
                status = self.referee.status(row)
            except NotImplementedError:
                return None
            self.checked |= status == "holds"
            self.met |= status == "holds"
            self.defined |= status != "undefined"
            if status in ("fails", "unclear") and (found := self._simplest_hidden(row)):
                return found
        return None

    def _simplest_hidden(self, row: np.ndarray) -> Counterexample | None:
        """A failure that floats cannot see, with rounder numbers if they fail too."""
        found = self.referee.counterexample(row)
        if found is None or not self.space.movable.any():
            return found
        rounder = (np.where(self.space.movable, np.ceil(row * k) / k, row) for k in (1, 10))
        simpler = (x for x in rounder if complexity(x) < complexity(row))
        return next(filter(None, map(self.referee.counterexample, simpler)), found)

    def _simplified_tie(self, row: np.ndarray) -> list[np.ndarray]:
        def nearly(reading: Reading) -> np.ndarray:
            return reading.feasible & (reading.gap <= 1e-3 * abs(reading.small) + reading.noise)

        rows = np.array(simplify(self.land, row, nearly, _SIMPLIFYING * self.trial.allowance / 8)[::-1])
        return list(rows[self.land.read(rows).tied][:2])

    def _remember_ties(self, rows: np.ndarray, nonzero: np.ndarray) -> None:
        """The simplest, the simplest with sides other than 0, and one that is not special."""
        if len(rows):
            costs = complexity(rows[:200])
            picks = (np.argmin(costs), np.argmin(costs + 1e9 * ~nonzero[:200]), len(rows) - 1)
            self._ties = [rows[i] for i in picks]

    def _inspect(self, x: np.ndarray) -> Counterexample | None:
        reading = self.land.read_carefully(x)
        self.met |= bool(reading.feasible.any())
        for row in x[reading.violated][:2]:
            if found := self.confirm(row):
                return found
        ratios = ratio(reading.small, reading.large)
        sharp = reading.noise <= 1e-5 * (abs(reading.small) + abs(reading.large))
        for i in np.flatnonzero(reading.feasible & ~reading.violated):
            offered = Closest(
                x[i], max(float(reading.gap[i]), 0.0), min(ratios[i], 1.0) if sharp[i] else np.nan
            )
            if self.closest is None or offered.slack < self.closest.slack:
                self.closest = offered
        return None

    def confirm(self, row: np.ndarray) -> Counterexample | None:
        """Round a row that fails in floats, and keep the simplest version that the referee accepts."""
        if self._false_alarms >= _MAX_FALSE_ALARMS:
            return None
        cheap = self.referee.cost < self.trial.allowance / 200
        try:
            status = self.referee.status(row) if cheap else "fails"
        except NotImplementedError:
            status = "fails"
        if status in ("fails", "unclear"):
            work = max(
                _SIMPLIFYING * self.trial.allowance, min(1500 * self.land.row_cost, self.trial.remaining / 4)
            )
            rows = simplify(self.land, row, lambda reading: reading.violated, work)
            for position in sorted({len(rows) - 1, max(len(rows) - 2, 0), len(rows) // 2, 0}, reverse=True):
                if found := self.referee.counterexample(rows[position]):
                    return found
            self.suspect |= not cheap
        self._false_alarms += 1
        return None
