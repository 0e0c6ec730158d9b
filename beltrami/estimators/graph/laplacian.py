"""The graph Laplacian, scaled so that it has a limit."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError, warn
from beltrami._core.limit import Limit
from beltrami._core.schedule import OfSize, Schedule, as_count, as_schedule, exponent_of, require_count
from beltrami.estimators.body import Body
from beltrami.estimators.estimator import SOLUTIONS, Laplacian, all_or_nothing
from beltrami.estimators.graph.choice import Choice, choose_neighbors
from beltrami.estimators.graph.edges import Edges, differences, profile_of
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.shape import Shape
from beltrami.estimators.spectra.spectrum import Spectrum
from beltrami.estimators.strata import report_unresolved


@dataclass(eq=False, repr=False)
class GraphLaplacian(Laplacian):
    """a_i Σ_j w_ij (f_j - f_i) on a graph, scaled so that it has a limit.

    With ``radius`` = ε, w is 1 between points no further apart, or the ``profile`` of their distance over ε. With
    ``neighbors`` = k, it is ½ for each of the two that has the other among its k nearest. The normalised a_i is
    2d / Σ_j w_ij ‖x_j - x_i‖². Unnormalised, a is one constant, which is right where the density is 1. The limits are:

        ε-graph    Δ + 2 ∇log p·∇             unnormalised, times p
        k-NN       Δ + (1 - 2/d) ∇log p·∇     unnormalised, times p^(-2/d)

    The bias is of order r² in the neighbourhood's radius, and the spread of order 1/(r √k). So the pointwise
    error falls only if k grows faster than N^(2/(d + 2)); the spectrum needs far fewer.

    A k-NN graph leaves out outliers and placeholders, with a warning, since their long edges would swamp the
    a_i of the points that they join. An ε-graph takes every point.

    Args:
        neighbors: By default a sweep chooses k for the pointwise error. If that would take over 20 million edges,
            ``laplacian`` is refused, and the graph serves for ``spectrum``, ``energy`` and ``operator``. Where
            the density varies widely, the default graph is directed and weighted, with the same limit and a
            smaller k in sparse regions.
        radius: Makes it an ε-graph.
        profile: A kernel of your own for the ε-graph, as a formula in r from 0 to 1, such as "(1 - r**2)**2".
        normalized: Whether each row has its own scale.
        dim: The intrinsic dimension; estimated by default.

    ``fit`` sets ``dim_``, ``sweep_``, ``neighbors_`` or ``radius_``, and ``isolated_``, where the answer is NaN.
    """

    neighbors: int | OfSize | None = None
    radius: float | OfSize | None = field(default=None, kw_only=True)
    profile: str | None = field(default=None, kw_only=True)
    normalized: bool = field(default=True, kw_only=True)
    dim: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        checks.at_most_one(neighbors=self.neighbors, radius=self.radius)
        if self.radius is not None:
            as_schedule(self.radius, "radius")
        require_count(self.neighbors, "neighbors")
        if self.profile is not None:
            if self.radius is None:
                raise InputError("a profile weighs each edge by its length over the radius: pass radius= too")
            profile_of(self.profile)

    @property
    def limit(self) -> Limit:
        if self.radius is not None:
            return Limit(density_power=0 if self.normalized else 1, drift=2)
        if not (dim := self.__dict__.get("dim_", self.dim)):
            raise InputError("the limit of a k-NN graph depends on the dimension: pass dim=, or fit first")
        return Limit(density_power=0 if self.normalized else -2 / dim, drift=1 - 2 / dim)

    def limit_in(self, dim: int) -> Limit:
        """Give the limit on a manifold of this dimension, before any fit."""
        return replace(self, dim=self.dim or dim).limit

    @all_or_nothing
    def fit(self, points: ArrayLike, *, values: ArrayLike | None = None) -> Self:
        """The sweep sees noise on the points. To let it see noise on the ``values`` too, pass them."""
        self.__post_init__()
        cloud = checks.as_points(points, at_least=2).copy()
        if self.radius is not None:
            tree = Tree(cloud)
            self.dim_ = Shape.of(tree, self.dim).dim
            radius = as_schedule(self.radius, "radius")(len(cloud))
            self._choice = Choice.given(Edges(tree, radius=radius, profile=self.profile))
            strays = np.zeros(len(cloud), bool)
        else:
            body = Body.of(cloud, self.dim)
            body.report("They are left out of the graph, and the answer there is NaN")
            self.dim_ = body.shape.dim
            self._choice = self._nearest_neighbors(body, values)
            strays = body.strays
        graph = self._choice.graphs[0]
        self.sweep_, self.neighbors_, self.radius_ = self._choice.sweep, graph.count, graph.radius or None
        self.points_ = cloud
        self._rows = np.flatnonzero(~strays)
        self._links, factors = self._assemble(self._choice.strata.steps)
        if strays.any():
            starts = self._links.indptr[np.append(0, np.cumsum(~strays))]
            self._links = sparse.csr_array((self._links.data, self._links.indices, starts), (len(cloud),) * 2)
        self._factors = np.full(len(cloud), np.nan)
        self._factors[self._rows] = factors
        unresolved = np.zeros(len(cloud), bool)
        unresolved[self._rows] = self._choice.strata.unresolved
        report_unresolved(unresolved)
        self.isolated_ = np.isnan(self._factors) | unresolved
        if (alone := self.isolated_ & ~strays & ~unresolved).any():
            warn(
                f"{alone.sum():,} of {len(cloud):,} points have no neighbour but their duplicates "
                f"({checks.name_rows(alone)}), so the answer there is NaN. Widen the neighbourhood"
            )
        return self

    def laplacian(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Array:
        """The estimate for values of shape (N,) or (N, m). New points in ``at`` need ``at_values`` too."""
        columns, targets, shape = self._question(values, at, at_values)
        if self._choice.refusal:
            raise InputError(
                f"the default graph has no pointwise Laplacian here, since {self._choice.refusal}. Use "
                "DiffusionLaplacian(), a kernel that stores no edges. The graph's spectrum and energy need "
                "fewer neighbours, and still work"
            )
        if targets.values is None:
            raise InputError("the Laplacian at new points needs the function's values there: pass at_values=")
        if targets.rows is not None:
            links = targets.take(self._links)
            factors = targets.take(np.where(self.isolated_, np.nan, self._factors))
        else:
            nearest = self._choice.strata.nearest(self._choice.graphs[0].tree, targets.points)
            links, factors = self._assemble(nearest.steps, targets.points)
            if np.isnan(factors).any():
                warn(
                    f"no sample is in reach of {checks.name_rows(np.isnan(factors))} of at, which lies far from "
                    "the cloud, so the answer is NaN"
                )
            report_unresolved(nearest.unresolved)
            factors[nearest.unresolved] = np.nan
        return np.asarray(factors[:, None] * differences(links, columns, targets.values))[:, shape]

    def energy(self, values: ArrayLike) -> Any:
        """(1/2N) Σ a_i w_ij (f_i - f_j)², for each column. It estimates ∫ ‖∇f‖² p dV, with the limit's power of p."""
        columns, _, shape = self._question(values)
        edges = self._links.tocoo()
        weights = np.nan_to_num(self._factors)[edges.row] * edges.data / (2 * len(self._rows))
        return np.array([weights @ (f[edges.row] - f[edges.col]) ** 2 for f in columns.T])[shape]

    def operator(self) -> sparse.csr_array:
        """Give the graph's sparse matrix. The row of a point without edges is empty.

        It is ``laplacian`` at the samples wherever that has an answer. The other rows serve to solve equations,
        which, like the spectrum, needs far fewer neighbours.
        """
        self._cloud()
        unscaled = self._links - sparse.diags_array(self._links.sum(axis=1))
        return sparse.csr_array(sparse.diags_array(np.nan_to_num(self._factors)) @ unscaled)

    def spectrum(self, k: int) -> Spectrum:
        """Give the k lowest eigenvalues of minus the estimate, ascending, and their eigenvectors.

        It unpacks as ``values, vectors``. Points without edges take no part, and their rows of the vectors are NaN.
        Modes that belong to the method and not to the manifold are marked in ``spurious``, with a warning.
        """
        operator = self.operator()
        joined = ~np.isnan(self._factors)
        if not joined.any():
            raise InputError("no point has a neighbour, so there is no spectrum: widen the neighbourhood")
        if not joined.all():
            operator = operator[joined][:, joined]
        return Spectrum.of(operator, self.points_[joined], k).among(joined).reported()

    def expected_slope(self, quantity: str, dim: int) -> float:
        """Theory's slope of log error on log N: that of the bias or of the spread, whichever falls slower."""
        if quantity in SOLUTIONS:
            return math.nan
        if self.radius is not None:
            shrink = exponent_of(self.radius)
        else:
            shrink = (exponent_of(self.neighbors or Schedule(1, 6 / (dim + 6))) - 1) / dim
        return max(2 * shrink, -1 / 2 if quantity == "energy" else -(1 + shrink * (dim + 2)) / 2)

    def _nearest_neighbors(self, body: Body, values: ArrayLike | None) -> Choice:
        if self.neighbors is None:
            return choose_neighbors(body, values, self.normalized)
        size = len(body.tree)
        count = checks.integer(as_count(self.neighbors, size, "neighbors"), "neighbors", at_most=size - 1)
        return Choice.given(Edges(body.tree, count))

    def _assemble(self, steps: Indices, points: Array | None = None) -> tuple[sparse.csr_array, Array]:
        """Give the w_ij and the a_i of the samples or of new points, each from the graph of its step."""
        parts = []
        factors = np.empty(len(steps))
        for step in np.unique(steps).tolist():
            graph, rows = self._choice.graphs[step], np.flatnonzero(steps == step)
            links, moments = graph.at_samples(rows) if points is None else graph.at_points(points[rows])
            factors[rows] = graph.factors(moments, self.dim_, self.normalized)
            parts.append(links)
        if len(parts) > 1:
            links = sparse.vstack(parts, format="csr")[np.argsort(np.argsort(steps, kind="stable"))]
        return self._renumbered(links), factors

    def _renumbered(self, links: sparse.csr_array) -> sparse.csr_array:
        """Number the columns by the cloud's rows, and not by the tree's."""
        if len(self._rows) == len(self.points_):
            return links
        columns = self._rows.astype(links.indices.dtype)[links.indices]
        return sparse.csr_array((links.data, columns, links.indptr), (links.shape[0], len(self.points_)))
