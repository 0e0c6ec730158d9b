"""What the kernel Laplacians share: the heat time, and Gauss sums that keep a tolerance."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas

from beltrami._core import checks
from beltrami._core.arrays import Array, Mask, thinned
from beltrami._core.errors import InputError, warn
from beltrami._core.machine import memory
from beltrami._core.schedule import OfSize, Schedule, as_schedule, exponent_of
from beltrami.estimators.body import Body
from beltrami.estimators.estimator import SOLUTIONS, all_or_nothing
from beltrami.estimators.gauss import routes
from beltrami.estimators.gauss.ladder import Ladder
from beltrami.estimators.gauss.sums import GaussSum
from beltrami.estimators.kernel.choice import sweep_heat_time
from beltrami.estimators.kernel.stratified import Stratified
from beltrami.estimators.reach import distances_off
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.shape import Shape
from beltrami.estimators.sweep import Sweep
from beltrami.estimators.targets import Targets

_ROUNDING = 1e-16
_LONELY = 1e-6  # neighbours that together weigh this little beside one point's own G = 1 say nothing
_OFF = 2.0  # times √t. At that distance from the cloud, a new point has 1/e of the weight round it


@dataclass(eq=False, repr=False)
class KernelLaplacian(Stratified):
    """a(z) Σ_n q_n G(z, x_n) (f(x_n) - f(z)), with G = exp(-‖z - x‖²/4t). A subclass says what a and q are."""

    t: float | OfSize | None = None
    alpha: float | None = field(default=None, kw_only=True)
    dim: int | None = field(default=None, kw_only=True)
    tolerance: float = field(default=1e-6, kw_only=True)
    route: str = field(default="auto", kw_only=True)
    _ladder = cast(Ladder | None, None)  # the trials of one sweep share it
    _is_refined = False  # an answer has needed a finer plan than the fit's

    @abstractmethod
    def _charge(self) -> Array:
        """The q_n."""

    @abstractmethod
    def _factor(self, targets: Targets, total: Array, mass: Array) -> Array:
        """The a(z), from ``total`` = Σ λ_n G(z, x_n) over all the samples, and ``mass`` = Σ q_n G over the others."""

    def __post_init__(self) -> None:
        checks.at_most_one(t=self.t, alpha=self.alpha)
        if self.t is not None:
            as_schedule(self.t, "t")
        if self.alpha is not None:
            checks.positive(self.alpha, "alpha")
        if not 1e-13 <= checks.positive(self.tolerance, "tolerance") < 1:
            raise InputError(f"tolerance must be at least 1e-13 and below 1; got {self.tolerance!r}")
        checks.choice(self.route, "route", routes.ROUTES)

    @all_or_nothing
    def fit(
        self, points: ArrayLike, weights: ArrayLike | None = None, *, values: ArrayLike | None = None
    ) -> Self:
        """The sweep for t sees noise on the points. To let it see noise on the ``values`` too, pass them."""
        self.__post_init__()
        cloud = checks.as_points(points, at_least=2)
        size, width = cloud.shape
        memory.require(size * (16 * width + 100), f"a kernel sum over {size:,} points")
        weights = np.ones(size) if weights is None else checks.as_weights(weights, size).copy()
        self.dim_ = None if self.dim is None else checks.integer(self.dim, "dim", at_most=width)
        self.sweep_: Sweep | None = None
        body = None
        if self.t is not None:
            self.t_ = checks.positive(as_schedule(self.t, "t")(size), "t")
        elif self.alpha is not None:
            self.t_ = Schedule.from_alpha(self.alpha, self._dimension(cloud))(size)
        else:
            body, self.sweep_ = self._sweep(cloud, values)
            weights[body.strays] = 0
            self.t_ = self.sweep_.chosen
        self.points_, self.weights_ = cloud.copy(), weights
        # A guess at what differencing will cost in digits. An answer that costs more is done again.
        some = thinned(cloud, 1000)
        radius_squared = np.median(np.sum((some - np.median(some, axis=0)) ** 2, axis=1))
        self._is_refined = False
        self._prepare(self.tolerance / (6 + 2 * radius_squared / self.t_))
        self._stratify(body, values, self.t_)
        alone = (self._others < _LONELY * weights.mean()) & (self._steps == 0) & ~self._unanswered
        self.isolated_ = alone | self._unanswered
        if alone.any():
            warn(
                f"{alone.sum():,} of {size:,} points have no neighbour in reach at "
                f"t = {self.t_:.3g} ({checks.name_rows(alone)}). The sums there are exact but say "
                "nothing about a manifold; isolated_ marks them. A larger t reaches further"
            )
        return self

    def energy(self, values: ArrayLike) -> Any:
        """Estimates ∫ ‖∇f‖² λ p dV by the sum over pairs (1/2N) Σ λ_i a_i q_j G_ij (f_i - f_j)², for each column."""
        local = np.maximum(self._at_samples(values, power=2), 0)
        return self.weights_ @ local / (2 * self._kept.sum())

    def expected_slope(self, quantity: str, dim: int, order: int = 1) -> float:
        """Theory's slope of log error on log N: that of a bias t^order or of the spread, whichever falls slower."""
        if quantity in SOLUTIONS:
            return math.nan
        if self.t is not None:
            exponent = exponent_of(self.t)
        elif self.alpha is not None:
            exponent = Schedule.from_alpha(self.alpha, self.dim or dim).exponent
        else:
            exponent = -2 / (dim + 6)
        if quantity == "energy":
            return max(order * exponent, -1 / 2, -1 - exponent * dim / 2)
        return max(order * exponent, -(1 + exponent * (dim / 2 + 1)) / 2)

    def _dimension(self, points: Array) -> int:
        self.dim_ = self.dim_ or Shape.of(Tree(points)).dim
        return self.dim_

    def _density(self) -> Array:
        return self._others + self.weights_

    def _doubled(self) -> Self:
        return replace(self, t=2 * self.t_, dim=self.dim_).fit(self.points_, self._wider_weights())

    def _wider_weights(self) -> Array:
        """Give the point weights for the next wider kernel."""
        return self.weights_

    def _sweep(
        self, points: Array, values: ArrayLike | None, shares: Sequence[float] = (1.0,)
    ) -> tuple[Body, Sweep]:
        """Find the points that belong to the manifold, and choose t on them."""
        body = Body.of(points, self.dim)
        body.report("They are left out of the sums, and the answer there is NaN")
        ladder = Ladder(body.tree.points)

        def trial(t: float) -> KernelLaplacian:
            # The tolerance is a worst case, and a sweep needs two digits.
            route = "tiles" if ladder.is_in_use else "auto"
            estimator = replace(self, t=t, dim=body.shape.dim, tolerance=0.1, route=route)
            estimator._ladder = ladder
            return estimator

        return body, sweep_heat_time(trial, body, values, shares)

    def _plan(self) -> tuple[str, GaussSum]:
        return routes.plan(self.points_, self.t_, self._precision, self.route, insist=not self._is_refined)

    def _prepare(self, precision: float) -> None:
        """Plans the sums and computes the degrees."""
        self._precision = max(precision, _ROUNDING)
        self.route_, self._sum = self._plan()
        known = self._ladder.degrees(self.t_) if self._ladder and self.route_ == "tiles" else None
        self._others = self._mass(self._sum, Targets.samples(self.points_)) if known is None else known
        self._charges = self._charge()

    def _mass(self, summed: GaussSum, targets: Targets) -> Array:
        without_values = replace(targets, values=np.empty((len(targets), 0)))
        return summed(self.weights_, np.empty((len(self.points_), 0)), without_values).mass

    def _apply(self, values: Array, targets: Targets, power: int) -> Array:
        """Sum at a precision that meets the tolerance."""
        assert targets.values is not None
        pairs = zip(values.T, targets.values.T, strict=True)
        spread = np.array([max(f.max(), g.max()) - min(f.min(), g.min()) for f, g in pairs])
        while True:
            mass, result = self._sum(self._charges, values, targets, power)
            if targets.rows is None:
                total = self._mass(self._sum, targets)
            else:
                total = targets.take(self._others) + targets.take(self.weights_)
            factor = self._factor(targets, total, mass)
            result *= factor[:, None]
            mass *= factor
            if power == 1:
                # BLAS scales its norms, whose squares could overflow in extreme units.
                answer = np.array([blas.dnrm2(column) for column in result.T])
                sensitivity = blas.dnrm2(mass) * spread
            else:
                weights = targets.take(self.weights_)
                answer, sensitivity = weights @ result, weights @ mass * spread**2
            missed = self._sum.precision * sensitivity > self.tolerance * answer
            if self._precision == _ROUNDING or not (missed & (spread > 0)).any():
                break
            self._is_refined = True
            self._prepare(self.tolerance * np.min((answer / np.where(missed, sensitivity, 1))[missed]) / 4)
        if targets.rows is None and (far := self._far(targets.points, total)).any():
            warn(
                f"no sample is in reach of {checks.name_rows(far)} of at, which lies far from the cloud, so "
                "the estimate there says nothing"
            )
        return result

    def _far(self, points: Array, total: Array) -> Mask:
        """Mark the new points that lie off the cloud. Only those with little weight round them are looked up."""
        far = total < _LONELY * self.weights_.mean()
        light = ~far & (total < np.median(self._others + self.weights_) / 2)
        if light.any():
            far[light] = distances_off(Tree(self.points_), points[light]) > _OFF * np.sqrt(self.t_)
        return np.asarray(far)

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the plans, which hold foreign memory."""
        return {name: value for name, value in self.__dict__.items() if not name.endswith("_sum")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "points_" in state:
            self._sum = self._plan()[1]


def inverse_power(degrees: Array, exponent: float) -> Array:
    """0 where a degree has underflowed, which is the limit of G over it."""
    with np.errstate(all="ignore"):
        powers: Array = degrees**exponent
        np.reciprocal(powers, out=powers)  # in place: on a large cloud, new memory costs more than arithmetic
    powers[~(degrees > 1e-300)] = 0
    return powers
