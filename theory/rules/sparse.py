"""Rules for the landscape of a SparsePCA."""

import sympy

from asymptotica.language import to_text
from asymptotica.language.statements import Relation
from asymptotica.language.tree import Apply, Expr, Random, is_call
from asymptotica.theory import landscape
from asymptotica.theory.context import Context
from asymptotica.theory.ledger import Unknown
from asymptotica.theory.printing import text
from asymptotica.theory.registry import closed_form, prover


def _model(ctx: Context, Y: Expr) -> list[sympy.Expr]:
    """n, k and λ."""
    assert isinstance(Y, Random)
    return [ctx.closed(arg) for arg in Y.law.args]


def _inhabited(ctx: Context, n: sympy.Expr, k: sympy.Expr, kp: sympy.Expr, l: sympy.Expr) -> None:
    ctx.defined(sympy.And(l >= 0, l <= k, l <= kp, kp - l <= n - k), "some state has this overlap")


@closed_form("class_size")
def class_size(ctx: Context, node: Apply) -> sympy.Expr:
    ctx.step("A state of overlap l chooses l of the k planted places, and the rest of its ones elsewhere.")
    return landscape.class_size(*map(ctx.closed, node.args))


@closed_form("class_weight")
def weight_at_infinite_temperature(ctx: Context, node: Apply) -> sympy.Expr | None:
    Y, kp, beta, l = node.args
    if ctx.scalar(beta) != 0:
        return None
    arguments = (*_model(ctx, Y)[:2], ctx.closed(kp), ctx.closed(l))
    _inhabited(ctx, *arguments)
    ctx.step("At β = 0 each state weighs 1, and chooses its planted and its other places separately.")
    return landscape.class_size(*arguments)


@closed_form("E", priority=40)
def mean_weight(ctx: Context, node: Apply) -> sympy.Expr | None:
    if len(node.args) > 1 or not is_call(node.args[0], "class_weight"):
        return None
    Y, *others = node.args[0].children
    (n, k, lam), (kp, beta, l) = _model(ctx, Y), map(ctx.closed, others)
    _inhabited(ctx, n, k, kp, l)
    variance = landscape.energy_variance(n, kp)
    ctx.step(f"In the class, v'Yv is Gaussian with mean {text(lam * l**2)} and variance {text(variance)}.")
    return landscape.mean_weight(n, k, kp, beta, lam, l)


@closed_form("bayes_temperature")
def bayes_temperature(ctx: Context, node: Apply) -> sympy.Expr:
    n, k, lam = _model(ctx, node.args[0])
    ctx.defined(k < n, "there are two states")
    return _bayes_temperature(ctx, n, lam)


def _bayes_temperature(ctx: Context, n: sympy.Expr, lam: sympy.Expr) -> sympy.Expr:
    beta = landscape.bayes_temperature(n, lam)
    ctx.step(
        f"The entries are Gaussian, of variance 2/n on the diagonal and 1/n off it, so the log-likelihood "
        f"of a state v is {text(beta)} times v'Yv, plus terms that are the same for all states."
    )
    ctx.theorem("Bayes' rule")
    return beta


@prover(priority=40)
def posterior_is_gibbs(ctx: Context) -> bool | None:
    statement = ctx.claim.statement
    if not isinstance(statement, Relation) or statement.operators != ("eq",) or statement.tolerance:
        return None
    match sorted((statement.left, *statement.others), key=lambda side: is_call(side, "gibbs")):
        case [Apply("posterior", (Y,)), Apply("gibbs", (other, kp, beta))] if other == Y:
            n, k, lam = _model(ctx, Y)
            gap = ctx.closed(beta) - _bayes_temperature(ctx, n, lam)
            return (ctx.is_zero(ctx.closed(kp) - k) and ctx.is_zero(gap)) or None
    return None


@closed_form("first_moment_depth", "first_moment_valley")
def first_moment_well(ctx: Context, node: Apply) -> sympy.Expr:
    *sizes, signal = map(ctx.closed, node.args)
    if not (all(size.is_Integer for size in sizes) and signal.is_number and min(sizes[1:]) < 2**62):
        raise Unknown(f"{to_text(node)} has a closed form only where each parameter is given one value")
    n, k, kp = map(int, sizes)
    if not (1 <= k <= n and 1 <= kp <= n):
        raise Unknown(f"{to_text(node)} has no value")
    well = landscape.first_moment_well(n, k, kp, signal)
    if well is None:
        if node.op == "first_moment_valley":
            raise Unknown("the first-moment curve has no dip")
        ctx.step("The first-moment curve never rises again once it has fallen.")
        return sympy.S.Zero
    ctx.step(
        f"The first-moment curve falls from l = {well.left} to {well.valley}, and rises to {well.right}."
    )
    return well.depth if node.op == "first_moment_depth" else sympy.Integer(well.valley)
