"""The torus of revolution."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import sympy

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.unit_cube import charts, quadrature
from beltrami.manifolds.unit_cube.charts import Chart


@dataclass(frozen=True)
class Torus(Manifold):
    """A tube of radius ``r`` around the circle of radius ``R`` in the plane z = 0."""

    R: float = 2
    r: float = 1
    dim: ClassVar[int] = 2
    ambient_dim: ClassVar[int] = 3

    def __post_init__(self) -> None:
        if checks.positive(self.R, "R") <= checks.positive(self.r, "r"):
            raise InputError(f"a torus needs R > r, or it meets itself; got R={self.R}, r={self.r}")

    @property
    def volume(self) -> float:
        return 4 * math.pi**2 * self.R * self.r

    def _equations(self) -> list[sympy.Expr]:
        (x, y, z), R, r = self.symbols, exact(self.R), exact(self.r)
        return [((sympy.sqrt(x**2 + y**2) - R) ** 2 + z**2 - r**2) / (2 * r)]

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        # The tube angle has density ∝ R + r cos φ. Reflecting φ to π - φ flips the cosine, so the area that
        # a uniform angle puts in excess on the inside is exactly what it lacks on the outside.
        turn, tube = rng.uniform(0, 2 * np.pi, (2, count))
        excess = rng.random(count) < -self.r / self.R * np.cos(tube)
        return self._at_angles(turn, np.where(excess, np.pi - tube, tube))

    def _from_cube(self, cube: Array) -> Array:
        # Newton's method on the tube angle's distribution function φ + (r/R) sin φ. It is concave on [0, π]
        # and odd, so from φ = 0 the iterates approach the root from one side.
        target, ratio = np.pi * (2 * cube[:, 1] - 1), self.r / self.R
        tube = np.zeros_like(target)
        while np.abs(miss := tube + ratio * np.sin(tube) - target).max() > 4e-15:
            tube -= miss / (1 + ratio * np.cos(tube))
        return self._at_angles(2 * np.pi * cube[:, 0], tube)

    @cached_property
    def _box_chart(self) -> Chart:
        turn, tube = charts.parameters(2)
        r = exact(self.r)
        from_axis = exact(self.R) + r * sympy.cos(tube)
        point = [from_axis * sympy.cos(turn), from_axis * sympy.sin(turn), r * sympy.sin(tube)]
        return Chart([charts.TURN] * 2, point, r * from_axis)

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        nodes, weights = quadrature.product(quadrature.angles(order), quadrature.angles(order))
        turn, tube = nodes.T
        return self._at_angles(turn, tube), weights * self.r * (self.R + self.r * np.cos(tube))

    def _at_angles(self, turn: Array, tube: Array) -> Array:
        from_axis = self.R + self.r * np.cos(tube)
        return np.column_stack([from_axis * np.cos(turn), from_axis * np.sin(turn), self.r * np.sin(tube)])
