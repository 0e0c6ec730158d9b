"""Orthonormal frames as towers of spheres, which is how rotations and Stiefel manifolds are drawn and integrated."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from beltrami._core.arrays import Array
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.manifolds.unit_cube import charts, quadrature
from beltrami.manifolds.unit_cube.charts import Chart

MAX_CHART_DIM = 4  # above it, a chart's formulas are too long to be of use


@dataclass(frozen=True)
class Frames(Manifold):
    """Matrices with orthonormal columns. The coordinates are their entries times ``_entry_scale``, row after row.

    The last column lies on a sphere, the one before it on the sphere orthogonal to that, and so on. A uniform point
    on each sphere gives a uniform frame.
    """

    @property
    @abstractmethod
    def _shape(self) -> tuple[int, int]:
        """The numbers of rows and columns. A square matrix is a rotation."""

    @property
    @abstractmethod
    def _entry_scale(self) -> sympy.Expr: ...

    @property
    @abstractmethod
    def _volume_ratio(self) -> float:
        """The volume, over the product of those of the spheres."""

    @property
    def _spheres(self) -> list[Sphere]:
        rows, columns = self._shape
        return [Sphere(k) for k in range(max(rows - columns, 1), rows)]

    @property
    def dim(self) -> int:
        return sum(sphere.dim for sphere in self._spheres)

    @property
    def volume(self) -> float:
        return math.prod(sphere.volume for sphere in self._spheres) * self._volume_ratio

    @cached_property
    def _matrix(self) -> sympy.Matrix:
        return sympy.Matrix(*self._shape, self.symbols[: math.prod(self._shape)]) / self._entry_scale

    def _matrices(self, rows: Array) -> Array:
        """The matrices that coordinates stand for, or the first entries of points or of tangent vectors."""
        return rows[:, : math.prod(self._shape)].reshape(-1, *self._shape) / float(self._entry_scale)

    def _entries(self, matrices: Array) -> Array:
        return float(self._entry_scale) * matrices.reshape(-1, math.prod(self._shape))

    def _from_cube(self, cube: Array) -> Array:
        parts = np.split(cube, np.cumsum([sphere.dim for sphere in self._spheres])[:-1], axis=1)
        return self._assemble(
            [sphere._from_cube(part) for sphere, part in zip(self._spheres, parts, strict=True)]
        )

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        return self._assemble([sphere._propose(count, rng) for sphere in self._spheres])

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        nodes, weights = quadrature.product(*(sphere._quadrature(order) for sphere in self._spheres))
        ends = np.cumsum([sphere.ambient_dim for sphere in self._spheres])
        return self._assemble(np.split(nodes, ends[:-1], axis=1)), weights * self._volume_ratio

    @property
    def _innermost(self) -> tuple[int, int]:
        """The shape of what the spheres leave: no column at all, or the one that makes a rotation's determinant 1."""
        rows, columns = self._shape
        return rows - len(self._spheres), columns - len(self._spheres)

    def _assemble(self, points: list[Array]) -> Array:
        """Build frames from a point on each sphere. Each step adds an axis, and reflects it onto that point."""
        frames = np.full((len(points[0]), *self._innermost), (-1.0) ** len(points))
        for target in points:
            frames = np.pad(frames, [(0, 0), (0, 1), (0, 1)])
            frames[:, -1, -1] = 1
            frames = reflected(frames, target)
        return self._entries(frames)

    @cached_property
    def _box_chart(self) -> Chart | None:
        """The chart of Euler's angles."""
        if self.dim > MAX_CHART_DIM:
            return None
        spheres = charts.product([sphere._box_chart for sphere in self._spheres])
        angles = iter(spheres.parameters)
        frame = sympy.ones(*self._innermost)
        for sphere in self._spheres:
            frame = turning([next(angles) for _ in range(sphere.dim)]) * sympy.diag(frame, 1)
        return Chart(spheres.ranges, list(self._entry_scale * frame), self._volume_ratio * spheres.element)


def reflected(matrices: Array, targets: Array) -> Array:
    """Apply to each matrix the reflection that takes the last axis to its target, which is a unit vector."""
    across = np.linalg.norm(targets[:, :-1], axis=1, keepdims=True)
    half = np.arctan2(across, targets[:, -1:]) / 2
    first_axis = np.eye(targets.shape[1] - 1)[0]
    direction = np.where(across > 0, targets[:, :-1] / np.maximum(across, 1e-300), first_axis)
    normal = np.hstack([np.cos(half) * direction, -np.sin(half)])
    return np.asarray(matrices - 2 * normal[:, :, None] * (normal[:, None] @ matrices))


def turning(angles: list[sympy.Symbol]) -> sympy.Matrix:
    """A rotation that takes the last axis to the point with these spherical coordinates."""
    rotation = sympy.eye(1)
    for k, angle in enumerate([sympy.pi / 2 - angles[0], *angles[1:]]):
        cosine, sine = sympy.cos(angle), sympy.sin(angle)
        tilt = sympy.diag(sympy.eye(k), sympy.Matrix([[cosine, sine], [-sine, cosine]]))
        rotation = sympy.diag(rotation, 1) * tilt
    return rotation
