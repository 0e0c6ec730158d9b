"""Derivatives from a least-squares polynomial on each point's neighbourhood."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Mask, thinned
from beltrami._core.errors import InputError, warn
from beltrami._core.limit import Limit
from beltrami._core.schedule import Schedule, as_count, as_schedule
from beltrami._core.threads import map_blocks
from beltrami.estimators import neighborhoods, stencils
from beltrami.estimators.derivatives import Derivatives
from beltrami.estimators.estimator import Estimator
from beltrami.estimators.neighborhoods import Neighborhoods
from beltrami.estimators.targets import Targets

MAX_DEGREE = 6
MAX_TERMS = 2000
_BLOCK = 400_000  # numbers that one thread works on at a time
_WIDENINGS = 3


@dataclass(eq=False)
class LocalPolynomial(Estimator):
    """Estimates the gradient, the Hessian and Δf, whatever the sampling density.

    About each point, f - f(0) is fitted by Σ a_r x_r + Σ_{r ≤ s} b_rs x_r x_s + ... in coordinates x on the
    tangent plane. Then ∇f = a, H_rr = 2 b_rr and H_rs = b_rs. At degree p the Hessian's error is of order
    p - 1 in the neighbourhood's radius. The fit of Kim et al. (supplement, eq. 1-4) is
    ``degree=2, kernel="uniform", intercept=False, correction=False``.

    Args:
        degree: From 2 to 6.
        neighbors: Fit on this many nearest points, and any that tie with the last. By default it follows from
            the number of coefficients, and doubles where the neighbours do not determine them.
        radius: Fit on the ball of this radius instead.
        dim: The intrinsic dimension; estimated by default.
        kernel: "taper" weighs by (1 - r/h)², with h = 1.05 times the farthest neighbour's r; or "uniform".
        intercept: Fit the constant term too, which suits noisy values.
        correction: Fit the surface as well, and correct for its metric and Christoffel symbols. Without it,
            estimated tangents hold every degree to first order.
        coordinates: A function from centres and their neighbours, both (k, D), to the vectors between them,
            (k, D), that replace plain differences. ``manifold.log`` gives normal coordinates.

    Where no fit is determined the answer is NaN, with a warning. ``fit`` sets ``dim_``, and ``neighbors_``
    or ``radius_``.
    """

    degree: int = 2
    neighbors: int | Schedule | None = field(default=None, kw_only=True)
    radius: float | Schedule | None = field(default=None, kw_only=True)
    dim: int | None = field(default=None, kw_only=True)
    kernel: str = field(default="taper", kw_only=True)
    intercept: bool = field(default=False, kw_only=True)
    correction: bool = field(default=True, kw_only=True)
    coordinates: Callable[[Array, Array], ArrayLike] | None = field(default=None, kw_only=True)
    limit: ClassVar[Limit] = Limit()

    def __post_init__(self) -> None:
        self.degree = checks.integer(self.degree, "degree", at_least=2, at_most=MAX_DEGREE)
        checks.at_most_one(neighbors=self.neighbors, radius=self.radius)
        checks.choice(self.kernel, "kernel", ("taper", "uniform"))
        if self.radius is not None:
            as_schedule(self.radius, "radius")
        if self.neighbors is not None:
            as_count(self.neighbors, 1, "neighbors")
        if self.coordinates is not None and not callable(self.coordinates):
            raise InputError("coordinates must be a function of centres and neighbours, such as manifold.log")

    def fit(self, points: ArrayLike, frames: ArrayLike | None = None) -> Self:
        """``frames``, (N, d, D) with orthonormal rows, replace the estimated tangents at the samples."""
        self.__post_init__()
        cloud = checks.as_points(points, at_least=3).copy()
        size, width = cloud.shape
        tree = neighborhoods.search_tree(cloud)
        dim = None if self.dim is None else checks.integer(self.dim, "dim", at_most=width)
        given = None if frames is None else _as_frames(frames, size, dim, width)
        dim = given.shape[1] if given is not None else dim or neighborhoods.local_shape(tree).dim
        terms = math.comb(dim + self.degree, dim) - 1
        needs = f"degree {self.degree} in dimension {dim} has {terms:,} coefficients"
        if terms > MAX_TERMS:
            raise InputError(f"{needs}; the limit is {MAX_TERMS:,}. Pass a lower dim= or degree=")
        if size <= terms:
            raise InputError(f"too few points: got {size}, but {needs}")
        count = None
        if self.neighbors is not None:
            count = as_count(self.neighbors, size, "neighbors")
            if not terms <= count < size:
                raise InputError(f"neighbors must be from {terms} to {size - 1}, since {needs}; got {count}")
        elif self.radius is None:
            count = min(2 * terms + 14, size - 1)
        self.radius_ = None if self.radius is None else as_schedule(self.radius, "radius")(size)
        self.points_, self.dim_, self.neighbors_, self._tree, self._frames = cloud, dim, count, tree, given
        return self

    def derivatives(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Derivatives:
        """Everything that one pass gives, in tangent frames, for values of shape (N,) or (N, m).

        ``at`` is row numbers or new points, (k, D). Unless ``at_values`` gives f at the new points, the fit
        there has an intercept.
        """
        columns, targets, shape = self._question(values, at, at_values)
        dim, count = self.dim_, self.neighbors_
        rows = dim + dim * (dim + 1) // 2
        components = np.empty((len(targets), columns.shape[1], rows))
        frames, condition = np.empty((len(targets), dim, targets.points.shape[1])), np.empty(len(targets))

        def work(part: slice) -> None:
            chosen = queue[part]
            components[chosen], frames[chosen], condition[chosen] = self._fit_block(
                columns, targets[chosen], count
            )

        queue = self._tree.indices if at is None else np.arange(len(targets))  # neighbours share cache
        for _ in range(1 + _WIDENINGS):
            probes = targets.points[thinned(queue, 64)]
            members = count or 1 + self._tree.query_ball_point(probes, self.radius_, return_length=True).max()
            map_blocks(work, len(queue), 1 + _BLOCK // (members * (rows + frames.shape[2])))
            queue = queue[np.isinf(condition[queue])]
            if len(queue) == 0 or count is None or self.neighbors is not None:
                break
            count = min(2 * count, len(columns) - 1)
        flagged: Mask = np.isinf(condition)
        if flagged.any():
            components[flagged] = frames[flagged] = np.nan
            warn(
                f"no fit is determined at {flagged.sum():,} of {len(flagged):,} points "
                f"({checks.name_rows(flagged)}), so the answer there is NaN. Their neighbours are too few, "
                f"repeated, or not spread over {dim} dimensions: widen the neighbourhood or check dim"
            )
        return Derivatives.from_components(components[:, shape], frames, condition)

    def gradient(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Array:
        """∇f in ambient coordinates, (k, D). The arguments are those of ``derivatives``."""
        return self.derivatives(values, at, at_values).gradient

    def hessian(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Array:
        """The Hessian in ambient coordinates, (k, D, D). The arguments are those of ``derivatives``."""
        return self.derivatives(values, at, at_values).hessian

    def laplacian(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Array:
        """Δf, (k,). The arguments are those of ``derivatives``."""
        return self.derivatives(values, at, at_values).laplacian

    def expected_slope(self, quantity: str, dim: int) -> float:
        """Theory's slope of log error on log N, for exact values of a smooth function."""
        if self.radius is not None:
            shrink = as_schedule(self.radius, "radius").exponent
        else:
            shrink = (as_schedule(self.neighbors or 1, "neighbors").exponent - 1) / dim
        order = self.degree + (quantity == "gradient") - 1
        if not self.correction and self.coordinates is None:
            order = 1
        # An error term of odd order averages out over the neighbours, down to the next, even one.
        return max(shrink * (order + order % 2), shrink * order - (1 + shrink * dim) / 2)

    def _fit_block(self, values: Array, targets: Targets, count: int | None) -> tuple[Array, Array, Array]:
        near, offsets = self._neighborhoods(targets, count)
        exact = self._frames is not None and targets.rows is not None
        frames = (
            self._frames[targets.rows]
            if self._frames is not None and exact
            else np.empty((len(targets), self.dim_, offsets.shape[1]))
        )
        weights = np.zeros((self.dim_ * (self.dim_ + 3) // 2, len(offsets)))
        condition = np.empty(len(targets))
        intercept = bool(self.intercept) or targets.values is None
        options = (not exact, self.kernel == "taper", intercept, bool(self.correction))
        monomials = stencils.monomial_table(self.dim_, self.degree)
        stencils.build_stencils(offsets, near.starts, monomials, frames, options, weights, condition)
        # With an intercept the weights sum to zero, so any nearby value serves to difference against.
        centres = (
            values[np.append(near.members, 0)[near.starts[:-1]]] if targets.values is None else targets.values
        )
        return stencils.apply_stencils(weights, near.starts, near.members, values, centres), frames, condition

    def _neighborhoods(self, targets: Targets, count: int | None) -> tuple[Neighborhoods, Array]:
        """A sample is in its own neighbourhood, where its row is zero unless there is an intercept."""
        if count is None:
            assert self.radius_ is not None
            near = neighborhoods.within(self._tree, targets.points, self.radius_)
        else:
            with_self = targets.rows is not None or targets.values is None
            near = neighborhoods.nearest(self._tree, targets.points, count + with_self)
        if self.coordinates is None or len(near.members) == 0:
            return near, stencils.gather_offsets(self.points_, targets.points, near.starts, near.members)
        vectors = self.coordinates(targets.points[near.owners], self.points_[near.members])
        offsets = checks.as_points(vectors, "the vectors from coordinates=", width=self.points_.shape[1])
        if len(offsets) != len(near.members):
            raise InputError(f"coordinates= returned {len(offsets)} vectors for {len(near.members)} pairs")
        if self.radius_ is None:
            return near, offsets
        inside = np.linalg.norm(offsets, axis=1) <= self.radius_  # a geodesic is longer than its chord
        return near.keep(inside), offsets[inside]


def _as_frames(frames: ArrayLike, size: int, dim: int | None, width: int) -> Array:
    array = checks.as_real(frames, "frames")
    if array.ndim != 3 or array.shape != (size, dim or array.shape[1], width) or array.size == 0:
        raise InputError(f"frames must have shape ({size}, {dim or 'd'}, {width}); got {array.shape}")
    skewed = ~(np.abs(array @ array.mT - np.eye(array.shape[1])).max(axis=(1, 2)) < 1e-6)
    if skewed.any():
        raise InputError(f"frames must have orthonormal rows; see {checks.name_rows(skewed)}")
    return array.copy()
