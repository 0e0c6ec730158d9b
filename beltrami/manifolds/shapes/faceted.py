"""Shapes that are made of flat faces, which meet in creases."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import sympy

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Curvature, Homogeneous, unit
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.unit_cube import grids, quadrature
from beltrami.manifolds.unit_cube.charts import PatchMap

# A point's coordinates are its place and then its face's normal, which keeps every formula free of branches.
_PLACE = slice(0, 3)
_NORMAL = slice(3, 6)


class PiecewiseFlat(Manifold):
    """A surface in R³ that is a union of flat faces."""

    dim: ClassVar[int] = 2
    ambient_dim: ClassVar[int] = 3

    @property
    @abstractmethod
    def _areas(self) -> Array:
        """The area of each face."""

    @abstractmethod
    def _on_face(self, faces: Indices, square: Array) -> Array:
        """Map points of the unit square onto these faces, evenly in area."""

    @cached_property
    def calculus(self) -> Calculus:
        normal = sympy.Matrix(sympy.symbols("_n1:4", real=True))
        lift = (sympy.eye(3) - normal * normal.T).row_join(sympy.zeros(3))
        return Calculus((*self.symbols, *normal), sympy.Matrix(self.symbols), lift)

    @property
    def volume(self) -> float:
        return float(self._areas.sum())

    def _from_cube(self, cube: Array) -> Array:
        starts = np.append(0, self._areas.cumsum()[:-1]) / self.volume
        faces = np.searchsorted(starts[1:], cube[:, 0], side="right")
        along = (cube[:, 0] - starts[faces]) * self.volume / self._areas[faces]
        return self._on_face(faces, np.column_stack([along, cube[:, 1]]))

    def _embed(self, coordinates: Array) -> Array:
        return coordinates[:, _PLACE].copy()

    @cached_property
    def _curvature(self) -> Curvature:
        return _Flat(self.dim)


class _Faceted(PiecewiseFlat):
    """A surface in R³ that is a union of rectangles."""

    @property
    @abstractmethod
    def _rectangles(self) -> Array:
        """A corner of each face and its two sides, (m, 3, 3). The sides' cross product points outward."""

    @cached_property
    def _sides(self) -> Array:
        return np.asarray(np.linalg.norm(self._rectangles[:, 1:], axis=2))

    @property
    def _areas(self) -> Array:
        return np.asarray(self._sides.prod(axis=1))

    def _on_face(self, faces: int | Indices, square: Array) -> Array:
        corners, first, second = np.moveaxis(self._rectangles[faces], -2, 0)
        places = corners + square[:, :1] * first + square[:, 1:] * second
        return np.hstack([places, np.broadcast_to(unit(np.cross(first, second)), places.shape)])

    @property
    def _patch_maps(self) -> list[PatchMap]:
        return [PatchMap(partial(self._on_face, face)) for face in range(len(self._rectangles))]

    def _grid(self, size: int) -> Array:
        counts = grids.apportion(size, self._areas)
        squares = {face: grids.grid(count, self._sides[face]) for face, count in enumerate(counts) if count}
        return np.vstack([self._on_face(face, square) for face, square in squares.items()])

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        square, weights = quadrature.product(*[quadrature.interval(order, 0, 1)] * 2)
        nodes = np.vstack([face.coordinates(square) for face in self._patch_maps])
        return nodes, np.concatenate([area * weights for area in self._areas])

    def _invert(self, points: Array) -> tuple[Array, Array]:
        feet = []
        for face, (corner, *sides) in enumerate(self._rectangles):
            square = (points - corner) @ np.transpose(sides) / self._sides[face] ** 2
            feet.append(self._on_face(face, np.clip(square, 0, 1)))
        misses = np.linalg.norm(np.array(feet)[:, :, _PLACE] - points, axis=2)
        return np.array(feet)[misses.argmin(axis=0), np.arange(len(points))], misses.min(axis=0)


class _Flat(Homogeneous):
    def normals(self, coordinates: Array) -> Array:
        return coordinates[:, _NORMAL].copy()


