"""The generator of diffusion maps, with a fixed or a variable bandwidth."""

from dataclasses import dataclass, field

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.limit import Limit
from beltrami.estimators.gauss import routes
from beltrami.estimators.gauss.sums import GaussSum
from beltrami.estimators.gauss.tree import TreeSum
from beltrami.estimators.kernel.base import KernelLaplacian, inverse_power
from beltrami.estimators.targets import Targets


@dataclass(eq=False, repr=False)
class DiffusionLaplacian(KernelLaplacian):
    """Estimates Δf + 2(1 - ν) ∇log p·∇f for the normalization ν, and so by default Δf whatever the density.

    With G(z, x) = exp(-‖z - x‖²/4t) and point weights λ (1 by default), the estimate at z is

        Σ_n q_n G(z, x_n) (f(x_n) - f(z)) / (t Σ_n q_n G(z, x_n)),    q_n = λ_n / (Σ_m λ_m G(x_m, x_n))^ν,

    after Coifman and Lafon (2006). The bias is of order t and the spread of order (N t^(d/2 + 1))^(-1/2). At a
    boundary it fails pointwise, and its spectrum is Neumann's.

    A variable bandwidth, after Berry and Harlim (2016), puts t ρ(z) ρ(x) for t, where ρ is a pilot density to the
    power -1/d, with median 1. Every kernel then holds about as many points. The charges take up the drift that
    ρ would bring, so the limit stays the same.

    Args:
        t: The heat time. By default a sweep chooses it, and a longer one for sparse regions.
        normalization: ν, from 0 to 1.
        bandwidth: "fixed" or "variable". A variable one is summed pair by pair, and is slower.

    The other arguments, and what ``fit`` sets, are those of ``PointCloudLaplacian``.
    """

    normalization: float = 1
    bandwidth: str = field(default="fixed", kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if checks.positive(self.normalization, "normalization", or_zero=True) > 1:
            raise InputError(f"normalization must be from 0 to 1; got {self.normalization!r}")
        if checks.choice(self.bandwidth, "bandwidth", ("fixed", "variable")) == "variable":
            checks.choice(self.route, "route for a variable bandwidth", ("auto", "direct", "tree"))

    @property
    def limit(self) -> Limit:
        return Limit(drift=2 * (1 - self.normalization))

    def _density(self) -> Array:
        degrees = super()._density()
        return (
            degrees if self.bandwidth == "fixed" else degrees / self._stretch ** self._dimension(self.points_)
        )

    def _charge(self) -> Array:
        charges = self.weights_ * inverse_power(self._density(), self.normalization)
        if self.bandwidth == "fixed":
            return charges
        return charges / self._stretch ** (self._dimension(self.points_) / 2 + 1)

    def _wider_weights(self) -> Array:
        """For ν = 1 the limit does not depend on the weights, so they divide out the density at this narrower t.

        A wider kernel alone would blur a steep density, and leave part of its drift.
        """
        if self.normalization < 1:
            return self.weights_
        return self.weights_ * inverse_power(self._density(), 1)

    def _factor(self, targets: Targets, total: Array, mass: Array) -> Array:
        own = 0 if targets.rows is None else targets.take(self._charges)
        stretch = 1 if self.bandwidth == "fixed" else self._stretch_at(targets)
        return inverse_power(mass + own, 1) / (self.t_ * stretch**2)

    def _plan(self) -> tuple[str, GaussSum]:
        if self.bandwidth == "fixed":
            return super()._plan()
        self._pilot_sum = routes.plan(self.points_, self.t_, self._precision)[1]
        pilot = self._mass(self._pilot_sum, Targets.samples(self.points_))
        self._typical = np.median(pilot)
        self._stretch = self._stretch_for(pilot)
        direct = self.route == "direct"
        summed = TreeSum(self.points_, self.t_, self._precision, direct, self._stretch_at)
        return "direct" if direct else "tree", summed

    def _stretch_at(self, targets: Targets) -> Array:
        if targets.rows is None:
            return self._stretch_for(self._mass(self._pilot_sum, targets))
        return targets.take(self._stretch)

    def _stretch_for(self, pilot: Array) -> Array:
        """One point's weight is added, which keeps ρ finite where there is no other."""
        one = self.weights_.mean()
        return np.asarray(((pilot + one) / (self._typical + one)) ** (-1 / self._dimension(self.points_)))
