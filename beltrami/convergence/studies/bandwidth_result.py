"""The result of a bandwidth study."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.limit import Limit
from beltrami.convergence.inference.curve import Curve, Rate
from beltrami.convergence.results.captions import Subject
from beltrami.convergence.results.tables import SIZE_LABEL, Tabular
from beltrami.convergence.studies.result import error_label
from beltrami.plotting.caption import Caption
from beltrami.plotting.panel import Panel, Series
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
    maker = "bandwidth_study"

    @property
    def caption(self) -> Caption:
        """The estimator, the case and the target, in the phrases of a figure."""
        return self.subject.caption(self.function, self.density, self.conditions, self.target)

    @property
    def best_curve(self) -> Curve:
        """The best widths with their scatter, for the judge."""
        return Curve(self.sizes, self.best_replicates)

    def panel(self) -> Panel:
        """Give the error against the width at each size, and the bias and the spread at the largest."""
        series = []
        for row, size in enumerate(self.sizes):
            series.append(Series(f"N = {size:,}", self.widths, self.errors[row], style="data"))
        # Below a fifth of the least error, a part tells nothing and would flatten the curves.
        floor = np.nanmin(self.errors) / 5
        for name, part in (("bias", self.bias[-1]), ("spread", self.spread[-1])):
            shown = np.where(part > floor, part, np.nan)
            series.append(Series(f"{name} at {self.sizes[-1]:,}", self.widths, shown, style="guide"))
        y_label = error_label(self.error_name, self.region)
        return Panel(self.caption.title, "width", y_label, series, caption=self.caption)

    def best_panel(self) -> Panel:
        """Give the best width against N, with its standard error and the fitted power law. It has a ``plot``."""
        sizes = np.array(self.sizes, float)[self.is_inside]
        best = self.best[self.is_inside]
        margin = self.best_curve.standard_errors[self.is_inside]
        series = [Series(f"exponent {self.exponent}", sizes, best, best - margin, best + margin, "points")]
        if len(best) > 1:
            logs = np.log(best).mean() + self.exponent.slope * (np.log(sizes) - np.log(sizes).mean())
            series.append(Series("", sizes, np.exp(logs), style="fit"))
        return replace(
            self.panel(), x_label=SIZE_LABEL, y_label="best width", series=series, sizes=self.sizes
        )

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
        return Table(columns, notes=[self.caption.title, f"{self.error_name}, {self.region}", *self.notes])

    def __repr__(self) -> str:
        lines = [
            f"Bandwidth study of the {self.quantity}",
            self.caption.title,
            f"{self.error_name}, {self.region}",
        ]
        lines.append(" " * 9 + "width" + "".join(f"{width:>10.3g}" for width in self.widths))
        for row, size in enumerate(self.sizes):
            errors = "".join(f"{error:>10.3g}" for error in self.errors[row])
            lines.append(f"N = {size:>10,}{errors}   best {self.best[row]:.3g}")
        notes = [f"note: {note}" for note in self.notes]
        return "\n  ".join([*lines, f"exponent of the best width {self.exponent}", *notes])
