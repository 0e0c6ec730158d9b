"""What an estimator tends to, as a multiple of the truth or as a weighted operator. This decides no verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from beltrami._core.limit import Limit
from beltrami._core.saving.records import Record
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.check.modes import POINTWISE
from beltrami.convergence.inference.bias import limit_of
from beltrami.convergence.inference.curve import Curve, Estimate
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.loop import curves
from beltrami.convergence.measure.quantity import Metric

_SAME_POWER = 0.1  # the powers of the density in the normalisations in use differ by a half or more
_DIGITS = {"scale": "#.4g", "density_power": "z.3f", "drift": "z.3f"}


@dataclass(frozen=True, repr=False)
class FittedLimit(Limit, Record):
    """A limit as it was measured. What could not be measured is NaN."""

    intervals: dict[str, list[float]] | None = None  # 95%, by the name of the field
    residual: float = math.nan  # what it leaves unexplained at the largest size, over its own size

    def __repr__(self) -> str:
        parts = [
            f"{name} {getattr(self, name):{_DIGITS[name]}} [{low:{_DIGITS[name]}}, {high:{_DIGITS[name]}}]"
            for name, (low, high) in (self.intervals or {}).items()
        ]
        return ", ".join([*parts, f"residual {self.residual:.2g}"]) if parts else "not measured"

    __str__ = __repr__


def by_dimension(evidence: Evidence, cases: Sequence[Case], expected: Limit) -> dict[int, FittedLimit]:
    """Fit the scale on the first case of each dimension, and the power and the drift on its first uneven one."""
    fitted = {}
    for dim in dict.fromkeys(case.manifold.dim for case in cases):
        alike = [case for case in cases if case.manifold.dim == dim]
        uneven = next((case for case in alike if case.is_uneven), alike[0])
        parts = {
            metric.value: found
            for metric in (Metric.POWER, Metric.DRIFT)
            if (found := _limit(evidence, uneven, metric))
        }
        values = {name: part.value for name, part in parts.items()}
        intervals = {name: list(part.interval()) for name, part in parts.items()}
        if ratio := _limit(evidence, alike[0], Metric.SCALE):
            # A uniform cloud shows scale · p^power. A power that is near the expected one is taken for it.
            excess = values.get(Metric.POWER, expected.density_power) - expected.density_power
            factor = expected.scale * alike[0].manifold.volume ** (excess if abs(excess) > _SAME_POWER else 0)
            values["scale"] = factor * ratio.value
            intervals = {"scale": sorted(factor * end for end in ratio.interval()), **intervals}
        residual = curves(evidence.usable(uneven)).get(Metric.RESIDUAL)
        fitted[dim] = FittedLimit(
            **dict.fromkeys(_DIGITS, math.nan) | values,
            intervals=intervals,
            residual=math.nan if residual is None else float(residual.means[-1]),
        )
    return fitted


def _limit(evidence: Evidence, case: Case, metric: Metric) -> Estimate | None:
    """Extrapolate a number of a case, in the ways that its bias allows."""
    cells = evidence.usable(case)
    bias = POINTWISE.bias(evidence, case)
    if bias is None or metric not in cells[0].metrics:
        return None
    values = [[cell.metrics[metric] for cell in cells if cell.size == size] for size in bias.sizes]
    return limit_of(Curve(bias.sizes, values), bias.extrapolations)
