"""What errors are drawn and tabulated against: the number of points, their spacing, or an estimator's width."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami._core.schedule import OfSize, as_schedule
from beltrami.convergence.results.captions import Subject
from beltrami.plotting.phrase import notation

X_AXES = ("N", "spacing", "h", "width")
_AXES = {  # the words and the symbol of each
    "N": ("number of points", "N"),
    "spacing": ("spacing", "h"),
    "t": ("heat time", "t"),
    "radius": ("radius", "ε"),
    "neighbors": ("number of neighbours", "k"),
    "width": ("width", "w"),
}


def axis_label(name: str) -> str:
    """Give the words and the symbol for an axis. A name that we do not know is that of a width."""
    return notation(" ".join(_AXES.get(name, _AXES["width"])))


@dataclass(frozen=True, eq=False)
class Abscissa:
    """A number for each size, which rises or falls with N."""

    name: str
    sizes: Sequence[int]
    values: Array

    @classmethod
    def of(cls, x: str | OfSize, sizes: Sequence[int], subject: Subject, widths: Mapping[str, Array]) -> Self:
        """Read the argument ``x``, for a result that recorded these ``widths`` by their name."""
        counts = np.array(sizes, float)
        if callable(x):
            name, values = "width", np.array([as_schedule(x, "x")(size) for size in sizes])
        elif checks.choice(x, "x axis", X_AXES) == "N":
            return cls("N", sizes, counts)
        elif x == "width":
            if not widths:
                raise NotKnownError(
                    "this result records no width: its estimator has no t_, radius_ or neighbors_, or an earlier "
                    "version saved it. Pass as x= a function that gives the width from N"
                )
            name, values = next(iter(widths.items()))
        elif subject.volume:
            return cls("spacing", sizes, (subject.volume / counts) ** (1 / subject.dim))
        else:
            raise NotKnownError(
                "this result records no spacing, as those that an earlier version saved do not. Measure it again, "
                "or leave x= out"
            )
        steps = np.diff(values)
        if not ((steps > 0).all() or (steps < 0).all()):
            shown = ", ".join(f"{value:.3g}" for value in values)
            raise NotKnownError(
                f"the width does not rise or fall throughout with N: it is {shown}. Use x='spacing'"
            )
        return cls(name, sizes, values)

    @property
    def label(self) -> str:
        """The words for an axis."""
        return axis_label(self.name)

    @property
    def symbol(self) -> str:
        """The heading of a column."""
        return notation(_AXES[self.name][1])

    @property
    def power(self) -> float:
        """The power of N that the values follow. A slope in N, divided by this, is the slope against them."""
        if self.name == "N" or len(self.sizes) < 2:
            return 1
        return float(np.polyfit(np.log(self.sizes), np.log(self.values), 1)[0])

    @property
    def ticks(self) -> Sequence[int]:
        """The sizes, where they are what the axis shows."""
        return self.sizes if self.name == "N" else ()

    def orders(self, errors: Array) -> Array:
        """Give the observed order of each step, which is positive where the error falls. The first size has none."""
        with np.errstate(all="ignore"):
            return np.array([np.nan, *(-np.diff(np.log(errors)) / np.abs(np.diff(np.log(self.values))))])

    @property
    def definition(self) -> str:
        """What the order means."""
        sign = "minus " if self.power > 0 else ""
        return f"order: {sign}the slope of log error on log {self.symbol}, from the row above"
