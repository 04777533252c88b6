"""Kernels that numba compiles, and keeps for later runs wherever it may write."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` with a cache. With a read-only install and home, a kernel is compiled anew in each run."""

    def decorate(function: Callable[..., Any]) -> Any:
        with contextlib.suppress(RuntimeError):
            return numba.njit(cache=True, **options)(function)
        return numba.njit(**options)(function)

    return decorate
