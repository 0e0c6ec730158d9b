"""The ellipsoid, whose curvature varies and which has no symmetry to hide an error behind."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import sympy

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Curvature, LevelSet
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.manifolds.unit_cube.charts import Chart


@dataclass(frozen=True)
class Ellipsoid(Manifold):
    """The ellipsoid about the origin with the semi-axes a, b and c along x, y and z."""

    a: float = 1.5
    b: float = 1
    c: float = 0.75
    dim: ClassVar[int] = 2
    ambient_dim: ClassVar[int] = 3

    def __post_init__(self) -> None:
        for name in "abc":
            checks.positive(getattr(self, name), name)

    @property
    def _axes(self) -> Array:
        return np.array([self.a, self.b, self.c], float)

    @property
    def _stretch(self) -> sympy.Expr:
        """Half the length of the gradient of Σ (x/a)²."""
        return sympy.sqrt(sum(x**2 / exact(a) ** 4 for x, a in zip(self.symbols, self._axes, strict=True)))

    @cached_property
    def calculus(self) -> Calculus:
        normal = sympy.Matrix([x / exact(a) ** 2 for x, a in zip(self.symbols, self._axes, strict=True)])
        return Calculus(
            self.symbols, sympy.Matrix(self.symbols), sympy.eye(3) - normal * normal.T / self._stretch**2
        )

    def _from_cube(self, cube: Array) -> Array:
        return self._axes * Sphere()._from_cube(cube)

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        return self._axes * Sphere()._propose(count, rng)

    @cached_property
    def _box_chart(self) -> Chart:
        sphere = Sphere()._box_chart
        axes = [exact(a) for a in self._axes]
        point = [a * x for a, x in zip(axes, sphere.coordinates, strict=True)]
        stretch = self._stretch.xreplace(dict(zip(self.symbols, point, strict=True)))
        return Chart(sphere.ranges, point, sympy.Mul(*axes) * stretch * sphere.element)

    @cached_property
    def _curvature(self) -> Curvature:
        squares = [(x / exact(a)) ** 2 for x, a in zip(self.symbols, self._axes, strict=True)]
        return LevelSet(self, [sum(squares) - 1])

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        nodes, weights = Sphere()._quadrature(order)
        return self._axes * nodes, weights * self._axes.prod() * np.linalg.norm(nodes / self._axes, axis=1)

    def _invert(self, points: Array) -> tuple[Array, Array]:
        return points, self._axes.min() * np.abs(np.linalg.norm(points / self._axes, axis=1) - 1)
