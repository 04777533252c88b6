"""The linear equations on Gram matrices that say p = Σ_b g_b · (z_b' Q_b z_b), modulo equalities.

Each block b has a product g_b of the constraints and a vector z_b of polynomials. The blocks are kept small
by the scalings and sign changes that leave the problem alone (Löfberg, "Pre- and post-processing
sum-of-squares programs in practice", 2009), and by dropping monomials whose diagonal entry is forced to be
zero.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from math import comb, prod

from flint import fmpq, fmpz_mat

from asymptotica.theory.sos.polynomials import Exponents, Polynomial, Ring, degree, divide, support, terms

MOST_PRODUCTS = 300


class TooLarge(Exception):
    """The program needs more work than is left."""


@dataclass
class Budget:
    """The work that searches may still do, in predicted seconds. No clock is read."""

    left: float

    def spend(self, work: float) -> None:
        if work > self.left:
            raise TooLarge
        self.left -= work


@dataclass(frozen=True)
class Region:
    """The points where every inequality is ≥ 0 and every equality is 0."""

    ring: Ring
    inequalities: tuple[Polynomial, ...] = ()
    equalities: tuple[Polynomial, ...] = ()

    def product(self, constraints: Sequence[int]) -> Polynomial:
        return prod((self.inequalities[k] for k in constraints), start=self.ring.one)


@dataclass(frozen=True)
class Block:
    constraints: tuple[int, ...]
    basis: tuple[Polynomial, ...]

    def entries(self) -> Iterator[tuple[int, int]]:
        """The upper triangle, column by column."""
        return ((i, j) for j in range(len(self.basis)) for i in range(j + 1))

    def combination(self, coefficients: Sequence[fmpq]) -> Polynomial:
        return sum((c * z for c, z in zip(coefficients, self.basis, strict=True)), start=0 * self.basis[0])


class GramSystem:
    """One equation for each monomial. The unknowns are the entries of each block in turn."""

    def __init__(self, target: Polynomial, region: Region, blocks: Sequence[Block]) -> None:
        self.target, self.region = target, region
        self.blocks = [block for block in blocks if block.basis]
        self.unknowns = [(b, i, j) for b, block in enumerate(self.blocks) for i, j in block.entries()]
        self.wanted = dict(terms(divide(target, region.equalities)[1]))
        self.rows: dict[Exponents, dict[int, fmpq]] = {powers: {} for powers in self.wanted}
        factors = [region.product(block.constraints) for block in self.blocks]
        for column, (b, i, j) in enumerate(self.unknowns):
            basis = self.blocks[b].basis
            term = factors[b] * basis[i] * basis[j] * (1 if i == j else 2)
            for powers, coefficient in terms(divide(term, region.equalities)[1]):
                self.rows.setdefault(powers, {})[column] = coefficient

    @property
    def right_side(self) -> list[fmpq]:
        return [self.wanted.get(powers, fmpq(0)) for powers in self.rows]

    @property
    def work(self) -> float:
        """The predicted seconds to solve it and to round the solution."""
        cubes = sum(comb(len(block.basis) + 1, 2) ** 3 for block in self.blocks) + len(self.rows) ** 3
        return (
            3e-3 + 3e-4 * len(self.unknowns) + 2e-10 * cubes + 1e-9 * len(self.unknowns) * len(self.rows) ** 2
        )

    def pruned(self) -> "GramSystem":
        """Without the elements whose diagonal entries have one sign in an equation that sums to 0."""
        dropped: set[tuple[int, int]] = set()
        homogeneous = [row for powers, row in self.rows.items() if powers not in self.wanted]
        count = -1
        while count < len(dropped):
            count = len(dropped)
            for row in homogeneous:
                entries = [(*self.unknowns[column], c > 0) for column, c in row.items()]
                live = [(b, i, j, up) for b, i, j, up in entries if not {(b, i), (b, j)} & dropped]
                if all(i == j and up == live[0][3] for _, i, j, up in live):
                    dropped.update((b, i) for b, i, _, _ in live)
        blocks = [
            Block(block.constraints, tuple(z for i, z in enumerate(block.basis) if (b, i) not in dropped))
            for b, block in enumerate(self.blocks)
        ]
        return GramSystem(self.target, self.region, blocks) if dropped else self


def gram_system(target: Polynomial, region: Region, top_degree: int, budget: Budget) -> GramSystem:
    """The program for certificates whose terms have at most this degree."""
    ring = region.ring
    budget.spend(2e-3 + 3e-5 * comb(len(ring.symbols) + top_degree // 2, top_degree // 2))
    reducible = [support(h)[0] for h in region.equalities]
    grade, parity = _grading(target, region), _parity(target, region)
    graded = defaultdict(list)
    for powers in ring.exponents(top_degree // 2):
        if not any(all(a >= b for a, b in zip(powers, lead, strict=True)) for lead in reducible):
            graded[tuple(2 * w for w in grade(powers))].append(powers)
    blocks = []
    for constraints in _products(region, top_degree):
        factor = region.product(constraints)
        weights = zip(grade(support(target)[0]), grade(support(factor)[0]), strict=True)
        classes = defaultdict(list)
        for powers in graded[tuple(whole - part for whole, part in weights)]:
            if 2 * sum(powers) + degree(factor) <= top_degree:
                classes[parity(powers)].append(ring.monomial(powers))
        blocks += [Block(constraints, tuple(basis)) for basis in classes.values()]
    budget.spend(5e-5 * sum(comb(len(block.basis) + 1, 2) for block in blocks))
    return GramSystem(target, region, blocks).pruned()


def _products(region: Region, top_degree: int) -> list[tuple[int, ...]]:
    """Sets of inequalities whose product fits the degree, as in Schmüdgen's theorem; the smallest first."""
    degrees = [degree(g) for g in region.inequalities]
    subsets = (s for size in range(top_degree + 1) for s in combinations(range(len(degrees)), size))
    return [s for s in islice(subsets, MOST_PRODUCTS) if sum(degrees[k] for k in s) <= top_degree]


def _grading(target: Polynomial, region: Region) -> Callable[[Exponents], tuple[int, ...]]:
    """A monomial's weights under all the scalings for which the whole problem is homogeneous."""
    differences = []
    for polynomial in (target, *region.inequalities, *region.equalities):
        monomials = support(polynomial)
        differences += [[a - b for a, b in zip(m, monomials[0], strict=True)] for m in monomials]
    kernel, nullity = fmpz_mat(differences).nullspace()
    scalings = [[int(w) for w in column] for column in kernel.transpose().tolist()[:nullity]]
    return lambda powers: tuple(sum(w * k for w, k in zip(s, powers, strict=True)) for s in scalings)


def _parity(target: Polynomial, region: Region) -> Callable[[Exponents], int]:
    """Equal for two monomials when their product is fixed by every sign change that fixes the problem."""
    span: list[int] = []

    def mask(powers: Exponents) -> int:
        return sum((k % 2) << i for i, k in enumerate(powers))

    def reduced(bits: int) -> int:
        for vector in span:
            bits = min(bits, bits ^ vector)
        return bits

    fixed = [mask(m) for polynomial in (target, *region.inequalities) for m in support(polynomial)]
    fixed += [mask(m) ^ mask(support(h)[0]) for h in region.equalities for m in support(h)]
    for bits in fixed:
        if new := reduced(bits):
            span.append(new)
    return lambda powers: reduced(mask(powers))
