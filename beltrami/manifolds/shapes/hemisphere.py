"""Half a sphere."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import sympy

from beltrami._core.arrays import Array
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.manifolds.unit_cube import charts, quadrature
from beltrami.manifolds.unit_cube.charts import Chart


@dataclass(frozen=True)
class Hemisphere(Sphere):
    """The half z ≥ 0 of a sphere.

    Neumann's modes are the harmonics that are even in z, and Dirichlet's the odd ones.
    """

    dim: int = field(default=2, init=False, repr=False)

    @property
    def volume(self) -> float:
        return 2 * math.pi * self.radius**2

    @property
    def _boundary(self) -> sympy.Expr:
        return self.symbols[2]

    def _from_cube(self, cube: Array) -> Array:
        return self._stack(2 * np.pi * cube[:, 0], cube[:, 1:])

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        return self._from_cube(rng.random((count, 2)))

    @cached_property
    def _box_chart(self) -> Chart:
        return charts.hemisphere(exact(self.radius))

    def _boundary_distance(self, coordinates: Array) -> Array:
        x, y, z = coordinates.T
        return np.asarray(self.radius * np.arctan2(z, np.hypot(x, y)))

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        nodes, weights = quadrature.product(quadrature.angles(2 * order), quadrature.interval(order, 0, 1))
        return self._stack(nodes[:, 0], nodes[:, 1:]), weights * self.radius**2

    def _invert(self, points: Array) -> tuple[Array, Array]:
        return points, np.maximum(super()._invert(points)[1], -points[:, 2])

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return self._harmonics(parity=1)

    def _dirichlet_eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return self._harmonics(parity=-1)

    def _harmonics(self, parity: int) -> Iterator[tuple[float, sympy.Expr]]:
        z = self.symbols[2]
        return (
            (value, f) for value, f in super()._eigenpairs() if sympy.expand(f - parity * f.subs(z, -z)) == 0
        )
