"""Derive a closed form, a limit or a series."""

from asymptotica import theory
from asymptotica.checks.settings import whole_option
from asymptotica.language import ClaimError, parse
from asymptotica.language.errors import MAX_ORDER
from asymptotica.language.statements import Quantity


def derive(text: str, *, order: int | None = None) -> "theory.Derivation":
    """The closed form of a quantity or, under `as`, its series up to and including x^order or n^-order."""
    if order is not None:
        order = whole_option("order", order, least=0, most=MAX_ORDER)
    claim = parse(text)
    if not isinstance(claim.statement, Quantity):
        raise ClaimError(
            "derive takes a quantity; use check for a statement", claim.syntax.sides[1].span, text
        )
    return theory.derive(claim, order)
