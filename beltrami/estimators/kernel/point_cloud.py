"""The normalised heat-kernel Laplacian of Cerviño et al., Definition 2."""

import math
from dataclasses import dataclass

from beltrami._core.arrays import Array
from beltrami._core.limit import Limit
from beltrami.estimators.kernel.base import KernelLaplacian, inverse_power
from beltrami.estimators.targets import Targets


@dataclass(eq=False, repr=False)
class PointCloudLaplacian(KernelLaplacian):
    """Estimates Δf + ∇log p·∇f from samples of the density p.

    With G(z, x) = exp(-‖z - x‖²/4t) and point weights λ (1 by default), the estimate at z is

        1/(tN) Σ_n λ_n G(z, x_n) (f(x_n) - f(z)) / √(w(z) W_n),

        w(z) = 1/N Σ_n λ_n G(z, x_n),    W_n = 1/(N - 1) Σ_{m ≠ n} λ_m G(x_m, x_n).

    This is the negative of the paper's L, whose factor (4πt)^(-d/2) cancels. With weights, λp takes the
    place of p. The bias is of order t and the spread of order (N t^(d/2 + 1))^(-1/2).

    Args:
        t: The heat time. By default a sweep chooses it, and a longer one for sparse regions.
        alpha: Short for the paper's t = N^(-1/(d + 2 + α)), which supposes a manifold of about unit size.
        dim: The intrinsic dimension. Only a t that is not given needs it, and it is estimated by default.
        tolerance: Bounds the relative L2 error of an answer against the sums above, down to rounding.
        route: "direct", "tree", "fourier", "chebyshev" or "low-rank". "auto" takes the cheapest.

    ``fit`` sets ``t_``, ``sweep_``, ``route_``, ``degrees_`` (the W_n) and ``isolated_`` (a mask).
    """

    @property
    def limit(self) -> Limit:
        return Limit(drift=1)

    @property
    def degrees_(self) -> Array:
        return self._others / (len(self._others) - 1)

    def _charge(self) -> Array:
        return inverse_power(self._others, 1 / 2) * self.weights_ * math.sqrt(len(self.points_) - 1)

    def _factor(self, targets: Targets, total: Array, mass: Array) -> Array:
        return inverse_power(total, 1 / 2) / (self.t_ * math.sqrt(len(self.points_)))
