"""Samplers, solvers, and the evaluation of a claim's expressions on samples."""

from typing import Any

from asymptotica.language.lazy import lazy_names

_HOMES = {
    "tracy_widom": "edge_law",
    "criticality": "fast",
    "NotMixed": "landscape",
    "measure_escape": "landscape",
    "metropolis_chain": "landscape",
    "overlap_profile": "landscape",
    "swap_chain": "landscape",
    "tempered_profile": "landscape",
    "TooLarge": "memory",
    "Model": "models",
    "ModelError": "models",
    "precise": "multiprecision",
    "precise_cost": "multiprecision",
    "precise_values": "multiprecision",
    "SDPSolution": "nonnegative",
    "nonnegative_pca": "nonnegative",
    "nonnegative_sdp": "nonnegative",
    "Integral": "quadrature",
    "integrate": "quadrature",
    "Sampler": "sampler",
    "evaluate": "sampler",
    "evaluate_cost": "sampler",
    "scalar_law": "scalar_laws",
}

__all__ = sorted(_HOMES)
_look_up, __dir__ = lazy_names(__name__, _HOMES)


def __getattr__(name: str) -> Any:
    return _look_up(name)
