"""Algebraic inequalities, by sum-of-squares certificates. The solver is imported only for those."""

from asymptotica.language.statements import Relation
from asymptotica.language.tree import AVERAGES, Apply, Expr, Random, is_call, walk
from asymptotica.theory.context import Context
from asymptotica.theory.registry import prover

POLYNOMIAL = frozenset({
    "add", "neg", "mul", "div", "pow", "matmul", "matpow", "transpose", "index", "range", "matrix", "sum",
    "prod", "tr", "det", "diag", "Id", "e", "ones", "kron", "kronpow", "vec", "swap", "ptrace", "flatten",
    "contract", "symmetrise", "symrep", "sympower", "planted", "noise",
})  # fmt: skip
ALGEBRAIC = POLYNOMIAL | AVERAGES | {"sqrt", "abs", "max", "min", "norm", "fro", "inv"}


def _is_made_of(ctx: Context, operations: frozenset[str]) -> bool:
    def is_leaf(node: Expr) -> bool:
        return isinstance(node, Random) or is_call(node, *AVERAGES)

    statement = ctx.claim.statement
    if not isinstance(statement, Relation) or statement.left.shape:
        return False
    nodes = walk(*statement.expressions, stop=is_leaf)
    return all(node.op in operations for node in nodes if isinstance(node, Apply))


@prover(priority=70)
def sum_of_squares(ctx: Context) -> bool | None:
    if not _is_made_of(ctx, ALGEBRAIC):
        return None
    from asymptotica.theory.sos.claims import prove_claim

    return prove_claim(ctx)
