"""What every benchmark shares: a timer and a row that sets a figure beside its target.

A module `bench_*.py` in this folder defines `measure()`, which yields `Row`s. `run.py` prints them.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One measured figure. A speed-up has the unit "x" and a peer that was timed in the same run."""

    job: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def met(self) -> bool:
        high_enough = self.at_least is None or self.value >= self.at_least
        return high_enough and (self.at_most is None or self.value <= self.at_most)


def seconds(
    work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The best of several timings. The default clock counts this process's CPU time."""
    timings = []
    for _ in range(repeats):
        start = clock()
        work()
        timings.append(clock() - start)
    return min(timings)


def speedup(job: str, ours: float, peer: float, at_least: float | None = None) -> Row:
    """The ratio of the peer's time to ours, both in seconds for the same work."""
    return Row(job, peer / ours, "x", at_least=at_least, detail=f"{ours:.3g} s against {peer:.3g} s")
