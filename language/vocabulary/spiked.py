"""The parts of a spiked model."""

from asymptotica.language.errors import ClaimError
from asymptotica.language.tree import Apply, Random, Shape, number
from asymptotica.language.vocabulary.declaration import VOCABULARY, function
from asymptotica.language.vocabulary.laws import spikes


def _planted(M: Random, *_: object) -> Shape:
    shape = VOCABULARY[M.law.op].planted
    assert shape is not None  # the kind "spiked" has seen to it
    return shape(*M.law.args)


def _matrix_model(M: Random, *_: object) -> Shape:
    if len(M.shape) == 3:
        raise ClaimError("a tensor has no eigenvectors")
    return ()


def _covariance(C: Random) -> Apply:
    if C.law.op != "SpikedCovariance":
        raise ClaimError(f"{C.name} is not a SpikedCovariance")
    return C.law


function(
    "planted(M: spiked, k: size = 1)",
    "the k-th hidden vector without its strength: e_k, or x in SparsePCA, or v in SpikedTensor",
    shape=_planted,
)
function(
    "overlap(M: spiked, k: size = 1)",
    "the squared cosine between the k-th eigenvector and the k-th planted direction",
    shape=_matrix_model,
)
function(
    "noise(M: spiked)",
    "the noise in a spiked model: its GOE matrix or Gaussian tensor, or the n × p matrix ξ without σ",
    shape=lambda M: M.law.args[:2] if M.law.op == "SpikedCovariance" else M.shape,
)
function(
    "latent(C: spiked)",
    "the n values of u in a SpikedCovariance, one column for each spike",
    shape=lambda C: (_covariance(C).args[0], number(len(spikes(C.law)))),
)
function(
    "data(C: spiked)",
    "the n × p matrix X of a SpikedCovariance",
    shape=lambda C: _covariance(C).args[:2],
)
