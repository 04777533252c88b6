"""Find the closed form, the series, the limit, the rate or the law of a quantity, as a statement about it."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import sympy

from asymptotica.language.tree import AVERAGES, Expr, apply, calls, frees, is_call
from asymptotica.theory.algebra.arrays import Array
from asymptotica.theory.algebra.facts import Facts, is_wild, outermost
from asymptotica.theory.algebra.identities import resolved
from asymptotica.theory.comparison.asymptotics import estimators, growth_of
from asymptotica.theory.comparison.laws import law_of
from asymptotica.theory.comparison.verdicts import grounds, unmet_conditions
from asymptotica.theory.context import Context
from asymptotica.theory.ledger import Unknown
from asymptotica.theory.printing.tidying import tidied
from asymptotica.theory.series.behaviour import Terms, behaviour, terms_of
from asymptotica.theory.series.estimates import Estimator, is_error
from asymptotica.theory.series.power_series import Exponent


@dataclass(frozen=True)
class Result:
    """`left relation right`, under the further hypotheses `where`. `value` is the right side in sympy."""

    left: Expr
    relation: str
    right: Expr
    value: sympy.Basic
    where: list[Expr] = field(default_factory=list)
    grounds: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Pieces:
    """An answer for each case that has one, and the conditions that leave out the other cases."""

    answers: list[tuple[Any, sympy.Basic]]
    where: list[sympy.Basic]

    def joined(self, part: Callable[[Any], sympy.Expr] = lambda answer: answer) -> sympy.Expr:
        *earlier, (last, _) = self.answers
        return sympy.Piecewise(*((part(answer), case) for answer, case in earlier), (part(last), True))


def _needed(conditions: list[sympy.Basic], given: Facts) -> list[sympy.Basic]:
    """The conditions without those that the others imply."""
    kept = list(dict.fromkeys(part for condition in conditions for part in sympy.And.make_args(condition)))
    for condition in list(kept):
        if given.assuming(*(other for other in kept if other != condition)).proves(condition):
            kept.remove(condition)
    return kept


def _pieces(ctx: Context, work: Callable[[Facts], Any]) -> _Pieces:
    where = [entry.value for entry in unmet_conditions(ctx)]
    base = ctx.facts.assuming(*where)
    if base.is_empty:
        raise Unknown("the side conditions of the derivation conflict with the hypotheses")
    outcomes = [(result, list(case.conditions[len(base.conditions) :])) for case, result in base.cases(work)]
    known = [(result, case) for result, case in outcomes if not isinstance(result, Unknown)]
    if not known:
        raise next(result for result, _ in outcomes if isinstance(result, Unknown))
    where += [~sympy.And(*_needed(case, base)) for result, case in outcomes if isinstance(result, Unknown)]
    where = _needed(where, ctx.facts)
    remaining, merged = ctx.facts.assuming(*where), dict[Any, sympy.Basic]()
    for result in dict.fromkeys(result for result, _ in known):
        cases = [sympy.And(*_needed(case, remaining)) for other, case in known if other == result]
        merged[result] = sympy.Or(*cases)
        remaining = remaining.assuming(~merged[result])
    return _Pieces(list(merged.items()), where)


def _result(
    ctx: Context, left: Expr, relation: str, right: Expr, value: sympy.Basic, pieces: _Pieces
) -> Result:
    if any(is_call(free.set, "Sign") for free in frees(right)):
        raise Unknown("the sign of the eigenvector depends on the perturbation")
    return Result(left, relation, right, value, [ctx.tree(c) for c in pieces.where], grounds(ctx))


def _finite(value: sympy.Expr, facts: Facts) -> sympy.Expr:
    """The branch of a formula in one case. An absolute value or a maximum is left as it is."""
    while (choice := outermost(value, sympy.Piecewise)) is not None:
        value = value.xreplace({choice: next((v for v, c in choice.args if facts.decide(c)), sympy.nan)})
    if is_wild(value):
        raise Unknown("it is infinite or undefined")
    return tidied(value, facts)


def closed_form(ctx: Context, node: Expr) -> Result:
    if node.shape:
        array = ctx.array(node)
        pieces = _pieces(ctx, lambda facts: tuple(_finite(c, facts) for c in array.terms.values()))
        terms = {word: pieces.joined(lambda cs, i=i: cs[i]) for i, word in enumerate(array.terms)}  # type: ignore[misc]
        value, right = _as_sympy(Array(ctx, terms, node.shape)), Array(ctx, terms, node.shape).tree
    else:
        pieces = _pieces(ctx, partial(_finite, ctx.scalar(node)))
        value, right = pieces.joined(), ctx.tree(pieces.joined())
    if calls(AVERAGES, right) or (ctx.atoms_in(value) and value.is_Symbol and not calls(AVERAGES, node)):
        raise Unknown(ctx.reasons[-1] if ctx.reasons else "no rule gives a closed form for it")
    return _result(ctx, node, "=", right, value, pieces)


def _as_sympy(array: Array) -> sympy.Expr:
    """With a non-commutative symbol for each product of matrices."""
    parts = ((Array(array.ctx, {word: sympy.S.One}, array.shape).name, c) for word, c in array.terms.items())
    return sympy.Add(*(c * sympy.Symbol(name, commutative=False) for name, c in parts))


def _first(ctx: Context, order: int, work: Callable[[Estimator], Result]) -> Result:
    with closing(estimators(ctx, order)) as ways:
        for estimator in ways:
            result: Result | None = ctx.attempt(partial(work, estimator))
            if result is not None:
                return result
    raise Unknown(ctx.reasons[-1])


def limit(ctx: Context, node: Expr) -> Result:
    def one(value: sympy.Expr, facts: Facts) -> sympy.Expr:
        found = behaviour(value, ctx.moving, ctx.target, facts)
        if found.kind == "bounded":
            raise Unknown("it is known only to be bounded")
        if found.kind == "diverges":
            return sympy.oo if facts.decide(found.value > 0) else -sympy.oo
        return tidied(found.value, facts)

    def work(estimator: Estimator) -> Result:
        pieces = _pieces(ctx, partial(one, estimator.scalar(node, may_diverge=True)))
        if len(pieces.answers) > 1 and is_wild(pieces.joined()):
            infinite = [~case for answer, case in pieces.answers if is_wild(answer)]
            pieces = _Pieces(
                [pair for pair in pieces.answers if not is_wild(pair[0])], [*pieces.where, *infinite]
            )
        return _result(ctx, node, "->", ctx.tree(pieces.joined()), pieces.joined(), pieces)

    if node.shape:
        raise Unknown("the limit of an array is not derived")
    return _first(ctx, 0, work)


def rate(ctx: Context, node: Expr) -> Result:
    def one(value: sympy.Expr, facts: Facts) -> sympy.Expr:
        found = terms_of(value, ctx.moving, ctx.target, facts, -math.inf)
        if not found.sharp or found.remainder == 0:
            raise Unknown("its leading term is not known")
        return found.factor * found.remainder

    def work(estimator: Estimator) -> Result:
        pieces = _pieces(ctx, partial(one, growth_of(estimator, node)))
        return _result(ctx, node, "=", apply("Theta", ctx.tree(pieces.joined())), pieces.joined(), pieces)

    return _first(ctx, 0, work)


def law(ctx: Context, node: Expr) -> Result:
    found = law_of(ctx, node)

    def one(facts: Facts) -> tuple[sympy.Expr, ...]:
        shift, scale, *args = (
            _finite(resolved(x, facts), facts) for x in (found.shift, found.scale, *found.args)
        )
        if found.name == "Normal":
            shift, scale, args = sympy.S.Zero, sympy.S.One, [shift + scale * args[0], scale**2 * args[1]]
        return tuple(tidied(x, facts) for x in (shift, scale, *args))

    pieces = _pieces(ctx, one)
    shift, scale, *args = (pieces.joined(lambda xs, i=i: xs[i]) for i in range(len(found.args) + 2))  # type: ignore[misc]
    left = node if shift == 0 else apply("add", node, ctx.tree(-shift))
    left = (
        left
        if scale == 1
        else apply("div", left, ctx.tree(scale))
        if scale.as_numer_denom()[0] != 1
        else apply("mul", ctx.tree(1 / scale), left)
    )
    right = apply(found.name, *map(ctx.tree, args))
    return _result(
        ctx, left, "~" if ctx.moving is None else "->", right, sympy.Function(found.name)(*args), pieces
    )


def series(ctx: Context, node: Expr, order: Exponent) -> Result:
    """Terms up to and including ε^order. The engines are asked for more until the next term is found."""
    best: tuple[Terms, Result] | None = None
    for estimator in estimators(ctx, max(0, math.floor(order) + 1)):
        found = ctx.attempt(partial(_array_series if node.shape else _scalar_series, estimator, node, order))
        if found is not None and (best is None or found[0].sharp or _is_smaller(found[0], best[0])):
            best = found
        if best is not None and best[0].sharp:
            break
    if best is None:
        raise Unknown(ctx.reasons[-1])
    terms, result = best
    if terms.little and terms.remainder == 1 and terms.factor == 1 and not result.value.has(ctx.moving):
        return limit(ctx, node)
    return result


def _is_smaller(a: Terms, b: Terms) -> bool:
    return len(a.terms) > len(b.terms) or (a.remainder == b.remainder and a.little and not b.little)


def _tidy_terms(ctx: Context, value: sympy.Expr, order: Exponent, facts: Facts) -> Terms:
    found = terms_of(value, ctx.moving, ctx.target, facts, order)
    pairs = (term.as_independent(ctx.moving, as_Add=False) for term in found.terms)
    return replace(found, terms=tuple(tidied(c, facts) * tidied(size, facts) for c, size in pairs))


def _largest(ctx: Context, options: list[Terms]) -> Terms:
    """The one with the largest remainder."""
    best, *others = options
    for other in (other for other in others if other.remainder != 0):
        ratio = behaviour(
            best.remainder / other.remainder, ctx.moving, ctx.target, ctx.facts.assuming(ctx.moving > 0)
        )
        if ratio.kind == "converges" and (ratio.value == 0 or best.little):
            best = other
    return best


def _remainder(ctx: Context, terms: Terms, order: Exponent) -> Expr:
    size = terms.remainder or ctx.moving ** ((math.floor(order) + 1) * (1 if ctx.target == 0 else -1))
    return apply("o" if terms.little else "O", ctx.tree(size.as_coeff_Mul()[1]))


def _scalar_series(estimator: Estimator, node: Expr, order: Exponent) -> tuple[Terms, Result]:
    ctx = estimator.ctx
    pieces = _pieces(ctx, partial(_tidy_terms, ctx, estimator.scalar(node), order))
    terms = _largest(ctx, [answer for answer, _ in pieces.answers])
    if any(answer.factor != terms.factor for answer, _ in pieces.answers):
        raise Unknown("the series depends on the case: add a hypothesis")
    value = pieces.joined(lambda answer: sympy.Add(*answer.terms))
    sums = [
        [part for term in answer.terms for part in _summands(ctx.tree(term))] for answer, _ in pieces.answers
    ]
    if isinstance(value, sympy.Piecewise):
        bodies = [
            apply("add", *parts) if len(parts) > 1 else (*parts, ctx.tree(sympy.S.Zero))[0] for parts in sums
        ]
        cases = [ctx.tree(case) for _, case in pieces.answers[:-1]]
        sums = [
            [
                apply(
                    "cases", *(part for pair in zip(bodies, cases, strict=False) for part in pair), bodies[-1]
                )
            ]
        ]
    right = _with_remainder(sums[0], _remainder(ctx, terms, order))
    right = right if terms.factor == 1 else apply("mul", ctx.tree(terms.factor), right)
    return terms, _result(ctx, node, "=", right, terms.factor * value, pieces)


def _summands(tree: Expr) -> tuple[Expr, ...]:
    return tree.children if is_call(tree, "add") else (tree,)


def _with_remainder(parts: list[Expr], remainder: Expr) -> Expr:
    return apply("add", *parts, remainder) if parts else remainder


def _array_series(estimator: Estimator, node: Expr, order: Exponent) -> tuple[Terms, Result]:
    ctx = estimator.ctx
    array = estimator.array(node)
    if any(ctx.moves(letter.node) for letter in array.letters):
        raise Unknown("no series is known for a matrix in it")
    unsure = [any(is_error(letter.node) for letter in word) for word in array.terms]
    values = [estimator.bounded(c) for c in array.terms.values()]
    orders = [-math.inf if is_unsure else order for is_unsure in unsure]
    pieces = _pieces(
        ctx, lambda facts: tuple(_tidy_terms(ctx, *pair, facts) for pair in zip(values, orders, strict=True))
    )
    if len(pieces.answers) > 1 or any(t.factor != 1 for t in pieces.answers[0][0]):
        raise Unknown("the series depends on the case: add a hypothesis")
    found = [
        replace(t, sharp=t.sharp and not is_unsure)
        for t, is_unsure in zip(pieces.answers[0][0], unsure, strict=True)
    ]
    by_size: dict[sympy.Expr, dict] = {}
    for word, answer in zip(array.terms, found, strict=True):
        for c, size in (term.as_independent(ctx.moving, as_Add=False) for term in answer.terms):
            by_size.setdefault(size, {})[word] = c
    far = sympy.Rational(1, 10**6) if ctx.target == 0 else sympy.Integer(10**6)
    sizes = sorted(by_size, key=lambda size: -abs(size.xreplace({ctx.moving: far})))
    layers = [(size, Array(ctx, by_size[size], node.shape)) for size in sizes]
    parts = [
        a.tree if size == 1 else apply("mul", ctx.tree(size), a.tree, shape=node.shape) for size, a in layers
    ]
    terms = (
        _largest(ctx, sorted(found, key=lambda t: not t.sharp))
        if found
        else Terms((), sympy.S.Zero, sharp=True)
    )
    value = sympy.Add(*(size * _as_sympy(a) for size, a in layers))
    right = _with_remainder(parts, _remainder(ctx, terms, order))
    return replace(terms, terms=tuple(sizes)), _result(ctx, node, "=", right, value, pieces)
