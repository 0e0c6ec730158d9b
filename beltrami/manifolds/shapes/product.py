"""Products of manifolds."""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from scipy import linalg

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Curvature
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.geomstats_spaces import factors_of, is_space
from beltrami.manifolds.shapes.gluing import SEAM_POINTS
from beltrami.manifolds.unit_cube import charts, quadrature
from beltrami.manifolds.unit_cube.charts import Chart


@dataclass(frozen=True, init=False, repr=False)
class Product(Manifold):
    """The product of manifolds, whose ambient coordinates follow each other.

    ``Product(Circle(), Interval())`` is a cylinder.
    """

    factors: tuple[Manifold, ...]

    def __init__(self, *factors: Manifold) -> None:
        factors = tuple(part for factor in factors for part in _native(factor))
        if not factors or not all(isinstance(factor, Manifold) for factor in factors):
            raise InputError("a product takes manifolds, as in Product(Sphere(), Circle())")
        self.__dict__["factors"] = factors

    @property
    def dim(self) -> int:
        return sum(factor.dim for factor in self.factors)

    @property
    def ambient_dim(self) -> int:
        return sum(factor.ambient_dim for factor in self.factors)

    @property
    def volume(self) -> float:
        return math.prod(factor.volume for factor in self.factors)

    @cached_property
    def _parts(self) -> list[Calculus]:
        return [
            factor.calculus.renamed(
                [sympy.Symbol(f"{u}_{k}", real=True) for u in factor.calculus.coordinates]
            )
            for k, factor in enumerate(self.factors, start=1)
        ]

    @cached_property
    def calculus(self) -> Calculus:
        coordinates = tuple(u for part in self._parts for u in part.coordinates)
        position = sympy.Matrix.vstack(*(part.position for part in self._parts))
        axes = linalg.block_diag(*(part.placed(np.eye(len(part.position))) for part in self._parts))
        lift = sympy.diag(*(part.lift for part in self._parts))
        return Calculus(
            coordinates, position, lift, axes if any(p.axes is not None for p in self._parts) else None
        )

    def _product(self, expressions: Iterable[sympy.Expr | None]) -> sympy.Expr:
        """The product of one expression on each factor, in this manifold's coordinates."""
        return sympy.Mul(
            *(
                expression.xreplace(dict(zip(factor.calculus.coordinates, part.coordinates, strict=True)))
                for expression, factor, part in zip(expressions, self.factors, self._parts, strict=True)
                if expression is not None
            )
        )

    @property
    def _stretch(self) -> sympy.Expr:
        return self._product(factor._stretch for factor in self.factors)

    @property
    def _boundary(self) -> sympy.Expr | None:
        boundary = self._product(factor._boundary for factor in self.factors)
        return None if boundary == 1 else boundary

    def _split(self, array: Array, by: str = "coordinates") -> Iterator[tuple[Manifold, Array]]:
        widths = [
            len(f.calculus.coordinates) if by == "coordinates" else getattr(f, by) for f in self.factors
        ]
        return zip(self.factors, np.split(array, np.cumsum(widths[:-1], dtype=int), axis=1), strict=True)

    def _from_cube(self, cube: Array) -> Array:
        return np.hstack([factor._from_cube(part) for factor, part in self._split(cube, "dim")])

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        return np.hstack([factor._propose(count, rng) for factor in self.factors])

    def _embed(self, coordinates: Array) -> Array:
        return np.hstack([factor._embed(part) for factor, part in self._split(coordinates)])

    def _invert(self, points: Array) -> tuple[Array, Array]:
        coordinates, misses = zip(
            *(f._invert(part) for f, part in self._split(points, "ambient_dim")), strict=True
        )
        return np.hstack(coordinates), np.max(misses, axis=0)

    @cached_property
    def _box_chart(self) -> Chart | None:
        known = [factor._box_chart for factor in self.factors if factor._box_chart is not None]
        return charts.product(known) if len(known) == len(self.factors) else None

    @cached_property
    def _seams(self) -> Array:
        """The seams of each factor, at random points of the others."""
        rng = np.random.default_rng(0)
        pairs = []
        start = 0
        for factor in self.factors:
            own = factor._seams
            if 0 < len(own) < SEAM_POINTS:  # a curve's seam is one point
                own = np.resize(own, (SEAM_POINTS, 2, factor.dim))
            both = np.repeat(rng.random((len(own), 1, self.dim)), 2, axis=1)
            both[:, :, start : start + factor.dim] = own
            pairs.append(both)
            start += factor.dim
        return np.concatenate(pairs)

    @cached_property
    def _curvature(self) -> Curvature:
        return _OfFactors(self)

    @property
    def is_orientable(self) -> bool:
        return all(factor.is_orientable for factor in self.factors)

    def _off_poles(self, coordinates: Array) -> Array:
        return np.hstack([factor._off_poles(part) for factor, part in self._split(coordinates)])

    def _boundary_distance(self, coordinates: Array) -> Array:
        return np.asarray(
            np.min([f._boundary_distance(part) for f, part in self._split(coordinates)], axis=0)
        )

    def _crease_distance(self, coordinates: Array) -> Array:
        return np.asarray(np.min([f._crease_distance(part) for f, part in self._split(coordinates)], axis=0))

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        return quadrature.product(*(factor._quadrature(order) for factor in self.factors))

    def _log(self, base: Array, points: Array) -> Array:
        return np.hstack(
            [f._log(a, b) for (f, a), (_, b) in zip(self._split(base), self._split(points), strict=True)]
        )

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        pairs = zip(self._split(base), self._split(tangent_vectors, "ambient_dim"), strict=True)
        return np.hstack([factor._exp(start, vectors) for (factor, start), (_, vectors) in pairs])

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return self._sums([factor._eigenpairs() for factor in self.factors])

    def _dirichlet_eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        return self._sums([factor._dirichlet_eigenpairs() for factor in self.factors])

    def _sums(self, sources: list[Iterator[tuple[float, sympy.Expr]]]) -> Iterator[tuple[float, sympy.Expr]]:
        """The eigenpairs of the product, ascending: the factors' eigenvalues add, and their functions multiply.

        Each choice of one pair from every factor opens up those that go one further in some factor.
        """
        known = [[next(source)] for source in sources]
        queue = [(sum(pairs[0][0] for pairs in known), (0,) * len(sources))]
        while True:
            value, choice = heapq.heappop(queue)
            yield value, self._product(pairs[k][1] for pairs, k in zip(known, choice, strict=True))
            for axis in range(max([a for a, k in enumerate(choice) if k], default=0), len(choice)):
                further = (*choice[:axis], choice[axis] + 1, *choice[axis + 1 :])
                if further[axis] == len(known[axis]):
                    known[axis].append(next(sources[axis]))
                heapq.heappush(
                    queue, (sum(pairs[k][0] for pairs, k in zip(known, further, strict=True)), further)
                )

    def __repr__(self) -> str:
        return f"Product({', '.join(map(repr, self.factors))})"


