"""Flat views of a scanned cloud, coloured by a number at each point or marked where something was found."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from beltrami._core.arrays import Array, Indices, Mask, thinned
from beltrami.plotting import figures
from beltrami.plotting.axes import style, ticks
from beltrami.plotting.panel import Panel

_MOST = 60_000  # points drawn
_SIZE = (4.6, 4.2)  # inches, for each view
# Times the distance from the middle that holds nine points in ten. One beyond would shrink all others.
_FAR = 3
_TILT = 0.35  # radians, by which a solid is turned to show some of its depth
_DECADES = 4  # of the colour scale at most, since errors on a flat face may be rounding


def show(
    points: Array,
    label: str,
    levels: Array,
    marks: Mapping[str, Mask],
    panel: Panel | None,
    path: str | Path | None,
) -> Figure:
    """Draw the cloud twice, with its levels and with its marked points, and then the panel if there is one."""
    columns = 2 + (panel is not None)
    figure = Figure(figsize=(_SIZE[0] * columns, _SIZE[1]), layout="constrained")
    _colour(figure.add_subplot(1, columns, 1), points, label, levels)
    _mark(figure.add_subplot(1, columns, 2), points, marks)
    if panel is not None:
        with style.house_style():
            panel.plot(ax=figure.add_subplot(1, columns, 3))
    if path is not None:
        figures.save(figure, path, dpi=150)
    return figure


def coloured(points: Array, label: str, levels: Array) -> Figure:
    """Draw the cloud with its levels alone."""
    figure = Figure(figsize=_SIZE, layout="constrained")
    _colour(figure.add_subplot(), points, label, levels)
    return figure


def marked(points: Array, marks: Mapping[str, Mask]) -> Figure:
    """Draw the cloud with its marked points alone."""
    figure = Figure(figsize=_SIZE, layout="constrained")
    _mark(figure.add_subplot(), points, marks)
    return figure


def _colour(ax: Axes, points: Array, label: str, levels: Array) -> None:
    rows, view, dots = _view(ax, points)
    levels = levels[rows]
    known = np.isfinite(levels)
    ax.scatter(*view[~known, :2].T, color="#bbbbbb", **dots)
    if (levels[known] > 0).any():
        low, high = np.quantile(levels[levels > 0], [0.02, 0.995])
        scale = LogNorm(max(low, high / 10**_DECADES), high, clip=True)
        colours = np.maximum(levels[known], low)
        shown = ax.scatter(view[known, 0], view[known, 1], c=colours, norm=scale, cmap="viridis", **dots)
        ticks.log_ticks(ax.figure.colorbar(shown, label=label, shrink=0.8).long_axis)


def _mark(ax: Axes, points: Array, marks: Mapping[str, Mask]) -> None:
    rows, view, dots = _view(ax, points)
    ax.scatter(view[:, 0], view[:, 1], c=view[:, 2], cmap="Greys_r", alpha=0.15, **dots)
    for colour, (name, mask) in zip(style.COLOURS, marks.items(), strict=False):
        ax.scatter(*view[mask[rows], :2].T, color=colour, label=f"{name}: {mask.sum():,}", **dots)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, markerscale=3, frameon=False)


def _view(ax: Axes, points: Array) -> tuple[Indices, Array, dict[str, Any]]:
    """Clear the axes' frame. Give the rows to draw, the nearest last, their places and depths, and the dots' look."""
    rows = thinned(np.arange(len(points)), _MOST)
    distances = np.linalg.norm(points[rows] - np.median(points[rows], axis=0), axis=1)
    is_near = distances <= _FAR * np.quantile(distances, 0.9)
    if not is_near.all():
        ax.set_title("far points are not drawn", fontsize="small")
    rows = rows[is_near]
    centred = points[rows] - points[rows].mean(axis=0)
    view = centred @ np.linalg.svd(centred, full_matrices=False)[2][:3].T
    view = np.pad(view, [(0, 0), (0, 3 - view.shape[1])])
    cosine, sine = (np.cos(_TILT), np.sin(_TILT)) if points.shape[1] > 2 else (1, 0)
    view = view @ [[1, 0, 0], [0, cosine, -sine], [0, sine, cosine]]
    order = np.argsort(view[:, 2])
    ax.set_aspect("equal")
    ax.set_axis_off()
    dots = {"s": float(np.clip(40_000 / len(rows), 1.5, 16)), "linewidths": 0, "rasterized": True}
    return rows[order], view[order], dots
