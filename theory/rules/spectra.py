"""Limits, limit laws and growth rates of statistics of large random arrays."""

from collections.abc import Callable
from typing import Any

import sympy

from asymptotica.language.domains import sizes_in
from asymptotica.language.statements import Limit
from asymptotica.language.tree import Expr, difference, is_call, randoms
from asymptotica.theory.context import Context
from asymptotica.theory.ledger import Estimate, Law
from asymptotica.theory.moments.cases import by_cases, in_one_case
from asymptotica.theory.registry import expansion, growth, limit, limit_law

_LATE = 60


def _applies(ctx: Context, node: Expr) -> bool:
    """Whether a random array grows, or a scalar law moves."""
    drawn = randoms(node)
    moving = [*sizes_in(*drawn), *(x for x in drawn if not x.shape)]
    return ctx.target == sympy.oo and not node.shape and any(map(ctx.moves, moving))


def _asked(ctx: Context, node: Expr, question: str, split: Callable[..., Any] = by_cases) -> Any:
    from asymptotica.theory.free import limits

    return split(ctx, lambda: limits.answer(ctx, node, getattr(limits, question)))


@expansion(priority=_LATE)
def expanded_statistic(ctx: Context, node: Expr, order: int) -> Estimate | None:
    if not _applies(ctx, node):
        return None
    value = ctx.remembered(("estimate", node), lambda: _asked(ctx, node, "estimate"))
    statement = ctx.claim.statement
    if (
        isinstance(statement, Limit)
        and not statement.left.shape
        and not is_call(statement.right, "oo", "neg")
    ):
        gap = difference(statement.left, statement.right) if ctx.moves(statement.right) else statement.left
        ctx.remembered("bias", lambda: ctx.attempt(lambda: _asked(ctx, gap, "bias")))
    return Estimate(value, sympy.S.Zero)


@limit(priority=_LATE)
def diverging_statistic(ctx: Context, node: Expr) -> sympy.Expr | None:
    return _asked(ctx, node, "divergence") if _applies(ctx, node) else None


@limit_law(priority=_LATE)
def law_in_the_limit(ctx: Context, node: Expr) -> Law | None:
    return _asked(ctx, node, "law", in_one_case) if _applies(ctx, node) else None


@growth(priority=_LATE)
def size_of_statistic(ctx: Context, node: Expr) -> sympy.Expr | None:
    return _asked(ctx, node, "size") if _applies(ctx, node) and ctx.atoms_in(ctx.scalar(node)) else None
