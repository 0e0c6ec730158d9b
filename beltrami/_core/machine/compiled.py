"""The decorators of compiled loops: one set of Numba options, and a cache that notices an edit to any of them."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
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


def compiled_sources() -> dict[Path, bytes]:
    """Read the package's files that machine code is made from: those that import Numba or this module.

    A compiled loop may take helpers and constants from these files only.
    """
    imports = (b"import numba", b"from numba", __name__.encode())
    sources = {file: file.read_bytes() for file in sorted(Path(__file__).parents[2].rglob("[!.]*.py"))}
    return {file: text for file, text in sources.items() if any(line in text for line in imports)}


@functools.cache
def _digest() -> str:
    return hashlib.sha256(b"".join(compiled_sources().values())).hexdigest()[:12]


def _jit(function: F, **more: bool) -> F:
    # Numba checks a cached loop against its own file only, though the helpers and constants of other files are
    # compiled into it. It finds the loop by its qualified name, so the digest of all those files goes there.
    function.__qualname__ += f"_{_digest()}"
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS, **more)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return cast(F, numba.njit(**_OPTIONS, **more)(function))


def compiled(function: F) -> F:
    """Compile a loop that Python calls, and cache its machine code on disk."""
    return _jit(function)


def inlined(function: F) -> F:
    """Compile a helper of such loops. It may allocate nothing, since it counts no references."""
    return _jit(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)