def _native(factor: Manifold) -> list[Manifold]:
    """Give the factors of a geomstats space, or else the factor itself."""
    return [part.manifold for part in factors_of(factor)] if is_space(factor) else [factor]


class _OfFactors(Curvature):
    """The curvature of a product, whose factors bend in orthogonal spaces.

    In a hypersurface, all of them but one fill their own space.
    """

    def __init__(self, manifold: Product) -> None:
        self._split = manifold._split

    def normals(self, coordinates: Array) -> Array:
        parts = [
            factor._curvature.normals(part)
            if factor.ambient_dim > factor.dim
            else np.zeros((len(part), factor.dim))
            for factor, part in self._split(coordinates)
        ]
        return np.hstack(parts)

    def principal(self, coordinates: Array) -> Array:
        parts = [
            factor._curvature.principal(part)
            if factor.ambient_dim > factor.dim
            else np.zeros((len(part), factor.dim))
            for factor, part in self._split(coordinates)
        ]
        return np.sort(np.hstack(parts), axis=1)

    def trace_length(self, coordinates: Array) -> Array:
        lengths = [factor._curvature.trace_length(part) for factor, part in self._split(coordinates)]
        return np.asarray(np.linalg.norm(lengths, axis=0))

    def scalar(self, coordinates: Array) -> Array:
        scalars = [factor._curvature.scalar(part) for factor, part in self._split(coordinates)]
        return np.asarray(np.sum(scalars, axis=0))
