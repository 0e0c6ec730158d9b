"""A plot that can be saved with its results and drawn again later, and the ``plot`` method of every result."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beltrami._core.errors import InputError
from beltrami.plotting.caption import labelled
from beltrami.plotting.contents import Contents, Layer
from beltrami.plotting.contents import Series as Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Drawable(ABC):
    """The base of results that can be plotted. A subclass supplies ``panel``, and inherits ``plot``."""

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

        return figures.show([Layer(self.panel(), label, guides, look)], path, ax, title, size)


@dataclass(frozen=True, eq=False)
class Panel(Contents, Drawable):
    """One pair of axes. All text is literal: a dollar sign is a dollar sign.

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
        Layer(result.panel(), label, guides, look) for (label, result), look in zip(named, looks, strict=True)
    ]
    return figures.show(layers, path, ax, title, size)
