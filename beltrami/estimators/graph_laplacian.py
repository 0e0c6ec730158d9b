"""The Laplacians of k-nearest-neighbour graphs and of ε-graphs."""

import math
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from beltrami._core import checks
from beltrami._core.arrays import Array, thinned
from beltrami._core.errors import InputError, warn
from beltrami._core.limit import Limit
from beltrami._core.machine import memory
from beltrami._core.machine.threads import map_blocks
from beltrami._core.schedule import OfSize, Schedule, as_count, as_schedule, exponent_of, require_count
from beltrami.estimators.body import Body
from beltrami.estimators.estimator import Laplacian, all_or_nothing
from beltrami.estimators.reach import distances_off
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.shape import Shape
from beltrami.estimators.spectra.spectrum import Spectrum
from beltrami.estimators.sweep import Sweep, best_step, unsettled, walk

if TYPE_CHECKING:
    from beltrami.estimators.profile import Profile

_MOST_EDGES = 20_000_000  # that the sweep goes to, which take under 2 GB
_SERVED = 20_000  # points; on a larger surface, that many edges are fewer than the best k needs
_FEWEST = 8  # neighbours that the sweep goes down to
_ACROSS = 12  # times the stretch: the points in a ball that reaches two scan lines each way
_ORDINARY = 0.39  # the change on a large clean cloud is up to 0.35, on a curve, and that of pure noise is 0.5
_OFF = 0.5  # of a neighbourhood's radius: a new point further off the cloud loses a third of its answer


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
        neighbors: By default a sweep chooses k, for the pointwise error. It stops at 20 million edges, and
            warns if that is too few.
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
            _profile(self.profile)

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
        self.sweep_: Sweep | None = None
        self.neighbors_: int | None = None
        self.radius_: float | None = None
        if self.radius is not None:
            self._tree = Tree(cloud)
            self.dim_ = Shape.of(self._tree, self.dim).dim
            self.radius_ = as_schedule(self.radius, "radius")(len(cloud))
            strays = np.zeros(len(cloud), bool)
        else:
            body = Body.of(cloud, self.dim)
            body.report("They are left out of the graph, and the answer there is NaN")
            self._tree = body.tree
            self.dim_ = body.shape.dim
            self.neighbors_ = self._count(body, values)
            strays = body.strays
        self._size = len(cloud)
        self._rows = np.flatnonzero(~strays)
        links, factors = self._graph()
        self._links = self._widened(links)
        if strays.any():
            starts = self._links.indptr[np.append(0, np.cumsum(~strays))]
            self._links = sparse.csr_array((self._links.data, self._links.indices, starts), (len(cloud),) * 2)
        self._factors = np.full(len(cloud), np.nan)
        self._factors[self._rows] = factors
        self.points_ = cloud
        self.isolated_ = np.isnan(self._factors)
        if (alone := self.isolated_ & ~strays).any():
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
        if targets.values is None:
            raise InputError("the Laplacian at new points needs the function's values there: pass at_values=")
        if targets.rows is not None:
            links, factors = targets.take(self._links), targets.take(self._factors)
        else:
            links, factors = self._links_to(targets.points)
            links = self._widened(links)
            if np.isnan(factors).any():
                warn(
                    f"no sample is in reach of {checks.name_rows(np.isnan(factors))} of at, which lies far from "
                    "the cloud, so the answer is NaN"
                )
        return np.asarray(factors[:, None] * _differences(links, columns, targets.values))[:, shape]

    def energy(self, values: ArrayLike) -> Any:
        """(1/2N) Σ a_i w_ij (f_i - f_j)², for each column. It estimates ∫ ‖∇f‖² p dV, with the limit's power of p."""
        columns, _, shape = self._question(values)
        edges = self._links.tocoo()
        weights = np.nan_to_num(self._factors)[edges.row] * edges.data / (2 * len(self._tree))
        return np.array([weights @ (f[edges.row] - f[edges.col]) ** 2 for f in columns.T])[shape]

    def operator(self) -> sparse.csr_array:
        """``laplacian`` at the samples, as a sparse matrix. An isolated point's row is empty."""
        self._cloud()
        differences = self._links - sparse.diags_array(self._links.sum(axis=1))
        return sparse.csr_array(sparse.diags_array(np.nan_to_num(self._factors)) @ differences)

    def spectrum(self, k: int) -> Spectrum:
        """Give the k lowest eigenvalues of minus the estimate, ascending, and their eigenvectors.

        It unpacks as ``values, vectors``. Isolated points take no part, and their rows of the vectors are NaN.
        Modes that belong to the method and not to the manifold are marked in ``spurious``, with a warning.
        """
        operator = self.operator()
        joined = ~self.isolated_
        if not joined.any():
            raise InputError("no point has a neighbour, so there is no spectrum: widen the neighbourhood")
        if not joined.all():
            operator = operator[joined][:, joined]
        return Spectrum.of(operator, self.points_[joined], k).among(joined).reported()

    def expected_slope(self, quantity: str, dim: int) -> float:
        """Theory's slope of log error on log N: that of the bias or of the spread, whichever falls slower."""
        if self.radius is not None:
            shrink = exponent_of(self.radius)
        else:
            shrink = (exponent_of(self.neighbors or Schedule(1, 6 / (dim + 6))) - 1) / dim
        return max(2 * shrink, -1 / 2 if quantity == "energy" else -(1 + shrink * (dim + 2)) / 2)

    def _count(self, body: Body, values: ArrayLike | None) -> int:
        size = len(body.tree)
        if self.neighbors is not None:
            return checks.integer(as_count(self.neighbors, size, "neighbors"), "neighbors", at_most=size - 1)
        self.sweep_ = self._sweep(body, values)
        self.sweep_.report(
            "Use LocalPolynomial or DiffusionLaplacian, or pass neighbors= to choose it yourself"
        )
        return min(int(self.sweep_.chosen), size - 1)

    def _graph(self) -> tuple[sparse.csr_array, Array]:
        """Build the w_ij and the a_i on the tree's points."""
        some = thinned(self._tree.points, 64)
        edges = len(self._tree) * self._squares(some, self.neighbors_).nnz / len(some)
        memory.require(
            80 * edges, f"a graph of {edges:,.0f} edges", "Narrow the neighbourhood, or use a kernel"
        )
        squares = self._squares(self._tree.rows, self.neighbors_)[np.argsort(self._tree.order)]
        self._reach = squares.max(axis=1).toarray()
        arcs = self._weights(squares)
        links = sparse.csr_array(arcs + arcs.T) / 2
        squares.data *= arcs.data
        return links, self._factor((squares.sum(axis=1) + squares.sum(axis=0)) / 2)

    def _weights(self, squares: sparse.csr_array) -> sparse.csr_array:
        """Weigh each edge by its squared length."""
        weights = _pattern(squares)
        if self.profile is not None:
            weights.data = _profile(self.profile)(np.sqrt(squares.data) / self.radius_)
        return weights

    def _widened(self, links: sparse.csr_array) -> sparse.csr_array:
        """Number the columns by the cloud's rows, and not by the tree's."""
        if len(self._rows) == self._size:
            return links
        columns = self._rows.astype(links.indices.dtype)[links.indices]
        return sparse.csr_array((links.data, columns, links.indptr), (links.shape[0], self._size))

    def _squares(self, centres: Array, count: int | None) -> sparse.csr_array:
        """The squared distances from each centre to the sample that it is, if any, and ``count`` others."""

        def work(part: slice) -> sparse.csr_array:
            tree, here = self._tree, centres[part]
            near = tree.within(here, self.radius_ or 0) if count is None else tree.nearest(here, count + 1)
            offsets = near.offsets(tree.points, here)
            entries = (
                np.vecdot(offsets, offsets),
                near.members.astype(np.int32),
                near.starts.astype(np.int32),
            )
            return sparse.csr_array(entries, (len(here), len(tree)))

        return sparse.vstack(map_blocks(work, len(centres), 512), format="csr")

    def _factor(self, moments: Array) -> Array:
        """The a_i, from Σ_j w_ij ‖x_j - x_i‖²."""
        dim, size = self.dim_, len(self._tree)
        if self.normalized:
            return np.asarray(2 * dim / np.where(moments > 0, moments, np.nan))
        ball = size * math.pi ** (dim / 2) / math.gamma(dim / 2 + 1)  # the points in a unit ball, if p = 1
        radius = self.radius_ or ((self.neighbors_ or 0) / ball) ** (1 / dim)
        mean_square = dim / (dim + 2) if self.profile is None else _profile(self.profile).mean(2, dim)
        return np.where(moments > 0, 2 * dim / (mean_square * ball * radius ** (dim + 2)), np.nan)

    def _links_to(self, points: Array) -> tuple[sparse.csr_array, Array]:
        """Samples that would count a new point among their nearest are sought among its own 4k nearest."""
        count = self.neighbors_
        far = np.zeros(len(points), bool)
        if count:
            far = distances_off(self._tree, points) > _OFF * np.sqrt(np.median(self._reach))
            # From far off, all the samples would tie for the nearest.
            points = np.where(far[:, None], self._tree.points[0], points)
        squares = self._squares(points, count and 4 * count)
        links = self._weights(squares)
        if count:
            reach = self._squares(points, count - 1).max(axis=1).toarray()[squares.tocoo().row]
            links.data = 0.5 * (squares.data <= reach) + 0.5 * (squares.data <= self._reach[squares.indices])
        return links, np.where(far, np.nan, self._factor((links * squares).sum(axis=1)))

    def _sweep(self, body: Body, values: ArrayLike | None) -> Sweep:
        """Choose k on the probes' own neighbours, which spares building every graph."""
        points = body.tree.points
        rows = body.probes
        size = len(points)
        known = body.trial_functions(values)
        most = max(1, min(size // 3, _MOST_EDGES // size))
        usual = round(size ** (6 / (self.dim_ + 6)) / 4) + 4
        # Within one scan line the estimate is steady, and blind to the direction across the lines.
        across = round(_ACROSS * body.shape.stretch) if body.shape.lined else 0
        start = min(most, max(usual, across))

        @cache
        def estimate(step: int) -> Array:
            squares = self._squares(points[rows], round(start * 2.0**step))
            moments = squares.sum(axis=1)[:, None]
            steps = _differences(_pattern(squares), known, known[rows])
            return np.asarray(steps / np.where(moments > 0, moments, np.nan))

        highest = int(math.log2(most / start))
        changes = walk(estimate, -max(0, int(math.log2(start / max(_FEWEST, across)))), highest)
        sweep = Sweep.least(
            "neighbors", {round(start * 2.0**step): change for step, change in changes.items()}
        )
        if most < across / 2:
            caveat = f"ended at its cap of {most:,}, which is too few to reach across the scan lines"
        elif size > _SERVED and best_step(changes) == highest:
            caveat = (
                f"ended at its cap of {_MOST_EDGES:,} edges. So {sweep.chosen:,.0f} neighbours are too few for "
                f"{size:,} points, and the pointwise error grows with more points, though the spectrum's does not"
            )
        else:
            caveat = unsettled(estimate, changes, highest, _ORDINARY, size)
        return replace(sweep, caveat=caveat)


def _profile(formula: str) -> "Profile":
    from beltrami.estimators.profile import Profile  # SymPy is slow to import

    return Profile.of(formula)


def _pattern(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array((np.ones(matrix.nnz), matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)


def _differences(links: sparse.csr_array, values: Array, own: Array) -> Array:
    """Σ_j w_ij (f_j - f_i). Centring keeps a large mean from cancelling."""
    middle = np.median(values, axis=0)
    return np.asarray(links @ (values - middle) - links.sum(axis=1)[:, None] * (own - middle))
