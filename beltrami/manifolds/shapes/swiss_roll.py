"""The Swiss roll: a rectangle, rolled up."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.shapes.flat import Interval
from beltrami.manifolds.shapes.parametrized import Parametrized
from beltrami.manifolds.shapes.product import Product


class SwissRoll(Parametrized):
    """The Swiss roll of scikit-learn: (u cos u, v, u sin u), for u from 3π/2 to 9π/2 and v from 0 to ``height``."""

    def __init__(self, height: float = 21) -> None:
        ranges = {"u": ("3*pi/2", "9*pi/2"), "v": (0, exact(checks.positive(height, "height")))}
        super().__init__(["u*cos(u)", "v", "u*sin(u)"], ranges, f"SwissRoll(height={height})")

    def _check(self) -> None:
        """Skip the search for faults, since this parametrisation has none."""

    @property
    def _stretch(self) -> sympy.Expr:
        return sympy.S.One

    @cached_property
    def _unrolled_box(self) -> Array:
        return self._unroll(self._box)

    def _unroll(self, coordinates: Array) -> Array:
        return np.column_stack([_arc(coordinates[:, 0], np.asinh), coordinates[:, 1]])

    def _roll(self, flat: Array) -> Array:
        angle = np.sqrt(2 * np.abs(flat[:, 0]))
        for _ in range(6):  # Newton's method, from a start that is off by a few percent
            angle -= (_arc(angle, np.asinh) - flat[:, 0]) / np.hypot(1, angle)
        return np.column_stack([angle, flat[:, 1]])

    def _from_cube(self, cube: Array) -> Array:
        return self._roll(self._unrolled_box[0] + cube * np.diff(self._unrolled_box, axis=0))

    def _boundary_distance(self, coordinates: Array) -> Array:
        low, high = self._unrolled_box
        flat = self._unroll(coordinates)
        return np.asarray(np.minimum(flat - low, high - flat).min(axis=1))

    def _axes(self, coordinates: Array) -> Array:
        frames = self._chart(coordinates)[1]
        return np.asarray(frames / np.linalg.norm(frames, axis=1, keepdims=True))

    def _log(self, base: Array, points: Array) -> Array:
        return np.asarray(
            np.einsum("nia,na->ni", self._axes(base), self._unroll(points) - self._unroll(base))
        )

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        return self._roll(self._unroll(base) + np.einsum("nia,ni->na", self._axes(base), tangent_vectors))

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return self._rolled_up("neumann")

    def _dirichlet_eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return self._rolled_up("dirichlet")

    def _rolled_up(self, boundary: str) -> Iterator[tuple[float, sympy.Expr]]:
        (u, v), (low, high) = self.calculus.coordinates, self._unrolled_box
        rectangle = Product(*map(Interval, high - low))
        flat = dict(
            zip(rectangle.calculus.coordinates, (_arc(u, sympy.asinh) - exact(low[0]), v), strict=True)
        )
        pairs = rectangle._dirichlet_eigenpairs() if boundary == "dirichlet" else rectangle._eigenpairs()
        return ((value, f.xreplace(flat)) for value, f in pairs)


def _arc(angle: Any, asinh: Any) -> Any:
    """The length of the spiral from its centre."""
    return (angle * (1 + angle**2) ** 0.5 + asinh(angle)) / 2
