"""A user's boundary value problem, from its data as they are given to its solution."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.estimators.equations.solutions import poisson
from beltrami.estimators.equations.system import System


def solved(
    boundary_operator: Callable[[Array], tuple[Any, Array]],
    shape: tuple[int, ...],
    values: ArrayLike,
    dirichlet: ArrayLike | None,
    neumann: ArrayLike | None,
    conormals: ArrayLike | None,
    shift: float,
) -> Array:
    """Solve shift·u - Δu = values on points of this shape. Boundary data are NaN where they set no condition."""
    source = _data(values, "values", shape[0])
    checks.finite(source, "values")
    given = _data(dirichlet, "dirichlet", shape[0])
    flux = _data(neumann, "neumann", shape[0])
    is_fixed = ~np.isnan(given)
    has_flux = ~np.isnan(flux) & ~is_fixed
    if not checks.positive(shift, "shift", or_zero=True) and not is_fixed.any():
        raise InputError("with shift=0 and no Dirichlet data, any constant could be added to the solution")
    outward = np.zeros(shape) if conormals is None else as_conormals(conormals, shape)
    if (is_lacking := has_flux & ~outward.any(axis=1)).any():
        raise InputError(f"Neumann data need conormals=, which has none in {checks.name_rows(is_lacking)}")
    operator, weights = boundary_operator(outward * has_flux[:, None])
    source = source + weights * np.nan_to_num(flux)
    return poisson(System.of(operator, is_fixed), source[:, None], given[:, None], shift)[:, 0]


def as_conormals(conormals: ArrayLike, shape: tuple[int, ...]) -> Array:
    """Check that there is a row for each point, which is zero or a unit vector."""
    array = checks.as_real(conormals, "conormals")
    if array.shape != shape:
        raise InputError(
            f"conormals must have the points' shape {shape}, with zeros inside; got {array.shape}"
        )
    lengths = np.linalg.norm(array, axis=1)
    if not (is_sound := (lengths == 0) | np.isclose(lengths, 1)).all():
        raise InputError(f"each conormal must be zero or a unit vector; see {checks.name_rows(~is_sound)}")
    return array


def _data(data: ArrayLike | None, name: str, size: int) -> Array:
    array = np.full(size, np.nan) if data is None else checks.as_real(data, name)
    if array.shape != (size,):
        raise InputError(
            f"{name} must have one number for each of the {size:,} points; got shape {array.shape}"
        )
    if np.isinf(array).any():
        raise InputError(f"{name} is infinite in {checks.name_rows(np.isinf(array))}")
    return array
