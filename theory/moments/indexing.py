"""Entries and blocks of an array, and functions that act on each entry."""

from collections.abc import Callable, Sequence

import sympy as sp

from asymptotica.language.tree import Expr, Index, is_call
from asymptotica.theory.context import Context
from asymptotica.theory.ledger import Unknown
from asymptotica.theory.moments.letters import ENTRY, LEFT, Leg, Letter, Source
from asymptotica.theory.moments.networks import Draft, Span, is_pinned, whole
from asymptotica.theory.moments.polynomials import Pairs, Polynomial
from asymptotica.theory.reading import free_indices

Place = tuple[Source, tuple[tuple[Span, frozenset[int | str]], ...]]
"""An entry of a source: the span of each of its indices, and the legs that mark it."""


def indexed(
    ctx: Context, array: Polynomial, sizes: Sequence[sp.Expr], selectors: Sequence[Expr]
) -> Polynomial:
    kept: list[int] = []
    for axis, (selector, size) in enumerate(zip(selectors, sizes, strict=True)):
        if isinstance(selector, Index):
            array = array.renamed({axis: selector.name})
            continue
        if free_indices(selector):
            raise Unknown("an index is computed from the index of a sum")
        ends = selector.children if is_call(selector, "range") else (selector, selector)
        first, last = (sp.expand(ctx.closed(end)) for end in ends)
        ctx.defined(sp.And(first >= 1, last <= size), "the index is in range")
        if size == 1:
            continue
        if first == last:
            array = array.summed(axis, (first, last))
            continue
        if first != 1:
            raise Unknown("exact moments are taken of blocks that start at the first row and column")
        array = array * Polynomial.indicator(array.algebra, whole(last), axis)
        kept.append(axis)
    return array.renamed({axis: new for new, axis in enumerate(kept)}) if len(sizes) == 3 else array


def entrywise(values: Sequence[Polynomial]) -> tuple[list[sp.Expr], Callable[[sp.Expr], Polynomial]] | None:
    """Arrays that are all functions of one iid entry, as formulas in `ENTRY`; and the way back."""
    places: set[Place] = set()
    formulas = []
    for value in values:
        terms = []
        for coefficient, network in value:
            draft = Draft.of(network)
            letters = [(f, at) for f, at in draft.factors if isinstance(f, Letter)]
            if any(f.degree != 1 for f, _ in letters) or any(
                is_pinned(draft.spans[at[0]]) for f, at in draft.factors if isinstance(f, Leg)
            ):
                return None
            if any(not part.letters and len(part.legs) > 1 for part in network):
                return None
            places.update(_place(draft, *letter) for letter in letters)
            terms.append(coefficient * sp.Mul(*(ENTRY if f.sides else f.profile for f, _ in letters)))
        formulas.append(sp.Add(*terms))
    if len(places) != 1:
        return None
    ((source, indices),) = places
    named = {name for _, names in indices for name in names}
    spans = {part.spans[i] for value in values for part in value.components for i in part.legs.values()}
    if source.kind not in ("gaussian", "iid") or source.hermitian or source.complex:
        return None
    if any(not names and not is_pinned(span) for span, names in indices) or any(
        v.legs - named for v in values
    ):
        return None
    if spans - {span for span, _ in indices}:
        return None

    def rebuild(formula: sp.Expr) -> Polynomial:
        def build(draft: Draft) -> Pairs:
            at = tuple(draft.index(span) for span, _ in indices)
            draft.factors.append((Letter(source, (), formula), at))
            marks = [(name, i) for i, (_, names) in zip(at, indices, strict=True) for name in names]
            first = dict(marks)
            draft.factors += [(Leg(name), (i,)) for name, i in first.items()]
            return [(first[name], i) for name, i in marks]

        return Polynomial.constant(values[0].algebra, 1).edited(build)

    return formulas, rebuild


def _place(draft: Draft, letter: Letter, at: tuple[int, ...]) -> Place:
    order = at[::-1] if letter.sides and letter.sides[0] != LEFT else at
    marks = [(f.name, where[0]) for f, where in draft.factors if isinstance(f, Leg)]
    return letter.source, tuple(
        (draft.spans[i], frozenset(name for name, j in marks if j == i)) for i in order
    )
