"""What theory predicts at each size."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy

from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami._core.limit import Limit
from beltrami._core.schedule import OfSize
from beltrami.convergence.results.abscissa import Abscissa
from beltrami.convergence.results.captions import Subject
from beltrami.convergence.results.tables import BySize
from beltrami.convergence.theory.expansion import leading
from beltrami.convergence.theory.kernels import Kernel
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function
from beltrami.plotting.caption import Caption
from beltrami.plotting.panel import Panel, Series
from beltrami.plotting.phrase import notation
from beltrami.plotting.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Theory(BySize):
    """The result of ``theory``. Arrays have one entry a size, and errors are relative L2 errors, as in a study."""

    estimator: str
    manifold: str
    function: str
    density: str
    expected: Limit  # what the errors are against
    sizes: list[int]
    width_name: str  # "t", "radius" or "neighbors"
    t: Array  # the estimator's width
    errors: Array  # √(bias² + spread²)
    bias: Array
    spread: Array
    slopes: Array  # of log error on log N, at that size
    best_t: Array  # the width with the least error
    best_errors: Array
    kernel_points: Array  # in the kernel, where the density is least
    applies: list[bool]  # where it does not, the notes say why
    notes: list[str]
    subject: Subject
    problem: tuple[Kernel, Function, Density] | None = field(default=None, metadata={"plain": False})
    maker = "theory"

    def leading_bias(self) -> sympy.Expr:
        """Give the bias at a point, to first order in the symbol t, or epsilon for an ε-graph."""
        return leading.leading_bias(*self._problem)

    def leading_variance(self) -> sympy.Expr:
        """Give the variance at a point, to first order in the width and in 1/N."""
        return leading.leading_variance(*self._problem)

    @property
    def _problem(self) -> tuple[Kernel, Function, Density]:
        if self.problem is None:
            raise NotKnownError(
                "a saved prediction holds numbers only: call theory again for the expressions"
            )
        return self.problem

    @property
    def caption(self) -> Caption:
        """The estimator, the case and the target, in the phrases of a figure."""
        return self.subject.caption(self.function, self.density, {}, f"the operator {self.expected}")

    def panel(self) -> Panel:
        """Give the error, the bias and the spread against N, at the sizes where theory applies."""
        return self.panel_against("N")

    def panel_against(self, x: str | OfSize) -> Panel:
        """Give the same against the spacing or the width."""
        axis = self.abscissa(x)
        errors, bias, spread = np.where(self.applies, [self.errors, self.bias, self.spread], np.nan)
        series = [
            Series("theory", axis.values, errors, style="theory"),
            Series("bias", axis.values, bias, style="guide"),
            Series("spread", axis.values, spread, style="guide"),
        ]
        caption = replace(self.caption, kind="theory")
        return Panel(caption.title, axis.label, notation("relative L2 error"), series, caption=caption)

    def abscissa(self, x: str | OfSize) -> Abscissa:
        """Give the values of "N", "spacing" or "width" at each size."""
        return Abscissa.of(x, self.sizes, self.subject, {self.width_name: self.t})

    def table(self) -> Table:
        """Give a row for each size."""
        columns: dict[str, Any] = {
            "N": self.sizes,
            self.width_name: self.t,
            "error": self.errors,
            "bias": self.bias,
            "spread": self.spread,
            "slope": self.slopes,
            f"best {self.width_name}": self.best_t,
            "best error": self.best_errors,
            "applies": self.applies,
        }
        return Table(
            {notation(name): cells for name, cells in columns.items()},
            notes=[self.caption.title, *self.notes],
        )

    def _column(self) -> tuple[Mapping[int, float], Any]:
        return dict(zip(self.sizes, np.where(self.applies, self.errors, math.nan), strict=True)), ""

    def __repr__(self) -> str:
        lines = [f"Theory of the relative L2 error of {self.caption.title}"]
        for row, size in enumerate(self.sizes):
            lines.append(
                f"N = {size:<9.4g} {self.width_name} {self.t[row]:<9.3g} error {self.errors[row]:<9.3g} "
                f"bias {self.bias[row]:<9.3g} spread {self.spread[row]:<9.3g} best {self.best_t[row]:.3g}"
                + ("" if self.applies[row] else "  (does not apply)")
            )
        return "\n  ".join([*lines, *(f"note: {note}" for note in self.notes)])
