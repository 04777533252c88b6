"""Small helpers for scalar formulas."""

import sympy as sp

from asymptotica.theory.algebra.polynomials import factors


def is_finite(value: sp.Expr) -> bool:
    return not value.has(sp.oo, -sp.oo, sp.zoo, sp.nan)


def factored(value: sp.Expr | int) -> sp.Expr:
    """In lowest terms, as a product of irreducible factors."""
    value = sp.S(value)
    if value.is_Atom or not is_finite(value):
        return value
    constant, parts = factors(value)
    product = sp.Mul(*(base**k for base, k in parts))
    return (
        sp.Mul(constant, product, evaluate=False)
        if product.is_Add and abs(constant) != 1
        else constant * product
    )


def derivative(value: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """As `sympy.diff`, which is many times slower on large rational functions."""
    if not value.has(x):
        return sp.S.Zero
    if value.is_Add:
        return sp.Add(*(derivative(term, x) for term in value.args))
    if value.is_Mul:
        parts = value.args
        return sp.Add(
            *(
                sp.Mul(*parts[:k], derivative(part, x), *parts[k + 1 :])
                for k, part in enumerate(parts)
                if part.has(x)
            )
        )
    if value.is_Pow and not value.exp.has(x):
        return value.exp * value.base ** (value.exp - 1) * derivative(value.base, x)
    return derivative(value.args[0], x) / value.args[0] if isinstance(value, sp.log) else value.diff(x)
