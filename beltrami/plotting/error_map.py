"""A map of an estimator's error: the points of a shape in space, coloured by the error at each."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from beltrami._core.arrays import Array
from beltrami.plotting.axes import ticks

DRAWN_COORDINATES = 3
_SIZE = (4.0, 4.4)  # inches; three fit across a page
_WIDE = 20  # where the largest error is this many times the median, a linear scale would show it alone
_LEAST = 0.1  # the quantile at which a logarithmic scale starts, since an error is next to zero by chance
_TICKS = 3  # on an axis, which are enough to find a place
_THINNEST = 0.05  # of the longest side of the box, so that a flat shape still has one
_ZOOM = 0.92  # leaves room for the names of the axes
_DOT = 14  # square points; a thousand such dots show a surface, and its far side between them
_PAIR_SIZE = (8.0, 4.8)  # inches, for two views side by side
_FINE_DOT = 11  # square points; some thousand such dots all but hide the far side
_HIT = "#b8bec6"
_ELEVATION = 42  # degrees, from which the hole of a torus shows
_MISSING: dict[str, Any] = {"marker": "x", "s": 36, "color": "#e0001b", "linewidths": 1.6}  # no error is red


def figure_of(points: Array, errors: Array) -> Figure:
    """Colour the points by their errors, and cross those whose error is no number. The points must be finite."""
    places, names = _placed(points)
    is_solid = len(names) == DRAWN_COORDINATES
    figure = Figure(figsize=_SIZE, layout="constrained")
    # A solid's points are sorted by depth, but the crosses stay on top of them all.
    ax: Any = figure.add_subplot(projection="3d", computed_zorder=False) if is_solid else figure.add_subplot()
    look = {"depthshade": False} if is_solid else {}  # fading would change the colours
    known = np.isfinite(errors)
    if known.any():
        scale = _scale(errors[known])
        dots = ax.scatter(
            *places[known].T, c=errors[known], norm=scale, cmap="viridis", s=_DOT, linewidths=0, **look
        )
        bar = figure.colorbar(dots, label="error at a point", location="bottom", shrink=0.8, aspect=28)
        if isinstance(scale, LogNorm):
            ticks.log_ticks(bar.long_axis)
    if not known.all():
        ax.scatter(*places[~known].T, label="no estimate", **_MISSING, **look)
        figure.legend(loc="outside upper left", frameon=False, handletextpad=0.1)
    _frame(ax, places, names)
    return figure


def misses_of(points: Array, errors: Array, tolerance: float, label: str) -> Figure:
    """Colour the points whose error is above the tolerance, and grey the others. A solid is shown from two sides."""
    places, names = _placed(points)
    is_solid = len(names) == DRAWN_COORDINATES
    figure = Figure(figsize=_PAIR_SIZE, layout="constrained")
    axes: Any = figure.subplots(
        1, 1 + is_solid, squeeze=False, subplot_kw={"projection": "3d"} if is_solid else {}
    )[0]
    known = np.isfinite(errors)
    scale = LogNorm(tolerance, errors[known].max(initial=2 * tolerance))
    colours = colormaps["plasma_r"].with_extremes(under=_HIT, bad="black")
    painted = colours(scale(np.where(known, np.maximum(errors, tolerance / 2), np.nan)))
    for ax in axes:
        ax.scatter(
            *places.T, c=painted, s=_FINE_DOT, linewidths=0, **{"depthshade": False} if is_solid else {}
        )
        _frame(ax, places, names)
    if is_solid:
        axes[1].view_init(elev=-_ELEVATION, azim=axes[0].azim + 180)
    label += "" if known.all() else "; black where there is no answer"
    key = ScalarMappable(scale, colours)
    bar = figure.colorbar(key, ax=axes, label=label, location="bottom", shrink=0.7, aspect=32, extend="min")
    ticks.log_ticks(bar.long_axis)
    return figure


def _frame(ax: Any, places: Array, names: list[str]) -> None:
    """Name the axes, and give them one scale."""
    is_solid = len(names) == DRAWN_COORDINATES
    for letter, name in zip("xyz", names, strict=False):
        axis = getattr(ax, f"{letter}axis")
        axis.set_label_text(name, fontsize=9)
        axis.labelpad = 0
        axis.set_major_locator(MaxNLocator(_TICKS))
    ax.tick_params(labelsize=8, pad=0 if is_solid else 3)
    if is_solid:
        sides = np.ptp(places, axis=0)
        ax.set_box_aspect(np.maximum(sides, _THINNEST * (sides.max() or 1)), zoom=_ZOOM)
        ax.view_init(elev=_ELEVATION)
    else:
        ax.set_aspect("equal", adjustable="datalim")


def _placed(points: Array) -> tuple[Array, list[str]]:
    """Give two or three coordinates to draw, and their names. Of more, the three directions of most spread."""
    count = points.shape[1]
    if count > DRAWN_COORDINATES:
        centred = points - points.mean(axis=0)
        directions = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]
        return centred @ directions[:, :DRAWN_COORDINATES], ["axis 1", "axis 2", "axis 3"]
    if count == 1:
        return np.pad(points, [(0, 0), (0, 1)]), ["x", ""]
    return points, list("xyz"[:count])


def _scale(errors: Array) -> Normalize:
    """Choose a scale of colours that reaches the largest error."""
    largest = float(errors.max())
    positive = errors[errors > 0]
    if len(positive) and largest > _WIDE * np.median(positive):
        return LogNorm(float(np.quantile(positive, _LEAST)), largest, clip=True)
    return Normalize(0, largest if len(positive) else 1)
