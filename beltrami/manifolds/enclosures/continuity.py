"""Finds where a function jumps, is unbounded, or fails to close up across a seam.

A formula can do so only where a switch or a denominator vanishes, or where a parametrisation meets itself.
Those places are found first. The function is then watched over shrinking neighbourhoods of each: if it is
continuous, its oscillation (the greatest value less the least) shrinks with them.
"""

from collections.abc import Callable

import numpy as np
import sympy

from beltrami._core.arrays import Array, Mask
from beltrami._core.formulas.evaluation import evaluator
from beltrami.manifolds.enclosures.branches import factors, in_branches, parts, switches
from beltrami.manifolds.enclosures.elementary import elementary
from beltrami.manifolds.enclosures.wavenumber import wavenumber
from beltrami.manifolds.submanifold import Submanifold
from beltrami.manifolds.unit_cube.search import zeros

_RADII = np.array([1e-3, 1e-5, 1e-7, 1e-9, 1e-11])  # of the neighbourhoods, in sides of the chart
_COARSE = 3  # how many of them serve at a double zero, which rounding places no better than 1e-8
_NEIGHBOURS = 8  # pairs of opposite points in each
_SCAN = 1024  # points that give the function's scale
_GENTLE = 1000  # up to this wavenumber, no switch or denominator comes near zero
_PERSISTS = 0.8  # of the oscillation, from one radius to the next. For |x|^0.1 it is 0.63
_LEVEL = 0.01  # the relative change within which an oscillation is the height of a step
_LEAST_JUMP = 1e-9  # of the function's scale
_CANCELLATION = 1e-3  # of the scale: what rounding can make of 0/0 at the best of the radii
_GROWTH = 0.25  # of the oscillation: by this much at least the values grow towards a pole, even a logarithm's
_OFFSET_WEIGHT = 1e-4  # of a constant offset in the scale, which keeps the least jump above its rounding


def discontinuity(
    manifold: Submanifold, expression: sympy.Expr, values: Callable[[Array], Array], uses_parameters: bool
) -> str | None:
    """Words that say how and where a function is not continuous, or None if it is.

    Args:
        expression: The function in the coordinates of the manifold's calculus.
        values: The same function in NumPy.
        uses_parameters: False if it depends only on the place in space, and so cannot jump at a seam.
    """
    symbols = manifold.calculus.coordinates
    formula = in_branches(expression)
    suspects = list(dict.fromkeys([*switches(formula), *_denominators(formula)]))
    if suspects and wavenumber(formula, manifold) <= _GENTLE:
        suspects = []
    if not suspects and not (uses_parameters and len(manifold._seams)):
        return None

    with np.errstate(all="ignore"):
        search = _JumpSearch(manifold, values)
        found = search.across_seams()
        for suspect in suspects:
            found = found or search.at_zeros_of(evaluator(symbols, [suspect]))
    return found


def _denominators(formula: sympy.Expr) -> list[sympy.Expr]:
    """Expressions at whose zeros some part of the formula has a pole."""
    found = []
    for function, argument in filter(None, map(elementary, parts(formula))):
        if function.has_pole:
            for point in function.singularities:
                found += factors(argument - point)
    return found


