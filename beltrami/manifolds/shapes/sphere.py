"""Round spheres of any dimension."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import sympy
from scipy import special

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.curvature import Curvature, Homogeneous
from beltrami.manifolds.manifold import MAX_DIM, Manifold
from beltrami.manifolds.unit_cube import charts, quadrature
from beltrami.manifolds.unit_cube.charts import Chart


@dataclass(frozen=True)
class Sphere(Manifold):
    """The sphere of dimension ``dim`` about the origin of R^(dim + 1)."""

    dim: int = 2
    radius: float = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "dim", checks.integer(self.dim, "dim", at_most=MAX_DIM))
        checks.positive(self.radius, "radius")

    @property
    def ambient_dim(self) -> int:
        return self.dim + 1

    @property
    def volume(self) -> float:
        half = self.ambient_dim / 2
        return 2 * math.pow(math.pi, half) / math.gamma(half) * self.radius**self.dim

    def _equations(self) -> list[sympy.Expr]:
        radius = exact(self.radius)
        return [(sum(x**2 for x in self.symbols) - radius**2) / (2 * radius)]

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        points = rng.standard_normal((count, self.ambient_dim))
        points *= (self.radius / np.sqrt(np.einsum("ij,ij->i", points, points)))[:, None]
        return points

    def _from_cube(self, cube: Array) -> Array:
        # On the sphere of dimension k, (1 + height) / 2 has the law Beta(k/2, k/2).
        halves = np.arange(2, self.dim + 1) / 2
        return self._stack(2 * np.pi * cube[:, 0], 2 * special.betaincinv(halves, halves, cube[:, 1:]) - 1)

    @cached_property
    def _box_chart(self) -> Chart:
        return charts.sphere(self.dim, exact(self.radius))

    @cached_property
    def _curvature(self) -> Curvature:
        return Homogeneous(self.dim, self.dim / self.radius, self.dim * (self.dim - 1) / self.radius**2)

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        heights = [special.roots_gegenbauer(order, (k - 1) / 2) for k in range(2, self.dim + 1)]
        nodes, weights = quadrature.product(
            quadrature.angles(2 * order), *((h[:, None], w) for h, w in heights)
        )
        return self._stack(nodes[:, 0], nodes[:, 1:]), weights * self.radius**self.dim

    def _stack(self, angle: Array, heights: Array) -> Array:
        """The points at these angles and heights. A sphere is a stack of spheres of one dimension less."""
        points = np.column_stack([np.cos(angle), np.sin(angle), heights])
        for k, height in enumerate(heights.T, start=2):
            points[:, :k] *= np.sqrt(1 - height**2)[:, None]
        return np.asarray(self.radius * points)

    def _log(self, base: Array, points: Array) -> Array:
        step = points - base  # projecting the step, not the point, keeps short geodesics accurate
        direction = step - base * (np.vecdot(step, base) / self.radius**2)[:, None]
        sine, cosine = np.linalg.norm(direction, axis=1), np.vecdot(base, points) / self.radius
        length = self.radius * np.arctan2(sine, cosine)
        antipodal = (cosine < 0) & (sine < 1e-12 * self.radius)
        if antipodal.any():  # every direction is shortest
            direction[antipodal], sine[antipodal] = self.frames(base[antipodal])[:, 0], 1
        return np.asarray(direction * (length / np.where(sine > 0, sine, 1))[:, None])

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        angle = np.linalg.norm(tangent_vectors, axis=1, keepdims=True) / self.radius
        return np.asarray(np.cos(angle) * base + np.sinc(angle / np.pi) * tangent_vectors)

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        for degree in itertools.count():
            for harmonic in harmonics(self.symbols, degree):
                yield degree * (degree + self.dim - 1) / self.radius**2, harmonic


@dataclass(frozen=True)
class Circle(Sphere):
    """The circle about the origin of the plane."""

    dim: int = field(default=1, init=False, repr=False)


def harmonics(symbols: Sequence[sympy.Symbol], degree: int) -> Iterator[sympy.Expr]:
    """An orthogonal basis of the homogeneous harmonic polynomials, by separating the last variable."""
    if len(symbols) == 2:
        yield from sympy.expand((symbols[0] + sympy.I * symbols[1]) ** degree).as_real_imag()[
            : 1 + (degree > 0)
        ]
        return
    norm_squared, s = sum(x**2 for x in symbols), sympy.Dummy()
    for inner in range(degree + 1):
        rest = degree - inner
        profile = sympy.Poly(sympy.gegenbauer(rest, inner + sympy.Rational(len(symbols) - 2, 2), s), s)
        zonal = sum(c * symbols[-1] ** k * norm_squared ** ((rest - k) // 2) for (k,), c in profile.terms())
        yield from (zonal * harmonic for harmonic in harmonics(symbols[:-1], inner))
