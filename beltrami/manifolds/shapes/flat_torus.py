"""Flat tori of any dimension."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from numpy.typing import NDArray

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami.manifolds.curvature import Curvature, Homogeneous
from beltrami.manifolds.manifold import MAX_DIM, Manifold
from beltrami.manifolds.unit_cube import charts, quadrature
from beltrami.manifolds.unit_cube.charts import Chart


@dataclass(frozen=True)
class FlatTorus(Manifold):
    """The product of ``dim`` unit circles, as (cos a₁, sin a₁, cos a₂, sin a₂, ...) in R^(2 dim)."""

    dim: int = 2

    def __post_init__(self) -> None:
        object.__setattr__(self, "dim", checks.integer(self.dim, "dim", at_most=MAX_DIM))

    @property
    def ambient_dim(self) -> int:
        return 2 * self.dim

    @property
    def volume(self) -> float:
        return (2 * math.pi) ** self.dim

    @property
    def _circles(self) -> list[tuple[sympy.Symbol, sympy.Symbol]]:
        return list(zip(self.symbols[::2], self.symbols[1::2], strict=True))

    def _equations(self) -> list[sympy.Expr]:
        return [(cosine**2 + sine**2 - 1) / 2 for cosine, sine in self._circles]

    def _from_cube(self, cube: Array) -> Array:
        return _as_real(np.exp(2j * np.pi * cube))

    @cached_property
    def _box_chart(self) -> Chart:
        return charts.product([charts.sphere(1, sympy.S.One)] * self.dim)

    @cached_property
    def _curvature(self) -> Curvature:
        return Homogeneous(self.dim, math.sqrt(self.dim))

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        nodes, weights = quadrature.product(*[quadrature.angles(order)] * self.dim)
        return _as_real(np.exp(1j * nodes)), weights

    def _log(self, base: Array, points: Array) -> Array:
        start = _as_complex(base)
        return _as_real(1j * start * np.angle(_as_complex(points) / start))

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        start = _as_complex(base)
        return _as_real(start * np.exp(1j * (_as_complex(tangent_vectors) / start).imag))

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        for eigenvalue in itertools.count():
            for frequencies in _sums_of_squares(eigenvalue, self.dim):
                waves = [
                    sympy.expand((cosine + sympy.I * sine) ** k).as_real_imag()
                    for (cosine, sine), k in zip(self._circles, frequencies, strict=True)
                    if k
                ]
                yield from ((float(eigenvalue), sympy.Mul(*factors)) for factors in itertools.product(*waves))


def _sums_of_squares(total: int, terms: int) -> Iterator[tuple[int, ...]]:
    if terms == 0:
        yield from [()] * (total == 0)
        return
    for k in range(math.isqrt(total), -1, -1):
        yield from ((k, *rest) for rest in _sums_of_squares(total - k * k, terms - 1))


def _as_complex(points: Array) -> NDArray[np.complex128]:
    return np.ascontiguousarray(points).view(np.complex128)


def _as_real(numbers: NDArray[np.complex128]) -> Array:
    return np.ascontiguousarray(numbers).view(np.float64)
