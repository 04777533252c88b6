"""Exact means and exact laws."""

import sympy

from asymptotica.language.tree import AVERAGES, Apply, Expr, substitute
from asymptotica.theory.context import Context
from asymptotica.theory.ledger import Formula, Law
from asymptotica.theory.moments.cases import by_cases, in_one_case
from asymptotica.theory.reading import free_indices
from asymptotica.theory.registry import closed_form, exact_law


@closed_form(*AVERAGES)
def exact_average(ctx: Context, node: Apply) -> sympy.Expr | Expr | None:
    from asymptotica.theory.moments.expectations import average

    pinned = substitute(node, {index: Formula(ctx.scalar(index)) for index in free_indices(node)})
    assert isinstance(pinned, Apply)
    return (in_one_case if node.shape else by_cases)(ctx, lambda: average(ctx, pinned))


@exact_law()
def law_of_statistic(ctx: Context, node: Expr) -> Law | None:
    from asymptotica.theory.moments import expectations

    law: Law | None = in_one_case(ctx, lambda: expectations.exact_law(ctx, node))
    return law
