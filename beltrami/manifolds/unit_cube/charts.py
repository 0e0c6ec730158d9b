"""Charts: maps from a box onto a whole manifold. They are formulas, so a function can be bounded cell by cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy

from beltrami._core.arrays import Array
from beltrami._core.formulas.evaluation import evaluator

Range = tuple[float, float]

# A full turn starts off the axes, where formulas tend to jump.
TURN: Range = (0.7, 0.7 + 2 * np.pi)
HALF_TURN: Range = (0, np.pi)


def parameters(count: int) -> tuple[sympy.Symbol, ...]:
    """The symbols in which every chart is written."""
    return tuple(sympy.Symbol(f"_t{k}", real=True) for k in range(count))


@dataclass(frozen=True, eq=False)
class Chart:
    """A map from the box ``ranges`` onto a manifold.

    It gives the ``coordinates`` of the manifold's calculus and the volume ``element``, in ``parameters(dim)``.
    """

    ranges: Sequence[Range]
    coordinates: Sequence[sympy.Expr]
    element: sympy.Expr

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        return parameters(len(self.ranges))

    @cached_property
    def low(self) -> Array:
        return np.array(self.ranges, float)[:, 0]

    @cached_property
    def sides(self) -> Array:
        return np.asarray(np.array(self.ranges, float)[:, 1] - self.low)

    def from_cube(self, cube: Array) -> Array:
        """The coordinates at points of the unit cube, which stands for the box."""
        return self._coordinates(self.low + self.sides * cube)

    def on_cube(self, expression: sympy.Expr) -> Callable[[Array], Array]:
        """An expression in the parameters, as a NumPy function on the unit cube."""
        evaluate = evaluator(self.parameters, [expression])
        return lambda cube: evaluate(self.low + self.sides * cube)[:, 0]

    def pulled_back(self, expression: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> sympy.Expr:
        """Rewrites an expression in the coordinates ``symbols`` as one in the parameters."""
        substituted = expression.xreplace(dict(zip(symbols, self.coordinates, strict=True)))
        return substituted.replace(lambda part: part.is_Add, _without_idle_angles)

    @cached_property
    def _coordinates(self) -> Callable[[Array], Array]:
        return evaluator(self.parameters, self.coordinates)


class PatchMap(NamedTuple):
    """A map from the unit square to the coordinates of one piece of a surface."""

    coordinates: Callable[[Array], Array]
    stretches: bool = True  # a stretched mesh may draw out its second axis, and still fit its neighbours


def sphere(dim: int, radius: sympy.Expr) -> Chart:
    """Spherical coordinates, with the poles on the last axis."""
    turn, *tilts = parameters(dim)
    point = [sympy.cos(turn), sympy.sin(turn)]
    element = radius**dim
    for power, tilt in enumerate(tilts, start=1):
        point = [*(sympy.sin(tilt) * x for x in point), sympy.cos(tilt)]
        element *= sympy.sin(tilt) ** power
    return Chart([TURN, *[HALF_TURN] * len(tilts)], [radius * x for x in point], element)


def hemisphere(radius: sympy.Expr) -> Chart:
    """Spherical coordinates on the half z ≥ 0."""
    return replace(sphere(2, radius), ranges=[TURN, (0, np.pi / 2)])


def product(charts: Sequence[Chart]) -> Chart:
    """The chart of a product, whose parameters are those of each factor in turn."""
    ranges: list[Range] = []
    coordinates: list[sympy.Expr] = []
    element = sympy.S.One
    for chart in charts:
        ranges += chart.ranges
        names = dict(zip(chart.parameters, parameters(len(ranges))[-len(chart.ranges) :], strict=True))
        coordinates += [x.xreplace(names) for x in chart.coordinates]
        element *= chart.element.xreplace(names)
    return Chart(ranges, coordinates, element)


def _without_idle_angles(total: sympy.Expr) -> sympy.Expr:
    """Uses sin² + cos² = 1 where that rids a sum of an angle, as in x² + y². Bounds would not see it."""
    factors = {factor for term in total.args for factor in sympy.Mul.make_args(term)}
    for square in sorted(factors, key=str):
        if square.is_Pow and square.exp == 2 and isinstance(square.base, sympy.sin):
            angle = square.base.args[0]
            terms = sympy.Add.make_args(total.xreplace({square: 1 - sympy.cos(angle) ** 2}))
            shorter = sympy.Add(*(sympy.expand_mul(term, deep=False) for term in terms))
            if shorter.free_symbols < total.free_symbols:
                total = shorter
    return total
