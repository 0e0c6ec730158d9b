"""A plot that can be saved with its results and drawn again later, and the ``plot`` method of every result."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from beltrami._core.errors import InputError
from beltrami._core.schedule import OfSize
from beltrami.plotting.caption import labelled
from beltrami.plotting.contents import Contents, Guides, Layer, Slope
from beltrami.plotting.contents import Series as Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Drawable(ABC):
    """The base of results that can be plotted. A subclass supplies ``panel``, and inherits ``plot``."""

    @abstractmethod
    def panel(self) -> "Panel":
        """The plot as plain data."""

    def panel_against(self, x: str | OfSize) -> "Panel":
        """The plot with another x axis, for a result that has several."""
        raise InputError(f"a {type(self).__name__} has one x axis, so x={x!r} does not apply")

    def plot(
        self,
        path: str | Path | None = None,
        *,
        ax: "Axes | None" = None,
        label: str | None = None,
        title: str | None = None,
        x: str | OfSize | None = None,
        x_label: str | None = None,
        y_label: str | None = None,
        guides: Guides = True,
        guide_style: str = "line",
        size: str | tuple[float, float] | None = None,
        **look: Any,
    ) -> "Axes":
        """Draw on ``ax`` or a new pyplot figure, or save to ``path`` (.png, .pdf or .svg).

        Args:
            label: Names the result in the legend. Like the ``title``, ``x_label`` and ``y_label``, it may hold
                mathematics between dollar signs.
            x: What a study's errors are drawn against: "N", "spacing", "width", or a function that gives the width
                from N.
            guides: Whether to draw theory's slope and the other black lines. Or slopes of your own in their place,
                as a list or by their labels.
            guide_style: Those slopes are each a labelled "line" or a "triangle".
            size: Of a new figure: "column", "page", or a width and a height in inches.
            look: Matplotlib's settings of a line, such as ``color`` and ``marker``.
        """
        from beltrami.plotting import figures  # Matplotlib is slow to import

        slopes = Slope.all_of(guides, guide_style)
        layer = _layer(self, label, x, guides, look)
        return figures.show([layer], path, ax, size, slopes, title=title, x_label=x_label, y_label=y_label)


@dataclass(frozen=True, eq=False)
class Panel(Contents, Drawable):
    """One pair of axes. All text but a ``Phrase`` is literal: a dollar sign is a dollar sign.

    ``sizes`` are numbers of points to put the ticks at. They and the ``caption`` are not saved.
    """

    def panel(self) -> "Panel":
        return self


def plot(
    results: Mapping[str, Drawable] | Sequence[Drawable],
    path: str | Path | None = None,
    *,
    ax: "Axes | None" = None,
    colors: Sequence[Any] | None = None,
    title: str | None = None,
    x: str | OfSize | None = None,
    x_label: str | None = None,
    y_label: str | None = None,
    guides: Guides = False,
    guide_style: str = "line",
    size: str | tuple[float, float] | None = None,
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
    slopes = Slope.all_of(guides, guide_style)
    looks = [{} for _ in named] if colors is None else [{"color": colour} for colour in colors]
    layers = [
        _layer(result, label, x, guides, look) for (label, result), look in zip(named, looks, strict=True)
    ]
    return figures.show(layers, path, ax, size, slopes, title=title, x_label=x_label, y_label=y_label)


def _layer(
    result: Drawable, label: str | None, x: str | OfSize | None, guides: Guides, look: dict[str, Any]
) -> Layer:
    panel = result.panel() if x is None else result.panel_against(x)
    return Layer(panel, label, isinstance(guides, bool | np.bool_) and bool(guides), look)
