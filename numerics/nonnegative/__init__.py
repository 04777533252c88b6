"""Non-negative PCA: its semidefinite relaxation, local search, the spectral witness and the reduction."""

from asymptotica.numerics.nonnegative.ascent import amp, message_passing
from asymptotica.numerics.nonnegative.pca import PCASolution, nonnegative_pca
from asymptotica.numerics.nonnegative.sdp import SDPSolution, nonnegative_sdp
from asymptotica.numerics.nonnegative.witness import Witness, spectral_witness

__all__ = [
    "PCASolution",
    "SDPSolution",
    "Witness",
    "amp",
    "message_passing",
    "nonnegative_pca",
    "nonnegative_sdp",
    "spectral_witness",
]
