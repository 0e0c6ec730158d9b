"""A plot as plain data, so that it can be saved with its results and drawn again later."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami._core.saving.records import Record
from beltrami.plotting.caption import Caption, labelled

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Series:
    """One curve. The styles ``data``, ``bars``, ``points`` and ``line`` take a new colour, and all but the last
    have markers. ``fit`` is a line in the last colour, ``theory`` a dashed one in that colour, and ``guide`` a
    broken black one. ``low`` and ``high`` bound the error bars of ``bars`` and ``points``, and otherwise a band."""

    label: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    style: Literal["data", "bars", "points", "line", "fit", "theory", "guide"] = "data"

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

    def plot(
        self,
        path: str | Path | None = None,
        *,
        ax: "Axes | None" = None,
        label: str | None = None,
        title: str | None = None,
        guides: bool = True,
        size: tuple[float, float] | None = None,
        **look: Any,
    ) -> "Axes":
        """Draw on ``ax`` or a new pyplot figure, or save to ``path`` (.png, .pdf or .svg).

        Args:
            label: Names the result in the legend. It and the ``title`` may hold mathematics between dollar signs.
            guides: Whether to draw theory's slope and the other broken lines.
            size: Of a new figure, in inches.
            look: Matplotlib's settings of a line, such as ``color`` and ``marker``.
        """
        from beltrami.plotting import figures  # Matplotlib is slow to import

        return figures.show([figures.Layer(self.panel(), label, guides, look)], path, ax, title, size)


@dataclass(frozen=True, eq=False)
class Panel(Record, Drawable):
    """One pair of axes. All text is literal: a dollar sign is a dollar sign.

    ``sizes`` are numbers of points to put the ticks at. They and the ``caption`` are not saved.
    """

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    log_x: bool = True
    log_y: bool = True
    sizes: Sequence[float] = field(default=(), kw_only=True, metadata={"plain": False})
    caption: Caption | None = field(default=None, kw_only=True, metadata={"plain": False})

    def panel(self) -> "Panel":
        return self


def plot(
    results: Mapping[str, Drawable] | Sequence[Drawable],
    path: str | Path | None = None,
    *,
    ax: "Axes | None" = None,
    colors: Sequence[Any] | None = None,
    title: str | None = None,
    guides: bool = False,
    size: tuple[float, float] | None = None,
) -> "Axes":
    """Draw several studies or predictions on one pair of axes. The other arguments are those of a study's ``plot``.

    Args:
        results: By their labels, which may hold mathematics between dollar signs. Those in a list are named by
            what sets them apart.
        colors: One for each result.
    """
    from beltrami.plotting import figures  # Matplotlib is slow to import

    named = labelled(results, Drawable)
    if colors is not None and len(colors) != len(named):
        raise InputError(
            f"colors must have one entry for each of the {len(named)} results; got {len(colors)}"
        )
    looks = [{} for _ in named] if colors is None else [{"color": colour} for colour in colors]
    layers = [
        figures.Layer(result.panel(), label, guides, look)
        for (label, result), look in zip(named, looks, strict=True)
    ]
    return figures.show(layers, path, ax, title, size)
