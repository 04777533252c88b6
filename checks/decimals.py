"""The correction for a decimal that is right to its last digit, and yet not exact."""

from collections.abc import Callable

from asymptotica.checks.evidence import Evidence
from asymptotica.checks.trial import Trial
from asymptotica.language.decimals import to_the_last_digit


def with_tolerance(trial: Trial, judge: Callable[[Trial], Evidence]) -> str | None:
    """The refuted claim with `+-` half a unit of its last digit, or a whole one, if `judge` supports that."""
    for loosened in to_the_last_digit(trial.claim):
        attempt = trial.about(loosened)
        outcome = judge(attempt).outcome
        trial.spend(attempt.spent)
        if outcome == "supported":
            return loosened.text
    return None
