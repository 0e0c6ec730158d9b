"""Richardson's extrapolation of a kernel Laplacian to t = 0."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, silenced
from beltrami._core.limit import Limit
from beltrami._core.schedule import Schedule
from beltrami.estimators.estimator import all_or_nothing
from beltrami.estimators.kernel.base import KernelLaplacian
from beltrami.estimators.kernel.diffusion import DiffusionLaplacian
from beltrami.estimators.kernel.stratified import Stratified
from beltrami.estimators.targets import Targets


@dataclass(eq=False, repr=False)
class Richardson(Stratified):
    """Combines a kernel Laplacian at t, 2t, 4t, ... so that its bias is of order t^order, and not t.

    At order 2 that is 2 L_t - L_2t. The limit is the estimator's, and the spread nearly twice its own. So the
    best t is larger, and unless the estimator has one, a sweep of the combination chooses it.

    ``fit`` sets ``t_``, which is the least, ``sweep_``, ``estimators_`` and ``isolated_``.
    """

    estimator: KernelLaplacian = field(default_factory=DiffusionLaplacian)
    order: int = 2

    def __post_init__(self) -> None:
        if not isinstance(self.estimator, KernelLaplacian):
            raise InputError(f"only a kernel Laplacian can be extrapolated in t; got {self.estimator!r}")
        checks.integer(self.order, "order", at_least=2, at_most=4)

    @property
    def limit(self) -> Limit:
        return self.estimator.limit

    @all_or_nothing
    def fit(
        self, points: ArrayLike, weights: ArrayLike | None = None, *, values: ArrayLike | None = None
    ) -> Self:
        self.__post_init__()
        times = 2.0 ** np.arange(int(self.order))
        self._shares = np.linalg.inv(np.vander(times, increasing=True))[0]  # the polynomial's value at t = 0
        first, body, self.sweep_ = self.estimator, None, None
        if first.t is None and first.alpha is None:
            cloud = checks.as_points(points, at_least=2)
            body, self.sweep_ = first._sweep(cloud, values, list(self._shares))
            weights = ~body.strays * (1.0 if weights is None else checks.as_weights(weights, len(cloud)))
            first = replace(first, t=self.sweep_.chosen)
        with (
            silenced() if body else nullcontext()
        ):  # a point out of reach gets a wider kernel, or is reported
            first = replace(first).fit(points, weights)
            wider = (replace(first, t=first.t_ * k, alpha=None, dim=first.dim_) for k in times[1:])
            self.estimators_ = [first, *(each.fit(points, weights) for each in wider)]
        self.points_, self.t_ = first.points_, first.t_
        self._stratify(body, values, self.t_)
        self.isolated_ = first.isolated_ & (self._steps == 0) | self._unanswered
        return self

    def energy(self, values: ArrayLike) -> Any:
        """The combined energies. Each pair's weight can be negative, so the sum is cut off at zero."""
        local = self._at_samples(values, power=2)
        return np.maximum(self.estimators_[0].weights_ @ local / (2 * self._kept.sum()), 0)

    def expected_slope(self, quantity: str, dim: int) -> float:
        """Theory's slope of log error on log N."""
        kernel = self.estimator
        if kernel.t is None and kernel.alpha is None:
            kernel = replace(kernel, t=Schedule(1, -2 / (dim + 2 + 4 * self.order)))
        return kernel.expected_slope(quantity, dim, self.order)

    def _apply(self, values: Array, targets: Targets, power: int) -> Array:
        parts = [each._apply(values, targets, power) for each in self.estimators_]
        return np.asarray(np.tensordot(self._shares, parts, 1))

    def _density(self) -> Array:
        return self.estimators_[0]._density()

    def _doubled(self) -> Self:
        first = self.estimators_[0]
        return replace(self, estimator=replace(first, t=2 * self.t_)).fit(
            self.points_, first._wider_weights()
        )
