"""What every manifold offers, and the little that a new one has to supply."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Seed
from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.formulas.parsing import Formula, coordinate_names, coordinate_symbols, parse
from beltrami._core.limit import Limit
from beltrami._core.machine import memory
from beltrami.manifolds import galerkin
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Bending, Homogeneous, LevelSet
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function
from beltrami.manifolds.geometry import Geometry
from beltrami.manifolds.integration import integrals
from beltrami.manifolds.integration.charts import Chart
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.sampling import designs, meshes
from beltrami.manifolds.sampling.noise import Direction, with_noise, with_outliers
from beltrami.manifolds.sampling.patches import Cover, Patch
from beltrami.manifolds.sampling.scan_lines import scan_lines

MAX_DIM = 100
MAX_MODES = 2000
_STRETCH = 8  # of scan lines, as an ordinary spinning lidar has them
_BYTES_A_VERTEX = 300  # for each coordinate, while the edges about a vertex are compared


@dataclass(frozen=True)
class Manifold(Geometry):
    """A compact submanifold of Euclidean space whose calculus is known exactly.

    A subclass is a frozen dataclass with ``dim``, ``ambient_dim``, ``_from_cube``, ``_quadrature`` and either
    ``_equations`` or its own ``calculus``. Its private methods speak of points by the coordinates of that
    calculus, which by default are the ambient ones. What else is known, it overrides: ``_box_chart`` must
    describe the same set as ``_quadrature``.
    """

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
        """By how much ``_from_cube`` stretches volume, but for a constant factor."""
        return sympy.S.One

    @property
    def _boundary(self) -> sympy.Expr | None:
        return None

    @cached_property
    def _box_chart(self) -> Chart | None:
        """Without one, an integrand that is too steep for ``_quadrature`` is refused."""
        return None

    @cached_property
    def _seams(self) -> Array:
        """Pairs of points of the chart's unit cube, (n, 2, dim), whose coordinates differ but meet in space."""
        return np.empty((0, 2, self.dim))

    def _cover(self, cube: Array) -> Array:
        """Like ``_from_cube``, but by the chart where there is one, which is smooth at the poles."""
        return self._from_cube(cube) if self._box_chart is None else self._box_chart.from_cube(cube)

    @property
    def _covers(self) -> list[Cover]:
        """The pieces of a surface, on which scan lines and meshes are laid out."""
        return [Cover(self._cover)]

    @cached_property
    def _patches(self) -> list[Patch]:
        return [Patch(self, cover) for cover in self._covers]

    def _grid(self, size: int) -> Array:
        sides = designs.side_lengths(lambda cube: self._embed(self._from_cube(cube)), self.dim)
        return self._from_cube(designs.grid(size, sides))

    def _propose(self, count: int, rng: np.random.Generator) -> Array:
        """Points with the law of ``_from_cube``, by a quicker way where there is one."""
        return self._from_cube(rng.random((count, self.dim)))

    def _embed(self, coordinates: Array) -> Array:
        return coordinates

    def _invert(self, points: Array) -> tuple[Array, Array]:
        """The coordinates of points, and about how far each is from the manifold."""
        return points, np.abs(self._residuals(points)).max(axis=1, initial=0)

    def _off_poles(self, coordinates: Array) -> Array:
        """Moves coordinates a hair's breadth off the places where they are singular."""
        return coordinates

    @cached_property
    def _bending(self) -> Bending:
        if self.ambient_dim == self.dim:
            return Homogeneous(self.dim)
        if equations := self._equations():
            return LevelSet(self, equations)
        raise NotKnownError(f"the normals and curvatures of {self} are not known: it gives no equations")

    def _boundary_distance(self, coordinates: Array) -> Array:
        if self._boundary is not None:
            raise NotKnownError(f"the distance to the boundary of {self} has no closed form")
        return np.full(len(coordinates), np.inf)

    def _log(self, base: Array, points: Array) -> Array:
        raise NotKnownError(f"geodesics on {self} have no closed form")

    def _exp(self, base: Array, tangent_vectors: Array) -> Array:
        raise NotKnownError(f"geodesics on {self} have no closed form")

    def _eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        raise NotKnownError(f"the spectrum of {self} has no closed form")

    def _dirichlet_eigenpairs(self) -> Iterator[tuple[float, sympy.Expr]]:
        if self._boundary is None:
            return self._eigenpairs()
        raise NotKnownError(f"the Dirichlet spectrum of {self} has no closed form")

    # Formulas

    @cached_property
    def symbols(self) -> tuple[sympy.Symbol, ...]:
        """The ambient coordinates: x, y, z in up to three dimensions, and x1..xD above."""
        return coordinate_symbols(self.ambient_dim)

    @cached_property
    def calculus(self) -> Calculus:
        return Calculus.on_level_set(self.symbols, self._equations())

    def function(self, formula: Formula) -> Function:
        """A test function from text or SymPy, in x, y, z or x1..xD, and in a parametrisation's parameters."""
        if isinstance(formula, Function):
            if formula.manifold != self:
                raise InputError(f"{formula} is not a function on {self}")
            return formula
        names = coordinate_names(self.symbols)
        names |= {symbol.name: symbol for symbol in self.calculus.coordinates}
        return _function(self, parse(formula, names))

    @property
    def boundary(self) -> Function | None:
        """A function that is positive inside and zero on the boundary. None on a closed manifold."""
        return None if self._boundary is None else self.function(self._boundary)

    def density(self, formula: Formula = None) -> Density:
        """The probability density proportional to ``formula``; uniform in volume by default."""
        if isinstance(formula, Density):
            self.function(formula.shape)  # refuses one on another manifold
            return formula
        return _density(self.function(1 if formula is None else formula))

    # Points

    def sample(
        self,
        size: int,
        density: Formula = None,
        rng: Seed = None,
        *,
        sampling: str = "independent",
        noise: float = 0,
        noise_direction: Direction = "isotropic",
        outliers: float = 0,
        stretch: float | None = None,
    ) -> Sample:
        """Draw ``size`` points exactly from ``density``.

        Args:
            sampling: "independent", "quasi-random" (scrambled Sobol'), "scan-lines" or "grid". A grid takes no
                density. It is uniform in volume, except on an ellipsoid or a parametrisation, where it is regular
                in the chart and the sample's ``density`` says what that comes to.
            noise: The deviation of Gaussian noise on the points.
            noise_direction: "isotropic", "normal", or a viewpoint for noise along the line of sight.
            outliers: The share of the points that lie anywhere about the shape instead.
            stretch: How much farther apart scan lines are than their points; 8 by default.
        """
        size = checks.integer(size, "the sample size")
        generator = checks.as_generator(rng)
        law = self.density(density)
        checks.choice(sampling, "sampling", designs.SAMPLINGS)
        stretch = _as_stretch(stretch, applies=sampling == "scan-lines")
        memory.require(24 * size * self.ambient_dim, f"a sample of {size:,} points")
        if sampling == "scan-lines":
            coordinates = scan_lines(size, law, stretch, generator)
        elif sampling != "grid":
            coordinates = law.draw(size, generator, quasi=sampling == "quasi-random")
        elif law.is_uniform:
            coordinates = self._grid(size)
            law = Density(self.function(1 / self._stretch), known_positive=True)
        else:
            raise NotKnownError(f"no grid on {self} has the density {law}; use sampling='quasi-random'")
        seed = rng if isinstance(rng, int) and sampling == "independent" else None
        clean = Sample(self._embed(coordinates), law, coordinates, seed)
        return with_outliers(with_noise(clean, noise, noise_direction, generator), outliers, generator)

    def mesh(
        self,
        size: int,
        kind: str = "irregular",
        density: Formula = None,
        rng: Seed = None,
        *,
        stretch: float | None = None,
        noise: float = 0,
        noise_direction: Direction = "isotropic",
    ) -> Sample:
        """Give a sample of about ``size`` points of a surface, whose ``faces`` are triangles on them.

        Args:
            kind: "irregular" for the Delaunay triangles of points drawn from ``density``, "regular" for a
                lattice, or "stretched" for a lattice whose cells are ``stretch`` times as long as wide.
        """
        size = checks.integer(size, "the number of vertices", at_least=meshes.FEWEST_VERTICES)
        generator = checks.as_generator(rng)
        stretch = _as_stretch(stretch, applies=checks.choice(kind, "mesh", meshes.KINDS) == "stretched")
        memory.require(_BYTES_A_VERTEX * size * self.ambient_dim, f"a mesh of {size:,} vertices")
        clean = meshes.mesh(size, kind, self.density(density), stretch, generator)
        return with_noise(clean, noise, noise_direction, generator)

    def locate(self, points: Sample | ArrayLike) -> Array:
        """The coordinates of points, which must lie on the manifold."""
        if isinstance(points, Sample) and points.manifold == self:
            return points.coordinates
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
        """Like ``_embed``, but in the calculus's own space, and without refusing what is not finite."""
        return self.calculus.evaluator(list(self.calculus.position))

    def _name_point(self, coordinates: Array) -> str:
        """A point by its coordinates, for a message."""
        rounded = np.where(np.abs(coordinates) < 1e-6 * np.abs(coordinates).max(), 0, coordinates).round(12)
        names = ", ".join(map(str, self.calculus.coordinates))
        return f"({names}) = ({', '.join(f'{value + 0:.4g}' for value in rounded)})"

    @cached_property
    def _extent(self) -> float:
        return float(np.abs(self._embed(self._propose(64, np.random.default_rng(0)))).max())

    # Geodesics. Arguments are paired row by row, and a single point pairs with every row.

    def log(self, base: Sample | ArrayLike, points: Sample | ArrayLike) -> Array:
        """The tangent vectors at ``base`` whose geodesics reach ``points`` soonest, (n, D)."""
        return self._log(*_paired(self.locate(base), self.locate(points)))

    def exp(self, base: Sample | ArrayLike, tangent_vectors: ArrayLike) -> Array:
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

    def retract(self, base: Sample, tangent_vectors: Array) -> Sample:
        """Move each point along its vector. It agrees with ``exp`` to second order, and every shape has it."""
        coordinates = self.calculus.flow(base.coordinates, tangent_vectors)
        return Sample(self._embed(coordinates), base.density, coordinates)

    def distance(self, first: Sample | ArrayLike, second: Sample | ArrayLike) -> Array:
        """Geodesic distances, (n,)."""
        return np.asarray(np.linalg.norm(self.log(first, second), axis=1))

    def normal_coordinates(self, base: Sample | ArrayLike, points: Sample | ArrayLike) -> Array:
        """Riemannian normal coordinates of ``points`` about ``base``, in ``frames(base)``, (n, d)."""
        return (self.frames(base) @ self.log(base, points)[:, :, None])[:, :, 0]

    # Integrals and spectra

    @cached_property
    def volume(self) -> float:
        return self.integrate(1)

    def quadrature(self, order: int) -> tuple[Sample, Array]:
        """The nodes and weights of a rule for ∫ dV, with about ``order`` nodes along each dimension."""
        nodes, weights = self._quadrature(
            checks.integer(order, "order", at_most=round(integrals.MAX_NODES ** (1 / self.dim)))
        )
        return Sample(self._embed(nodes), self.density(), nodes), weights

    def integrate(self, integrand: Formula, tolerance: float = 1e-9) -> float:
        """∫ integrand dV, to ``tolerance`` times ∫ |integrand| dV. Out of reach, it raises ``NotKnownError``."""
        return integrals.integral(self.function(integrand), checks.positive(tolerance, "tolerance"))

    def eigenvalues(self, count: int, boundary: str = "neumann") -> Array:
        """The ``count`` lowest eigenvalues of -Δ, ascending and repeated by multiplicity.

        The condition at a ``boundary`` is "neumann" or "dirichlet".
        """
        return np.array([value for value, _ in self._lowest(count, boundary)])

    def eigenfunctions(self, count: int, boundary: str = "neumann") -> list[Function]:
        """Mutually orthogonal eigenfunctions for ``eigenvalues(count, boundary)``. They are not normalised."""
        return [self.function(expression) for _, expression in self._lowest(count, boundary)]

    def spectrum(
        self, count: int, limit: Limit | None = None, density: Formula = None, boundary: str = "neumann"
    ) -> galerkin.Modes:
        """The lowest modes of minus the operator ``limit`` under a density; by default those of -Δ.

        Where they have no closed form, Galerkin's method gives the eigenvalues to a relative error of 1e-6.
        """
        limit = limit or Limit()
        law = self.density(density)
        if law.is_uniform or not (limit.drift or limit.density_power):
            law = self.density()
            with suppress(NotKnownError):
                values = self.eigenvalues(count, boundary) * limit.scale / self.volume**limit.density_power
                functions = self.eigenfunctions(count, boundary)
                return galerkin.Modes(values, lambda sample: np.column_stack([f(sample) for f in functions]))
        count = checks.integer(count, "the number of modes", at_most=MAX_MODES)
        return galerkin.modes(law, limit, count, _is_dirichlet(boundary))

    def _lowest(self, count: int, boundary: str) -> Iterator[tuple[float, sympy.Expr]]:
        pairs = self._dirichlet_eigenpairs() if _is_dirichlet(boundary) else self._eigenpairs()
        return islice(pairs, checks.integer(count, "the number of modes", at_most=MAX_MODES))

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the cached functions that SymPy generated, which cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


# Deriving and compiling a formula takes far longer than evaluating it, and studies ask for the same ones.
_function = lru_cache(maxsize=512)(Function)
_density = lru_cache(maxsize=128)(Density)


def _is_dirichlet(boundary: str) -> bool:
    return checks.choice(boundary, "boundary condition", ("neumann", "dirichlet")) == "dirichlet"


def _as_stretch(stretch: float | None, applies: bool) -> float:
    if stretch is None:
        return _STRETCH
    if not applies:
        raise InputError("stretch= applies only to scan lines and to a stretched mesh")
    if checks.positive(stretch, "stretch") < 1:
        raise InputError(f"stretch is the longer spacing over the shorter, so at least 1; got {stretch}")
    return stretch


def _paired(first: Array, second: Array) -> tuple[Array, Array]:
    if len(first) != len(second) and 1 not in (len(first), len(second)):
        raise InputError(f"cannot pair {len(first)} rows with {len(second)}")
    count = max(len(first), len(second))
    return np.broadcast_to(first, (count, first.shape[1])), np.broadcast_to(second, (count, second.shape[1]))
