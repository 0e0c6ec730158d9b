"""The Stiefel manifolds, whose points are orthonormal frames."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from scipy import linalg

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Curvature, Homogeneous, cross
from beltrami.manifolds.shapes import representations
from beltrami.manifolds.shapes.frames import Frames
from beltrami.manifolds.shapes.representations import Weight
from beltrami.manifolds.shapes.rotations import SpecialOrthogonal
from beltrami.manifolds.shapes.sphere import Sphere

MAX_N = 8  # the symbolic calculus has up to n⁴ entries


@dataclass(frozen=True)
class Stiefel(Frames):
    """St(n, p): the n × p matrices X with orthonormal columns. Uniform means invariant under rotations.

    A tangent vector is V = XA + B, where the skew matrix A turns the frame within its span, and B tilts the span.

    Args:
        scale: A factor on every point, and so on every length.
        metric: Under "euclidean", ‖V‖² = ‖A‖² + ‖B‖², and a point is X, row after row. Under "canonical", which is
            geomstats's, ‖V‖² = ‖A‖²/2 + ‖B‖². A point is then X/√2 followed by XXᵀ/2, since that embedding induces
            it. For p = 1 both are the sphere.
    """

    n: int = 3
    p: int = 2
    scale: float = 1
    metric: str = "euclidean"

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", checks.integer(self.n, "n", at_least=2, at_most=MAX_N))
        if self.p == self.n:
            raise InputError(f"the frames with p = n fall into two copies of SpecialOrthogonal({self.n})")
        object.__setattr__(self, "p", checks.integer(self.p, "p", at_most=self.n - 1))
        checks.positive(self.scale, "scale")
        checks.choice(self.metric, "metric", ("euclidean", "canonical"))

    @property
    def _is_canonical(self) -> bool:
        return self.metric == "canonical" and self.p > 1

    @property
    def _turn(self) -> int:
        """The squared length of a unit turn within the span, over that of a unit tilt."""
        return 1 if self._is_canonical else 2

    @property
    def ambient_dim(self) -> int:
        return self.n * self.p + self.n**2 * self._is_canonical

    @property
    def _shape(self) -> tuple[int, int]:
        return self.n, self.p

    @cached_property
    def _entry_scale(self) -> sympy.Expr:
        return exact(self.scale) * sympy.sqrt(sympy.Rational(self._turn, 2))

    @property
    def _volume_ratio(self) -> float:
        return math.pow(self._turn, math.comb(self.p, 2) / 2) * self.scale**self.dim

    @cached_property
    def calculus(self) -> Calculus:
        """The calculus in the frame's entries.

        Partial derivatives Z give the gradient Z - X(XᵀZ + ZᵀX)/2, or Z - XZᵀX under the canonical metric.
        """
        X, coordinates = self._matrix, self.symbols[: self.n * self.p]
        position = list(coordinates)
        if self._is_canonical:
            position += list(exact(self.scale) * X * X.T / 2)
        lift = []
        for k in range(len(coordinates)):
            Z = sympy.Matrix(self.n, self.p, sympy.eye(len(coordinates))[k, :])
            if self._is_canonical:
                V = (Z - X * Z.T * X) / 2
                # The span moves by the tilt alone.
                tilt = (Z - X * X.T * Z) * X.T / (2 * sympy.sqrt(2))
                lift.append([*V, *(tilt + tilt.T)])
            else:
                lift.append(list(Z - X * (X.T * Z + Z.T * X) / 2))
        return Calculus(coordinates, sympy.Matrix(position), sympy.Matrix(lift).T.expand())

    def _embed(self, coordinates: Array) -> Array:
        if not self._is_canonical:
            return coordinates
        X = self._matrices(coordinates)
        return np.hstack([coordinates, self.scale / 2 * (X @ X.mT).reshape(-1, self.n**2)])

    def _invert(self, points: Array) -> tuple[Array, Array]:
        X, coordinates = self._matrices(points), points[:, : self.n * self.p]
        skew = self.scale * np.abs(X.mT @ X - np.eye(self.p)).max(axis=(1, 2))
        return coordinates, skew + np.abs(self._embed(coordinates) - points).max(axis=1)

    @cached_property
    def _curvature(self) -> Curvature:
        """The curvature, from the eigenvalues of X and XXᵀ, and O'Neill's formula for the bundle of frames."""
        n, p, turns, tilts = self.n, self.p, math.comb(self.p, 2), self.p * (self.n - self.p)
        if self._is_canonical:
            trace_length = math.sqrt((n - 1) ** 2 * p / 2 + n * tilts)
        else:
            trace_length = (n - (p + 1) / 2) * math.sqrt(p)
        scalar = (n - 2) * tilts + turns * (p - 2) / (2 * self._turn) - self._turn * turns * (n - p) / 2
        return Homogeneous(self.dim, trace_length / self.scale, scalar / self.scale**2)

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        """A rotation of space at a steady rate, and under the Euclidean metric one of the frame's columns too."""
        X, V = self._matrices(base), self._matrices(tangent_vectors)
        A = X.mT @ V
        spin = V @ X.mT - X @ V.mT
        if self._is_canonical:
            return self._entries(linalg.expm(spin - X @ A @ X.mT) @ X)
        return self._entries(linalg.expm(spin) @ X @ linalg.expm(-A))

    def _log(self, base: Array, points: Array) -> Array:
        """The logarithm, where the manifold is a sphere or a group of rotations."""
        if self.p == 1:
            return Sphere(self.dim, self.scale)._log(base, points)
        if not self._is_canonical or self.p < self.n - 1:
            raise NotKnownError(f"the shortest geodesics on {self} have no closed form, though exp has one")
        X = self._matrices(base)
        rotations = SpecialOrthogonal(self.n)
        ends = (rotations._entries(_completed(frames)) for frames in (X, self._matrices(points)))
        V = rotations._matrices(rotations._log(*ends))[:, :, 1:]
        span = self.scale / 2 * (V @ X.mT + X @ V.mT)
        return np.hstack([self._entries(V), span.reshape(-1, self.n**2)])

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        """The eigenpairs. Each space has a weight (a, b) under O(n), and a frequency m under turns within the span."""
        if self.p == 1:
            return Sphere(self.dim, self.scale)._eigenpairs()
        if self.p > 2:
            raise NotKnownError(f"the spectrum of {self} is offered only for p = 1 and 2")
        return (
            (value / self.scale**2, function)
            for value, label in representations.ascending(self._level)
            for function in self._eigenspace(*label)
        )

    def _level(self, a: int) -> Iterator[tuple[float, Weight]]:
        for b in range(1 + (a if self.n > 3 else min(a, 1))):
            for m in range(a - b, -1, -2):
                yield representations.casimir((a, b), self.n) - m**2 * (1 - 1 / self._turn), (a, b, m)

    def _eigenspace(self, a: int, b: int, m: int) -> Iterator[sympy.Expr]:
        X = sympy.Matrix(self.n, 2, self.calculus.coordinates)
        Z = (representations.isotropic(self.n) * X)[:2, :]
        member = Z.det() ** b * (Z[0] + sympy.I * Z[1]) ** m * (Z[0] ** 2 + Z[1] ** 2) ** ((a - b - m) // 2)
        velocities, images = (
            [left * X for left in matrices(self.n)] + [X * right for right in matrices(2)]
            for matrices in (representations.generators, representations.mirrors)
        )
        return representations.orthogonal_basis(member, X, velocities, images)


def _completed(frames: Array) -> Array:
    """Put before n - 1 orthonormal columns the one that makes a rotation of them."""
    return np.concatenate([cross(frames.mT)[:, :, None], frames], axis=2)