def _between_quartiles(values: Array) -> Array:
    """The oscillation along the last axis without its outer quarters, where 0/0 is at its worst."""
    ordered = np.sort(values, axis=-1)  # NaN comes last
    counts = np.sum(~np.isnan(values), axis=-1, keepdims=True)
    low = np.take_along_axis(ordered, counts // 4, axis=-1)
    high = np.take_along_axis(ordered, counts - 1 - counts // 4, axis=-1)
    return np.asarray(high - low)[..., 0]


class _JumpSearch:
    """Looks for the jumps and poles of one function, near given points of the unit cube."""

    def __init__(self, manifold: Submanifold, function: Callable[[Array], Array]) -> None:
        self._function = function
        self._manifold = manifold
        values = self._values(np.random.default_rng(0).random((_SCAN, self._manifold.dim)))
        low, middle, high = np.quantile(np.nan_to_num(values, posinf=0, neginf=0), [0.05, 0.5, 0.95])
        self._scale = high - low + _OFFSET_WEIGHT * abs(middle)

    def across_seams(self) -> str | None:
        pairs = self._manifold._seams
        if not len(pairs):
            return None
        values = self._values(pairs + _RADII[:, None, None, None] * (0.5 - pairs))
        gaps = self._lasting(values)
        if not gaps.any():
            return None
        worst = np.argmax(gaps)
        first, second = map(self._name, pairs[worst])
        return f"jumps by {gaps[worst]:.3g} where {self._manifold} closes up, between {first} and {second}"

    def at_zeros_of(self, suspect: Callable[[Array], Array]) -> str | None:
        places, sharp = zeros(
            lambda cube: suspect(self._manifold._smooth_from_cube(cube))[:, 0], self._manifold.dim
        )
        return self._near(places[sharp], _RADII) or self._near(places[~sharp], _RADII[:_COARSE])

    def _near(self, places: Array, radii: Array) -> str | None:
        if not len(places):
            return None
        neighbours, close = self._neighbourhoods(places, radii)
        values = np.where(close, self._values(neighbours), np.nan)
        gaps = self._lasting(values)
        if not gaps.any():
            return None
        worst = np.argmax(gaps)
        before, last = np.fmax.reduce(np.abs(values[-2:, worst]), axis=-1)
        bounded = last - before <= _GROWTH * gaps[worst] < np.inf
        verb = f"jumps by {gaps[worst]:.3g}" if bounded else "is unbounded"
        return f"{verb} at {self._name(places[worst])}"

    def _neighbourhoods(self, places: Array, radii: Array) -> tuple[Array, Mask]:
        """Points about each place at each radius, (radii, places, points, d), and which are close in space.

        They go further along axes on which the chart moves slowly, and so all the way around a pole.
        """
        dim = self._manifold.dim
        centres = places[:, None]
        images = self._images(centres)
        steps = _RADII[1] * np.eye(dim) * np.where(centres < 0.5, 1, -1)
        speeds = np.linalg.norm(self._images(centres + steps) - images, axis=-1) / _RADII[1]
        distances = radii[:, None, None] * speeds.max(axis=1, keepdims=True)
        reaches = np.fmin(distances / speeds, 1)
        directions = np.random.default_rng(0).uniform(-1, 1, (_NEIGHBOURS, dim))
        neighbours = centres + reaches[:, :, None] * np.vstack([directions, -directions])
        neighbours = 1 - np.abs(1 - np.abs(neighbours))  # reflected in the faces
        return neighbours, np.linalg.norm(self._images(neighbours) - images, axis=-1) <= 2 * dim * distances

    def _lasting(self, values: Array) -> Array:
        """From values by radius, place and point, the oscillation that does not shrink at each place, or 0."""
        oscillation = np.fmax.reduce(values, axis=-1) - np.fmin.reduce(values, axis=-1)
        before, last = oscillation[-2:]
        step = (np.abs(last - before) < _LEVEL * last) & (last > _LEAST_JUMP * self._scale)
        large = np.fmin.reduce(_between_quartiles(values), axis=0) > _CANCELLATION * self._scale
        lasting = np.where(step | (large & (last >= _PERSISTS * before)), last, 0)
        return np.where(np.isinf(values[0]).any(axis=-1), np.inf, lasting)

    def _values(self, cube: Array) -> Array:
        flat = cube.reshape(-1, self._manifold.dim)
        return self._function(self._manifold._smooth_from_cube(flat)).reshape(cube.shape[:-1])

    def _images(self, cube: Array) -> Array:
        flat = cube.reshape(-1, self._manifold.dim)
        return self._manifold._position(self._manifold._smooth_from_cube(flat)).reshape(*cube.shape[:-1], -1)

    def _name(self, cube: Array) -> str:
        return self._manifold._name_point(self._manifold._smooth_from_cube(cube[None])[0])
