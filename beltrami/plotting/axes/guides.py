"""Draws a slope as a labelled line or a triangle, beside the curve that is most nearly parallel to it."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from scipy.spatial import KDTree

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.plotting.axes import curves, ink, words
from beltrami.plotting.contents import Slope
from beltrami.plotting.phrase import mathematics, notation, pieces_of, with_dollars

_LINE = 0.4  # of the axes' width or height, whichever it reaches first
_TRIANGLE = 0.2
_CLEARANCE = 6  # points between a guide and anything else
_GAP = 2  # points between a guide and its label, and between the places that are tried
# A place costs its mean distance from a curve, and so many times these lengths.
_CROWDING = 20  # the clearance that it lacks
_SKEW = 2  # the range of that distance
_BEYOND = 0.25  # of the axes' height, by which the limits may widen for a guide
_SIMPLEST = 12  # the largest denominator of a slope that is written as a fraction


class _Label(NamedTuple):
    text: str
    anchor: Array  # in pixels from the guide's middle
    side: tuple[int, int]  # on which the text lies, as -1, 0 or 1 along each axis


def make_room(slopes: Sequence[Slope], ax: Axes) -> list[Artist]:
    """Draw the guides, above or below the limits if they fit better there, and widen the limits to hold them."""
    artists = [artist for slope in slopes for artist in draw(slope, ax, _BEYOND)]
    clearance = _CLEARANCE * ink.point(ax)
    heights = np.concatenate([ink.of_artist(artist, clearance)[:, 1] for artist in artists])
    low, high = min(heights.min() - 2 * clearance, ax.bbox.y0), max(heights.max() + 2 * clearance, ax.bbox.y1)
    ax.set_ylim(*ax.transData.inverted().transform([(0, low), (0, high)])[:, 1], auto=None)
    return artists


def draw(slope: Slope, ax: Axes, beyond: float = 0) -> list[Artist]:
    """Add a guide where it runs close to the curve that has most nearly its slope, and is clear of everything.

    It may reach ``beyond`` the top and the bottom of the axes, by this share of their height.
    """
    if (ax.get_xscale(), ax.get_yscale()) != ("log", "log"):
        raise InputError("a slope is a guide only on two logarithmic axes, and this plot has a linear one")
    step = _GAP * ink.point(ax)
    clearance = _CLEARANCE * ink.point(ax)
    taken = KDTree(ink.on(ax))
    lines = [line for line, _, _ in curves.drawn_on(ax)]
    nearest = min(lines, key=lambda line: (line.get_linestyle() == "None", _mismatch(line, slope.value)))
    curve = KDTree(ink.of_line(nearest, step / 2))
    room = ax.bbox.expanded(1, 1 + 2 * beyond)
    middles = ink.of_box(room, (4 * step, step / 2))
    options = []
    for is_below in (True, False):
        corners, labels = _shape(slope, ax, is_below)
        boxes = [ink.of_box(_box(label, ax), 2 * step) for label in labels]
        covered = middles[:, None] + np.concatenate([ink.along(corners, 2 * step), *boxes])
        margins = np.minimum(covered - room.p0, room.p1 - covered).min(axis=(1, 2))
        gaps = taken.query(covered, distance_upper_bound=clearance)[0].min(axis=1)
        crowding = clearance - np.minimum(np.minimum(gaps, margins), clearance)
        slanted = middles[:, None] + np.linspace(corners[0], corners[1], 3)
        distances = curve.query(slanted)[0]
        misfit = distances.mean(axis=1) + _SKEW * np.ptp(distances, axis=1)
        off_centre = np.abs(middles[:, 0] - room.intervalx.mean()) / room.width
        costs = _CROWDING * crowding + misfit + clearance * (off_centre + (not is_below) / 2)
        options.append((costs.min(), corners, labels, middles[costs.argmin()]))
    _, corners, labels, middle = min(options, key=lambda option: option[0])
    return _put(ax, corners, labels, middle, "-" if slope.is_triangle else curves.DOTS[0])


def _mismatch(line: Line2D, slope: float) -> float:
    """Give the least difference between a slope and that of a segment of the line."""
    with np.errstate(all="ignore"):
        run, rise = np.diff(np.log(np.asarray(line.get_xydata(), float)), axis=0).T
        return float(np.fmin.reduce(np.abs(rise / run - slope), initial=np.inf))


def _shape(slope: Slope, ax: Axes, is_below: bool) -> tuple[Array, list[_Label]]:
    """Give the corners, in pixels from the middle of the slanted side, and the labels, which face away from it."""
    run, rise = np.diff(ax.transData.transform([(1, 1), (10, 10)]), axis=0)[0] * [1, slope.value]
    share = _TRIANGLE if slope.is_triangle else _LINE
    half = np.array([run, rise]) * share / 2 / max(abs(run) / ax.bbox.width, abs(rise) / ax.bbox.height)
    up = -1 if is_below else 1
    across = -up * int(np.sign(half[0] * half[1]))
    number = _in_figures(slope.value)
    if not slope.is_triangle:
        symbol = pieces_of(with_dollars(ax.get_xlabel()))[-2:]
        is_known = len(symbol) == 2 and not symbol[1] and symbol[0].lstrip("\\").isalpha()
        power = symbol[0] if slope.value == 1 else f"{symbol[0]}^{{{number}}}"
        usual = mathematics(rf"O({power})", f"O({power})") if is_known else notation(f"slope {number}")
        text = usual if slope.label is None else with_dollars(slope.label)
        return np.array([-half, half]), [_Label(words.typeset(text), np.zeros(2), (across, up))]
    text = notation(number) if slope.label is None else with_dollars(slope.label)
    right_angle = np.abs(half) * [across or 1, up]
    labels = [_Label("1", right_angle * [0, 1], (0, up))]
    labels.append(_Label(words.typeset(text), right_angle * [1, 0], (across or 1, 0)))
    return np.array([-half, half, right_angle, -half]), labels


def _in_figures(slope: float) -> str:
    """Write a slope as a simple fraction if it is one."""
    fraction = Fraction(slope).limit_denominator(_SIMPLEST)
    is_simple = math.isclose(fraction, slope) and fraction.denominator != 10
    return str(fraction) if is_simple else f"{slope:.3g}"


def _alignment(label: _Label) -> dict[str, Any]:
    across, up = label.side
    return {"ha": ("center", "left", "right")[across], "va": ("center", "bottom", "top")[up]}


def _box(label: _Label, ax: Axes) -> Bbox:
    x, y = label.anchor + _GAP * ink.point(ax) * np.array(label.side)
    return Text(x, y, label.text, figure=ax.figure, **_alignment(label)).get_window_extent()


def _put(ax: Axes, corners: Array, labels: list[_Label], middle: Array, linestyle: Any) -> list[Artist]:
    """Draw in the data's coordinates, so that the slope stays true if the axes change."""
    to_data = ax.transData.inverted().transform
    look = {"color": matplotlib.rcParams["text.color"], "linestyle": linestyle, "marker": ""}
    width = curves.THIN * matplotlib.rcParams["lines.linewidth"]
    artists = [ax.add_artist(Line2D(*to_data(middle + corners).T, linewidth=width, **look))]
    for label in labels:
        x, y = to_data(middle + label.anchor)
        offset = (_GAP * label.side[0], _GAP * label.side[1])
        settings: dict[str, Any] = {
            "textcoords": "offset points",
            "annotation_clip": False,
            "in_layout": False,
        }
        artists.append(ax.annotate(label.text, (x, y), offset, **settings | _alignment(label)))
    return artists
