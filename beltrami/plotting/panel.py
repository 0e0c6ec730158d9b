"""A plot as plain data, so that it can be saved with its results and drawn again later."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami._core.records import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Series:
    """``data`` has markers and takes a new colour. ``fit`` is a line in the last colour, ``theory`` a dashed
    one in that colour, and ``guide`` a dashed black one. ``low`` and ``high`` bound a band."""

    label: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    style: Literal["data", "points", "line", "fit", "theory", "guide"] = "data"

    def __post_init__(self) -> None:
        checks.choice(self.style, "style", get_args(Series.__annotations__["style"]))
        shapes = []
        for name in ("x", "y", "low", "high"):
            if name in ("x", "y") or getattr(self, name) is not None:
                # A plain copy can be saved, and stays as it is when the caller uses the array again.
                part = checks.as_real(getattr(self, name), f"the series {self.label!r}").copy()
                object.__setattr__(self, name, part)
                shapes.append(part.shape)
        if len(set(shapes)) > 1 or len(shapes[0]) != 1:
            raise InputError(f"the series {self.label!r} needs lists of one length; got shapes {shapes}")


class Drawable(ABC):
    """Gives a result that has a panel its ``plot``."""

    @abstractmethod
    def panel(self) -> "Panel":
        """The plot as plain data."""

    def plot(self, path: str | Path | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draws on ``ax`` or a new pyplot figure, or saves to ``path`` (.png, .pdf or .svg)."""
        from beltrami.plotting import draw  # Matplotlib is slow to import

        return draw.show(self.panel(), path, ax)


@dataclass(frozen=True, eq=False)
class Panel(Record, Drawable):
    """One pair of axes. All text is literal: a dollar sign is a dollar sign."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    log_x: bool = True
    log_y: bool = True

    def panel(self) -> "Panel":
        return self
