"""Proof of a claim's inequalities by sum-of-squares certificates."""

from dataclasses import replace
from itertools import product
from math import prod

import sympy

from asymptotica.language.statements import Relation
from asymptotica.theory.context import Context
from asymptotica.theory.ledger import Unknown
from asymptotica.theory.printing import text
from asymptotica.theory.sos.certificate import Certificate
from asymptotica.theory.sos.entries import Entries
from asymptotica.theory.sos.inequalities import Prover, Sign, signs_of
from asymptotica.theory.sos.invariants import Invariants
from asymptotica.theory.sos.variables import Variables

MOST_POINTS = 12


def prove_claim(ctx: Context) -> bool:
    """For all sizes at once if that can be done, and otherwise at each point of the `at` clause."""
    if ctx.attempt(lambda: _prove(Invariants(ctx))):
        return True
    at = ctx.claim.at
    if prod(map(len, at.values())) > MOST_POINTS:
        return False
    for values in product(*at.values()):
        pinned = Context(
            replace(ctx.claim, at={name: (value,) for name, value in zip(at, values, strict=True)})
        )
        if not _prove(Entries(pinned)):
            return False
        if any(len(several) > 1 for several in at.values()):
            ctx.step("At " + ", ".join(f"{name} = {text(pinned.symbols[name])}" for name in at) + ":")
        if len(values) != sum(map(len, at.values())) and any(e.kind == "condition" for e in pinned.ledger):
            raise Unknown("a side condition would have to be checked at each point")
        ctx.ledger += [entry for entry in pinned.ledger if entry.kind != "domain"]
    return True


def _prove(variables: Variables) -> bool | None:
    ctx, statement = variables.ctx, variables.ctx.claim.statement
    assert isinstance(statement, Relation)
    if "ne" in statement.operators:
        return None
    goals = [sign for a, op, b in statement.links for sign in variables.signs(a, op, b)]
    slack = 0 if statement.tolerance is None else variables.scalar(statement.tolerance)
    both_ways = [Sign(slack + s * g.value, "nonnegative") for g in goals if g.kind == "zero" for s in (1, -1)]
    goals = [goal for goal in goals if goal.kind != "zero"] + both_ways
    stated = [_on_integers(sign) for event in ctx.claim.hypotheses for sign in variables.hypothesis(event)]
    signs = variables.finished([*goals, *stated])
    domains = [sign for x in ctx.symbols.values() if x.is_Symbol for sign in signs_of(x, x)]
    known = list(dict.fromkeys([*domains, *variables.known, *signs[len(goals) :]]))
    if any(sign.value.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I) for sign in (*signs, *known)):
        return None
    prover = Prover()
    proof = prover.prove_all((goal, known) for goal in signs[: len(goals)])
    if proof is None:
        return None
    for note in variables.notes:
        ctx.step(note)
    for symbol, meaning in prover.definitions.items():
        ctx.step(f"Write {symbol} for {text(meaning)}.")
    for line in dict.fromkeys(map(_described, proof)):
        ctx.step(line)
    return True


def _on_integers(sign: Sign) -> Sign:
    return Sign(sign.value - 1, "nonnegative") if sign.kind == "positive" and sign.value.is_integer else sign


def _described(certificate: Certificate) -> str:
    write, region = certificate.region.ring.write, certificate.region
    used = sorted({k for term in certificate.terms for k in term.constraints})
    given = [f"{text(write(region.inequalities[k]))} >= 0" for k in used]
    given += [
        f"{text(write(h))} = 0" for h, q in zip(region.equalities, certificate.cofactors, strict=True) if q
    ]
    kind = "Certificate" if certificate.multiplier.is_one() else "Certificate with a positive multiplier"
    where = f", where {' and '.join(given)}" if given else ""
    return f"{kind}, confirmed in exact rationals: {certificate}{where}."
