"""The result of a study: errors by size, their rate, and what they were measured against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np
from scipy import stats

from beltrami._core.arrays import Array
from beltrami._core.limit import Limit
from beltrami._core.saving.records import optional
from beltrami._core.schedule import OfSize
from beltrami.convergence.inference.curve import Curve, Rate
from beltrami.convergence.results import tables
from beltrami.convergence.results.abscissa import Abscissa
from beltrami.convergence.results.captions import Subject
from beltrami.convergence.results.tables import DISAGREE, BySize
from beltrami.convergence.studies.disagreement import single_clouds
from beltrami.plotting.caption import Caption
from beltrami.plotting.latex import with_margin
from beltrami.plotting.panel import Panel, Series
from beltrami.plotting.phrase import joined, notation
from beltrami.plotting.table import Column, Table

_SPECTRAL = ("eigenvalue", "eigenspace")  # a study of these has the modes for its ``function``
ALL_POINTS = "at all points"


class StudyStatus(StrEnum):
    COMPLETE = "complete"
    INCOMPLETE = "some points had no estimate and are left out, or some modes were spurious"
    ERRATIC = "the replicates disagree wildly, so their means and the rate say little"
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
    disagreeing: list[int] = optional([])  # the sizes at which the replicates disagree wildly
    widths: dict[str, Array] = optional({})  # the estimator's "t", "radius" or "neighbors", if it has one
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
        scoring = {"quantity": self.quantity, "error": notation(self.error_name), "region": self.region}
        caveat = f"up to {self.flagged.max():.2%} unscored" if self.flagged.any() else ""
        if lost := [
            f"{size:,}" for size, error in zip(self.sizes, self.errors, strict=True) if np.isnan(error)
        ]:
            caveat = joined("; ", [caveat, notation(f"some clouds have no answer at N = {', '.join(lost)}")])
        return replace(
            caption, facts=caption.facts | modes, settings=caption.settings | scoring, caveat=caveat
        )

    def abscissa(self, x: str | OfSize) -> Abscissa:
        """Give the values of "N", "spacing" or "width" at each size."""
        return Abscissa.of(x, self.sizes, self.subject, self.widths)

    def panel(self) -> Panel:
        """Give the mean errors with the replicates' standard deviation, the fitted line and theory's slope."""
        return self.panel_against("N")

    def panel_against(self, x: str | OfSize) -> Panel:
        """Give the same against another x. Where the replicates disagree, each cloud's error is shown."""
        axis = self.abscissa(x)
        curve = self.curve.against(axis.values)
        slope = self.rate.slope / axis.power
        figures = with_margin(slope, self.rate.margin / abs(axis.power))
        label = notation(f"slope {figures}" if np.isfinite(slope) else "no slope")
        series = [curve.series(label, "points"), fitted_line(curve.x, curve.means, slope)]
        if rows := [self.sizes.index(size) for size in self.disagreeing]:
            series.append(single_clouds(axis.values[rows], [self.replicate_errors[row] for row in rows]))
        if self.expected_slope is not None:
            expected = self.expected_slope / axis.power
            series.append(curve.guide(notation(f"theory’s slope {expected:z.2f}"), expected))
        caption = self.caption
        y_label = error_label(self.error_name, self.region)
        return Panel(caption.title, axis.label, y_label, series, sizes=axis.ticks, caption=caption)

    def table(self, x: str | OfSize = "N") -> Table:
        """Give a row for each size, with the observed order in ``x``, which is given as for ``plot``.

        The order and the "slope", which is always in N, are those of the step from the size before.
        """
        axis = self.abscissa(x)
        caption = self.caption
        columns: dict[str, Any] = {
            "N": self.sizes,
            "error": self.errors,
            "standard error": self.curve.standard_errors,
            "largest error": self.largest_errors,
            "slope": -self.abscissa("N").orders(self.errors),
        }
        columns |= ({"unscored": self.flagged} if self.flagged.any() else {}) | self.details
        columns |= {"order": axis.orders(self.errors)} | (
            {} if axis.name == "N" else {axis.name: axis.values}
        )
        columns |= tables.warnings(caption, self.disagreeing, self.sizes)
        leading = tables.leading_columns(axis)
        printed = [*leading, tables.with_footnotes(Column("error", "error", note=caption.caveat), columns)]
        printed += [Column("order", "order", decimals=2), Column("standard error", "standard error")]
        printed += [Column(name, name) for name in self.details]
        fit = tables.fitted_order(self.rate.slope, self.rate.margin, axis)
        footer = [*[None] * len(leading), "fitted order", fit, *[""] * (1 + len(self.details))]
        notes = [self.title, f"{self.error_name}, {self.region}; fitted slope {self.rate}", axis.definition]
        return Table(columns, [footer], [*notes, *self.notes], printed=printed)

    def _disagreeing(self) -> Sequence[int]:
        return self.disagreeing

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
            warning = f"  ({DISAGREE})" if size in self.disagreeing else ""
            lines.append(f"N = {size:>10,}  error {self.errors[row]:.3e}{details}{warning}")
        theory = "" if self.expected_slope is None else f", theory {self.expected_slope:.3f}"
        return "\n  ".join([*lines, f"slope {self.rate}{theory}", *(f"note: {note}" for note in self.notes)])


def error_label(error_name: str, region: str) -> str:
    """Name an axis of errors. The region goes without saying if it is everywhere."""
    return notation(error_name if region == ALL_POINTS else f"{error_name} {region}")


def fitted_line(x: Array, y: Array, slope: float) -> Series:
    """Give the line of this slope through the middle of the points, on logarithmic axes."""
    height = stats.gmean(np.maximum(y, np.finfo(float).tiny))
    return Series("", x, height * (x / stats.gmean(x)) ** slope, style="fit")
