"""The eigenpairs of an operator like Δ that lie nearest to zero. It need not be symmetric."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigs

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.machine import memory
from beltrami._core.machine.threads import serial_blas
from beltrami.estimators.spectra.inverse import inverse_of, is_worth_factoring

_DENSE = 400  # points


class Modes(NamedTuple):
    values: Any  # of minus the operator, by ascending real part; they may be complex
    vectors: Any
    radius: float  # a typical eigenvalue's size, over the whole spectrum
    smooth: Callable[[Array], Array]  # about the inverse of minus the operator, shifted off zero


def lowest_modes(operator: Any, count: int) -> Modes:
    size = operator.shape[0]
    radius = float(np.quantile(np.abs(operator @ np.random.default_rng(0).standard_normal(size)), 0.7)) or 1.0

    def apply(x: Array) -> Array:
        """Work in units of the radius. In extreme ones, the solvers' norms would overflow."""
        return np.asarray(operator @ x / radius)

    shift = 1 / size  # on a surface, that is of the order of the lowest eigenvalue
    solve = None
    if size <= max(_DENSE, 4 * count):
        memory.require(60 * size**2, f"{count:,} modes of {size:,} points", "Ask for fewer")
        basis = np.eye(size)
    elif is_worth_factoring(operator):
        solve, is_rough = inverse_of(sparse.csr_array(shift * sparse.eye_array(size) - operator / radius))
        basis = _dominant_space(solve, size, count, "LM", 1e-6 if is_rough else 1e-9)
        if is_rough:
            basis = _refined(basis, apply, solve)
    else:  # ARPACK's tolerance is relative, and so could not be met at zero
        basis = _dominant_space(lambda x: apply(x) + x, size, count, "LR", 1e-6)
    small = -basis.T @ apply(basis)
    values, vectors = linalg.eig(small)
    nearest = np.argsort(np.abs(values))[:count]
    nearest = nearest[np.lexsort([values[nearest].imag, values[nearest].real])]
    small += shift * np.eye(len(small))
    smooth = solve or (lambda x: basis @ np.linalg.solve(small, basis.T @ x))
    return Modes(radius * values[nearest], basis @ vectors[:, nearest], radius, lambda x: smooth(x / radius))


def _refined(basis: Array, apply: Callable[[Array], Array], solve: Callable[[Array], Array]) -> Array:
    """Take a step of inverse iteration, written as a correction so that a rough solve will do."""
    residuals = apply(basis)
    residuals -= basis @ (basis.T @ residuals)
    return np.asarray(linalg.qr(basis + solve(residuals), mode="economic", overwrite_a=True)[0])


def _dominant_space(
    apply: Callable[[Array], Array], size: int, count: int, which: str, tolerance: float
) -> Array:
    """An orthonormal basis of an invariant space that holds the ``count`` leading modes.

    A Krylov method can miss copies of a repeated eigenvalue, which symmetric clouds and those of several
    components have. So what is found is projected out, and the search goes on until it brings nothing new.
    """
    rng, basis, found = np.random.default_rng(0), np.empty((size, 0)), np.empty(0)

    def beside(x: Array) -> Array:
        return np.asarray(x - basis @ (x @ basis))

    rest = LinearOperator((size, size), lambda x: beside(apply(beside(x.ravel()))), dtype=np.float64)

    def leading(wanted: int, tol: float) -> tuple[Array, Any]:
        room = min(size, 2 * wanted + 14)
        try:
            with serial_blas():
                values, vectors = eigs(
                    rest, wanted, which=which, v0=rng.standard_normal(size), ncv=room, tol=tol, maxiter=300
                )
        except ArpackNoConvergence:
            raise InputError(
                "the lowest eigenvalues are too crowded to be told apart, as when many points are nearly "
                "isolated: widen the neighbourhood, or remove the outliers"
            ) from None
        return (np.abs(values) if which == "LM" else values.real), vectors

    while True:
        values, vectors = leading(count, tolerance)
        basis = linalg.orth(
            np.hstack([basis, vectors.real, vectors.imag[:, vectors.imag.any(axis=0)]]), rcond=1e-9
        )
        found = np.sort(np.append(found, values))[-count:]
        if basis.shape[1] > size - count - 2 or leading(1, 1e-3)[0][0] <= found[0] * (1 + 1e-6):
            return np.asarray(basis)
