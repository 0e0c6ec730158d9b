"""The eigenvalues that decide whether u' = Lu is stable, and how long an explicit time step may be."""

import math
from typing import Any

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

from beltrami._core.arrays import Array
from beltrami._core.errors import UnsolvedError
from beltrami._core.machine.threads import serial_blas
from beltrami.estimators.equations.system import System

NEUTRAL = 0.01  # of the rate of the slowest modes. A mode that grows more slowly counts as constant

_OUTERMOST = 6  # eigenvalues, among which is the one that limits a time step
_BASIS = 40  # vectors of Arnoldi's iteration
_RESTARTS = 500


def all_eigenvalues(system: System) -> Any:
    """Give every eigenvalue, by a dense solve."""
    return linalg.eigvals(system.operator @ np.eye(system.operator.shape[0]))


def extreme_eigenvalues(system: System, rate: float) -> Any:
    """Find the eigenvalues of largest modulus, and the rightmost, by iteration.

    ``rate`` is about that at which the slowest modes decay: one over the square of the shape's size.
    """
    operator = system.operator
    if operator.shape[0] <= 5 * _BASIS:
        return all_eigenvalues(system)
    if not (operator @ np.cos(np.arange(operator.shape[0]))).any():  # Arnoldi's iteration could not start
        return np.zeros(1, complex)
    outermost = _arnoldi(operator, "LM", _OUTERMOST, 1e-2)  # a kernel has thousands within 1% of the largest
    radius = np.abs(outermost).max()
    if system.can_be_factored:
        return np.append(outermost, _rightmost(system, 3 * math.sqrt(rate * radius), NEUTRAL * rate / 2))
    # The tolerance is relative, and so could not be met at zero.
    shifted = LinearOperator(operator.shape, lambda x: operator @ x + radius * x, dtype=float)
    return np.append(outermost, _arnoldi(shifted, "LR", 1, NEUTRAL * rate / radius / 10) - radius)


def euler_step(values: Any, rate: float) -> float:
    """Give the longest Δt with |1 + Δt μ| ≤ 1 for every eigenvalue μ. It is zero for an unstable system."""
    moving = values[np.abs(values) > NEUTRAL * rate]
    return max(float(np.min(-2 * moving.real / np.abs(moving) ** 2, initial=math.inf)), 0)


def _rightmost(system: System, width: float, resolution: float) -> complex:
    """Find the eigenvalue of largest real part, by Cayley transforms (Meerbergen and Roose).

    The map μ ↦ (μ - edge + width) / (edge + width - μ) takes the half-plane Re μ > edge outside the unit circle. There
    Arnoldi's iteration finds an eigenvalue first, however local its mode is. The edge moves to that eigenvalue, until
    none lies beyond it. A ``width`` midway between the slowest and the fastest rate, in ratio, converges soonest.
    """
    found = _farthest_out(system, 0, width)
    while abs(found.real) > resolution:
        beyond = _farthest_out(system, found.real, width + abs(found.real))
        if beyond.real <= found.real + resolution:
            break
        found = beyond
    return found


def _farthest_out(system: System, edge: float, width: float) -> complex:
    solve = system.resolvent(edge + width)
    mass = system.operator.mass

    def transform(x: Array) -> Array:
        return 2 * width * solve(mass @ x) - x

    (image,) = _arnoldi(LinearOperator(mass.shape, transform, dtype=float), "LM", 1, 1e-8)
    return complex(edge + width * (image - 1) / (image + 1))


def _arnoldi(operator: LinearOperator, which: str, count: int, tolerance: float) -> Any:
    start = np.random.default_rng(0).standard_normal(operator.shape[0])
    settings = {"which": which, "v0": start, "ncv": _BASIS, "tol": tolerance, "maxiter": _RESTARTS}
    try:
        with serial_blas():
            return eigs(operator, count, return_eigenvectors=False, **settings)
    except ArpackError:
        raise UnsolvedError("has eigenvalues too crowded for the search to settle", is_proved=False) from None
