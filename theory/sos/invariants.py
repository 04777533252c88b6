"""Vectors of any length, through the sums Σᵢ xᵢᵃ·yᵢᵇ… in which a claim sees them.

If each sum is an inner product, rotations change nothing, and k vectors may be taken in triangular position
in k dimensions. That one case then proves the claim for every n. Sums of higher degree are variables
themselves, subject to Cauchy–Schwarz and to Σᵢ pᵢ²qᵢ² ≤ Σᵢ pᵢ²·Σⱼ qⱼ².
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement

import sympy

from asymptotica.language import to_text
from asymptotica.language.tree import Expr
from asymptotica.theory.context import Context
from asymptotica.theory.ledger import Unknown
from asymptotica.theory.sos.inequalities import Sign
from asymptotica.theory.sos.variables import Variables
from asymptotica.theory.tensors.diagrams import Array, Diagram, Node
from asymptotica.theory.tensors.reading import Reader

Vector = tuple[Array, ...]
"""An entrywise product of vectors, sorted; () is the vector of ones."""


class Invariants(Variables):
    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._read = Reader(ctx, self.scalar)
        self._sums: dict[sympy.Expr, dict[Vector, sympy.Symbol]] = defaultdict(dict)

    def of_arrays(self, node: Expr) -> sympy.Expr:
        network = self._read.structure(node)
        if network is None:
            raise Unknown(f"{to_text(node)} is not a polynomial in the entries")
        return sympy.Add(*(c * sympy.Mul(*self._factors(diagram)) for diagram, c in network.terms.items()))

    def _factors(self, diagram: Diagram) -> Iterator[sympy.Expr]:
        at: dict[int, list[Array]] = defaultdict(list)
        for array, (label, *others) in _matrices_applied(diagram):
            if others:
                raise Unknown(
                    "for every size at once, certificates reach only the sums over vectors' entries"
                )
            at[label].append(array)
        for arrays in at.values():
            yield self._sum(arrays[0].dimensions[0], tuple(sorted(arrays)))

    def _sum(self, n: sympy.Expr, product: Vector) -> sympy.Expr:
        if not product:
            return n
        if len(product) == 2 and product[0] == product[1] and product[0].kind in ("unit", "sphere"):
            return sympy.S.One
        fixed = [array for array in product if array.kind == "basis"]
        if fixed and len(product) > 2:
            return sympy.Mul(*(self._sum(n, tuple(sorted((fixed[0], x)))) for x in product if x != fixed[0]))
        name = "*".join(map(_name, product))
        return self._sums[n].setdefault(product, sympy.Symbol(f"sum({name})", real=True))

    def finished(self, signs: list[Sign]) -> list[Sign]:
        values: dict[sympy.Symbol, sympy.Expr] = {}
        for n, sums in list(self._sums.items()):
            if all(len(product) <= 2 for product in sums):
                values |= self._triangular(n, sums)
            else:
                self._relate(n)
        return [Sign(sign.value.xreplace(values), sign.kind) for sign in signs]

    def _triangular(self, n: sympy.Expr, sums: dict[Vector, sympy.Symbol]) -> dict[sympy.Symbol, sympy.Expr]:
        """Coordinates in an orthonormal basis that begins with the numbered basis vectors."""
        pairs = {symbol: (product[:1], product[1:]) for product, symbol in sums.items()}
        vectors = sorted({x for pair in pairs.values() for x in pair}, key=lambda x: (not _is_axis(x), x))
        axes = sum(map(_is_axis, vectors))
        rows = {}
        for k, x in enumerate(vectors):
            name = _name(x[0]) if x else f"ones({n})"
            row = [sympy.Symbol(f"{name}[{j + 1}]", real=True) for j in range(k + 1)]
            row = [0] * k + [1] if k < axes else row if x else [1] * axes + row[axes:]
            if k >= axes and (not x or x[0].kind in ("unit", "sphere", "basis")):
                self.known.append(Sign(sum(t**2 for t in row) - (1 if x else n), "zero"))
            rows[x] = row
        names = ", ".join(_name(x[0]) if x else "ones" for x in vectors)
        self.notes.append(
            f"Only inner products of {names} occur, so in a suitable orthonormal basis the k-th of these "
            "vectors has at most k non-zero coordinates, whatever their length."
        )
        return {
            s: sympy.S(sum(a * b for a, b in zip(rows[x], rows[y], strict=False)))
            for s, (x, y) in pairs.items()
        }

    def _relate(self, n: sympy.Expr) -> None:
        """Inequalities among the sums that the claim has, and those that it leads to."""
        wanted = set(self._sums[n])
        arrays = sorted({array for product in wanted for array in product if array.kind != "basis"})
        half = (max(map(len, wanted)) + 1) // 2
        vectors = [x for k in range(half + 1) for x in combinations_with_replacement(arrays, k)]
        allowed = {(), *wanted, *((array, array) for array in arrays)}

        def inner(*parts: Vector) -> sympy.Expr:
            product = tuple(sorted(array for part in parts for array in part))
            return self._sum(n, product) if product in allowed else sympy.nan

        facts = [inner(x, x) for x in vectors]
        facts += [inner(x, x) * inner(y, y) - inner(x, y) ** 2 for x, y in combinations(vectors, 2)]
        facts += [
            inner(x, x) * inner(y, y) - inner(x, x, y, y)
            for x, y in combinations_with_replacement(vectors[1:], 2)
        ]
        self.known += [Sign(fact, "nonnegative") for fact in facts if fact is not sympy.nan]
        self.notes.append(
            "The sums over the entries are the variables. They obey Cauchy–Schwarz, and a sum of products of "
            "squares is at most the product of the sums."
        )


def _matrices_applied(diagram: Diagram) -> list[Node]:
    """The nodes, with Mx and Ny taken as vectors of their own in an inner product (Mx)'(Ny)."""
    nodes = list(diagram.nodes)

    def at(label: int) -> list[Node]:
        return [node for node in diagram.nodes for leg in node[1] if leg == label]

    for matrix, legs in (node for node in diagram.nodes if len(node[1]) == 2):
        for side, mark in ((1, "*"), (0, "'*")):
            vectors = [node for node in at(legs[side]) if len(node[1]) == 1]
            if len(at(legs[side])) == 2 and vectors and all(len(node[1]) == 2 for node in at(legs[1 - side])):
                image = Array(
                    (f"({_name(matrix)}{mark}{_name(vectors[0][0])})",), "any", (matrix.dimensions[1 - side],)
                )
                nodes.remove(vectors[0])
                nodes[nodes.index((matrix, legs))] = (image, (legs[1 - side],))
                break
    return nodes


def _is_axis(x: Vector) -> bool:
    return bool(x) and x[0].kind == "basis" and x[0].name[0].isdigit()


def _name(array: Array) -> str:
    return f"e({array.name[0]}, {array.dimensions[0]})" if array.kind == "basis" else ".".join(array.name)
