"""Derivatives from a least-squares polynomial on each point's neighbourhood."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.machine import memory
from beltrami._core.schedule import OfSize, as_count, as_schedule, exponent_of, require_count
from beltrami.estimators.body import Body
from beltrami.estimators.equations.boundary_values import as_conormals, solved
from beltrami.estimators.estimator import SOLUTIONS, Laplacian, all_or_nothing
from beltrami.estimators.local import choice, vector_fields
from beltrami.estimators.local.boundary import constrained, tied
from beltrami.estimators.local.curvature import Curvature, geometry, turned
from beltrami.estimators.local.derivatives import Derivatives
from beltrami.estimators.local.evaluation import Evaluation
from beltrami.estimators.local.fits import Fits
from beltrami.estimators.local.fitter import Fitter, neighbors_without_noise, terms
from beltrami.estimators.local.matrix import Entries, damped_laplacian
from beltrami.estimators.local.modes import lowest_modes
from beltrami.estimators.mesh import Mesh
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.spectra.spectrum import Spectrum
from beltrami.estimators.sweep import Sweep
from beltrami.estimators.targets import Targets

MAX_DEGREE = 6
MAX_TERMS = 2000
_FIRST_DERIVATIVES = ("gradient", "divergence", "normals", "tangents")  # all else that a fit gives takes two


@dataclass(eq=False, repr=False)
class LocalPolynomial(Laplacian):
    """Estimates the gradient, the Hessian, Δf and curvature, whatever the sampling density.

    About each point, f - f(0) is fitted by Σ a_r x_r + Σ_{r ≤ s} b_rs x_r x_s + ... in coordinates x on the
    tangent plane. Then ∇f = a, H_rr = 2 b_rr and H_rs = b_rs. At degree p the Hessian's error is of order
    p - 1 in the neighbourhood's radius. The fit of Kim et al. (supplement, eq. 1-4) is
    ``degree=2, kernel="uniform", intercept=False, correction=False``.

    Args:
        degree: From 2 to 6.
        neighbors: Fit on this many nearest points, and any that tie with the last. By default a sweep chooses a count
            for each connected part, and a point whose fit is not valid or not stable takes other neighbours.
        radius: Fit on the ball of this radius instead.
        dim: The intrinsic dimension; estimated by default.
        kernel: "taper" weighs by (1 - r/h)², with h = 1.05 times the farthest neighbour's r; or "uniform".
        intercept: Fit the constant term too, which averages noise out. By default only where there is noise.
        correction: Fit the surface as well, and correct for its metric and Christoffel symbols. Without it,
            estimated tangents hold every degree to first order.
        coordinates: A function from centres and their neighbours, both (k, D), to the vectors between them,
            (k, D), that replace plain differences. ``manifold.log`` gives normal coordinates.

    Where no fit is determined, and at a new point far from the cloud, the answer is NaN, with a warning. So it is at
    outliers, placeholders and parts of another dimension, which no fit uses unless a width and ``dim`` are given.
    ``fit`` sets ``dim_``, ``intercept_``, ``sweep_``, ``neighbors_`` or ``radius_``, and ``isolated_``, which marks
    the points left out.
    """

    is_meshfree: ClassVar[bool] = True  # it can use faces, and is studied on clouds that have none

    degree: int = 2
    neighbors: int | OfSize | None = field(default=None, kw_only=True)
    radius: float | OfSize | None = field(default=None, kw_only=True)
    dim: int | None = field(default=None, kw_only=True)
    kernel: str = field(default="taper", kw_only=True)
    intercept: bool | None = field(default=None, kw_only=True)
    correction: bool = field(default=True, kw_only=True)
    coordinates: Callable[[Array, Array], ArrayLike] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        checks.integer(self.degree, "degree", at_least=2, at_most=MAX_DEGREE)
        checks.at_most_one(neighbors=self.neighbors, radius=self.radius)
        checks.choice(self.kernel, "kernel", ("taper", "uniform"))
        if self.radius is not None:
            as_schedule(self.radius, "radius")
        require_count(self.neighbors, "neighbors")
        if self.coordinates is not None and not callable(self.coordinates):
            raise InputError("coordinates must be a function of centres and neighbours, such as manifold.log")

    @all_or_nothing
    def fit(
        self,
        points: ArrayLike,
        frames: ArrayLike | None = None,
        *,
        values: ArrayLike | None = None,
        faces: ArrayLike | None = None,
    ) -> Self:
        """``frames``, (N, d, D) with orthonormal rows, replace the estimated tangents at the samples.

        The sweep sees noise on the points. To let it see noise on the ``values`` too, pass them. The triangles
        ``faces``, (F, 3), tell neighbours from a sheet that is merely near, and orient the normals.
        """
        self.__post_init__()
        cloud = checks.as_points(points, at_least=3)
        size, width = cloud.shape
        memory.require(size * (24 * width + 20), f"a local fit on {size:,} points")
        automatic = self.neighbors is None and self.radius is None
        dim = None if self.dim is None else checks.integer(self.dim, "dim", at_most=width)
        given = None if frames is None else _as_frames(frames, size, dim, width)
        dim = dim if given is None else given.shape[1]
        columns = None if values is None else checks.as_values(values, size).reshape(size, -1)
        cloud = cloud.copy()
        self._mesh = None if faces is None else Mesh.of(cloud, faces)
        if automatic or dim is None:
            body = Body.of(cloud, dim, self._mesh)
            body.report("They are left out of every fit, and the answer there is NaN")
            self._whole, tree, kept, dim = body.whole, body.tree, ~body.strays, body.shape.dim
        else:
            self._whole = tree = Tree(cloud)
            kept = np.ones(size, bool)
        fitter = Fitter(
            tree,
            dim,
            int(self.degree),
            self._neighbors(len(tree), dim),
            0.0 if self.radius is None else as_schedule(self.radius, "radius")(size),
            taper=self.kernel == "taper",
            intercept=bool(self.intercept),
            correction=bool(self.correction),
            coordinates=self.coordinates,
            frames=None if given is None else given[kept],
        )
        self.sweep_: Sweep | None = None
        known = None if columns is None else columns[kept]
        if automatic:
            fitter = replace(fitter, mesh=self._mesh and self._mesh.among(kept))
            fits, self.sweep_ = choice.choose(fitter, body, known, self.intercept)
        elif self.intercept is None:
            fits = Fits.fixed(replace(fitter, intercept=choice.needs_intercept(fitter, known)))
        else:
            fits = Fits.fixed(fitter)
        self._evaluation = Evaluation(fits, kept)
        self.points_ = self._whole.points
        self.isolated_ = ~kept
        self.dim_ = dim
        self.intercept_ = fits.fitter.intercept
        self.neighbors_ = fits.widths[0].neighbors or None
        self.radius_ = fitter.radius or None
        return self

    def derivatives(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Derivatives:
        """Everything that one pass gives, in tangent frames, for values of shape (N,) or (N, m).

        ``at`` is row numbers or new points, (k, D). Unless ``at_values`` gives f at the new points, the fit
        there has an intercept.
        """
        found = Derivatives(
            *self._collect([part.name for part in fields(Derivatives)], values, at, at_values)
        )
        found.condition[np.isnan(found.condition)] = np.inf
        return found

    def gradient(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Array:
        """∇f in ambient coordinates, (k, D). The arguments are those of ``derivatives``."""
        return self._collect(["gradient"], values, at, at_values)[0]

    def hessian(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Array:
        """The Hessian in ambient coordinates, (k, D, D). The arguments are those of ``derivatives``."""
        return self._collect(["hessian"], values, at, at_values)[0]

    def laplacian(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Array:
        """Δf, (k,). The arguments are those of ``derivatives``."""
        return self._collect(["laplacian"], values, at, at_values)[0]

    def divergence(self, vectors: ArrayLike, at: ArrayLike | None = None) -> Array:
        """div X, (k,), for the tangential part X of ambient vectors, (N, D). ``at`` is row numbers or new points."""
        return vector_fields.applied(vector_fields.divergence, self._cloud(), self._evaluation, vectors, at)

    def bochner_laplacian(self, vectors: ArrayLike, at: ArrayLike | None = None) -> Array:
        """The trace of X's second covariant derivative, (k, D). The arguments are those of ``divergence``."""
        return vector_fields.applied(vector_fields.bochner, self._cloud(), self._evaluation, vectors, at)

    def hodge_laplacian(self, vectors: ArrayLike, at: ArrayLike | None = None) -> Array:
        """-(dδ + δd) X, (k, D), which has the sign of div grad. The arguments are those of ``divergence``."""
        return vector_fields.applied(vector_fields.hodge, self._cloud(), self._evaluation, vectors, at)

    def predict(self, values: ArrayLike, at: ArrayLike | None = None) -> Array:
        """f at new points, (k, D), to order degree + 1. At samples it is smoothed if the fit has an intercept."""
        return self._collect(["values"], values, at, None)[0]

    def curvature(
        self,
        at: ArrayLike | None = None,
        outward: ArrayLike | None = None,
        *,
        viewpoint: ArrayLike | None = None,
    ) -> Curvature:
        """Normals and curvatures. A single normal points outwards, and ``unsure`` marks where that is in doubt.

        Args:
            outward: Vectors, one for each answer, to whose side the normals point instead.
            viewpoint: A place that they face instead, such as the scanner's; or one for each row of the cloud.
        """
        return turned(
            self._geometry(at), self._targets(at), self._whole, self._geometry, self._mesh, outward, viewpoint
        )

    def tangents(self) -> Array:
        """Orthonormal tangent frames at the samples, (N, d, D)."""
        return self._geometry().frames

    def normals(self) -> Array:
        """The normals at the samples, as ``curvature`` gives them."""
        return self.curvature().normals

    def mean_curvature(self) -> Array:
        """The mean curvature at the samples, (N,), as ``curvature`` gives it."""
        return self.curvature().mean

    def gaussian_curvature(self) -> Array:
        """The Gaussian curvature at the samples, (N,). On a surface it does not need oriented normals."""
        geometry = self._geometry() if self.dim_ == 2 else self.curvature()
        return geometry.gaussian

    def principal_curvatures(self) -> Array:
        """The principal curvatures at the samples, (N, d), ascending."""
        return self.curvature().principal

    def dimension(self) -> int:
        """The intrinsic dimension that ``fit`` found, or was given."""
        self._cloud()
        return self.dim_

    def operator(self, at: ArrayLike | None = None) -> sparse.csr_array:
        """The sparse matrix that takes the values to ``laplacian(values, at)``.

        Where the fit chose an intercept for noise, the matrix also damps the detail that the fit smooths away. It would
        otherwise be unstable.
        """
        if self.intercept is None and self._targets(at).rows is not None:
            return self._matrix(at, damped_laplacian, 1)
        return self._matrix(at, lambda found: found.laplacian_weights, 1)

    def gradient_operator(self, at: ArrayLike | None = None) -> sparse.csr_array:
        """The sparse matrix G, (k D, N), for which ``(G @ values).reshape(k, D)`` is the gradient."""
        return self._matrix(at, lambda found: found.gradient_weights, self._cloud().shape[1])

    def boundary_operator(self, conormals: ArrayLike) -> tuple[sparse.csr_array, Array]:
        """The sparse matrix L and the weights w for which Δu ≈ Lu + w ∂u/∂ν at the samples.

        ``conormals``, (N, D), are the outward unit vectors ν at the points that have Neumann data, and zero elsewhere.
        Unless a width was given, L stays stable however close to the boundary a point lies.
        """
        outward = as_conormals(conormals, self._cloud().shape)
        operator, weights = constrained(self.operator(), self.gradient_operator, outward)
        if self.neighbors is None and self.radius is None:
            operator = tied(operator, self._evaluation, self.points_)
        return operator, weights

    def solve(
        self,
        values: ArrayLike,
        *,
        dirichlet: ArrayLike | None = None,
        neumann: ArrayLike | None = None,
        conormals: ArrayLike | None = None,
        shift: float = 1,
    ) -> Array:
        """The solution u of shift·u - Δu = ``values`` at the samples, (N,). The cloud must hold its boundary points.

        Args:
            dirichlet: The values of u, (N,), with NaN at the points that have no such condition.
            neumann: Those of ∂u/∂ν likewise. A point that has both takes its Dirichlet value.
            conormals: The outward unit vectors ν, (N, D), which Neumann data need.
            shift: It may be zero where there are Dirichlet data.
        """
        return solved(
            self.boundary_operator, self._cloud().shape, values, dirichlet, neumann, conormals, shift
        )

    def spectrum(self, k: int) -> Spectrum:
        """The k lowest eigenvalues of -Δ, ascending, and their eigenvectors, on a manifold with no boundary.

        An intercept breeds spurious modes, so this fit has none unless it was asked for. A mode is marked in
        ``spurious`` unless half as many neighbours again give it too, and its eigenvalue is its Dirichlet energy.
        """
        self._cloud()
        k = checks.integer(k, "k", at_most=len(self._evaluation.fitter.tree))
        return lowest_modes(self._evaluation, k, bool(self.intercept)).reported()

    def expected_slope(self, quantity: str, dim: int) -> float:
        """Theory's slope of log error on log N, for exact values of a smooth function. NaN if it has none."""
        shrink = exponent_of(self.radius) if self.radius else (exponent_of(self.neighbors or 1) - 1) / dim
        if quantity == "dimension":
            return math.nan
        order = self.degree if quantity in _FIRST_DERIVATIVES else self.degree - 1
        if not self.correction and self.coordinates is None:
            order = 1
        # An error term of odd order averages out, down to the next, even one: over the neighbours, or in a solution
        # over all points.
        averaged = 1 if quantity in SOLUTIONS else 1 + shrink * dim
        return max(shrink * (order + order % 2), shrink * order - averaged / 2)

    def _geometry(self, at: ArrayLike | None = None) -> Curvature:
        """The curvature, with normals that point either way."""
        columns, targets, _ = self._question(self._cloud(), at)
        return geometry(self._evaluation, columns, targets)

    def _neighbors(self, size: int, dim: int) -> int:
        unknowns = terms(dim, int(self.degree))
        needs = f"degree {self.degree} in dimension {dim} has {unknowns:,} coefficients"
        if unknowns > MAX_TERMS:
            raise InputError(f"{needs}; the limit is {MAX_TERMS:,}. Pass a lower dim= or degree=")
        if size <= unknowns:
            raise InputError(f"too few points: got {size}, but {needs}")
        if self.neighbors is None:
            return 0 if self.radius else min(neighbors_without_noise(dim, int(self.degree)), size - 1)
        count = as_count(self.neighbors, size, "neighbors")
        if not unknowns <= count < size:
            raise InputError(f"neighbors must be from {unknowns} to {size - 1}, since {needs}; got {count}")
        return count

    def _collect(self, names: Sequence[str], values: ArrayLike, at: Any, at_values: Any) -> list[Array]:
        question = self._question(values, at, at_values)
        return self._evaluation.collect(lambda found: [getattr(found, name) for name in names], *question)

    def _matrix(self, at: Any, entries: Entries, height: int) -> sparse.csr_array:
        targets = self._targets(at)
        return self._evaluation.matrix(targets, entries, height)

    def _targets(self, at: ArrayLike | None) -> Targets:
        return Targets.resolve(self._cloud(), np.empty((len(self.points_), 0)), at)


def _as_frames(frames: ArrayLike, size: int, dim: int | None, width: int) -> Array:
    array = checks.as_real(frames, "frames")
    if array.ndim != 3 or array.shape != (size, dim or array.shape[1], width) or array.size == 0:
        raise InputError(f"frames must have shape ({size}, {dim or 'd'}, {width}); got {array.shape}")
    skewed = ~(np.abs(array @ array.mT - np.eye(array.shape[1])).max(axis=(1, 2)) < 1e-6)
    if skewed.any():
        raise InputError(f"frames must have orthonormal rows; see {checks.name_rows(skewed)}")
    return array.copy()
