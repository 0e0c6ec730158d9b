"""The solutions of Poisson's equation and of the heat equation, with a discrete Laplacian L for Δ.

Values have a column for each problem. Neumann data enter as a part of the source.
"""

import math

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import UnsolvedError
from beltrami.estimators.equations.stability import extreme_eigenvalues
from beltrami.estimators.equations.system import System

_SINGULAR = 1e-3  # a relative residual. Rounding leaves that much only of a solution that is all but infinite
_STEPS = 8  # which give the change of a solution to three digits
_DIAGONAL = 1 - math.sqrt(0.5)  # of the two-stage, L-stable Runge-Kutta method of order 2 (Alexander)


def poisson(system: System, source: Array, dirichlet: Array, shift: float = 1) -> Array:
    """Solve shift·u - Lu = source, with u = ``dirichlet`` at the system's fixed points."""
    solution = np.where(system.fixed[:, None], dirichlet, 0)
    load = system.load(solution, source - shift * solution)
    solution[~system.fixed] = free = system.resolvent(shift)(load)
    residual = system.load(solution, source - shift * solution)
    if not (np.isfinite(free).all() and np.linalg.norm(residual) <= _SINGULAR * np.linalg.norm(load)):
        raise UnsolvedError("gives a system that is singular to working precision")
    return solution


def heat(system: System, start: Array, forcing: Array, time: float) -> Array:
    """Solve u' = Lu + 2^(-t/time) forcing up to that time. At the fixed points u decays by the same factor.

    With u = 2^(-t/time) (start + v), the change v is zero at first and at the fixed points, and obeys an equation
    with constant terms. Only v is stepped, so the error of the steps is a small part of v, and not of u.
    An unstable system is refused, since implicit steps would damp the very modes that blow up.
    """
    decay = math.log(2) / time
    growth = extreme_eigenvalues(system, decay).real.max()
    if growth * time > 1:
        raise UnsolvedError(
            f"is unstable: it has an eigenvalue of real part {growth:.3g}, whose mode grows "
            f"by a factor of exp({growth * time:.3g}) in the time {time:g}"
        )
    load = system.load(start, decay * start + forcing)
    mass = system.operator.mass
    stiffness = _STEPS / (_DIAGONAL * time)
    solve = system.resolvent(stiffness - decay, residual=1e-5)
    change = np.zeros_like(load)
    for _ in range(_STEPS):
        stage = solve(stiffness * (mass @ change) + load)
        change = solve(stiffness * (mass @ (change + (1 / _DIAGONAL - 1) * (stage - change))) + load)
    solution = start.copy()
    solution[~system.fixed] += change
    return solution / 2
