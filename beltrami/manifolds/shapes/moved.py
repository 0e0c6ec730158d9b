"""A manifold in other units, and at another place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import sympy

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Curvature
from beltrami.manifolds.shapes.embedded import Embedded
from beltrami.manifolds.shapes.geomstats_bridge import as_manifold
from beltrami.manifolds.unit_cube.charts import Chart


@dataclass(frozen=True)
class Moved(Embedded):
    """The points ``scale * x + shift``, for x on ``base``. The shift is a vector, or one number for every axis.

    Formulas are in the new coordinates, or in those of the base as ``x_0``, ``y_0`` and so on. The truth is computed
    in the latter, so it loses no digits far from the origin.
    """

    ambient_dim: int = field(default=0, init=False, repr=False)
    seed: int = field(default=0, init=False, repr=False)
    scale: float = 1
    shift: float | Sequence[float] = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "ambient_dim", getattr(as_manifold(self.base), "ambient_dim", 0))
        super().__post_init__()
        checks.positive(self.scale, "scale")
        shift = checks.as_real(self.shift, "shift")
        if shift.shape not in ((), (self.ambient_dim,)) or not np.isfinite(shift).all():
            raise InputError(
                f"shift must be one finite number, or {self.ambient_dim} of them; got {self.shift}"
            )
        if shift.ndim:
            object.__setattr__(self, "shift", tuple(shift.tolist()))

    @property
    def volume(self) -> float:
        return self.base.volume * self.scale**self.dim

    @cached_property
    def axes(self) -> Array:
        return np.eye(self.ambient_dim)

    @cached_property
    def calculus(self) -> Calculus:
        inner = self.base.calculus.renamed(
            [sympy.Symbol(f"{u}_0", real=True) for u in self.base.calculus.coordinates]
        )
        lift = inner.lift if inner.axes is None else sympy.Matrix(inner.axes.T) * inner.lift
        shift = sympy.Matrix([exact(each) for each in np.broadcast_to(self.shift, self.ambient_dim)])
        scale = exact(self.scale)
        return Calculus(inner.coordinates, scale * inner.ambient_position + shift, lift / scale)

    @cached_property
    def _box_chart(self) -> Chart | None:
        chart = self.base._box_chart
        return chart and replace(chart, element=chart.element * exact(self.scale) ** self.dim)

    @cached_property
    def _curvature(self) -> Curvature:
        return _Scaled(self.base._curvature, self.scale)

    def require_curvature(self, quantity: str) -> None:
        self.base.require_curvature(quantity)

    def _boundary_distance(self, coordinates: Array) -> Array:
        return self.scale * self.base._boundary_distance(coordinates)

    def _crease_distance(self, coordinates: Array) -> Array:
        return self.scale * self.base._crease_distance(coordinates)

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        nodes, weights = self.base._quadrature(order)
        return nodes, weights * self.scale**self.dim

    def _embed(self, coordinates: Array) -> Array:
        return np.asarray(self.scale * self.base._embed(coordinates) + np.asarray(self.shift))

    def _invert(self, points: Array) -> tuple[Array, Array]:
        coordinates, misses = self.base._invert((points - np.asarray(self.shift)) / self.scale)
        return coordinates, self.scale * misses

    def _log(self, base: Array, points: Array) -> Array:
        return self.scale * self.base._log(base, points)

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        return self.base._exp(base, tangent_vectors / self.scale)

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return ((value / self.scale**2, f) for value, f in super()._eigenpairs())

    def _dirichlet_eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return ((value / self.scale**2, f) for value, f in super()._dirichlet_eigenpairs())


@dataclass(frozen=True)
class _Scaled(Curvature):
    """The curvature of a shape whose every length is multiplied by ``scale``."""

    base: Curvature
    scale: float

    def normals(self, coordinates: Array) -> Array:
        return self.base.normals(coordinates)

    def principal(self, coordinates: Array) -> Array:
        return self.base.principal(coordinates) / self.scale

    def trace_length(self, coordinates: Array) -> Array:
        return self.base.trace_length(coordinates) / self.scale

    def scalar(self, coordinates: Array) -> Array:
        return self.base.scalar(coordinates) / self.scale**2
