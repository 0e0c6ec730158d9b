"""A quantity measured with independent replicates along a sequence, and what can be inferred from it.

Every inference here is a fixed linear combination of the means, or of their logarithms. Its variance then
comes from the replicates alone, and its interval from Student's t with Welch's degrees of freedom.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.saving.records import Record, optional
from beltrami.plotting.panel import Series

_AMPLE = 5  # replicates at each size, from which each has a scatter of its own
_MOST_DECIMALS = 8  # more would crowd a table; a narrower interval is written with an exponent


@dataclass(frozen=True)
class Estimate(Record):
    """A number with its standard error, and that error's degrees of freedom."""

    value: float
    standard_error: float = 0.0
    freedom: float = math.inf
    missing: float = optional(0.0)  # the largest share of points that had no estimate and were left out
    replicates: tuple[float, ...] = field(default=(), repr=False, compare=False, metadata={"plain": False})

    @classmethod
    def of_mean(cls, replicates: ArrayLike) -> "Estimate":
        """Estimate a mean. The replicates are kept, so that the judge can see a skewed or heavy tail."""
        curve = Curve([1.0], [replicates])
        return replace(curve.combine(np.ones(1)), replicates=tuple(curve.replicates[0].tolist()))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        half = float(special.stdtrit(self.freedom, (1 + level) / 2)) * self.standard_error
        return self.value - half, self.value + half

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ± {self.interval()[1] - self.value:{spec}}" if spec else str(self)

    def __str__(self) -> str:
        half = self.interval()[1] - self.value
        if not 0 < half < math.inf:
            return f"{self.value:.6g}"
        if half < 10**-_MOST_DECIMALS:
            return f"{self.value:.{_MOST_DECIMALS}f} ± {half:.0e}"
        decimals = min(max(1 - math.floor(math.log10(half)), 0), _MOST_DECIMALS)
        return f"{self.value:.{decimals}f} ± {half:.{decimals}f}"


