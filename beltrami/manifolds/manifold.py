"""What users call on a manifold: its functions, densities, samples, meshes, integrals and spectra."""

from __future__ import annotations

from collections.abc import Iterator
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
from beltrami._core.formulas.parsing import Formula, coordinate_names, parse
from beltrami._core.limit import Limit
from beltrami._core.machine import memory
from beltrami.manifolds import galerkin
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Domain, Function
from beltrami.manifolds.integration import integrals
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.sampling import meshes, rejection
from beltrami.manifolds.sampling.boundary import with_boundary_points, with_conormals
from beltrami.manifolds.sampling.noise import Direction, with_noise, with_outliers
from beltrami.manifolds.sampling.scan_lines import scan_lines
from beltrami.manifolds.vector_field import VectorField, field_on

MAX_DIM = 100
MAX_MODES = 2000
_SAMPLINGS = ("independent", "quasi-random", "grid", "scan-lines")
_STRETCH = 8  # of scan lines, as an ordinary spinning lidar has them
_BYTES_A_VERTEX = 300  # for each coordinate, while the edges about a vertex are compared


@dataclass(frozen=True)
class Manifold(Domain):
    """A compact submanifold of Euclidean space whose calculus is known exactly.

    A new shape is a frozen dataclass that subclasses this one. Its base ``Submanifold`` lists what it supplies.
    """

    # Formulas

    def function(self, formula: Formula) -> Function[Manifold]:
        """A test function from text or SymPy, in x, y, z or x1..xD, and in a parametrisation's parameters."""
        if isinstance(formula, Function):
            if formula.manifold != self:
                raise InputError(f"{formula} is not a function on {self}")
            return formula
        names = coordinate_names(self.symbols)
        names |= {symbol.name: symbol for symbol in self.calculus.coordinates}
        return _function(self, parse(formula, names))

    def field(self, *components: Formula) -> VectorField[Manifold]:
        """The tangential part of the field with these D components, which may be one list, or text with commas."""
        return field_on(self, components)

    @property
    def boundary(self) -> Function[Manifold] | None:
        """A function that is positive inside and zero on the boundary. None on a closed manifold."""
        return None if self._boundary is None else self.function(self._boundary)

    def density(self, formula: Formula = None) -> Density[Manifold]:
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
        boundary: bool = False,
    ) -> Sample[Manifold]:
        """Draw ``size`` points exactly from ``density``.

        Args:
            sampling: "independent", "quasi-random" (scrambled Sobol'), "scan-lines" or "grid". A grid takes no
                density. It is uniform in volume, except on an ellipsoid or a parametrisation, where it is regular
                in the chart and the sample's ``density`` says what that comes to.
            noise: The deviation of Gaussian noise on the points.
            noise_direction: "isotropic", "normal", or a viewpoint for noise along the line of sight.
            outliers: The share of the points that lie anywhere about the shape instead.
            stretch: How much farther apart scan lines are than their points; 8 by default.
            boundary: On a curve or a surface, the points nearest the boundary give way to as many that lie on it.
                Those are the last rows. The sample's ``boundary`` marks them, and it has their ``conormals``.
        """
        size = checks.integer(size, "the sample size")
        generator = checks.as_generator(rng)
        law = self.density(density)
        checks.choice(sampling, "sampling", _SAMPLINGS)
        stretch = as_stretch(stretch, applies=sampling == "scan-lines")
        memory.require(24 * size * self.ambient_dim, f"a sample of {size:,} points")
        if sampling == "scan-lines":
            coordinates = scan_lines(size, law, stretch, generator)
        elif sampling != "grid":
            coordinates = rejection.draw(law, size, generator, quasi=sampling == "quasi-random")
        elif law.is_uniform:
            coordinates = self._grid(size)
            law = Density(self.function(1 / self._stretch), known_positive=True)
        else:
            raise NotKnownError(f"no grid on {self} has the density {law}; use sampling='quasi-random'")
        seed = rng if isinstance(rng, int) and sampling == "independent" else None
        clean = Sample(self._embed(coordinates), law, coordinates, seed)
        clean = with_boundary_points(clean) if boundary else clean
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
        boundary: bool = False,
    ) -> Sample[Manifold]:
        """Give a sample of about ``size`` points of a surface, whose ``faces`` are triangles on them.

        Args:
            kind: "irregular" for the Delaunay triangles of points drawn from ``density``, "regular" for a
                lattice, or "stretched" for a lattice whose cells are ``stretch`` times as long as wide.
            boundary: The vertices on the boundary are marked and have their conormals, as in ``sample``.
        """
        size = checks.integer(size, "the number of vertices", at_least=meshes.FEWEST_VERTICES)
        generator = checks.as_generator(rng)
        stretch = as_stretch(stretch, applies=checks.choice(kind, "mesh", meshes.KINDS) == "stretched")
        memory.require(_BYTES_A_VERTEX * size * self.ambient_dim, f"a mesh of {size:,} vertices")
        clean = meshes.mesh(size, kind, self.density(density), stretch, generator)
        return with_noise(with_conormals(clean) if boundary else clean, noise, noise_direction, generator)

    def locate(self, points: Sample | ArrayLike) -> Array:
        """The coordinates of points, which must lie on the manifold. A sample of it already has them."""
        if isinstance(points, Sample) and points.manifold == self:
            return points.coordinates
        return super().locate(points)

    def retract(self, base: Sample, tangent_vectors: Array) -> Sample[Manifold]:
        """Move each point along its vector. It agrees with ``exp`` to second order, and every shape has it."""
        coordinates = self.calculus.flow(base.coordinates, tangent_vectors)
        return Sample(self._embed(coordinates), base.density, coordinates)

    # Integrals and spectra

    @cached_property
    def volume(self) -> float:
        return self.integrate(1)

    def quadrature(self, order: int) -> tuple[Sample[Manifold], Array]:
        """The nodes and weights of a rule for ∫ dV, with about ``order`` nodes along each dimension."""
        nodes, weights = self._quadrature(
            checks.integer(order, "order", at_most=round(integrals.MAX_NODES ** (1 / self.dim)))
        )
        return Sample(self._embed(nodes), self.density(), nodes), weights

    def integrate(self, integrand: Formula, tolerance: float = 1e-9) -> float:
        """∫ integrand dV, to ``tolerance`` times ∫ |integrand| dV. Out of reach, it raises ``NotKnownError``."""
        return self.function(integrand)._integral(tolerance)

    def eigenvalues(self, count: int, boundary: str = "neumann") -> Array:
        """The ``count`` lowest eigenvalues of -Δ, ascending and repeated by multiplicity.

        The condition at a ``boundary`` is "neumann" or "dirichlet".
        """
        return np.array([value for value, _ in self._lowest(count, boundary)])

    def eigenfunctions(self, count: int, boundary: str = "neumann") -> list[Function[Manifold]]:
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
        """The fields alone, since the cached functions that SymPy generated cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


# Deriving and compiling a formula takes far longer than evaluating it, and studies ask for the same ones.
_function = lru_cache(maxsize=512)(Function)
_density = lru_cache(maxsize=128)(Density)


def _is_dirichlet(boundary: str) -> bool:
    return checks.choice(boundary, "boundary condition", ("neumann", "dirichlet")) == "dirichlet"


def as_stretch(stretch: float | None, applies: bool) -> float:
    if stretch is None:
        return _STRETCH
    if not applies:
        raise InputError("stretch= applies only to scan lines and to a stretched mesh")
    if checks.positive(stretch, "stretch") < 1:
        raise InputError(f"stretch is the longer spacing over the shorter, so at least 1; got {stretch}")
    return stretch
