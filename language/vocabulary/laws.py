"""The laws, and the sets that `in` ranges over."""

from asymptotica.language.errors import ClaimError
from asymptotica.language.tree import Apply, Expr, Shape
from asymptotica.language.vocabulary.declaration import law, object_set


def spikes(model: Apply) -> tuple[Expr, ...]:
    """The norms v₁, v₂, ... of a `SpikedCovariance` law."""
    norms = model.args[2]
    return norms.args if isinstance(norms, Apply) and norms.op == "matrix" else (norms,)


def _array(*sizes: Expr) -> Shape:
    if len(sizes) > 3:
        raise ClaimError("an array has at most three sizes")
    return sizes


def _square(n: Expr, *_: Expr) -> Shape:
    return (n, n)


def _covariance(n: Expr, p: Expr, v: Expr, *_: Expr) -> Shape:
    if v.shape and not (isinstance(v, Apply) and v.op == "matrix"):
        raise ClaimError("v is the norm of the spike, or a list of norms such as [2, 1]")
    return (p, p)


law(
    "Normal(mean: scalar = 0, variance: scalar = 1)",
    "the second argument is the variance",
    requires=["variance >= 0"],
    latex=r"\mathcal{N}\left(#1, #2\right)",
)
law("ChiSquared(k)", "k degrees of freedom", requires=["k > 0"], latex=r"\chi^{2}_{#1}")
law("Chi(k)", "the square root of ChiSquared(k)", requires=["k > 0"])
law("Exponential(rate)", "mean 1/rate", requires=["rate > 0"])
law("Uniform(a, b)", "uniform between a and b", requires=["a < b"])
law("StudentT(k)", "k degrees of freedom, not standardised: the variance is k/(k − 2)", requires=["k > 0"])
law("Beta(a, b)", "density proportional to x^(a − 1) (1 − x)^(b − 1)", requires=["a > 0", "b > 0"])
law("Gumbel()", "cdf exp(−exp(−x))")
law("Bernoulli(q)", "1 with probability q, otherwise 0", requires=["0 <= q <= 1"])
law(
    "TracyWidom(beta: size)",
    "β = 1, 2 or 4, as tabulated: the means are −1.2065, −1.7711 and −2.3069",
    requires=["beta = 1 or beta = 2 or beta = 4"],
)
law("Semicircle()", "supported on [−2, 2]")
law("MarchenkoPastur(c)", "c = p/n, mean 1, with its atom at 0 when c > 1", requires=["c > 0"])

law("Gaussian(*n: size)", "iid N(0, 1) entries", shape=_array)
law("ComplexGaussian(*n: size)", "iid complex normal entries with E|x|² = 1", shape=_array)
law("Rademacher(*n: size)", "iid entries, ±1 with equal probability", shape=_array)
law("IID(law: law, *n: size)", "iid entries from a scalar law", shape=lambda _, *sizes: _array(*sizes))
law("Sphere(n: size)", "uniform on the unit sphere of ℝⁿ; as a set, every unit vector", shape=_array)
law("HaarOrthogonal(n: size)", "uniform on the orthogonal group", shape=_square)
law("HaarUnitary(n: size)", "uniform on the unitary group", shape=_square)
law("GOE(n: size)", "off-diagonal variance 1/n and diagonal variance 2/n, so the edge is 2", shape=_square)
law("GUE(n: size)", "E|W_ij|² = 1/n on and off the diagonal, so the edge is 2", shape=_square)
law("Wigner(law: law, n: size)", "iid law/√n on and above the diagonal", shape=lambda _, n: (n, n))
law(
    "Wishart(n: size, p: size)",
    "X'X/n with X ~ Gaussian(n, p); p × p, not centred",
    shape=lambda n, p: (p, p),
)

law("SpikedWigner(n: size, theta)", "θ e₁e₁' + GOE(n)", shape=_square, planted=lambda n, _: (n,))
law(
    "SpikedCovariance(n: size, p: size, v: vector, sigma, u: law = gaussian)",
    "X'X/n with rows u·v·e₁ + σξ; v is the norm of the spike, or a list of norms along e₁, e₂, …; "
    "u is gaussian, rademacher, a scalar law, or fixed (conditional on mean(u²) = 1)",
    shape=_covariance,
    planted=lambda n, p, *_: (p,),
)
law(
    "SparsePCA(n: size, k: size, lambda)",
    "λxx' + GOE(n), x having k ones in uniformly random places",
    shape=_square,
    requires=["k <= n"],
    planted=lambda n, *_: (n,),
)
law(
    "SpikedTensor(n: size, lambda)",
    "λ v⊗v⊗v + Gaussian(n, n, n), v uniform on the unit sphere",
    shape=lambda n, _: (n, n, n),
    planted=lambda n, _: (n,),
)

object_set("Real()", "a real number of either sign")
object_set("Vector(n: size)", "every real column", shape=_array)
object_set("Matrix(n: size, p: size)", "every real matrix", shape=_array)
object_set("Symmetric(n: size)", "every real symmetric matrix", shape=_square)
object_set("PSD(n: size)", "every real positive semidefinite matrix", shape=_square)
