"""Asymptotica: a verifier for the formulas of random matrix theory and high-dimensional statistics.

Each name is imported on first use, so that `import asymptotica` costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asymptotica.checking import check, check_file
    from asymptotica.deriving import derive
    from asymptotica.language.errors import ClaimError
    from asymptotica.output import load_results
    from asymptotica.results import Result
    from asymptotica.simulating import simulate
    from asymptotica.testing import assert_holds, assert_refuted

__all__ = [
    "ClaimError",
    "Result",
    "assert_holds",
    "assert_refuted",
    "check",
    "check_file",
    "derive",
    "load_results",
    "simulate",
]

_HOMES = {
    "ClaimError": "language.errors",
    "Result": "results",
    "assert_holds": "testing",
    "assert_refuted": "testing",
    "check": "checking",
    "check_file": "checking",
    "derive": "deriving",
    "load_results": "output",
    "simulate": "simulating",
}
_MODULES = ("checks", "language", "numerics", "strategies", "theory")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES])
