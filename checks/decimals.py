"""The correction for a decimal that is right to its last digit, and yet not exact."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from asymptotica.checks.evidence import Evidence
from asymptotica.checks.trial import Trial
from asymptotica.language.printing import claim_text
from asymptotica.language.statements import Limit, Relation
from asymptotica.language.tree import Number


def with_tolerance(trial: Trial, judge: Callable[[Trial], Evidence]) -> str | None:
    """The refuted claim with `+-` half a unit of its last digit, or a whole one, if `judge` supports that."""
    claim, statement = trial.claim, trial.claim.statement
    is_equation = isinstance(statement, Relation) and statement.operators == ("eq",)
    if not isinstance(statement, Relation | Limit) or statement.tolerance is not None:
        return None
    typed = [side.digits for side in statement.expressions if isinstance(side, Number) and side.digits]
    if not typed or not (is_equation or isinstance(statement, Limit)):
        return None
    unit = Decimal(1).scaleb(int(Decimal(typed[-1]).as_tuple().exponent))
    for width in (unit / 2, unit):
        tolerance = Number(Fraction(width), f"{width:f}" if width > 1e-7 else f"{width:e}")
        syntax = replace(claim.syntax, tolerance=tolerance)
        loosened = replace(claim, syntax=syntax, statement=replace(statement, tolerance=tolerance))
        attempt = trial.about(loosened)
        outcome = judge(attempt).outcome
        trial.spend(attempt.spent)
        if outcome == "supported":
            return claim_text(syntax)
    return None
