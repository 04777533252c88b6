"""Exact results: closed forms, series, limits and laws, each with the conditions under which it holds.

Each name is imported on first use, so that a claim pays only for the libraries that it needs.
"""

import importlib
from typing import Any

_HOMES = {
    "Derivation": "ledger",
    "Opinion": "ledger",
    "decide": "decision",
    "derive": "derivation",
    "eigenvalue_series": "perturbation.matrices",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
