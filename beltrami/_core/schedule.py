"""Settings that change with the number of points."""

import math
from dataclasses import dataclass

from beltrami._core import checks
from beltrami._core.errors import InputError


@dataclass(frozen=True)
class Schedule:
    """The power law ``coefficient * N**exponent``."""

    coefficient: float
    exponent: float

    def __post_init__(self) -> None:
        checks.positive(self.coefficient, "a schedule's coefficient")
        if not math.isfinite(self.exponent):
            raise InputError(f"a schedule's exponent must be finite; got {self.exponent!r}")

    @classmethod
    def from_alpha(cls, alpha: float, dim: int) -> "Schedule":
        """t = N^(-1/(d + 2 + α)), the heat time in Proposition 3 of Cerviño et al."""
        return cls(1.0, -1 / (checks.integer(dim, "dim") + 2 + checks.positive(alpha, "alpha")))

    def __call__(self, size: int) -> float:
        return self.coefficient * math.pow(size, self.exponent)


def as_schedule(setting: float | Schedule, name: str) -> Schedule:
    """A plain number is the schedule that stays put."""
    return setting if isinstance(setting, Schedule) else Schedule(checks.positive(setting, name), 0.0)


def as_count(setting: int | Schedule, size: int, name: str) -> int:
    return math.ceil(setting(size)) if isinstance(setting, Schedule) else checks.integer(setting, name)
