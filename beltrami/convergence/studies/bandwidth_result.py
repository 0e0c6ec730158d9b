"""The result of a bandwidth study."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.limit import Limit
from beltrami._core.saving.records import optional
from beltrami._core.schedule import OfSize
from beltrami.convergence.inference.curve import Curve, Rate
from beltrami.convergence.results.abscissa import axis_label
from beltrami.convergence.results.captions import Subject
from beltrami.convergence.results.tables import SIZE_LABEL, Tabular, printed_with_notes, warnings
from beltrami.convergence.studies.disagreement import single_clouds
from beltrami.convergence.studies.result import error_label, fitted_line
from beltrami.plotting.caption import Caption
from beltrami.plotting.latex import with_margin
from beltrami.plotting.panel import Panel, Series
from beltrami.plotting.phrase import joined, notation
from beltrami.plotting.table import Table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BandwidthStudy(Tabular):
    """The result of ``bandwidth_study``. The fields that say what was measured are those of a ``Study``."""

    sizes: list[int]
    widths: Array
    errors: Array  # (sizes, widths), averaged over the replicates
    bias: Array  # the part that independent clouds share; zero where it is lost in the spread
    spread: Array  # the rest, so that bias² + spread² = errors²
    flagged: Array  # the share of the scored points with no estimate
    replicate_errors: list[Array]  # for each size, (widths, replicates)
    best: Array  # the width with the least error at each size, interpolated
    best_errors: Array
    best_replicates: list[Array]  # the jackknife's pseudo-values, which scatter about it as replicates would
    is_inside: list[bool]  # whether that width lies between two that were tried
    exponent: Rate  # of the best width in N, over the sizes at which it does
    notes: list[str]
    estimator: str
    subject: Subject
    manifold: str
    function: str
    density: str
    sampling: str
    noise: float | str
    value_noise: float | str
    quantity: str
    seed: int
    target: str
    expected: Limit | None
    error_name: str
    region: str
    conditions: dict[str, str]
    width_name: str = optional("width")  # "t", "radius" or "neighbors", where the estimator says which it is
    disagreeing: list[list[float]] = optional(
        []
    )  # each size and width at which the replicates disagree wildly
    maker = "bandwidth_study"

    @property
    def caption(self) -> Caption:
        """The estimator, the case and the target, in the phrases of a figure."""
        return self.subject.caption(self.function, self.density, self.conditions, self.target)

    @property
    def title(self) -> str:
        """The same in one line."""
        return joined(", ", [self.caption.title, self.caption.privilege])

    @property
    def best_curve(self) -> Curve:
        """The best widths with their scatter, for the judge."""
        return Curve(self.sizes, self.best_replicates)

    def panel(self) -> Panel:
        """Give the error against the width at each size, and the bias and the spread at the largest."""
        series = []
        for row, size in enumerate(self.sizes):
            series.append(Series(notation(f"N = {size:,}"), self.widths, self.errors[row], style="data"))
            if wild := [
                column for column, width in enumerate(self.widths) if [size, width] in self.disagreeing
            ]:
                series.append(single_clouds(self.widths[wild], list(self.replicate_errors[row][wild])))
        # Below a fifth of the least error, a part tells nothing and would flatten the curves.
        floor = np.nanmin(self.errors) / 5
        for name, part in (("bias", self.bias[-1]), ("spread", self.spread[-1])):
            shown = np.where(part > floor, part, np.nan)
            series.append(
                Series(notation(f"{name}, N = {self.sizes[-1]:,}"), self.widths, shown, style="guide")
            )
        y_label = error_label(self.error_name, self.region)
        return Panel(self.caption.title, axis_label(self.width_name), y_label, series, caption=self.caption)

    def panel_against(self, x: str | OfSize) -> Panel:
        """Its errors are drawn against the width alone."""
        return self.panel() if x == "width" else super().panel_against(x)

    def best_panel(self) -> Panel:
        """Give the best width against N, with its standard error and the fitted power law. It has a ``plot``."""
        sizes = np.array(self.sizes, float)[self.is_inside]
        best = self.best[self.is_inside]
        margin = self.best_curve.standard_errors[self.is_inside]
        label = notation(f"exponent {with_margin(self.exponent.slope, self.exponent.margin)}")
        series = [Series(label, sizes, best, best - margin, best + margin, "points")]
        if len(best) > 1:
            series.append(fitted_line(sizes, best, self.exponent.slope))
        y_label = joined(" ", ["best", axis_label(self.width_name)])
        return replace(self.panel(), x_label=SIZE_LABEL, y_label=y_label, series=series, sizes=self.sizes)

    def table(self) -> Table:
        """Give a row for each size and width."""
        columns: dict[str, Any] = {
            "N": np.repeat(self.sizes, len(self.widths)),
            "width": np.tile(self.widths, len(self.sizes)),
            "error": self.errors.ravel(),
            "bias": self.bias.ravel(),
            "spread": self.spread.ravel(),
        }
        if (self.flagged > 0).any():
            columns["unscored"] = self.flagged.ravel()
        rows = [[size, width] for size in self.sizes for width in self.widths]
        columns |= warnings(self.caption, self.disagreeing, rows)
        notes = [self.title, f"{self.error_name}, {self.region}", *self.notes]
        return Table(columns, notes=notes, printed=printed_with_notes(columns, "error"))

    def __repr__(self) -> str:
        lines = [
            f"Bandwidth study of the {self.quantity}",
            self.title,
            f"{self.error_name}, {self.region}",
        ]
        lines.append(" " * 9 + "width" + "".join(f"{width:>10.3g}" for width in self.widths))
        for row, size in enumerate(self.sizes):
            errors = "".join(f"{error:>10.3g}" for error in self.errors[row])
            lines.append(f"N = {size:>10,}{errors}   best {self.best[row]:.3g}")
        notes = [f"note: {note}" for note in self.notes]
        return "\n  ".join([*lines, f"exponent of the best width {self.exponent}", *notes])
