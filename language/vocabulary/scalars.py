"""Functions of scalars. Those of one argument also act on each entry of a vector."""

from asymptotica.language.errors import ClaimError
from asymptotica.language.tree import Expr, Shape
from asymptotica.language.vocabulary.declaration import function


def _entrywise(name: str, convention: str, mpmath: str, latex: str | None = None, **details: str) -> None:
    function(
        f"{name}(x: entries)", convention, shape=lambda x: x.shape, mpmath=mpmath, latex=latex, **details
    )


def _extremum(*values: Expr) -> Shape:
    if not values or (len(values) > 1 and any(value.shape for value in values)):
        raise ClaimError("max and min take several scalars, or one array")
    return ()


_entrywise("sqrt", "the non-negative square root", "sqrt", r"\sqrt{#1}", for_matrices="sqrtm(M)")
_entrywise("exp", "the exponential", "exp", for_matrices="expm(M)")
_entrywise("log", "the natural logarithm", "log", for_matrices="logm(M) or logdet(M)")
_entrywise(
    "abs",
    "the absolute value",
    "fabs",
    r"\left|#1\right|",
    for_matrices="opnorm(M), fro(M), or max(max(M), -min(M)) for the largest entry",
)
_entrywise("floor", "the largest integer not above x", "floor", r"\left\lfloor #1\right\rfloor")
_entrywise("ceil", "the smallest integer not below x", "ceil", r"\left\lceil #1\right\rceil")
_entrywise("sign", "−1, 0 or 1", "sign")
_entrywise("sin", "the sine, in radians", "sin")
_entrywise("cos", "the cosine, in radians", "cos")
_entrywise("Gamma", "Euler's Gamma function", "gamma", r"\Gamma\left(#1\right)")
_entrywise("digamma", "the derivative of log Gamma", "digamma")
_entrywise("Phi", "the standard normal cdf", "ncdf", r"\Phi\left(#1\right)")
_entrywise("factorial", "Gamma(x + 1)", "factorial")
function("polygamma(m: integer, x)", "the m-th derivative of digamma", mpmath="psi", requires=["m >= 0"])
function("binomial(n, k)", "the binomial coefficient", mpmath="binomial", latex=r"\binom{#1}{#2}")
function("pi()", "the circle constant, written without brackets", mpmath="pi", latex=r"\pi")
function("re(z: array)", "the real part", shape=lambda z: z.shape, mpmath="re")
function("im(z: array)", "the imaginary part", shape=lambda z: z.shape, mpmath="im")
function("max(*x: array)", "the largest of several scalars, or of one array's entries", shape=_extremum)
function("min(*x: array)", "the smallest of several scalars, or of one array's entries", shape=_extremum)
