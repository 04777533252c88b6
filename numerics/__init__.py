"""Samplers, solvers, and the evaluation of a claim's expressions on samples.

Each name is imported on first use, so that a claim pays only for the libraries that it needs.
"""

import importlib
from typing import Any

_HOMES = {
    "Integral": "quadrature",
    "Model": "models",
    "ModelError": "models",
    "Sampler": "sampler",
    "TooLarge": "memory",
    "criticality": "fast",
    "evaluate": "sampler",
    "integrate": "quadrature",
    "NotMixed": "landscape",
    "measure_escape": "landscape",
    "metropolis_chain": "landscape",
    "overlap_profile": "landscape",
    "swap_chain": "landscape",
    "tempered_profile": "landscape",
    "precise": "multiprecision",
    "precise_values": "multiprecision",
    "SDPSolution": "nonnegative",
    "evaluate_cost": "sampler",
    "precise_cost": "multiprecision",
    "scalar_law": "scalar_laws",
    "tracy_widom": "edge_law",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
