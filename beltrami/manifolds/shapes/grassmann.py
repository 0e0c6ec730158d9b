"""The Grassmann manifolds, whose points are subspaces."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from scipy import linalg, special

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Curvature, Homogeneous
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes import representations
from beltrami.manifolds.shapes.frames import MAX_CHART_DIM, reflected, turning
from beltrami.manifolds.shapes.representations import Weight
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.manifolds.shapes.stiefel import MAX_N
from beltrami.manifolds.unit_cube import charts, quadrature
from beltrami.manifolds.unit_cube.charts import Chart


@dataclass(frozen=True)
class Grassmann(Manifold):
    """Gr(n, p): the subspaces of dimension p in R^n, as orthogonal projectors P times ``scale``, row after row.

    Uniform means invariant under rotations. Distances are Frobenius's, as in geomstats, so two subspaces with
    the principal angles θ lie √2 ‖θ‖ · scale apart. ``Grassmann(3, 1)`` is the projective plane.
    """

    n: int = 3
    p: int = 1
    scale: float = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", checks.integer(self.n, "n", at_least=2, at_most=MAX_N))
        object.__setattr__(self, "p", checks.integer(self.p, "p", at_most=self.n - 1))
        checks.positive(self.scale, "scale")

    @property
    def dim(self) -> int:
        return self.p * (self.n - self.p)

    @property
    def ambient_dim(self) -> int:
        return self.n**2

    @property
    def volume(self) -> float:
        """The volume of the frames in R^n, over that of the frames in one subspace."""
        spheres = [2, *(Sphere(k).volume for k in range(1, self.n))]
        ratio = math.prod(spheres[-self.p :]) / math.prod(spheres[: self.p])
        return ratio * (math.sqrt(2) * self.scale) ** self.dim

    @property
    def is_orientable(self) -> bool:
        return self.n % 2 == 0

    @cached_property
    def calculus(self) -> Calculus:
        """The calculus in the entries of P. The tangential part of a symmetric Z is PZQ + QZP, with Q = I - P."""
        P = sympy.Matrix(self.n, self.n, self.symbols) / exact(self.scale)
        Q, pairs = sympy.eye(self.n) - P, list(itertools.product(range(self.n), repeat=2))

        def part(i: int, j: int, a: int, b: int) -> sympy.Expr:
            return (P[i, a] * Q[b, j] + Q[i, a] * P[b, j]) / 2

        lift = sympy.Matrix([[part(i, j, a, b) + part(i, j, b, a) for a, b in pairs] for i, j in pairs])
        return Calculus(self.symbols, sympy.Matrix(self.symbols), lift)

    @cached_property
    def _curvature(self) -> Curvature:
        """The constant curvature, under which ΔP = pI - nP."""
        scalar = (self.n - 2) * self.dim / 2
        return Homogeneous(self.dim, math.sqrt(self.n * self.dim) / self.scale, scalar / self.scale**2)

    def _matrices(self, points: Array) -> Array:
        return points.reshape(-1, self.n, self.n) / self.scale

    def _entries(self, matrices: Array) -> Array:
        return self.scale * matrices.reshape(-1, self.ambient_dim)

    def _invert(self, points: Array) -> tuple[Array, Array]:
        P = self._matrices(points)
        misses = np.abs(P @ P.mT - P).max(axis=(1, 2)) + np.abs(np.trace(P, axis1=1, axis2=2) - self.p)
        return points, self.scale * misses

    # A subspace holds one line that is nearest to the last axis. That line leans from the axis by an angle θ, towards
    # a unit vector u, and the rest of the subspace is a point of Gr(n - 2, p - 1) that is orthogonal to both. Under the
    # uniform law these three are independent, and cos² θ has the law Beta(p/2, (n - p)/2).

    @property
    def _steps(self) -> list[tuple[int, int]]:
        """The n and p of each Grassmann manifold in that recursion, from the smallest."""
        return [(self.n - 2 * k, self.p - k) for k in reversed(range(min(self.p, self.n - self.p)))]

    def _assemble(self, parts: Array) -> Array:
        """Build projectors from the θ and the u of each step, side by side. In the plane, θ alone gives the line."""
        n, p = self._steps[0]
        P = np.tile(np.eye(n - 2) * (p > 1), (len(parts), 1, 1))
        for n, _ in self._steps:
            lean, towards, parts = np.split(parts, [1, n if n > 2 else 1], axis=1)
            line = np.hstack([np.sin(lean), np.cos(lean)])
            P = np.pad(P, [(0, 0), (0, 2), (0, 2)])
            P[:, -2:, -2:] = line[:, :, None] * line[:, None]
            for side in (P, P.mT) if n > 2 else ():
                side[:, :-1] = reflected(side[:, :-1], towards)
        return self._entries(P)

    def _from_cube(self, cube: Array) -> Array:
        parts = []
        for n, p in self._steps:
            share, around, cube = np.split(cube, [1, n - 1], axis=1)
            if n == 2:
                parts.append(np.pi * share)
            else:
                parts.append(np.arccos(np.sqrt(special.betaincinv(p / 2, (n - p) / 2, share))))
                parts.append(Sphere(n - 2)._from_cube(around))
        return self._assemble(np.hstack(parts))

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        frames = np.linalg.qr(rng.standard_normal((count, self.n, self.p))).Q
        return self._entries(frames @ frames.mT)

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        rules = []
        for n, p in self._steps:
            if n == 2:
                doubled, weights = quadrature.angles(order)
                rules.append((doubled / 2, weights))
            else:
                cosines, weights = special.roots_jacobi(order, (n - p) / 2 - 1, p / 2 - 1)  # of 2θ
                rules += [(np.arccos(cosines)[:, None] / 2, weights), Sphere(n - 2)._quadrature(order)]
        nodes, weights = quadrature.product(*rules)
        return self._assemble(nodes), weights * self.volume / weights.sum()

    @cached_property
    def _box_chart(self) -> Chart | None:
        """The chart of each step's θ and the spherical coordinates of its u."""
        if self.dim > MAX_CHART_DIM:
            return None
        angles = iter(charts.parameters(self.dim))
        ranges: list[charts.Range] = []
        element = (sympy.sqrt(2) * exact(self.scale)) ** self.dim
        n, p = self._steps[0]
        P = sympy.eye(n - 2) * int(p > 1)
        for n, p in self._steps:
            lean, *around = (next(angles) for _ in range(n - 1))
            line = sympy.Matrix([sympy.sin(lean), sympy.cos(lean)])
            P = sympy.diag(P, line * line.T)
            element *= line[0] ** (n - p - 1) * line[1] ** (p - 1)
            ranges.append((0, np.pi / 2 if around else np.pi))
            if around:
                sphere, rotation = Sphere(n - 2)._box_chart, sympy.diag(turning(around), 1)
                P = rotation * P * rotation.T
                element *= sphere.element.xreplace(dict(zip(sphere.parameters, around, strict=True)))
                ranges += sphere.ranges
        return Chart(ranges, list(exact(self.scale) * P), element)

    def _log(self, base: Array, points: Array) -> Array:
        """Turn each principal vector of one subspace towards its partner in the other, by their principal angle."""
        start, end = (np.linalg.eigh(self._matrices(each))[1][:, :, -self.p :] for each in (base, points))
        left, cosines, right = np.linalg.svd(start.mT @ end)
        start = start @ left
        away = end @ right.mT - start * cosines[:, None]
        angles = np.arctan2(np.linalg.norm(away, axis=1), cosines)
        tilt = away / np.sinc(angles / np.pi)[:, None] @ start.mT
        return self._entries(tilt + tilt.mT)

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        P, V = self._matrices(base), self._matrices(tangent_vectors)
        rotation = linalg.expm(V @ P - P @ V)
        return self._entries(rotation @ P @ rotation.mT)

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        """The eigenpairs. Each weight of O(n) with at most min(p, n - p) parts, all even, has one eigenspace."""
        P = sympy.Matrix(self.n, self.n, lambda i, j: self.symbols[self.n * min(i, j) + max(i, j)])
        rows = representations.isotropic(self.n)
        form = (rows * P * rows.T).expand()
        velocities = [turn * P - P * turn for turn in representations.generators(self.n)]
        images = [mirror * P * mirror for mirror in representations.mirrors(self.n)]
        for value, weight in representations.ascending(self._level):
            powers = [(part - after) // 2 for part, after in itertools.pairwise([*weight, 0])]
            minors = (form[:k, :k].det("laplace") ** power for k, power in enumerate(powers, 1) if power)
            for function in representations.orthogonal_basis(sympy.Mul(*minors), P, velocities, images):
                yield value / self.scale**2, function

    def _level(self, k: int) -> Iterator[tuple[float, Weight]]:
        for rest in itertools.combinations_with_replacement(range(2 * k, -1, -2), len(self._steps) - 1):
            yield representations.casimir((2 * k, *rest), self.n) / 2, (2 * k, *rest)
