"""Convex pieces of Euclidean space. Their spectra are by default Neumann's, which is what graph Laplacians tend to."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import sympy
from scipy import special

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.unit_cube import charts, quadrature
from beltrami.manifolds.unit_cube.charts import Chart


class _Convex(Manifold):
    """A convex set, whose geodesics are straight."""

    def _log(self, base: Array, points: Array) -> Array:
        return points - base

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        return base + tangent_vectors


@dataclass(frozen=True)
class Interval(_Convex):
    """The interval [0, length]."""

    length: float = 1
    dim: ClassVar[int] = 1
    ambient_dim: ClassVar[int] = 1

    def __post_init__(self) -> None:
        checks.positive(self.length, "length")

    @property
    def _boundary(self) -> sympy.Expr:
        return self.symbols[0] * (exact(self.length) - self.symbols[0])

    def _boundary_distance(self, coordinates: Array) -> Array:
        return np.minimum(coordinates[:, 0], self.length - coordinates[:, 0])

    def _from_cube(self, cube: Array) -> Array:
        return self.length * cube

    @cached_property
    def _box_chart(self) -> Chart:
        return Chart([(0, self.length)], charts.parameters(1), sympy.S.One)

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        return quadrature.interval(order, 0, self.length)

    def _invert(self, points: Array) -> tuple[Array, Array]:
        return points, np.abs(points[:, 0] - self.length / 2) - self.length / 2

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return self._waves(sympy.cos, first=0)

    def _dirichlet_eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return self._waves(sympy.sin, first=1)

    def _waves(
        self, wave: Callable[[sympy.Expr], sympy.Expr], first: int
    ) -> Iterator[tuple[float, sympy.Expr]]:
        for k in itertools.count(first):
            yield (k * math.pi / self.length) ** 2, wave(k * sympy.pi * self.symbols[0] / exact(self.length))


@dataclass(frozen=True)
class Disk(_Convex):
    """The flat disk about the origin of the plane."""

    radius: float = 1
    dim: ClassVar[int] = 2
    ambient_dim: ClassVar[int] = 2

    def __post_init__(self) -> None:
        checks.positive(self.radius, "radius")

    @property
    def _boundary(self) -> sympy.Expr:
        return exact(self.radius) ** 2 - sum(x**2 for x in self.symbols)

    def _boundary_distance(self, coordinates: Array) -> Array:
        return np.asarray(self.radius - np.linalg.norm(coordinates, axis=1))

    def _from_cube(self, cube: Array) -> Array:
        return _polar(self.radius * np.sqrt(cube[:, 0]), 2 * np.pi * cube[:, 1])

    @cached_property
    def _box_chart(self) -> Chart:
        radius, turn = charts.parameters(2)
        point = [radius * sympy.cos(turn), radius * sympy.sin(turn)]
        return Chart([(0, self.radius), charts.TURN], point, radius)

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        nodes, weights = quadrature.product(
            quadrature.interval(order, 0, self.radius), quadrature.angles(2 * order)
        )
        return _polar(*nodes.T), weights * nodes[:, 0]

    def _invert(self, points: Array) -> tuple[Array, Array]:
        return points, np.linalg.norm(points, axis=1) - self.radius

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return self._bessel_waves(special.jnp_zeros, first=0)

    def _dirichlet_eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return self._bessel_waves(special.jn_zeros, first=1)

    def _bessel_waves(
        self, zeros: Callable[[int, int], Array], first: int
    ) -> Iterator[tuple[float, sympy.Expr]]:
        """Yield J_m(kr) times a wave, where k·radius is the n-th of ``zeros(m, n)``. The constant has n = 0."""
        x, y = self.symbols
        r = sympy.sqrt(x**2 + y**2)
        queue = [(float(zeros(0, 1)[0]) if first else 0.0, 0, first)]
        while True:
            zero, m, n = heapq.heappop(queue)
            opens_next_order = n == (1 if m else first)
            for order, number in [(m, n + 1), (m + 1, 1)][: 1 + opens_next_order]:
                heapq.heappush(queue, (float(zeros(order, number)[-1]), order, number))
            for wave in sympy.expand((x + sympy.I * y) ** m).as_real_imag()[: 1 + (m > 0)]:
                yield (zero / self.radius) ** 2, sympy.besselj(m, exact(zero / self.radius) * r) * wave / r**m


def _polar(radii: Array, angles: Array) -> Array:
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
