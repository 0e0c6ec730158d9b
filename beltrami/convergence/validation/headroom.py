"""How much more noise or spacing it takes for an estimator to miss a requirement that it meets."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from beltrami._core.errors import InputError, WorkersLostError
from beltrami._core.jobs.runner import Runner
from beltrami._core.saving.records import Record
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.loop import measure
from beltrami.convergence.validation.operating_point import FEWEST_POINTS, size_at
from beltrami.convergence.validation.probe import RequirementProbe

_CLOUDS = 2  # at each level
_MOST_CLOUDS = 16  # at a coarser spacing, where it takes more of them to score as many points
_BISECTIONS = 3  # of a factor of 2, which leave 9%
_FAINT = 1 / 64  # spacings of noise, from which the search starts on a case that has none


@dataclass(frozen=True)
class Headroom(Record):
    """The requirement still ``holds`` at one level of a setting, and ``fails`` at a higher one, if at any."""

    given: float
    holds: float
    fails: float | None

    @classmethod
    def found(cls, meets: Callable[[float], bool], given: float, first: float, most: float) -> Self:
        """Double the level from the ``first`` until the requirement fails, and then bisect."""
        holds = given
        fails = min(first, most)
        while holds < most and meets(fails):
            holds, fails = fails, min(2 * fails, most)
        if holds >= most:
            return cls(given, holds, None)
        for _ in range(_BISECTIONS):
            middle = math.sqrt(holds * fails) or fails / 2
            holds, fails = (middle, fails) if meets(middle) else (holds, middle)
        return cls(given, holds, fails)

    @property
    def level(self) -> float:
        """The estimate of where the requirement begins to fail, or NaN if it does not."""
        return math.nan if self.fails is None else math.sqrt(self.holds * self.fails) or self.fails

    def __str__(self) -> str:
        if self.fails is None:
            return f"does not fail up to {self.holds:.2g}"
        if not self.holds:
            return f"fails below {self.fails:.2g}"
        ratio = f", {self.level / self.given:.2g} times as much" if self.given else ""
        return f"fails at about {self.level:.2g}{ratio}"


def headroom_of(probe: RequirementProbe, size: int, runner: Runner) -> dict[str, Headroom]:
    """Raise the noise, and then the spacing, each with the other as it was given."""
    case = probe.case
    spacing = case.spacing(size)
    noise = case.noise(size) if callable(case.noise) else case.noise

    def meets(noise: float, count: int) -> bool:
        clouds = min(round(_CLOUDS * size / count), _MOST_CLOUDS)
        try:
            cells = measure({"": probe.with_noise(noise)}, seeds.plan([count], clouds), runner)[""]
        except WorkersLostError:
            raise
        except InputError:  # the cloud is too coarse to have a point that counts
            return False
        errors = [cell.metrics.get("error", math.inf) for cell in cells]
        return bool(np.mean(errors) <= probe.requirement.tolerance)

    return {
        "noise": Headroom.found(
            lambda level: meets(level, size), noise, 2 * noise or _FAINT * spacing, case.length
        ),
        "spacing": Headroom.found(
            lambda level: meets(noise, size_at(case, level)),
            spacing,
            2 * spacing,
            case.spacing(FEWEST_POINTS),
        ),
    }
