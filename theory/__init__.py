"""Exact results: closed forms, series, limits and laws, each with the conditions under which it holds."""

from typing import Any

from asymptotica.language.lazy import lazy_names

_HOMES = {
    "Derivation": "ledger",
    "Opinion": "ledger",
    "decide": "decision",
    "derive": "derivation",
    "eigenvalue_series": "perturbation.matrices",
}

__all__ = sorted(_HOMES)
_look_up, __dir__ = lazy_names(__name__, _HOMES)


def __getattr__(name: str) -> Any:
    return _look_up(name)
