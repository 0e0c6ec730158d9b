"""Where a pair of axes is already drawn on, so that a legend or a guide can keep clear of it."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from beltrami._core.arrays import Array

_MOST_STEPS = 300  # along one segment, which may run far outside the axes


def point(ax: Axes) -> float:
    """Give the pixels in a printer's point."""
    return ax.figure.dpi / 72


def along(corners: Array, step: float) -> Array:
    """Give the corners of a broken line, and points between them about ``step`` apart. NaN is a gap."""
    sides = np.diff(corners, axis=0)
    lengths = np.nan_to_num(np.hypot(*sides.T))
    between = [
        corners[side]
        + np.linspace(0, 1, int(min(lengths[side] / step + 2, _MOST_STEPS)))[:, None] * sides[side]
        for side in np.flatnonzero(lengths > step)
    ]
    points = np.concatenate([corners, *between])
    return np.asarray(points[np.isfinite(points).all(axis=1)])


def of_line(line: Line2D, step: float) -> Array:
    """Give the pixels of a line, or of its markers if they are not joined."""
    corners = line.get_transform().transform(np.asarray(line.get_xydata(), float))
    return along(corners, math.inf if line.get_linestyle() == "None" else step)


def of_box(box: Bbox, step: float | tuple[float, float]) -> Array:
    """Give pixels that fill a rectangle, with one step or one along each axis."""
    columns, rows = np.divide(box.size, step).astype(int) + 2
    grid = np.meshgrid(np.linspace(box.x0, box.x1, columns), np.linspace(box.y0, box.y1, rows))
    return np.stack(grid, axis=-1).reshape(-1, 2)


def of_artist(artist: Artist, step: float) -> Array:
    """Give the pixels of a line, or those of the rectangle that anything else takes up."""
    return of_line(artist, step) if isinstance(artist, Line2D) else of_box(artist.get_window_extent(), step)


def on(ax: Axes) -> Array:
    """Give pixels, (n, 2), along every line, band and bar, and all over the labels and the legend."""
    ax.get_xlim()  # settles the limits, which Matplotlib puts off
    step = 2 * point(ax)
    found = [
        np.empty((0, 2)),
        *(of_artist(each, step) for each in [*ax.lines, *ax.texts, ax.get_legend()] if each),
    ]
    for collection in ax.collections:
        found += [
            along(collection.get_transform().transform(path.vertices), step)
            for path in collection.get_paths()
        ]
        found.append(collection.get_offset_transform().transform(collection.get_offsets()))
    pixels = np.concatenate(found)
    return np.asarray(pixels[np.isfinite(pixels).all(axis=1)])
