"""Where theory applies: smooth functions and densities, on closed and smooth manifolds."""

import numpy as np
import sympy

from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.formulas import kinks
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function

_PROBES = 4000  # points, at which the argument of a kink is looked at
_TOUCHES = 1e-3  # of its range: an argument that comes this near to zero is taken to reach it
_ZERO = 1e-11  # a gradient below this, in units of the shape and of the values, is rounding


def require_smooth(function: Function, density: Density) -> None:
    """Refuse what the expansion in t does not hold for."""
    manifold = function.manifold
    if manifold.boundary is not None:
        raise NotKnownError(
            f"theory does not apply to {manifold}: it has a boundary, near which a kernel Laplacian does not converge"
        )
    probe = manifold.sample(_PROBES, rng=0)
    if np.isfinite(manifold.crease_distance(probe)).any():
        raise NotKnownError(
            f"theory does not apply to {manifold}: it has creases, which are kinks of the shape"
        )
    function.require_continuous()
    for name, formula in (("function", function), ("density", density.shape)):
        for argument in _kink_arguments(formula.expression):
            values = Function(manifold, argument)(probe)
            if values.min() * values.max() <= 0 or np.abs(values).min() < _TOUCHES * np.ptp(values):
                raise NotKnownError(
                    f"theory does not apply to the {name} {formula!s:.200}: it has a kink where {argument} = 0"
                )
    if np.abs(function.gradient(probe)).max() * np.ptp(probe.points) <= _ZERO * np.abs(function(probe)).max():
        raise InputError(f"the function {function} is constant on {manifold}, so it has no relative error")


def _kink_arguments(expression: sympy.Expr) -> list[sympy.Expr]:
    """Give the expressions at whose zeros a formula may not be smooth."""
    folded = (sympy.Abs, sympy.sign, sympy.Heaviside, kinks.absolute, kinks.signum)
    arguments = [part.args[0] for part in expression.atoms(*folded)]
    arguments += [
        part.args[0] - part.args[1] for part in expression.atoms(kinks.maximum, sympy.Max, sympy.Min)
    ]
    arguments += [part.lhs - part.rhs for part in expression.atoms(sympy.core.relational.Relational)]
    arguments += [part.base for part in expression.atoms(sympy.Pow) if not part.exp.is_integer]
    return [argument for argument in arguments if not argument.is_number]
