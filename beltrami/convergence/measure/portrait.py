"""Where on a cloud the error lies, in few enough numbers to save."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.saving.records import Record

_TYPICAL = 900  # points, which show a shape
_WORST = 100  # further ones, so that a fault at a few points is not thinned away
_DIGITS = 3


@dataclass(frozen=True, repr=False)
class Portrait(Record):
    """Some points of a cloud of ``size``, and the error at each. Those with no estimate have NaN."""

    size: int
    points: list[list[float]]
    errors: list[float]

    @classmethod
    def of(cls, points: Array, errors: Array, count: int = _TYPICAL, digits: int = _DIGITS) -> Self:
        """Keep ``count`` points from all over the cloud, and the worst."""
        typical = np.random.default_rng(0).choice(len(points), min(count, len(points)), replace=False)
        rows = np.union1d(typical, np.argsort(errors)[-_WORST:])  # NaN comes last
        return cls(
            len(points), [_rounded(point, digits) for point in points[rows]], _rounded(errors[rows], digits)
        )


def _rounded(numbers: Array, digits: int) -> list[float]:
    return [float(f"{number:.{digits}g}") for number in numbers]
