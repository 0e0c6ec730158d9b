"""The greatest wavenumber of a formula, which says how fine its features can be. It is read from the formula's parts.

A narrow peak or step needs a part such as exp(g), 1/g or sign(g) whose argument g changes quickly on the scale
of that function. The argument shows this everywhere, even where the peak itself is invisible.
"""

import math
from functools import lru_cache

import numpy as np
import sympy

from beltrami._core.errors import NotKnownError
from beltrami.manifolds.enclosures.affine import Encloser, Enclosure, Grade
from beltrami.manifolds.enclosures.branches import branch, in_branches, parts, switch_of
from beltrami.manifolds.enclosures.elementary import elementary
from beltrami.manifolds.submanifold import Submanifold
from beltrami.manifolds.unit_cube.search import least_size

_STEP = 1e-7  # of each coordinate's range: small enough that an enclosure's radius is a slope
_POINTS = 512  # at which slopes are taken
_CLEAR = 1e-3  # of its slope: a switch that stays this far from zero does not vanish
_LOW_POWER = 8  # the highest that makes no peak narrower than the coarsest rules see


def wavenumber(expression: sympy.Expr, manifold: Submanifold) -> float:
    """About how many of the formula's finest features fit across the manifold.

    It is k for sin(kx) on the unit circle, and infinite if the formula branches or is singular there.
    """
    nodes = [node for node in parts(in_branches(expression)) if _can_be_steep(node)]
    if not nodes:
        return 0
    points = manifold._propose(_POINTS, np.random.default_rng(0))
    zeros = np.zeros((1, _POINTS))
    variables = {
        symbol: Enclosure(column, zeros, zeros + _STEP * np.ptp(column) / 2, np.zeros(_POINTS, int), zeros)
        for symbol, column in zip(manifold.calculus.coordinates, points.T, strict=True)
    }
    enclose = Encloser(variables)
    greatest = 0.0
    for node in nodes:
        try:
            rate = _rate(node, enclose, manifold)
        except NotKnownError:
            return math.inf
        if not math.isfinite(rate):
            return math.inf
        greatest = max(greatest, rate)
    return greatest


def _can_be_steep(node: sympy.Expr) -> bool:
    if not node.args or node.is_Add or node.is_Mul or node.is_number:
        return False
    return not (node.is_Pow and node.exp.is_Integer and 0 <= node.exp <= _LOW_POWER)


def _rate(node: sympy.Expr, enclose: Encloser, manifold: Submanifold) -> float:
    """The greatest slope of the node's argument, in units of the scale on which the node changes."""
    if isinstance(node, branch | sympy.floor):
        switch = switch_of(node)
        slope = enclose(switch).radius.max() / _STEP
        return 0 if _clearance(switch, 0, manifold) > _CLEAR * slope else math.inf
    if (call := elementary(node)) is None:
        return math.inf
    function, inner = call
    argument = enclose(inner)
    if (argument.grade > Grade.ANALYTIC).any():
        return math.inf
    scale = 1.0
    if function.singularities:
        scale = float(np.min([_clearance(inner, point, manifold) for point in function.singularities]))
    elif node.is_Pow:
        scale = float(np.abs(argument.middle).max())
    if node.is_Pow:  # the peak of a power narrows as the root of its exponent
        scale /= math.sqrt(max(abs(node.exp), 1))
    return float(argument.radius.max()) / _STEP / scale if scale else math.inf


@lru_cache(maxsize=256)
def _clearance(expression: sympy.Expr, point: complex, manifold: Submanifold) -> float:
    """A distance that the expression keeps from ``point``, all over the manifold.

    It takes a search, since a sample never comes close to a narrow cap.
    """
    if point.imag:
        return abs(point.imag)
    evaluate = manifold.calculus.evaluator([expression - point])
    return least_size(lambda cube: evaluate(manifold._smooth_from_cube(cube))[:, 0], manifold.dim)
