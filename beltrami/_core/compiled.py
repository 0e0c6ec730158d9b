"""One set of Numba options for every compiled loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. The other fast-math flags would break NaN and infinity.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def compiled(function: F) -> F:
    return cast(F, numba.njit(**_OPTIONS)(function))


def inlined(function: F) -> F:
    """For helpers of compiled loops, which allocate nothing and so need no reference counting."""
    return cast(F, numba.njit(**_OPTIONS, _nrt=False, forceinline=True, no_cpython_wrapper=True)(function))
