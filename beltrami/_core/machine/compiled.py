"""One set of Numba options for every compiled loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. The other fast-math flags would break NaN and infinity.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,  # no loop is passed as a C pointer, and its wrapper would be a second copy to compile
}


def _jit(function: F, **more: bool) -> F:
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS, **more)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return cast(F, numba.njit(**_OPTIONS, **more)(function))


def compiled(function: F) -> F:
    return _jit(function)


def inlined(function: F) -> F:
    """For helpers of compiled loops, which allocate nothing and so need no reference counting."""
    return _jit(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)