class Curve:
    """``replicates[i]`` are independent measurements at ``x[i]``. The limit lies beyond the last x, so a
    number of points rises along the curve and a bandwidth falls.

    ``missing`` is the share of points that had no estimate and were left out: one number, or one for each x.
    """

    def __init__(self, x: ArrayLike, replicates: Iterable[ArrayLike], missing: ArrayLike = 0) -> None:
        self.x = checks.finite(checks.as_real(x, "x"), "x")
        self.replicates = [np.ravel(checks.as_real(values, "replicates")) for values in replicates]
        self.counts = np.array([len(values) for values in self.replicates])
        if self.x.shape != self.counts.shape or not self.counts.all():
            raise InputError("a curve needs at least one replicate at each x")
        if (self.x <= 0).any() or abs(np.sign(np.diff(self.x)).sum()) < len(self.x) - 1:
            raise InputError(f"a curve's x must be positive, and rise or fall throughout; got {self.x}")
        shares = checks.as_real(missing, "missing")
        if shares.shape not in ((), self.x.shape) or not ((shares >= 0) & (shares <= 1)).all():
            raise InputError(f"missing must be a share from 0 to 1, or one for each x; got {shares}")
        self.missing = np.full(self.x.shape, shares)
        self.means = np.array([values.mean() for values in self.replicates])
        spreads = [values.std(ddof=1) if len(values) > 1 else np.nan for values in self.replicates]
        self.standard_errors = spreads / np.sqrt(self.counts)

    def against(self, x: ArrayLike) -> Self:
        return type(self)(x, self.replicates, self.missing)

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, part: slice) -> Self:
        return type(self)(self.x[part], self.replicates[part], self.missing[part])

    @property
    def last(self) -> Estimate:
        return replace(Estimate.of_mean(self.replicates[-1]), missing=float(self.missing[-1]))

    @property
    def direction(self) -> float:
        """1 if x tends to infinity, and -1 if to zero."""
        return float(np.sign(self.x[-1] - self.x[0]))

    def pooled_errors(self, about_zero: bool = False) -> Array:
        """Give the standard errors from a variance that is one power of x, for sizes that have few replicates.

        With ``about_zero`` the replicates are deviations already.
        """
        squares = [np.sum((values - (0 if about_zero else values.mean())) ** 2) for values in self.replicates]
        freedom = self.counts - (not about_zero)
        known = (freedom > 0) & (np.array(squares) > 0)
        if not known.any():
            return np.zeros(len(self))
        power = 0.0
        if known.sum() > 1:
            # The logarithm of a sample variance is too low on average, by a known amount.
            logs = np.log(np.array(squares)[known] / 2) - special.digamma(freedom[known] / 2)
            power = np.polyfit(np.log(self.x[known]), logs, 1, w=np.sqrt(freedom[known]))[0]
        shape = (self.x / self.x[0]) ** power
        return np.asarray(np.sqrt(np.sum(squares / shape) / freedom.sum() * shape / self.counts))

    def combine(self, weights: Array, log: bool = False) -> Estimate:
        """Σ weights · mean, or Σ weights · log(mean), which is NaN unless the means are positive.

        Under the logarithm, sizes with few replicates share one relative scatter.
        """
        means = np.where(self.means > 0, self.means, np.nan) if log else self.means
        value = float(weights @ (np.log(means) if log else means))
        missing = float(self.missing[weights != 0].max(initial=0))
        if log and self.counts.min() < _AMPLE and (pooled := int(np.sum(self.counts - 1))):
            scatter = np.sum([values.var() * len(values) for values in self.replicates] / means**2) / pooled
            return Estimate(value, math.sqrt(scatter * np.sum(weights**2 / self.counts)), pooled, missing)
        variances = (weights * self.standard_errors / (means if log else 1)) ** 2
        total = float(variances.sum())
        freedom = 1 / np.sum((variances / total) ** 2 / (self.counts - 1)) if total > 0 else math.inf
        return Estimate(value, math.sqrt(total), float(freedom), missing)

    def slope(self, next_order: float | None = None) -> Estimate:
        """Of log mean on log x. With ``next_order`` it is the slope in the limit, of a curve that is a power
        law times 1 + c·h + ..., where h is x or 1/x, whichever vanishes, to that order.

        Replicates say nothing about the terms left out. So as far as c stands clear of its noise, the interval
        also allows for a term in h² whose factor has a quarter of c as its deviation.
        """
        columns = [np.log(self.x / self.x[-1]), np.ones(len(self))]
        if next_order is None:
            weights = self._coefficient(columns)
            slope = self.combine(weights, log=True)
            if self.counts.max() > 1 or not math.isfinite(slope.value):
                return slope
            # With no replicates, the scatter about the line stands in for theirs.
            misfit = np.var(np.log(self.means) - slope.value * columns[0]) * len(self)
            freedom = len(self) - 2
            error = math.sqrt(misfit / freedom * (weights @ weights)) if freedom else math.inf
            return replace(slope, standard_error=error, freedom=max(freedom, 1))
        h = (self.x / self.x[0]) ** (-self.direction * next_order)
        weights = self._coefficient([*columns, h])
        slope = self.combine(weights, log=True)
        c = self.combine(self._coefficient([h, *columns]), log=True)
        unseen = math.sqrt(max(0, c.value**2 - 6 * c.standard_error**2)) / 4 * abs(weights @ h**2)
        unseen *= special.ndtri(0.975) / special.stdtrit(slope.freedom, 0.975)  # it is not Student's
        return replace(slope, standard_error=math.hypot(slope.standard_error, unseen))

    def limit(self, degree: int) -> Estimate:
        """The mean at x = 0, by a polynomial in x."""
        return self.combine(self._coefficient([(self.x / self.x[0]) ** k for k in range(degree + 1)]))

    def _coefficient(self, columns: list[Array]) -> Array:
        """The weights that give the first column's coefficient in a least-squares fit."""
        if len(self) < len(columns):
            raise InputError(f"this fit needs a curve of at least {len(columns)} points; got {len(self)}")
        return np.asarray(np.linalg.pinv(np.column_stack(columns))[0])

    def series(self, label: str, style: Any = "data") -> Series:
        """The means, in a band of one standard deviation of the replicates."""
        spread = np.nan_to_num(self.standard_errors * np.sqrt(self.counts))
        low = self.means - spread
        if all((values > 0).all() for values in self.replicates):  # keeps the band on a logarithmic axis
            low = self.means**2 / (self.means + spread)
        return Series(label, self.x, self.means, low, self.means + spread, style)

    def guide(self, label: str, slope: float, height: float = 1.3) -> Series:
        """A power law that starts just above the curve, to compare slopes by eye."""
        return Series(
            label, self.x, height * abs(self.means[0]) * (self.x / self.x[0]) ** slope, style="guide"
        )

    def __repr__(self) -> str:
        return f"Curve(x={self.x}, means={self.means})"


@dataclass(frozen=True)
class Rate(Record):
    """The slope of log error on log N over the sizes tried, and its 95% interval."""

    slope: float
    low: float
    high: float

    @classmethod
    def of(cls, curve: Curve) -> Self:
        """Give a curve's slope."""
        slope = curve.slope()
        return cls(slope.value, *slope.interval())

    @property
    def margin(self) -> float:
        """Half the width of the interval."""
        return (self.high - self.low) / 2

    def __str__(self) -> str:
        return f"{self.slope:.3f} [{self.low:.3f}, {self.high:.3f}]"
