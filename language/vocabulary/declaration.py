"""How a law, a set or a function is declared. Shape checks, help, docs and LaTeX all read this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from asymptotica.language.tree import Expr, Shape

KINDS = {
    "scalar": "a scalar",
    "size": "a size",  # a whole number, at least 1
    "integer": "a whole number",
    "entries": "a scalar or a vector",  # the function acts on each entry
    "vector": "a vector",
    "matrix": "a matrix",  # vectors and scalars are matrices too
    "square": "a square matrix",
    "tensor": "a tensor",
    "array": "an array",
    "law": "a scalar law",
    "spiked": "the name of a spiked model",
}


@dataclass(frozen=True)
class Argument:
    name: str
    kind: str
    default: str | None
    repeats: bool


@dataclass(frozen=True)
class Declaration:
    """The callables take the resolved arguments, and may raise `ClaimError` to refuse them."""

    name: str
    role: Literal["law", "set", "function"]
    arguments: tuple[Argument, ...]
    convention: str
    shape: Callable[..., Shape] = lambda *args: ()
    agree: Callable[..., Sequence[tuple[Expr, Expr]]] = lambda *args: ()  # sizes that must be equal
    requires: Sequence[str] = ()  # events on the arguments, outside which it is undefined
    latex: str | None = None  # a template in which #1, #2, ... stand for the arguments
    mpmath: str | None = None  # the mpmath function that evaluates a scalar function
    for_matrices: str | None = None  # what was probably meant, if a scalar function gets a matrix
    planted: Callable[..., Shape] | None = None  # a spiked law: the shape of its hidden vector
    bracketed: bool = False  # known only between a lower and an upper bound

    @property
    def signature(self) -> str:
        def spelt(a: Argument) -> str:
            return f"{a.name}, ..." if a.repeats else a.name + (f" = {a.default}" if a.default else "")

        return f"{self.name}({', '.join(map(spelt, self.arguments))})"

    def formals(self, count: int) -> list[Argument]:
        """The declared argument behind each of `count` actual ones."""
        return [self.arguments[min(i, len(self.arguments) - 1)] for i in range(count)]


VOCABULARY: dict[str, Declaration] = {}


def _declare(role: Literal["law", "set", "function"], header: str, convention: str, **details: Any) -> None:
    name, _, inside = header.removesuffix(")").partition("(")
    arguments = []
    for text in filter(None, inside.split(", ")):
        formal, _, rest = text.partition(": ")
        kind, _, default = (rest or "scalar").partition(" = ")
        if kind not in KINDS:
            raise ValueError(f"{header}: unknown kind of argument {kind!r}")
        arguments.append(Argument(formal.lstrip("*"), kind, default or None, formal.startswith("*")))
    if name in VOCABULARY:
        raise ValueError(f"{name} is declared twice")
    VOCABULARY[name] = Declaration(name, role, tuple(arguments), convention, **details)


def function(header: str, convention: str, **details: Any) -> None:
    """Declare a function from a header such as "eig(M: square, k: integer = 1)" or "max(*x: array)"."""
    _declare("function", header, convention, **details)


def law(header: str, convention: str, **details: Any) -> None:
    _declare("law", header, convention, **details)


def object_set(header: str, convention: str, **details: Any) -> None:
    _declare("set", header, convention, **details)
