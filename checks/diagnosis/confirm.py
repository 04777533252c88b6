"""Screen the rewrites of a refuted claim, and offer one that holds on fresh draws."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from asymptotica.checks.diagnosis.screens import screen_for
from asymptotica.checks.diagnosis.slips import Rewrite, other_conventions, other_field, rewrites
from asymptotica.checks.evidence import Evidence
from asymptotica.checks.judges import examine
from asymptotica.checks.pathwise import is_pathwise
from asymptotica.checks.trial import Trial
from asymptotica.language import Claim, ClaimError, Signature, Undefined, parse
from asymptotica.language.printing import claim_text
from asymptotica.language.statements import Relation
from asymptotica.language.tree import averages

_MAX_REWRITES = 300
_MATCH = 0.25  # the most of the original misfit that may be left
_SCREENED, _UNSCREENED = 8, 30  # how many of each are examined
_SCREENING, _FIRST_LOOK, _CONFIRMING, _IN_ALL = 0.03, 0.004, 0.1, 0.15  # shares of the allowance
_COARSEST = 0.05  # the resolution at which an equation or a limit counts as confirmed


@dataclass(frozen=True)
class Suggestion:
    claim: str  # a whole claim
    slip: str


@np.errstate(all="ignore")
def diagnose(trial: Trial, evidence: Evidence) -> Suggestion | None:
    limit = trial.spent + _IN_ALL * trial.allowance
    for rewrite, claim in _candidates(trial, evidence):
        if trial.spent > limit:
            break
        if _holds(trial, claim):
            return Suggestion(claim.text, rewrite.slip)
    return None


def _readable(trial: Trial, rewrites: Iterable[Rewrite]) -> Iterator[tuple[Rewrite, Claim]]:
    """Each new claim once, leaving out those whose shapes no longer agree."""
    signature = trial.model.signature if trial.model else Signature({})
    seen = {claim_text(trial.claim.syntax)}
    for rewrite in rewrites:
        if (text := claim_text(rewrite.syntax)) not in seen:
            seen.add(text)
            try:
                claim = parse(text, model=signature)
            except ClaimError:
                continue
            yield rewrite, claim


def _candidates(trial: Trial, evidence: Evidence) -> Iterator[tuple[Rewrite, Claim]]:
    """Those that match the evidence, best first, then a few that it can say nothing about."""
    syntax, is_statistical = trial.claim.syntax, _is_statistical(trial.claim)
    yield from _readable(trial, other_conventions(syntax) if is_statistical else ())
    screen, limit = screen_for(trial, evidence), trial.spent + _SCREENING * trial.allowance
    matches: list[tuple[float, Rewrite, Claim]] = []
    unscreened: list[tuple[Rewrite, Claim]] = []
    for rewrite, claim in _readable(trial, islice(rewrites(trial.claim), _MAX_REWRITES)):
        if trial.spent > limit:
            break
        try:
            misfit = screen.misfit(claim, rewrite.scale)
        except (Undefined, NotImplementedError, ClaimError):
            continue
        if misfit is None:
            unscreened.append((rewrite, claim))
        elif misfit <= _MATCH:
            matches.append((misfit, rewrite, claim))
    matches.sort(key=lambda match: round(match[0], 2))
    yield from ((rewrite, claim) for _, rewrite, claim in matches[:_SCREENED])
    yield from _readable(trial, other_field(syntax) if is_statistical else ())
    yield from unscreened[:_UNSCREENED]


def _is_statistical(claim: Claim) -> bool:
    if isinstance(claim.statement, Relation):
        return bool(averages(*claim.expressions))
    return not is_pathwise(claim)


def _holds(trial: Trial, claim: Claim) -> bool:
    """Most wrong rewrites are refuted by a first, brief look."""
    for look, part in enumerate((_FIRST_LOOK, _CONFIRMING), 1):
        attempt = replace(
            trial.about(claim),
            seed=trial.seed + look,
            allowance=part * trial.allowance,
            suspects=(),
            rate=None,
        )
        found = examine(attempt)
        trial.spend(attempt.spent)
        if found.outcome == "refuted":
            return False
    is_bound = isinstance(claim.statement, Relation) and "eq" not in claim.statement.operators
    return found.outcome == "supported" and (is_bound or (found.resolution or 0) <= _COARSEST)
