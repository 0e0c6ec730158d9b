"""The normalised heat-kernel Laplacian of Cerviño et al., Definition 2."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator

from beltrami._core import checks
from beltrami._core.arrays import Array, thinned
from beltrami._core.errors import InputError, warn
from beltrami._core.limit import Limit
from beltrami._core.schedule import Schedule, as_schedule
from beltrami.estimators.estimator import Estimator
from beltrami.estimators.gauss import routes
from beltrami.estimators.neighborhoods import local_shape, search_tree
from beltrami.estimators.targets import Targets

_ROUNDING = 1e-16
_LONELY = 1e-6  # neighbours that together weigh this little beside one point's own G = 1 say nothing


@dataclass(eq=False)
class PointCloudLaplacian(Estimator):
    """Estimates Δf + ∇log p·∇f from samples of the density p.

    With G(z, x) = exp(-‖z - x‖²/4t) and point weights λ (1 by default), the estimate at z is

        1/(tN) Σ_n λ_n G(z, x_n) (f(x_n) - f(z)) / √(w(z) W_n),

        w(z) = 1/N Σ_n λ_n G(z, x_n),    W_n = 1/(N - 1) Σ_{m ≠ n} λ_m G(x_m, x_n).

    This is the negative of the paper's L, whose factor (4πt)^(-d/2) cancels. With weights, λp takes the
    place of p. The bias is of order t and the spread of order (N t^(d/2 + 1))^(-1/2).

    Args:
        t: The heat time. By default it comes from the spacing of the points, and falls as N^(-2/(d + 6)).
        alpha: Short for the paper's t = N^(-1/(d + 2 + α)), which supposes a manifold of about unit size.
        dim: The intrinsic dimension. Only a t that is not given needs it, and it is estimated by default.
        tolerance: Bounds the relative L2 error of an answer against the sums above, down to rounding.
        route: "direct", "tree", "fourier" or "chebyshev". "auto" takes the cheapest.

    ``fit`` sets ``t_``, ``route_``, ``degrees_`` (the W_n) and ``isolated_`` (a mask).
    """

    t: float | Schedule | None = None
    alpha: float | None = field(default=None, kw_only=True)
    dim: int | None = field(default=None, kw_only=True)
    tolerance: float = field(default=1e-6, kw_only=True)
    route: str = field(default="auto", kw_only=True)
    limit: ClassVar[Limit] = Limit(drift=1)

    def __post_init__(self) -> None:
        checks.at_most_one(t=self.t, alpha=self.alpha)
        if self.t is not None:
            as_schedule(self.t, "t")
        if self.alpha is not None:
            checks.positive(self.alpha, "alpha")
        if not 1e-13 <= checks.positive(self.tolerance, "tolerance") < 1:
            raise InputError(f"tolerance must be at least 1e-13 and below 1; got {self.tolerance!r}")
        checks.choice(self.route, "route", routes.ROUTES)

    def fit(self, points: ArrayLike, weights: ArrayLike | None = None) -> Self:
        self.__post_init__()
        cloud = checks.as_points(points, at_least=2).copy()
        weights = np.ones(len(cloud)) if weights is None else checks.as_weights(weights, len(cloud)).copy()
        self.t_ = self._heat_time(cloud)
        self.points_, self.weights_ = cloud, weights
        # A guess at what differencing will cost in digits. An answer that costs more is done again.
        some = thinned(cloud, 1000)
        radius_squared = np.median(np.sum((some - np.median(some, axis=0)) ** 2, axis=1))
        self._prepare(self.tolerance / (6 + 2 * radius_squared / self.t_))
        self.isolated_ = self._others < _LONELY * weights.mean()
        if self.isolated_.any():
            warn(
                f"{self.isolated_.sum():,} of {len(cloud):,} points have no neighbour in reach at "
                f"t = {self.t_:.3g} ({checks.name_rows(self.isolated_)}). The sums there are exact but say "
                "nothing about a manifold; isolated_ marks them. A larger t reaches further"
            )
        return self

    def laplacian(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Array:
        """The estimate for values of shape (N,) or (N, m), at every sample or ``at`` some row numbers.

        ``at`` may also be new points, (k, D). The formula then needs f there too, as ``at_values``.
        """
        columns, targets, shape = self._question(values, at, at_values)
        if targets.values is None:
            raise InputError("the Laplacian at new points needs the function's values there: pass at_values=")
        return -self._apply(columns, targets, power=1)[:, shape]

    def energy(self, values: ArrayLike) -> Any:
        """Estimates ∫ ‖∇f‖² λ p dV by the sum over pairs (1/2N²) Σ λ_i λ_j W_ij (f_i - f_j)², for each column."""
        columns, targets, shape = self._question(values, None, None)
        local = np.maximum(self._apply(columns, targets, power=2), 0)
        return (self.weights_ @ local / (2 * len(local)))[shape]

    def operator(self) -> LinearOperator:
        """``laplacian`` at the samples, as an N × N operator. It is not quite symmetric, since w is not W."""
        size = len(self._cloud())

        def apply(values: Array) -> Any:
            if np.iscomplexobj(values):
                return self.laplacian(values.real) + 1j * self.laplacian(values.imag)
            return self.laplacian(values)

        return LinearOperator((size, size), matvec=apply, matmat=apply, dtype=np.float64)

    def expected_slope(self, quantity: str, dim: int) -> float:
        """Theory's slope of log error on log N: that of the bias or of the spread, whichever falls slower."""
        if self.t is not None:
            exponent = as_schedule(self.t, "t").exponent
        else:
            exponent = (
                Schedule.from_alpha(self.alpha, self.dim or dim).exponent if self.alpha else -2 / (dim + 6)
            )
        if quantity == "energy":
            return max(exponent, -1 / 2, -1 - exponent * dim / 2)
        return max(exponent, -(1 + exponent * (dim / 2 + 1)) / 2)

    def _heat_time(self, points: Array) -> float:
        dim = None if self.dim is None else checks.integer(self.dim, "dim", at_most=points.shape[1])
        if self.t is not None:
            return checks.positive(as_schedule(self.t, "t")(len(points)), "t")
        if self.alpha is not None:
            return Schedule.from_alpha(self.alpha, dim or local_shape(search_tree(points)).dim)(len(points))
        shape = local_shape(search_tree(points), dim)
        # The ball of this radius has the manifold's volume. The constant suits low harmonics.
        radius = shape.spacing * shape.size ** (1 / shape.dim)
        return float(0.075 * radius**2 * shape.size ** (-2 / (shape.dim + 6)))

    def _prepare(self, precision: float) -> None:
        """Plans the sums and computes the degrees."""
        self._precision = max(precision, _ROUNDING)
        self.route_, self._sum = routes.plan(self.points_, self.t_, self._precision, self.route)
        size = len(self.points_)
        self._others = self._mass(Targets(self.points_, np.arange(size), None, everywhere=True))
        self.degrees_ = self._others / (size - 1)
        self._charges = self.weights_ * _inverse_root(self.degrees_)

    def _mass(self, targets: Targets) -> Array:
        without_values = replace(targets, values=np.empty((len(targets), 0)))
        return self._sum(self.weights_, np.empty((len(self.points_), 0)), without_values).mass

    def _apply(self, values: Array, targets: Targets, power: int) -> Array:
        """(1/N) Σ_n λ_n W(z, x_n) (f(z) - f(x_n))^power, at a precision that meets the tolerance."""
        assert targets.values is not None
        size = len(values)
        spread = np.array(
            [
                max(f.max(), g.max()) - min(f.min(), g.min())
                for f, g in zip(values.T, targets.values.T, strict=True)
            ]
        )
        while True:
            if targets.rows is None:
                total = self._mass(targets)
            else:
                total = targets.take(self._others) + targets.take(self.weights_)
            scale = _inverse_root(total / size) / (size * self.t_)
            mass, result = self._sum(self._charges, values, targets, power)
            result *= scale[:, None]
            if power == 1:
                answer, sensitivity = np.linalg.norm(result, axis=0), np.linalg.norm(scale * mass) * spread
            else:
                answer, sensitivity = self.weights_ @ result, self.weights_ @ (scale * mass) * spread**2
            missed = self._precision * sensitivity > self.tolerance * answer
            if self.route_ == "direct" or self._precision == _ROUNDING or not (missed & (spread > 0)).any():
                break
            self._prepare(self.tolerance * np.min((answer / np.where(missed, sensitivity, 1))[missed]) / 4)
        if targets.rows is None and (far := total < _LONELY * self.weights_.mean()).any():
            warn(
                f"no sample is in reach of {checks.name_rows(far)} of at, so the estimate there says nothing"
            )
        return result

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the plan, which holds foreign memory."""
        return {name: value for name, value in self.__dict__.items() if name != "_sum"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "points_" in state:
            self._sum = routes.plan(self.points_, self.t_, self._precision, self.route)[1]


def _inverse_root(degrees: Array) -> Array:
    """0 where a degree has underflowed, which is the limit of G/√degree."""
    return np.asarray(np.divide(1, np.sqrt(degrees), out=np.zeros_like(degrees), where=degrees > 0))
