"""The geometry of a manifold: what a new shape has to supply, and the normals, curvatures and geodesics that follow."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import sympy
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.formulas.parsing import coordinate_symbols
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Curvature, Homogeneous, LevelSet, in_blocks, without_rounding
from beltrami.manifolds.unit_cube import grids
from beltrami.manifolds.unit_cube.charts import Chart, PatchMap

Points: TypeAlias = ArrayLike  # (n, D): an array, or a Sample, whose points before any noise are then meant

_PROJECTOR_ENTRIES = 1 << 20  # held at once while tangents are found


class Submanifold(ABC):
    """The half of ``Manifold`` that takes and gives only arrays and SymPy expressions.

    A shape supplies ``dim``, ``ambient_dim``, ``_from_cube``, ``_quadrature``, and either ``_equations`` or its
    own ``calculus``. It overrides whatever else it knows. The private methods speak of points by the coordinates
    of that calculus, which by default are the ambient ones. They are hidden from users, and not from this package.
    """

    if TYPE_CHECKING:  # subclasses supply these as fields or as properties

        @property
        def dim(self) -> int: ...
        @property
        def ambient_dim(self) -> int: ...

    # What a shape supplies

    @abstractmethod
    def _from_cube(self, cube: Array) -> Array:
        """Maps (n, dim) points of the unit cube onto the manifold."""

    @abstractmethod
    def _quadrature(self, order: int) -> tuple[Array, Array]:
        """Nodes and weights of a rule with about ``order`` nodes along each dimension."""

    def _equations(self) -> list[sympy.Expr]:
        """Expressions in ``symbols`` that vanish on the manifold and have orthonormal gradients there."""
        return []

    @property
    def _stretch(self) -> sympy.Expr:
        """The factor by which ``_from_cube`` stretches volume, up to a constant."""
        return sympy.S.One

    @property
    def _boundary(self) -> sympy.Expr | None:
        """An expression that is positive inside and zero on the boundary. None on a closed manifold."""
        return None

    @cached_property
    def _box_chart(self) -> Chart | None:
        """A chart of the whole manifold. Without one, what is too steep for ``_quadrature`` is not integrated."""
        return None

    @cached_property
    def _seams(self) -> Array:
        """Pairs of points of the chart's unit cube, (n, 2, dim), whose coordinates differ but meet in space."""
        return np.empty((0, 2, self.dim))

    def _smooth_from_cube(self, cube: Array) -> Array:
        """Maps the unit cube onto the manifold by the chart, which is smooth at the poles, if there is one."""
        return self._from_cube(cube) if self._box_chart is None else self._box_chart.from_cube(cube)

    @property
    def _patch_maps(self) -> list[PatchMap]:
        """The pieces of a surface, on which scan lines and meshes are laid out."""
        return [PatchMap(self._smooth_from_cube)]

    def _grid(self, size: int) -> Array:
        """The coordinates of ``size`` points that are regular in the unit cube."""
        sides = grids.side_lengths(lambda cube: self._embed(self._from_cube(cube)), self.dim)
        return self._from_cube(grids.grid(size, sides))

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        """Independent points with the law of ``_from_cube``. A shape may know a quicker way to draw them."""
        return self._from_cube(rng.random((count, self.dim)))

    @property
    @abstractmethod
    def volume(self) -> float:
        """The length, area or volume. ``Manifold`` integrates it where a shape has no closed form."""

    def _embed(self, coordinates: Array) -> Array:
        """The points in space that have these coordinates, (n, D)."""
        return coordinates

    def _invert(self, points: Array) -> tuple[Array, Array]:
        """The coordinates of points, and about how far each is from the manifold."""
        return points, np.abs(self._residuals(points)).max(axis=1, initial=0)

    def _off_poles(self, coordinates: Array) -> Array:
        """Moves coordinates a hair's breadth off the places where they are singular."""
        return coordinates

    @cached_property
    def _curvature(self) -> Curvature:
        """The source of the normals and curvatures."""
        if self.ambient_dim == self.dim:
            return Homogeneous(self.dim)
        if equations := self._equations():
            return LevelSet(self, equations)
        raise NotKnownError(f"the normals and curvatures of {self} are not known: it gives no equations")

    def _boundary_distance(self, coordinates: Array) -> Array:
        """The geodesic distances to the boundary, (n,)."""
        if self._boundary is not None:
            raise NotKnownError(f"the distance to the boundary of {self} has no closed form")
        return np.full(len(coordinates), np.inf)

    def _crease_distance(self, coordinates: Array) -> Array:
        """The geodesic distances to the nearest crease or apex, (n,)."""
        return np.full(len(coordinates), np.inf)

    @property
    def is_orientable(self) -> bool:
        """False on a Möbius band and its kin, which have no outer side."""
        return True

    def _log(self, base: Array, points: Array) -> Array:
        """The logarithmic map, from two sets of coordinates to tangent vectors in space."""
        raise NotKnownError(f"geodesics on {self} have no closed form")

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        """The exponential map, from coordinates and tangent vectors in space to coordinates."""
        raise NotKnownError(f"geodesics on {self} have no closed form")

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        """The eigenvalues of -Δ, ascending, with their eigenfunctions. At a boundary they are Neumann's."""
        raise NotKnownError(f"the spectrum of {self} has no closed form")

    def _dirichlet_eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        """The eigenvalues and eigenfunctions of -Δ that vanish on the boundary."""
        if self._boundary is None:
            return self._eigenpairs()
        raise NotKnownError(f"the Dirichlet spectrum of {self} has no closed form")

    @cached_property
    def symbols(self) -> tuple[sympy.Symbol, ...]:
        """The ambient coordinates: x, y, z in up to three dimensions, and x1..xD above."""
        return coordinate_symbols(self.ambient_dim)

    @cached_property
    def calculus(self) -> Calculus:
        """The symbolic gradient and divergence on this manifold."""
        return Calculus.on_level_set(self.symbols, self._equations())

    # Points and their coordinates

    def locate(self, points: Points) -> Array:
        """The coordinates of points, which must lie on the manifold."""
        array = checks.as_points(np.atleast_2d(checks.as_real(points, "points")), width=self.ambient_dim)
        coordinates, misses = self._invert(array)
        off = ~(misses <= 1e-6 * self._extent)  # wide enough for single-precision copies of true points
        if off.any():
            raise InputError(f"points do not lie on {self}: see {checks.name_rows(off)}")
        return coordinates

    def _projector_at(self, coordinates: Array) -> Array:
        return self._projector(self._off_poles(coordinates))

    @cached_property
    def _residuals(self) -> Callable[[Array], Array]:
        return self.calculus.evaluator(self._equations())

    @cached_property
    def _projector(self) -> Callable[[Array], Array]:
        return self.calculus.rates(self.calculus.position)

    @cached_property
    def _position(self) -> Callable[[Array], Array]:
        """Maps coordinates to points of the calculus's own space. Unlike ``_embed``, it lets NaN through."""
        return self.calculus.evaluator(list(self.calculus.position))

    def _name_point(self, coordinates: Array) -> str:
        """A point by its coordinates, for a message."""
        rounded = np.where(np.abs(coordinates) < 1e-6 * np.abs(coordinates).max(), 0, coordinates).round(12)
        names = ", ".join(map(str, self.calculus.coordinates))
        return f"({names}) = ({', '.join(f'{value + 0:.4g}' for value in rounded)})"

    @cached_property
    def _extent(self) -> float:
        """About the largest ambient coordinate, which is the scale of tolerances."""
        return float(np.abs(self._embed(self._propose(64, np.random.default_rng(0)))).max())

    # Tangents, normals and curvatures

    def projector(self, points: Points) -> Array:
        """The orthogonal projectors onto the tangent spaces, (n, D, D)."""
        return self._defined(self._projector_at(self.locate(points)), "the tangent space")

    def frames(self, points: Points) -> Array:
        """Orthonormal tangent frames, (n, d, D). They do not vary continuously."""

        def of_block(coordinates: Array) -> Array:
            projectors = self._projector_at(coordinates)
            defined = np.isfinite(projectors).all(axis=(1, 2))
            frames = np.full((len(coordinates), self.dim, self.ambient_dim), np.nan)
            frames[defined] = np.linalg.eigh(projectors[defined])[1][:, :, -self.dim :].mT
            return frames

        block = max(1, _PROJECTOR_ENTRIES // self.ambient_dim**2)
        return self._defined(in_blocks(of_block, self.locate(points), block), "the tangent space")

    def tangents(self, points: Points) -> Array:
        """Orthonormal rows that span the tangent spaces, (n, d, D). They are those of ``frames``."""
        return self.frames(points)

    def normals(self, points: Points) -> Array:
        """The outward unit normals of a hypersurface, (n, D).

        With a boundary, outward is the side that on the whole faces away from the centroid. Where the manifold is
        not orientable, each normal's sign is arbitrary.
        """
        self._require_hypersurface("normals")
        return self._defined(self._curvature.normals(self.locate(points)), "the normal")

    def principal_curvatures(self, points: Points) -> Array:
        """The principal curvatures of a hypersurface, ascending, (n, d). They are 1/r on a sphere."""
        self._require_outer_side("principal curvatures")
        return self._principal(points)

    def mean_curvature(self, points: Points) -> Array:
        """The mean of the principal curvatures, (n,). Where D > d + 1, the length of the vector ΔX/d."""
        if self.ambient_dim > self.dim + 1:
            return (
                self._defined(self._curvature.trace_length(self.locate(points)), "the curvature") / self.dim
            )
        self._require_outer_side("mean curvature")
        principal = self._principal(points)
        return without_rounding(principal.mean(axis=1), np.abs(principal).max(axis=1))

    def gaussian_curvature(self, points: Points) -> Array:
        """The Gaussian curvature of a surface in any space, (n,).

        For a hypersurface of higher dimension, it is the product of the principal curvatures.
        """
        if self.dim == 1:
            raise NotKnownError(f"{self} has no Gaussian curvature: it is a curve")
        self.require_curvature("Gaussian curvature")
        if self.dim == 2:
            return self.scalar_curvature(points) / 2
        if self.dim % 2:
            self._require_outer_side("Gaussian curvature")
        else:  # an even number of signs cancel
            self._require_hypersurface("Gaussian curvature")
        return np.asarray(self._principal(points).prod(axis=1))

    def scalar_curvature(self, points: Points) -> Array:
        """The scalar curvature, (n,). It is intrinsic, and d(d - 1)/r² on a sphere."""
        return self._defined(self._curvature.scalar(self.locate(points)), "the curvature")

    def boundary_distance(self, points: Points) -> Array:
        """The geodesic distances to the boundary, (n,). They are infinite on a closed manifold.

        On a ``Parametrized``, each is the length of one path to the boundary: a bound from above, which
        becomes exact as the point nears the boundary.
        """
        return np.maximum(self._boundary_distance(self.locate(points)), 0)

    def crease_distance(self, points: Points) -> Array:
        """The geodesic distances to the nearest crease or apex, (n,). They are infinite on a smooth manifold."""
        return np.maximum(self._crease_distance(self.locate(points)), 0)

    def near_edges(self, points: Points, width: float) -> tuple[Mask, Mask]:
        """Select the points within this distance of a crease, and those within it of the boundary."""
        return self.crease_distance(points) <= width, self.boundary_distance(points) <= width

    def require_curvature(self, quantity: str) -> None:
        """Refuse a quantity that takes second derivatives, on a shape that only approximates a curved one."""
        return

    def _principal(self, points: Points) -> Array:
        return self._defined(self._curvature.principal(self.locate(points)), "the curvature")

    def _defined(self, values: Array, quantity: str) -> Array:
        return values if np.isfinite(values).all() else checks.finite(values, f"{quantity} of {self}")

    def _require_hypersurface(self, quantity: str) -> None:
        codimension = self.ambient_dim - self.dim
        if codimension == 0:
            raise NotKnownError(
                f"{self} has no {quantity}: it fills its space, so no direction is normal to it"
            )
        if codimension > 1:
            raise NotKnownError(
                f"{self} has no {quantity}: that takes a single normal direction, and dimension {self.dim} "
                f"in {self.ambient_dim} leaves {codimension}"
            )

    def _require_outer_side(self, quantity: str) -> None:
        self._require_hypersurface(quantity)
        self.require_curvature(quantity)
        if not self.is_orientable:
            raise NotKnownError(
                f"{self} has no signed {quantity}: it is not orientable, so it has no outer side"
            )

    # Geodesics. Arguments are paired row by row, and a single point pairs with every row.

    def log(self, base: Points, points: Points) -> Array:
        """The tangent vectors at ``base`` whose geodesics reach ``points`` soonest, (n, D)."""
        return self._log(*_paired(self.locate(base), self.locate(points)))

    def exp(self, base: Points, tangent_vectors: ArrayLike) -> Array:
        """Where the geodesics from ``base`` along ``tangent_vectors`` end, (n, D)."""
        vectors = checks.as_points(np.atleast_2d(tangent_vectors), "tangent vectors", width=self.ambient_dim)
        start, vectors = _paired(self.locate(base), vectors)
        normal_part = np.linalg.norm(
            vectors - np.einsum("nij,nj->ni", self._projector(start), vectors), axis=1
        )
        leaving = normal_part > 1e-6 * np.linalg.norm(vectors, axis=1) + 1e-12 * self._extent
        if leaving.any():
            raise InputError(f"the vectors are not tangent to {self}: see {checks.name_rows(leaving)}")
        ends = self._embed(self._exp(start, vectors))
        if self._boundary is not None and (gone := self._invert(ends)[1] > 1e-6 * self._extent).any():
            raise InputError(f"the geodesics leave {self}: see {checks.name_rows(gone)}")
        return ends

    def distance(self, first: Points, second: Points) -> Array:
        """Geodesic distances, (n,)."""
        return np.asarray(np.linalg.norm(self.log(first, second), axis=1))

    def normal_coordinates(self, base: Points, points: Points) -> Array:
        """Riemannian normal coordinates of ``points`` about ``base``, in ``frames(base)``, (n, d)."""
        return (self.frames(base) @ self.log(base, points)[:, :, None])[:, :, 0]


def _paired(first: Array, second: Array) -> tuple[Array, Array]:
    if len(first) != len(second) and 1 not in (len(first), len(second)):
        raise InputError(f"cannot pair {len(first)} rows with {len(second)}")
    count = max(len(first), len(second))
    return np.broadcast_to(first, (count, first.shape[1])), np.broadcast_to(second, (count, second.shape[1]))
