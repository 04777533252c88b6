"""A normal form for sizes, so that p - 2 + 1 and p - 1 are seen to agree."""

from collections import Counter
from fractions import Fraction
from functools import lru_cache, reduce

from asymptotica.language.tree import ONE, ZERO, Apply, Expr, Number, Param, Shape, apply, number

_Monomial = frozenset[tuple[Expr, int]]
_Polynomial = dict[_Monomial, Fraction]
_MAX_TERMS = 64


def _add(a: _Polynomial, b: _Polynomial) -> _Polynomial:
    total = {m: a.get(m, Fraction(0)) + b.get(m, 0) for m in (*a, *b)}
    return {m: c for m, c in total.items() if c}


def _multiply(a: _Polynomial, b: _Polynomial) -> _Polynomial:
    def product(x: _Monomial, y: _Monomial) -> _Monomial:
        powers = Counter(dict(x))
        powers.update(dict(y))
        return frozenset((atom, k) for atom, k in powers.items() if k)

    return reduce(_add, ({product(x, y): a[x] * b[y]} for x in a for y in b), {})


@lru_cache(maxsize=4096)
def _expand(expr: Expr) -> _Polynomial:
    """A Laurent polynomial whose atoms are parameters, or parts that are not polynomial."""
    match expr:
        case Number(value):
            return {frozenset(): value} if value else {}
        case Apply("add", terms):
            return reduce(_add, map(_expand, terms))
        case Apply("neg", (a,)):
            return {m: -c for m, c in _expand(a).items()}
        case Apply("mul", (a, b)) if len(_expand(a)) * len(_expand(b)) <= _MAX_TERMS:
            return _multiply(_expand(a), _expand(b))
        case Apply("div", (a, b)) if len(_expand(b)) == 1:
            ((monomial, c),) = _expand(b).items()
            return _multiply(_expand(a), {frozenset((atom, -k) for atom, k in monomial): 1 / c})
        case Apply("pow", (a, Number(k))) if k in range(1, 9) and len(_expand(a)) ** k <= _MAX_TERMS:
            return reduce(_multiply, [_expand(a)] * int(k))
    return {frozenset({(expr, 1)}): Fraction(1)}


def normal_size(expr: Expr) -> Expr:
    """One spelling for all polynomially equal sizes."""
    terms: list[Expr] = []
    for monomial, c in sorted(
        _expand(expr).items(), key=lambda term: (not term[0], sorted(map(repr, term[0])))
    ):
        factors = [a if k == 1 else apply("pow", a, number(k)) for a, k in sorted(monomial, key=repr)]
        if c != 1 or not factors:
            factors.insert(0, number(c))
        terms.append(reduce(lambda a, b: apply("mul", a, b), factors))
    return apply("add", *terms) if len(terms) > 1 else terms[0] if terms else ZERO


def normal_shape(shape: Shape) -> Shape:
    """Normal sizes, with one size read as a column and 1 × 1 as a scalar."""
    sizes = tuple(map(normal_size, shape if len(shape) != 1 else (*shape, ONE)))
    return () if sizes == (ONE, ONE) else sizes


def counted_by(size: Expr) -> set[str]:
    """The parameters that are integers because `size` is: n in n - 1, 2*n or n^2, but neither in c*n."""
    alone = (next(iter(monomial)) for monomial in _expand(size) if len(monomial) == 1)
    return {atom.name for atom, k in alone if isinstance(atom, Param) and k > 0}


def rows(expr: Expr) -> Expr:
    return expr.shape[0] if expr.shape else ONE


def columns(expr: Expr) -> Expr:
    return expr.shape[1] if expr.shape else ONE


def is_vector(expr: Expr) -> bool:
    """A column, a row or a scalar."""
    return len(expr.shape) < 3 and ONE in (rows(expr), columns(expr))


def length(vector: Expr) -> Expr:
    return columns(vector) if rows(vector) == ONE else rows(vector)
