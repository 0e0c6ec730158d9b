"""Chooses a width with no truth at hand, by Tikhonov's rule of quasi-optimality.

One step wider about doubles the bias and halves the noise. So the change from one step to the next is about
the size of the error, whichever of the two makes it, and the best width lies within the step that changes least.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import warn
from beltrami._core.saving.records import Record, optional
from beltrami.plotting.panel import Drawable, Panel, Series

NO_SAY = math.inf
_SETTLED = 0.3  # a larger relative change may be a dip in the noise, and not the valley beyond it
_BY_CHANCE = 2.0  # over √N: what the change on a small clean cloud can have on top of a large one's


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Record, Drawable):
    """How a setting was chosen: the relative change in the Laplacian from each value tried to the next.

    ``caveat`` says why the choice should not be trusted, and is empty if it can be.
    """

    setting: str
    values: Array
    changes: Array
    chosen: float
    caveat: str = optional("")

    @classmethod
    def least(cls, setting: str, changes: Mapping[Any, float]) -> "Sweep":
        """For values a factor 2 apart."""
        best = min(changes, key=changes.__getitem__) * 2 ** (0.5 + vertex(changes))
        return cls(setting, np.array([*changes], float), np.array([*changes.values()]), best)

    @property
    def change(self) -> float:
        """The least that was seen, which is about the size of the error."""
        return float(self.changes.min())

    def report(self, remedy: str) -> None:
        """Warn if there is a caveat."""
        if self.caveat:
            warn(f"the sweep for {self.setting} {self.caveat}. {remedy}")

    def panel(self) -> Panel:
        series = [
            Series("tried", self.values, self.changes),
            Series(
                f"chosen: {self.chosen:.4g}",
                [self.chosen] * 2,
                [self.change / 1.3, self.change * 1.3],
                style="guide",
            ),
        ]
        return Panel(
            f"The choice of {self.setting}", self.setting, "relative change to the next value", series
        )

    def __repr__(self) -> str:
        tried = ", ".join(f"{v:.4g}: {c:.2g}" for v, c in zip(self.values, self.changes, strict=True))
        caveat = f"; it {self.caveat}" if self.caveat else ""
        return f"Sweep({self.setting} = {self.chosen:.4g}; changes {tried}{caveat})"


def walk(estimate: Callable[[int], Array], lowest: int, highest: int, rise: float = 1.3) -> dict[int, float]:
    """The change at each step tried, from step 0 outwards until one is ``rise`` times the least of the others.

    ``estimate(step)`` is (probes, functions), and is asked for at steps up to ``highest + 1``. It holds NaN at a
    probe that has no estimate, and ``NO_SAY`` at one that is not to count.
    """
    at = cache(estimate)
    changes = {0: relative_change(at(0), at(1))}
    for steps in (range(1, highest + 1), range(-1, lowest - 1, -1)):
        for step in steps:
            last = changes[step - steps.step]
            least = min((c for s, c in changes.items() if s != step - steps.step), default=math.inf)
            if min(last, least) < 1e-9 or (last > rise * least and (least < _SETTLED or step < 0)):
                break
            changes[step] = relative_change(at(step), at(step + 1))
    return dict(sorted(changes.items()))


def vertex(changes: Mapping[Any, float]) -> float:
    """Give the steps from the least change to the vertex of a parabola, on a grid that rounding cannot move it on."""
    values = list(changes.values())
    k = values.index(min(values))
    if not (0 < k < len(values) - 1 and all(0 < value < math.inf for value in values[k - 1 : k + 2])):
        return 0.0
    before, least, after = map(math.log, values[k - 1 : k + 2])
    return round(8 * (before - after) / (2 * (before + after - 2 * least) or 1)) / 8


def best_step(changes: Mapping[int, float]) -> int:
    return min(changes, key=changes.__getitem__)


def unsettled(
    estimate: Callable[[int], Array],
    changes: Mapping[int, float],
    highest: int,
    ordinary: float,
    size: int,
    floor: float = 0,
) -> str:
    """Give the caveat of a walk whose best step changes by more than is ``ordinary`` on a large clean cloud.

    The median probe decides, since a boundary or an edge spoils only those near it, whatever the width. A
    change below the ``floor`` is no cause for doubt, though the estimate itself be zero.
    """
    step = best_step(changes)
    narrow, wide = _comparable(estimate(step), estimate(step + 1))
    if len(narrow) == 0:
        return "found no good width: at every one, most points have no neighbour in reach"
    change = np.median(np.hypot.reduce(narrow - wide, axis=1, initial=0))
    typical = np.median(np.hypot.reduce(narrow, axis=1, initial=0))
    if change <= floor + typical * (ordinary + _BY_CHANCE / math.sqrt(size)):
        return ""
    outcome = "ended at the widest that it tries" if step >= highest else "found no good width"
    return (
        f"{outcome}: the estimate still changes by {change / max(typical, change):.0%} from one width to the "
        "next, and its error is at least as large. The points or values are too noisy or too few for their detail"
    )


def relative_change(narrow: Array, wide: Array) -> float:
    """The worst 1% of the probes are capped, so that a few sharp corners do not decide for the whole."""
    narrow, wide = _comparable(narrow, wide)
    if len(narrow) == 0:
        return math.inf
    unit = np.abs(narrow).max() or 1  # in extreme units, a square could overflow
    squares = [np.sum((part / unit) ** 2, axis=1) for part in (narrow - wide, narrow)]
    change, size = (np.minimum(part, np.quantile(part, 0.99)).sum() for part in squares)
    return math.sqrt(change / size) if size > 0 else 0.0


def _comparable(narrow: Array, wide: Array) -> tuple[Array, Array]:
    """Keep the probes that count at both widths, or none if most have no estimate."""
    total = narrow + wide
    kept = np.isfinite(total).all(axis=1) & (np.isnan(total).any(axis=1).mean() <= 0.5)
    return narrow[kept], wide[kept]
