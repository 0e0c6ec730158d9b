"""The result of a study: errors by size, their rate, and what they were measured against."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np
from scipy import stats

from beltrami._core.arrays import Array
from beltrami._core.limit import Limit
from beltrami.convergence.inference.curve import Curve, Rate
from beltrami.convergence.results.captions import Subject
from beltrami.convergence.results.tables import SIZE_LABEL, BySize
from beltrami.plotting.caption import Caption
from beltrami.plotting.panel import Panel, Series
from beltrami.plotting.table import Table

_SPECTRAL = ("eigenvalue", "eigenspace")  # a study of these has the modes for its ``function``
ALL_POINTS = "at all points"


class StudyStatus(StrEnum):
    COMPLETE = "complete"
    INCOMPLETE = "some points had no estimate and are left out, or some modes were spurious"
    UNSOLVED = "on some clouds the equation had no solution, so their sizes have no error"
    AT_FLOOR = "the errors are at the rounding floor, so the rate means nothing"


@dataclass(frozen=True, eq=False, repr=False)
class Study(BySize):
    """The result of ``study``. Arrays have one entry a size, averaged over the replicates."""

    estimator: str
    manifold: str
    function: str  # empty where the quantity takes none
    density: str
    sampling: str
    noise: float | str  # in words, where it changes with N
    value_noise: float | str
    quantity: str
    seed: int
    sizes: list[int]
    errors: Array  # what ``error_name`` says
    largest_errors: Array  # at the worst point, in the same units
    flagged: Array  # the share of the scored points with no estimate
    replicate_errors: list[Array]
    rate: Rate
    expected_slope: float | None
    status: StudyStatus
    target: str = "the exact value"  # what the estimate was measured against
    expected: Limit | None = None  # the same as numbers, for a Laplacian, its energy and its spectrum
    error_name: str = "relative L2 error"
    region: str = ALL_POINTS
    conditions: dict[str, str] = field(default_factory=dict)  # the case's settings that are not defaults
    details: dict[str, Array] = field(default_factory=dict)  # such as the share of normals that are "flipped"
    notes: list[str] = field(default_factory=list)
    subject: Subject = field(default_factory=Subject)  # the estimator and the shape, as a figure names them
    maker = "study"

    @property
    def curve(self) -> Curve:
        """The errors of every replicate, for the judge."""
        return Curve(self.sizes, self.replicate_errors, missing=self.flagged)

    @property
    def title(self) -> str:
        """The estimator, the case and the target, in one line."""
        parts = [f"{self.estimator.split('(')[0]} on {self.manifold}"]
        if self.function:
            parts.append(f"f = {self.function}" if not self._is_spectral else self.function)
        if self.density != "uniform":
            parts.append(f"p ∝ {self.density}")
        parts += [f"{name.replace('_', ' ')} {value}" for name, value in self.conditions.items()]
        return f"{', '.join(parts)}, against {self.target}"

    @property
    def _is_spectral(self) -> bool:
        return self.quantity.startswith(_SPECTRAL)

    @property
    def caption(self) -> Caption:
        """The same in the phrases of a figure."""
        function = "" if self._is_spectral else self.function
        caption = self.subject.caption(function, self.density, self.conditions, self.target)
        modes = {"modes": self.function} if self._is_spectral else {}
        scoring = {"quantity": self.quantity, "error": self.error_name, "region": self.region}
        caveat = f"up to {self.flagged.max():.2%} unscored" if self.flagged.any() else ""
        return replace(
            caption, facts=caption.facts | modes, settings=caption.settings | scoring, caveat=caveat
        )

    def panel(self) -> Panel:
        """Give the mean errors with the replicates' standard deviation, the fitted line and theory's slope."""
        curve = self.curve
        logs = np.log(curve.x)
        height = stats.gmean(np.maximum(curve.means, np.finfo(float).tiny))
        fitted = height * np.exp(self.rate.slope * (logs - logs.mean()))
        series = [curve.series(f"slope {self.rate}", "points"), Series("", curve.x, fitted, style="fit")]
        if self.expected_slope is not None:
            series.append(curve.guide(f"theory's slope {self.expected_slope:.3f}", self.expected_slope))
        y_label = error_label(self.error_name, self.region)
        return Panel(self.caption.title, SIZE_LABEL, y_label, series, sizes=self.sizes, caption=self.caption)

    def table(self) -> Table:
        """Give a row for each size. "slope" is that of the step from the size before."""
        with np.errstate(all="ignore"):
            steps = np.diff(np.log(self.errors)) / np.diff(np.log(self.sizes))
        columns = {
            "N": self.sizes,
            "error": self.errors,
            "standard error": self.curve.standard_errors,
            "largest error": self.largest_errors,
            "slope": [math.nan, *steps],
        }
        unscored = {"unscored": self.flagged} if self.flagged.any() else {}
        notes = [self.title, f"{self.error_name}, {self.region}; fitted slope {self.rate}", *self.notes]
        return Table(columns | unscored | self.details, notes=notes)

    def _column(self) -> tuple[Mapping[int, float], Any]:
        return dict(zip(self.sizes, self.errors, strict=True)), (self.rate.slope, self.rate.margin)

    def __repr__(self) -> str:
        lines = [
            f"Study of the {self.quantity} by {self.estimator}",
            self.title,
            f"{self.error_name}, {self.region}",
        ]
        for row, size in enumerate(self.sizes):
            details = "".join(f"  {name} {values[row]:.3g}" for name, values in self.details.items())
            lines.append(f"N = {size:>10,}  error {self.errors[row]:.3e}{details}")
        theory = "" if self.expected_slope is None else f", theory {self.expected_slope:.3f}"
        return "\n  ".join([*lines, f"slope {self.rate}{theory}", *(f"note: {note}" for note in self.notes)])


def error_label(error_name: str, region: str) -> str:
    """Name an axis of errors. The region goes without saying if it is everywhere."""
    return error_name if region == ALL_POINTS else f"{error_name}\n{region}"
