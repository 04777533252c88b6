"""The orthogonal and unitary Weingarten functions (Collins and Śniady), at every dimension.

A unitary integral of degree (k, k) is indexed here by the pairings that join each entry to a conjugate one,
so that both groups share one Gram matrix, n^loops. Wg is a generalised inverse of it.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

import sympy as sp
from sympy.polys.matrices import DomainMatrix

from asymptotica.theory.moments.formulas import factored

Pairing = tuple[int, ...]
"""The partner of each of 0, ..., 2k − 1. In the unitary case, the conjugate entries are the odd ones."""

LoopType = tuple[int, ...]

_N = sp.Dummy("n")


@cache
def pairings(k: int, unitary: bool) -> tuple[Pairing, ...]:
    def complete(partners: dict[int, int]) -> Iterator[Pairing]:
        single = [i for i in range(2 * k) if i not in partners]
        if not single:
            yield tuple(partners[i] for i in range(2 * k))
        for j in single[1:]:
            if not unitary or (j - single[0]) % 2:
                yield from complete({**partners, single[0]: j, j: single[0]})

    return tuple(complete({}))


def loop_type(a: Pairing, b: Pairing) -> LoopType:
    """The half-lengths of the loops in the union of two pairings."""
    unseen, lengths = set(range(len(a))), []
    while unseen:
        i, length = next(iter(unseen)), 0
        while i in unseen:
            unseen -= {i, a[i]}
            i, length = b[a[i]], length + 1
        lengths.append(length)
    return tuple(sorted(lengths))


def weingarten(k: int, unitary: bool, n: sp.Expr) -> dict[LoopType, sp.Expr]:
    """Wg on each loop type. Where n is symbolic, the values hold for n ≥ k."""
    if n.is_Integer:
        return _solved(k, unitary, n)
    return {kind: value.xreplace({_N: n}) for kind, value in _solved(k, unitary, _N).items()}


@cache
def _solved(k: int, unitary: bool, n: sp.Expr) -> dict[LoopType, sp.Expr]:
    """Solve G·G·Wg = G among the functions of the loop type, which form a commutative algebra."""
    field = sp.QQ if n.is_Integer else sp.QQ.frac_field(n)
    size = field.from_sympy(n)
    every = pairings(k, unitary)
    examples = {loop_type(every[0], b): b for b in every}
    kinds = list(examples)

    def row(a: Pairing) -> list[Any]:
        counts = Counter((len(loop_type(a, b)), loop_type(b, every[0])) for b in every)
        return [sum((counts[m, kind] * size**m for m in range(1, k + 1)), field.zero) for kind in kinds]

    gram = DomainMatrix([row(a) for a in examples.values()], (len(kinds), len(kinds)), field)
    unit = DomainMatrix([[field(int(len(kind) == k))] for kind in kinds], (len(kinds), 1), field)
    system = (gram * gram).hstack(gram * unit) if n.is_Integer else gram.hstack(unit)
    reduced, pivots = system.rref()
    values = dict.fromkeys(kinds, sp.S.Zero)
    for line, pivot in zip(reduced.to_list(), pivots, strict=False):
        values[kinds[pivot]] = factored(field.to_sympy(line[-1]))
    return values
