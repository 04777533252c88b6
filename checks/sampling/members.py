"""Members of the sets that `in` ranges over, for claims that also average or draw."""

import numpy as np

from asymptotica import numerics
from asymptotica.checks.trial import Trial
from asymptotica.language import Point
from asymptotica.language.arithmetic import whole_at
from asymptotica.language.tree import Expr, Free, averages, frees

_STYLES = ("generic", "generic", "sparse", "flat", "generic", "diagonal")
_SCALES = (1.0, 1.0, 0.25, 4.0, 1 / 16)
_MAX_ENTRIES = 2**24


class NeverMet(Exception):
    """No member that was tried meets the hypotheses."""


def choose_members(trial: Trial, point: Point, turn: int) -> dict[Expr, np.ndarray]:
    """A value for each free object, such that the hypotheses on them hold. Each turn has its own style."""
    objects = frees(*trial.claim.expressions)
    events = trial.region.deferred
    if any(event.is_random or averages(event) for event in events):
        raise NeverMet
    rng = trial.rng("members", turn)
    for attempt in range(200 if objects else 1):
        style = _STYLES[(turn + attempt // 20) % len(_STYLES)]
        members: dict[Expr, np.ndarray] = {
            free: _member(free, point, style, _SCALES[attempt % len(_SCALES)], rng) for free in objects
        }
        batch = {free: value[None] for free, value in members.items()}
        if not events or all(value[0] == 1 for value in numerics.evaluate(events, point, batch)):
            return members
    raise NeverMet


def _member(free: Free, point: Point, style: str, scale: float, rng: np.random.Generator) -> np.ndarray:
    dims = tuple(whole_at(size, point) for size in free.shape) or (1, 1)
    if dims[0] * dims[1] > _MAX_ENTRIES:
        raise numerics.TooLarge(f"{free.name} would have {dims[0] * dims[1]:,} entries")
    value = rng.choice([-3.0, -2.0, -1.0, 1.0, 2.0, 3.0], dims) / 2
    if style == "flat":
        value = np.ones(dims)
    elif style == "sparse":
        value[1:] = 0
    elif style == "diagonal":
        value *= np.eye(dims[0], dims[1])
    match free.set.op:
        case "Sphere":
            value, scale = value / np.linalg.norm(value), 1.0
        case "Symmetric":
            value = np.triu(value) + np.triu(value, 1).T
        case "PSD":
            value = value @ value.T
    return scale * (value if free.shape else value[0, 0])
