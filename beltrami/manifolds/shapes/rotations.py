"""The groups of rotations."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from scipy import linalg

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Curvature, Homogeneous
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.sphere import Sphere, harmonics
from beltrami.manifolds.unit_cube import charts, quadrature
from beltrami.manifolds.unit_cube.charts import Chart


@dataclass(frozen=True)
class SpecialOrthogonal(Manifold):
    """SO(n): rotation matrices times ``scale``, row after row in R^(n²). Uniform means Haar's measure.

    Distances are Frobenius's, so a turn by θ lies √2 θ · scale from the identity.
    """

    n: int = 3
    scale: float = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", checks.integer(self.n, "n", at_least=2, at_most=6))
        checks.positive(self.scale, "scale")

    @property
    def dim(self) -> int:
        return self.n * (self.n - 1) // 2

    @property
    def ambient_dim(self) -> int:
        return self.n**2

    @property
    def volume(self) -> float:
        return math.prod(sphere.volume for sphere in self._spheres) * (math.sqrt(2) * self.scale) ** self.dim

    @property
    def _spheres(self) -> list[Sphere]:
        return [Sphere(k) for k in range(1, self.n)]

    @cached_property
    def _matrix(self) -> sympy.Matrix:
        return sympy.Matrix(self.n, self.n, self.symbols) / exact(self.scale)

    @cached_property
    def calculus(self) -> Calculus:
        """The calculus in the matrix's entries. The tangential part of X at R is (X - R Xᵀ R)/2."""
        R, pairs = self._matrix, list(itertools.product(range(self.n), repeat=2))
        swap = sympy.Matrix([[R[i, b] * R[a, j] for a, b in pairs] for i, j in pairs])
        return Calculus(self.symbols, sympy.Matrix(self.symbols), (sympy.eye(self.n**2) - swap) / 2)

    def _from_cube(self, cube: Array) -> Array:
        parts = np.split(cube, np.cumsum(range(1, self.n - 1)), axis=1)
        return self._assemble(
            [sphere._from_cube(part) for sphere, part in zip(self._spheres, parts, strict=True)]
        )

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        return self._assemble([sphere._propose(count, rng) for sphere in self._spheres])

    @cached_property
    def _box_chart(self) -> Chart | None:
        """The chart of Euler's angles. Above SO(3) there is none, since its formulas are too long to be of use."""
        if self.n > 3:
            return None
        angles = charts.parameters(self.dim)
        matrix = sympy.rot_axis3(angles[0])
        ranges = [charts.TURN]
        element = (sympy.sqrt(2) * exact(self.scale)) ** self.dim
        if self.n == 3:
            matrix *= sympy.rot_axis1(angles[1]) * sympy.rot_axis3(angles[2])
            ranges += [charts.HALF_TURN, charts.TURN]
            element *= sympy.sin(angles[1])
        return Chart(ranges, list(exact(self.scale) * matrix[: self.n, : self.n]), element)

    @cached_property
    def _curvature(self) -> Curvature:
        """The constant curvature of the bi-invariant metric, under which ΔR = -(n - 1)R/2."""
        trace_length = (self.n - 1) * math.sqrt(self.n) / (2 * self.scale)
        return Homogeneous(self.dim, trace_length, self.dim * (self.n - 2) / (4 * self.scale**2))

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        nodes, weights = quadrature.product(*(sphere._quadrature(order) for sphere in self._spheres))
        return self._assemble(
            np.split(nodes, np.cumsum(range(2, self.n)), axis=1)
        ), weights * self.volume / weights.sum()

    def _assemble(self, columns: list[Array]) -> Array:
        """Build rotations from a point on each of the spheres S¹ to Sⁿ⁻¹.

        A rotation of R^k is one of R^(k-1), and then one that takes the last axis to a point of the sphere.
        """
        R = np.ones((len(columns[0]), 1, 1))
        for target in columns:
            R = np.pad(R, [(0, 0), (0, 1), (0, 1)])
            R[:, -1, -1], R[:, :, 0] = 1, -R[:, :, 0]  # a reflection, which the one below makes up for
            axis, across = np.zeros_like(target), np.linalg.norm(target[:, :-1], axis=1, keepdims=True)
            half = np.arctan2(across, target[:, -1:]) / 2
            direction = np.where(
                across > 0, target[:, :-1] / np.maximum(across, 1e-300), np.eye(target.shape[1] - 1)[0]
            )
            axis[:, :-1], axis[:, -1:] = np.cos(half) * direction, -np.sin(half)
            R -= 2 * axis[:, :, None] * (axis[:, None] @ R)
        return self.scale * R.reshape(len(R), -1)

    def _rotations(self, points: Array) -> Array:
        return points.reshape(-1, self.n, self.n) / self.scale

    def _invert(self, points: Array) -> tuple[Array, Array]:
        R = self._rotations(points)
        return points, self.scale * (
            np.abs(R.mT @ R - np.eye(self.n)).max(axis=(1, 2)) + (np.linalg.det(R) < 0)
        )

    def _log(self, base: Array, points: Array) -> Array:
        """The matrix logarithm, from the planes of the rotation.

        Its symmetric part has those planes as eigenspaces, and its skew part turns them by sin θ.
        """
        turn = self._rotations(base).mT @ self._rotations(points)
        cosines, axes = np.linalg.eigh((turn + turn.mT) / 2)
        turned = (turn - turn.mT) / 2 @ axes
        sines = np.linalg.norm(turned, axis=1)
        # A half turn: either way is shortest.
        rows, first = np.nonzero(((cosines < 0) & (sines < 1e-9))[:, ::2])
        turned[rows, :, 2 * first], turned[rows, :, 2 * first + 1] = (
            axes[rows, :, 2 * first + 1],
            -axes[rows, :, 2 * first],
        )
        factors = np.arctan2(sines, cosines) / np.maximum(np.linalg.norm(turned, axis=1), 1e-300)
        return np.asarray(self.scale * self._rotations(base) @ (turned * factors[:, None]) @ axes.mT).reshape(
            base.shape
        )

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        R = self._rotations(base)
        return np.asarray(self.scale * R @ linalg.expm(R.mT @ self._rotations(tangent_vectors))).reshape(
            base.shape
        )

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        """The eigenpairs, whose functions are the entries of the matrices by which rotations act on harmonics."""
        if self.n > 3:
            raise NotKnownError(f"the spectrum of {self} is offered only for n = 2 and 3")
        v = sympy.symbols(f"_v:{self.n}", real=True)
        turn = dict(zip(v, self._matrix * sympy.Matrix(v), strict=True))
        for degree in itertools.count():
            basis = list(harmonics(v, degree))
            for first, second in itertools.product(basis, basis[:1] if self.n == 2 else basis):
                turned = sympy.Poly(first.xreplace(turn), *v)
                terms = sympy.Poly(second, *v).terms()
                entry = sum(
                    c * math.prod(map(math.factorial, k)) * turned.coeff_monomial(k) for k, c in terms
                )
                yield degree * (degree + self.n - 2) / (2 * self.scale**2), entry
