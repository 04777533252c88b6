"""The landscape of v ↦ v'Yv on binary vectors with k' ones, seen from a planted set x."""

from asymptotica.numerics.landscape.enumeration import OverlapProfile, overlap_profile
from asymptotica.numerics.landscape.exact_chain import Escape, SwapChain, swap_chain
from asymptotica.numerics.landscape.first_moment import first_moment_curve
from asymptotica.numerics.landscape.metropolis import (
    EscapeTimes,
    Trajectory,
    measure_escape,
    metropolis_chain,
)
from asymptotica.numerics.landscape.recovery import (
    Recovery,
    diagonal_support,
    mle_support,
    pca_support,
    recovery_curves,
)
from asymptotica.numerics.landscape.states import gibbs_measure, has_overlap_gap, list_states, posterior
from asymptotica.numerics.landscape.tempering import NotMixed, TemperedProfile, tempered_profile

__all__ = [
    "Escape",
    "EscapeTimes",
    "NotMixed",
    "OverlapProfile",
    "Recovery",
    "SwapChain",
    "TemperedProfile",
    "Trajectory",
    "diagonal_support",
    "first_moment_curve",
    "gibbs_measure",
    "has_overlap_gap",
    "list_states",
    "measure_escape",
    "metropolis_chain",
    "mle_support",
    "overlap_profile",
    "pca_support",
    "posterior",
    "recovery_curves",
    "swap_chain",
    "tempered_profile",
]