@dataclass(frozen=True)
class Box(_Faceted):
    """The surface of a box about the origin, with sides a, b and c along x, y and z."""

    a: float = 2
    b: float = 1.5
    c: float = 1

    def __post_init__(self) -> None:
        for name in "abc":
            checks.positive(getattr(self, name), name)

    @cached_property
    def _rectangles(self) -> Array:
        x, y, z = np.diag([self.a, self.b, self.c]).astype(float)
        low = -(x + y + z) / 2
        walls = [(low, x, z), (low + x, y, z), (low + x + y, -x, z), (low + y, -y, z)]
        return np.array([*walls, (low, y, x), (low + z, x, y)])

    @property
    def _patch_maps(self) -> list[PatchMap]:
        """The six faces. The bottom and the top cannot stretch, since their sides meet the walls' first axes."""
        *walls, bottom, top = super()._patch_maps
        return [*walls, bottom._replace(stretches=False), top._replace(stretches=False)]

    def _crease_distance(self, coordinates: Array) -> Array:
        depths = np.array([self.a, self.b, self.c]) / 2 - np.abs(coordinates[:, _PLACE])
        return np.sort(depths, axis=1)[:, 1]  # the least is that to the point's own face


@dataclass(frozen=True)
class Wedge(_Faceted):
    """A roof of two rectangles that meet at ``angle`` degrees along the y axis, and fall away from it.

    Each is ``width`` from ridge to eaves, and ``length`` long. At 180 degrees they make a flat patch in z = 0.
    """

    angle: float = 90
    width: float = 1
    length: float = 2

    def __post_init__(self) -> None:
        checks.positive(self.width, "width")
        checks.positive(self.length, "length")
        if checks.positive(self.angle, "angle") > 180:
            raise InputError(f"a wedge's angle is in degrees, up to 180; got {self.angle}")

    @property
    def _slope(self) -> tuple[float, float]:
        """The cosine and the sine of each face's angle with the horizontal."""
        pitch = math.radians(180 - self.angle) / 2
        return math.cos(pitch), math.sin(pitch)

    @cached_property
    def _rectangles(self) -> Array:
        run, fall = self.width * np.array(self._slope)
        ridge = np.array([0, self.length, 0])
        return np.array([(-ridge / 2, ridge, [-run, 0, -fall]), (ridge / 2, -ridge, [run, 0, -fall])])

    @property
    def _boundary(self) -> sympy.Expr:
        x, y, z = self.symbols
        return (exact(self.width) ** 2 - x**2 - z**2) * (exact(self.length) ** 2 / 4 - y**2)

    def _unfold(self, coordinates: Array) -> Array:
        return np.column_stack([coordinates[:, 0] / self._slope[0], coordinates[:, 1]])

    def _axes(self, coordinates: Array) -> Array:
        """Give the images of the unfolded plane's axes, (n, 2, 3)."""
        along = np.broadcast_to([0.0, 1.0, 0.0], (len(coordinates), 3))
        return np.stack([np.cross(along, coordinates[:, _NORMAL]), along], axis=1)

    def _log(self, base: Array, points: Array) -> Array:
        steps = self._unfold(points) - self._unfold(base)
        return np.asarray((steps[:, None] @ self._axes(base))[:, 0])

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        across, along = (self._unfold(base) + np.vecdot(self._axes(base), tangent_vectors[:, None])).T
        sign = np.where(across < 0, -1, 1)
        square = np.column_stack([0.5 - sign * along / self.length, np.abs(across) / self.width])
        return self._on_face((sign + 1) // 2, square)

    def _boundary_distance(self, coordinates: Array) -> Array:
        return np.asarray(np.min([self.width, self.length / 2] - np.abs(self._unfold(coordinates)), axis=1))

    def _crease_distance(self, coordinates: Array) -> Array:
        if self.angle == 180:
            return super()._crease_distance(coordinates)
        return np.abs(self._unfold(coordinates)[:, 0])
