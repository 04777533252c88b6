"""Functions of vectors and matrices."""

from asymptotica.language.errors import ClaimError
from asymptotica.language.sizes import columns, is_vector, length, rows
from asymptotica.language.tree import Expr, Shape, apply
from asymptotica.language.vocabulary.declaration import function


def _same(M: Expr, *_: Expr) -> Shape:
    return M.shape


def _column(M: Expr, *_: Expr) -> Shape:
    return (rows(M),)


def _norm(x: Expr) -> Shape:
    if not is_vector(x):
        raise ClaimError("norm of a matrix is ambiguous: write opnorm(M) or fro(M)")
    return ()


function("eig(M: square, k: integer)", "the k-th largest eigenvalue; k = −1 is the smallest")
function("sv(M: matrix, k: integer)", "the k-th largest singular value; k = −1 is the smallest")
function(
    "eigvec(M: square, k: integer = 1)",
    "the unit eigenvector of eig(M, k), its first non-zero entry positive",
    shape=_column,
)
function("eigs(M: square)", "the column of all eigenvalues, largest first", shape=_column)
function("eigvecs(M: square)", "the matrix whose k-th column is eigvec(M, k)", shape=_same)
function("spectrum(M: square)", "an eigenvalue picked uniformly; each mention of it is the same pick")

function("tr(M: square)", "the trace, not normalised")
function("det(M: square)", "the determinant")
function("logdet(M: square)", "the logarithm of a positive determinant")
function("inv(M: square)", "the inverse", shape=_same)
function("pinv(M: matrix)", "the Moore–Penrose inverse", shape=lambda M: (columns(M), rows(M)))
function("expm(M: square)", "the matrix exponential", shape=_same)
function("logm(M: square)", "the principal matrix logarithm", shape=_same)
function("sqrtm(M: square)", "the principal matrix square root", shape=_same)
function(
    "diag(M: matrix)",
    "the diagonal matrix of a vector, or the diagonal of a square matrix as a column",
    shape=lambda M: (length(M), length(M)) if is_vector(M) else (rows(M),),
    agree=lambda M: () if is_vector(M) else [(rows(M), columns(M))],
)
function("triu(M: matrix, k: integer = 0)", "the entries with j − i ≥ k, the rest set to 0", shape=_same)
function(
    "kron(A: matrix, B: matrix)",
    "the Kronecker product",
    shape=lambda A, B: (apply("mul", rows(A), rows(B)), apply("mul", columns(A), columns(B))),
)
function("Id(n: size)", "the identity matrix", shape=lambda n: (n, n))
function("e(i: size, n: size)", "the i-th basis column of ℝⁿ", shape=lambda i, n: (n,), requires=["i <= n"])
function("ones(n: size)", "a column of ones", shape=lambda n: (n,))

function("norm(x: array)", "the Euclidean norm of a vector", shape=_norm, latex=r"\left\|#1\right\|")
function("opnorm(M: matrix)", "the largest singular value", latex=r"\left\|#1\right\|_{\mathrm{op}}")
function("fro(M: array)", "the Frobenius norm", latex=r"\left\|#1\right\|_{F}")
function(
    "sin_angle(x: vector, y: vector)",
    "the sine of the angle between two lines",
    agree=lambda x, y: [(length(x), length(y))],
)
