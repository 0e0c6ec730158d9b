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
from beltrami.manifolds.shapes.frames import Frames
from beltrami.manifolds.shapes.sphere import harmonics


@dataclass(frozen=True)
class SpecialOrthogonal(Frames):
    """SO(n): rotation matrices times ``scale``, row after row in R^(n²). Uniform means Haar's measure.

    Distances are Frobenius's, so a turn by θ lies √2 θ · scale from the identity.
    """

    n: int = 3
    scale: float = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", checks.integer(self.n, "n", at_least=2, at_most=6))
        checks.positive(self.scale, "scale")

    @property
    def ambient_dim(self) -> int:
        return self.n**2

    @property
    def _shape(self) -> tuple[int, int]:
        return self.n, self.n

    @cached_property
    def _entry_scale(self) -> sympy.Expr:
        return exact(self.scale)

    @property
    def _volume_ratio(self) -> float:
        return (math.sqrt(2) * self.scale) ** self.dim

    @cached_property
    def calculus(self) -> Calculus:
        """The calculus in the matrix's entries. The tangential part of X at R is (X - R Xᵀ R)/2."""
        R, pairs = self._matrix, list(itertools.product(range(self.n), repeat=2))
        swap = sympy.Matrix([[R[i, b] * R[a, j] for a, b in pairs] for i, j in pairs])
        return Calculus(self.symbols, sympy.Matrix(self.symbols), (sympy.eye(self.n**2) - swap) / 2)

    @cached_property
    def _curvature(self) -> Curvature:
        """The constant curvature of the bi-invariant metric, under which ΔR = -(n - 1)R/2."""
        trace_length = (self.n - 1) * math.sqrt(self.n) / (2 * self.scale)
        return Homogeneous(self.dim, trace_length, self.dim * (self.n - 2) / (4 * self.scale**2))

    def _invert(self, points: Array) -> tuple[Array, Array]:
        R = self._matrices(points)
        return points, self.scale * (
            np.abs(R.mT @ R - np.eye(self.n)).max(axis=(1, 2)) + (np.linalg.det(R) < 0)
        )

    def _log(self, base: Array, points: Array) -> Array:
        """The matrix logarithm, from the planes of the rotation.

        Its symmetric part has those planes as eigenspaces, and its skew part turns them by sin θ.
        """
        turn = self._matrices(base).mT @ self._matrices(points)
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
        return self._entries(self._matrices(base) @ (turned * factors[:, None]) @ axes.mT)

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        R = self._matrices(base)
        return self._entries(R @ linalg.expm(R.mT @ self._matrices(tangent_vectors)))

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
