"""Write out sums whose terms hold an average that depends on the index, such as Var[x[i]]."""

from functools import reduce

from asymptotica import numerics
from asymptotica.language import Point
from asymptotica.language.arithmetic import whole_at
from asymptotica.language.tree import (
    ZERO,
    Apply,
    Expr,
    apply,
    averages,
    calls,
    is_call,
    number,
    substitute,
    walk,
)

_MAX_TERMS = 200
_LOOPS = frozenset({"sum", "prod"})


def unrolled(expr: Expr, point: Point) -> Expr:
    """An equal expression at this point, in which each average stands on its own."""
    for loop in calls(_LOOPS, expr):
        term, index = loop.args[:2]
        if any(index in walk(average) for average in averages(term)):
            return unrolled(substitute(expr, {loop: _written_out(loop, point)}), point)
    return expr


def _written_out(loop: Apply, point: Point) -> Expr:
    term, index, first, last = loop.args
    if loop.op == "sum" and is_call(term, "E") and len(term.children) == 1:
        return apply(
            "E", apply("sum", term.children[0], index, first, last, shape=loop.shape), shape=loop.shape
        )
    values = None if is_call(last, "oo") else range(whole_at(first, point), whole_at(last, point) + 1)
    if values is None or len(values) > _MAX_TERMS:
        raise numerics.TooLarge(f"a {loop.op} of different averages is limited to {_MAX_TERMS} terms")
    terms = [substitute(term, {index: number(value)}) for value in values]
    if loop.op == "sum":
        return apply("add", ZERO, *terms, shape=loop.shape)
    unit = apply("Id", loop.shape[0], shape=loop.shape) if loop.shape else number(1)
    return reduce(lambda a, b: apply("matmul" if loop.shape else "mul", a, b, shape=loop.shape), terms, unit)
