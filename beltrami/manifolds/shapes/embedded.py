"""A manifold placed in a larger space, with its geometry unchanged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import Formula
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Curvature, cross, upper_side
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.geomstats_bridge import as_manifold
from beltrami.manifolds.unit_cube.charts import Chart, PatchMap


@dataclass(frozen=True)
class Embedded(Manifold):
    """``base`` in a random subspace of R^ambient_dim, which ``seed`` fixes and ``axes`` spans.

    Formulas are in the new coordinates. ``function`` and ``density`` also take a function on the base.
    """

    base: Manifold
    ambient_dim: int
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "base", as_manifold(self.base))
        if not isinstance(self.base, Manifold):
            raise InputError(f"base must be a manifold; got {self.base!r}")
        width = checks.integer(self.ambient_dim, "ambient_dim", at_least=self.base.ambient_dim, at_most=2000)
        object.__setattr__(self, "ambient_dim", width)
        checks.integer(self.seed, "seed", at_least=0)

    @property
    def dim(self) -> int:
        return self.base.dim

    @property
    def volume(self) -> float:
        return self.base.volume

    @cached_property
    def axes(self) -> Array:
        """The images of the base's coordinate axes, as orthonormal rows."""
        noise = np.random.default_rng(self.seed).standard_normal((self.ambient_dim, self.base.ambient_dim))
        return np.ascontiguousarray(np.linalg.qr(noise)[0].T)

    @cached_property
    def calculus(self) -> Calculus:
        inner = self.base.calculus.renamed(
            [sympy.Symbol(f"{u}_0", real=True) for u in self.base.calculus.coordinates]
        )
        return replace(inner, axes=self.axes if inner.axes is None else inner.axes @ self.axes)

    def function(self, formula: Formula) -> Function[Manifold]:
        if isinstance(formula, Function) and formula.manifold == self.base:
            formula = self._adopt(formula.intrinsic)
        return super().function(formula)

    def _adopt(self, expression: sympy.Expr) -> sympy.Expr:
        return expression.xreplace(
            dict(zip(self.base.calculus.coordinates, self.calculus.coordinates, strict=True))
        )

    @property
    def _stretch(self) -> sympy.Expr:
        return self._adopt(self.base._stretch)

    @property
    def _boundary(self) -> sympy.Expr | None:
        return None if self.base._boundary is None else self._adopt(self.base._boundary)

    def _from_cube(self, cube: Array) -> Array:
        return self.base._from_cube(cube)

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        return self.base._propose(count, rng)

    def _grid(self, size: int) -> Array:
        return self.base._grid(size)

    @property
    def _patch_maps(self) -> list[PatchMap]:
        return self.base._patch_maps

    @cached_property
    def _box_chart(self) -> Chart | None:
        return self.base._box_chart

    @cached_property
    def _seams(self) -> Array:
        return self.base._seams

    @cached_property
    def _curvature(self) -> Curvature:
        return _Placed(self)

    @property
    def is_orientable(self) -> bool:
        return self.base.is_orientable

    def _off_poles(self, coordinates: Array) -> Array:
        return self.base._off_poles(coordinates)

    def _boundary_distance(self, coordinates: Array) -> Array:
        return self.base._boundary_distance(coordinates)

    def _crease_distance(self, coordinates: Array) -> Array:
        return self.base._crease_distance(coordinates)

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        return self.base._quadrature(order)

    def _embed(self, coordinates: Array) -> Array:
        return self.base._embed(coordinates) @ self.axes

    def _invert(self, points: Array) -> tuple[Array, Array]:
        coordinates, misses = self.base._invert(points @ self.axes.T)
        return coordinates, np.maximum(
            misses, np.linalg.norm(points - points @ self.axes.T @ self.axes, axis=1)
        )

    def _log(self, base: Array, points: Array) -> Array:
        return self.base._log(base, points) @ self.axes

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        return self.base._exp(base, tangent_vectors @ self.axes.T)

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return ((value, self._adopt(f)) for value, f in self.base._eigenpairs())

    def _dirichlet_eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return ((value, self._adopt(f)) for value, f in self.base._dirichlet_eigenpairs())


class _Placed(Curvature):
    """The curvature of the base, turned with it. A base that fills its own space becomes a flat piece."""

    def __init__(self, manifold: Embedded) -> None:
        self._base = manifold.base._curvature
        self._axes = manifold.axes
        self._dim = manifold.dim
        self._is_flat = manifold.base.ambient_dim == manifold.dim

    def normals(self, coordinates: Array) -> Array:
        if not self._is_flat:
            return self._base.normals(coordinates) @ self._axes
        normal = cross(self._axes[None])[0]
        return np.tile(upper_side(normal) * normal, (len(coordinates), 1))

    def principal(self, coordinates: Array) -> Array:
        if self._is_flat:
            return np.zeros((len(coordinates), self._dim))
        return self._base.principal(coordinates)

    def trace_length(self, coordinates: Array) -> Array:
        return self._base.trace_length(coordinates)

    def scalar(self, coordinates: Array) -> Array:
        return self._base.scalar(coordinates)
