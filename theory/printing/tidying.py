"""Choose the form in which a derived formula is shown."""

from collections import defaultdict

import sympy

from asymptotica.theory.algebra.facts import Facts, Split
from asymptotica.theory.algebra.identities import normal
from asymptotica.theory.algebra.polynomials import factors
from asymptotica.theory.algebra.sums import closed
from asymptotica.theory.ledger import Unknown

_MAX_GROWTH = 1.25  # how much longer than the given form a factored one may be


def factored(value: sympy.Expr) -> sympy.Expr:
    """Irreducible factors, each with a positive leading term. A number in front is not multiplied in."""
    constant, parts = factors(value)
    found = []
    for factor, k in parts:
        if factor.is_Add and factor.as_ordered_terms()[0].could_extract_minus_sign():
            factor, constant = -factor, constant * (-1) ** abs(k)
        found.append(factor**k)
    rest = sympy.Mul(*found)
    return (
        sympy.Mul(constant, rest, evaluate=False) if rest.is_Add and abs(constant) != 1 else constant * rest
    )


def _grouped(value: sympy.Expr) -> sympy.Expr:
    """The algebraic factors, times a sum with one term for each product of special functions."""
    functions = value.atoms(sympy.Function)
    outside, inside = factored(value).as_independent(*functions, as_Add=False)
    top, bottom = sympy.fraction(inside)
    groups: dict[sympy.Expr, sympy.Expr] = defaultdict(int)
    for term in sympy.Add.make_args(top):
        weight, part = term.as_independent(*functions, as_Add=False)
        groups[part / bottom] += weight
    return outside * sympy.Add(*(factored(weight) * part for part, weight in groups.items()))


def tidied(value: sympy.Expr, facts: Facts) -> sympy.Expr:
    """The shortest of several equal forms, a factored one if it is nearly as short. Sums are closed."""
    try:
        summed = closed(value, facts)
        value = summed if summed.count(sympy.polygamma) <= value.count(sympy.polygamma) + 1 else value
        plain = value if value.has(sympy.Sum, sympy.Product) else normal(value, facts)
        options = [(factored(value), 1.0), (factored(plain), 1.0), (value, _MAX_GROWTH)]
        options += [(_grouped(plain), 1.0)] if plain.has(sympy.Function) else []
        options += [(sympy.Add(*map(factored, plain.args)), _MAX_GROWTH)] if plain.is_Add else []
    except (Unknown, Split):
        return value
    return min(options, key=lambda option: option[1] * sum(1 for _ in sympy.preorder_traversal(option[0])))[0]
