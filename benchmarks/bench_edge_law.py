"""The Tracy–Widom laws against the `TracyWidom` package, on 10⁴ points."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Row, seconds, speedup
from TracyWidom import TracyWidom

from asymptotica.numerics import tracy_widom


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    x, q = rng.uniform(-6, 4, 10_000), rng.random(10_000)
    for beta in (1, 2, 4):
        law, peer = tracy_widom(beta), TracyWidom(beta)
        jobs = {
            "cdf": (law.cdf, peer.cdf, x),
            "pdf": (law.pdf, peer.pdf, x),
            "ppf": (law.ppf, peer.cdfinv, q),
        }
        for name, (ours, theirs, points) in jobs.items():
            with warnings.catch_warnings(action="ignore"):  # the peer's quantiles warn in the right tail
                times = [seconds(partial(method, points), repeats=5) for method in (ours, theirs)]
            yield speedup(f"Tracy–Widom {name}, β = {beta}", *times, at_least=1)
