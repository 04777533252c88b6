"""Wrong claims made from a true one by one slip on its right side, and how wrong each is.

The original is true, so a mutant's error is the distance between the two right sides. No judge has a say.
"""

import contextlib
import math
import random
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from asymptotica import numerics
from asymptotica.language import Claim, ClaimError, Region, Undefined, parse
from asymptotica.language.arithmetic import is_arithmetic, value_at
from asymptotica.language.printing import claim_text
from asymptotica.language.statements import ExactLaw, Expansion, Growth, Limit, LimitLaw, Relation
from asymptotica.language.tree import Apply, Name, Number, apply, is_call, number


@dataclass(frozen=True)
class Mutant:
    text: str
    kind: str
    original: Claim
    claim: Claim

    def error(self, points):
        """The largest error at these points, in the units of a resolution; None where it has no value."""
        errors = []
        for point in points:
            with contextlib.suppress(Undefined, ZeroDivisionError, OverflowError):
                errors.append(_error(self.original, self.claim, point))
        return max(errors, default=None)

    @property
    def typical_error(self):
        return self.error(Region(self.claim).sample(8, largest=8))


def _slips(node, names):
    """Each way to spoil one node of a written tree, with its kind."""
    match node:
        case Number(value) if value:
            yield "constant", apply("mul", Number(Fraction(11, 10), "1.1"), node)
            yield "constant", number(value + 1) if value.denominator == 1 else apply("add", node, number(1))
        case Name(name) if name in names:
            yield from (("name", Name(other)) for other in names if other != name)
        case Apply("add", (*others, last)):
            yield "sign", apply("add", *others, last.args[0] if is_call(last, "neg") else apply("neg", last))
        case Apply("pow", (base, exponent)):
            yield "exponent", apply("pow", base, apply("add", exponent, number(1)))
        case Apply("sqrt", (radicand,)):
            yield "exponent", radicand
    if isinstance(node, Apply) and not is_call(node, "O", "o"):
        for i, arg in enumerate(node.args):
            for kind, spoilt in _slips(arg, names):
                yield kind, replace(node, args=(*node.args[:i], spoilt, *node.args[i + 1 :]))


def _with_right_side(claim, kind, side):
    text = claim_text(replace(claim.syntax, sides=(claim.syntax.sides[0], side)))
    with contextlib.suppress(ClaimError):
        mutant = Mutant(text, kind, claim, parse(text))
        if mutant.claim.parameters == claim.parameters and (mutant.typical_error or 0) > 1e-9:
            return mutant
    return None


def mutants(text, count):
    """Up to `count` mutants that are certainly false, of as many kinds as possible."""
    claim = parse(text)
    if not _is_mutable(claim):
        return []
    slips = list(_slips(claim.syntax.sides[1], list(claim.parameters)))
    random.Random(text).shuffle(slips)
    found = [mutant for kind, side in slips if (mutant := _with_right_side(claim, kind, side))]
    firsts = list({mutant.kind: mutant for mutant in found}.values())
    return [*firsts, *(mutant for mutant in found if mutant not in firsts)][:count]


def scaled(text, factor):
    """A limit with its right side multiplied by a decimal, or None if it is no such claim."""
    claim = parse(text)
    if not isinstance(claim.statement, Limit) or not _is_mutable(claim):
        return None
    return _with_right_side(
        claim, factor, apply("mul", Number(Fraction(factor), factor), claim.syntax.sides[1])
    )


def _is_mutable(claim):
    """An inequality or a tolerance may survive a slip, so those have only their written twins."""
    match claim.statement:
        case (
            Relation(_, ("eq",), (right,), None)
            | Limit(_, right, None)
            | Expansion(_, right)
            | Growth(_, right)
        ):
            return is_arithmetic(right)
        case ExactLaw(_, law) | LimitLaw(_, law):
            return not law.shape and all(map(is_arithmetic, law.args))
    return False


def _error(original, mutant, point):
    def far(power):
        if original.approach is None:
            return point
        return {
            **point,
            original.approach.variable: Fraction(2)
            ** (power if original.approach.target == "oo" else -power),
        }

    true, false = original.statement, mutant.statement
    if isinstance(true, ExactLaw | LimitLaw):
        levels = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
        a, b = (numerics.scalar_law(statement.law, far(60)).ppf(levels) for statement in (true, false))
        return float(np.abs(a - b).max()) / float(b[3] - b[1])
    a, b = (statement.expressions[1] for statement in (true, false))
    if isinstance(true, Growth):
        near, further = (abs(value_at(b, far(k)) / value_at(a, far(k))) for k in (60, 120))
        return round(abs(math.log2(further / near)) / 60, 6)
    if isinstance(true, Expansion):  # a change that outgrows the remainder spoils a whole term
        near, further = (
            abs((value_at(a, far(k)) - value_at(b, far(k))) / value_at(true.remainder, far(k)))
            for k in (30, 60)
        )
        return 0.09 if further > 2 * near else 0.0
    right, wrong = value_at(a, far(60)), value_at(b, far(60))
    return float(abs(right - wrong) / (abs(wrong) or 1))
