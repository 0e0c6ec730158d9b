"""What the estimator tends to."""

from dataclasses import dataclass, replace

import numpy as np

from beltrami._core.limit import Limit
from beltrami._core.records import Record
from beltrami.convergence.checking import battery
from beltrami.convergence.checking.battery import Case
from beltrami.convergence.checking.evidence import Evidence
from beltrami.convergence.curve import Estimate

SHAPE_TOLERANCE = 0.1  # of the power and of the drift
_SURE = 0.999
_DIGITS = {"scale": "#.4g", "density_power": "z.3f", "drift": "z.3f"}


@dataclass(frozen=True, repr=False)
class FittedLimit(Limit, Record):
    """A limit as it was measured. What could not be measured is NaN."""

    intervals: dict[str, list[float]] | None = None  # 95%, by the name of the field
    residual: float = np.nan  # what it leaves unexplained at the largest size, over its own size

    def __repr__(self) -> str:
        parts = [
            f"{n} {getattr(self, n):{_DIGITS[n]}} [{low:{_DIGITS[n]}}, {high:{_DIGITS[n]}}]"
            for n, (low, high) in (self.intervals or {}).items()
        ]
        return ", ".join([*parts, f"residual {self.residual:.2g}"]) if parts else "not measured"

    __str__ = __repr__


def extrapolated(found: Evidence, case: Case, name: str) -> Estimate | None:
    """``name`` is "scale" or "spectral scale", both over the expected one, or "density_power" or "drift"."""
    trend = found.trend(case, name)
    smoothing = found.trend(case, "spectral smoothing" if name == "spectral scale" else "smoothing")
    if trend is None or smoothing is None:
        return None
    if name.endswith("scale") and runs_away(found, case, name):
        return replace(trend.level(trend.sizes[-1]), standard_error=0.02 * abs(trend.last))
    size = abs(trend.last) or 1 if name.endswith("scale") else max(abs(trend.last), 0.5)
    return trend.limit(smoothing.values, 1.5 * size)


def runs_away(found: Evidence, case: Case, name: str = "scale") -> bool:
    """The scale moves away from the expected one as N grows, so it has no limit to speak of."""
    if (trend := found.trend(case, name)) is None:
        return False
    distances = np.abs(np.log(np.maximum(np.abs(trend.means), 1e-300)))
    steady = abs(trend.slope().value) > 5 * trend.slope().standard_error
    return bool(distances[-1] > distances[:-1].min() + 0.3 and steady)


def keeps_its_bandwidth(found: Evidence, case: Case, level: float = _SURE) -> bool:
    """The slowest schedule in use, t = N^(-1/9), would shrink the smoothing by more than this allows."""
    if (trend := found.trend(case, "smoothing")) is None:
        return False
    steps, logs = trend.steps, replace(trend, values=np.log(trend.sizes))
    middle = steps[len(steps) // 2]
    late = trend.level(middle)

    def unshrunk(least: float) -> bool:
        early = trend.level(least, middle - 1)
        growth = logs.level(middle).value - logs.level(least, middle - 1).value
        # The response to the bandwidth fades as a kernel spans the manifold.
        response = max(0, 1 - (early.value / 0.6) ** 2)
        allowed = np.exp(-0.08 * response * growth)
        error = float(np.hypot(late.standard_error, allowed * early.standard_error))
        return Estimate(late.value - allowed * early.value, error, late.freedom).interval(level)[0] > 0

    # A least number of neighbours can widen it on the smallest clouds alone.
    return late.interval(_SURE)[0] > 0.004 and any(map(unshrunk, steps[: len(steps) // 2]))


def fitted_limit(found: Evidence, dim: int, expected: Limit) -> FittedLimit:
    even, uneven = (battery.SPHERE, battery.UNEVEN) if dim == 2 else (battery.CIRCLE,) * 2
    parts = {name: extrapolated(found, uneven, name) for name in ("density_power", "drift")}
    if (ratio := extrapolated(found, even, "scale")) is not None:
        # A uniform cloud shows scale · p^power. A power that cannot be told from the expected one is taken for it.
        power = parts["density_power"]
        excess = 0 if power is None else power.value - expected.density_power
        counts = power is not None and abs(excess) > max(SHAPE_TOLERANCE, 3 * power.standard_error)
        factor = expected.scale * even.manifold.volume ** (excess * counts)
        doubt = ratio.value * np.log(even.manifold.volume) * power.standard_error if power and counts else 0
        error = abs(factor) * float(np.hypot(ratio.standard_error, doubt))
        parts = {"scale": Estimate(ratio.value * factor, error, ratio.freedom), **parts}
    residual = found.trend(uneven, "residual") or found.trend(even, "residual")
    values = {name: part.value for name, part in parts.items() if part}
    return FittedLimit(
        values.get("scale", np.nan),
        values.get("density_power", np.nan),
        values.get("drift", np.nan),
        intervals={name: list(part.interval()) for name, part in parts.items() if part},
        residual=residual.last if residual else np.nan,
    )
