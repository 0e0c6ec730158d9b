"""Draws a panel's curves on a pair of axes, so that they can be told apart without colour."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from beltrami.plotting.axes import style, ticks
from beltrami.plotting.contents import Layer, Series

_MARKED = ("data", "bars", "points")
COLOURED = (*_MARKED, "line")  # the styles that take a new colour
# Data and fits are solid, theory has dashes, and a guide has dots.
_DASHES = ((0, (4, 2)), (0, (2, 1.2)), (0, (8, 2)))
DOTS = ("-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
THIN = 0.7  # of the usual width of a line
_THICK = 1.4
_CROWD = 200  # more markers than this would hide each other, and so are dots
_DOT = 1.5  # points

_DRAWN: WeakKeyDictionary[Line2D, tuple[Layer, Series]] = WeakKeyDictionary()
_LAYERS: WeakKeyDictionary[Axes, list[Layer]] = WeakKeyDictionary()


def draw(layers: Sequence[Layer], ax: Axes) -> None:
    """Add the panels' curves to what the axes hold."""
    _LAYERS[ax] = [*(layers_on(ax) if drawn_on(ax) else []), *layers]
    for layer in layers:
        panel = layer.panel
        # An exact estimator's errors are all zero, which a logarithmic axis cannot show.
        log_y = panel.log_y and any(np.any(np.asarray(series.y) > 0) for series in panel.series)
        if log_y or not ax.lines:
            ax.set_yscale("log" if log_y else "linear")
        ax.set_xscale("log" if panel.log_x else "linear")
        for series in panel.series:
            if layer.guides or series.style != "guide":
                _DRAWN[_line(series, _look(series, layer, ax), ax)] = (layer, series)


def layers_on(ax: Axes) -> list[Layer]:
    """Give the panels that were drawn on these axes."""
    return _LAYERS[ax]


def drawn_on(ax: Axes) -> list[tuple[Line2D, Layer, Series]]:
    """Give our lines on these axes, each with where it comes from."""
    return [(line, *_DRAWN[line]) for line in ax.lines if line in _DRAWN]


def set_ticks(ax: Axes) -> None:
    """Choose the ticks of the logarithmic axes, for their limits as they now are."""
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            ticks.log_ticks(axis)
    if ax.get_xscale() == "log" and (
        sizes := {size for layer in layers_on(ax) for size in layer.panel.sizes}
    ):
        ticks.size_ticks(ax.xaxis, sizes)


def _look(series: Series, layer: Layer, ax: Axes) -> dict[str, Any]:
    """Choose a line's settings. Where no colour is named, the axes' own cycle gives one."""
    ours = drawn_on(ax)
    if series.style == "guide":
        earlier = sum(owner is layer and drawn.style == "guide" for _, owner, drawn in ours)
        is_alone = len(layers_on(ax)) == 1 or not ours
        colour = matplotlib.rcParams["text.color"] if is_alone else ours[-1][0].get_color()
        return {"color": colour, "linestyle": DOTS[earlier % len(DOTS)], "marker": ""}
    look: dict[str, Any] = {"marker": "x" if series.style == "crosses" else ""}
    if series.style in _MARKED:
        marked = sum(drawn.style in _MARKED for _, _, drawn in ours)
        cycled = "marker" in matplotlib.rcParams["axes.prop_cycle"].keys
        look = {} if cycled else {"marker": style.MARKERS[marked % len(style.MARKERS)]}
        look |= {"zorder": Line2D.zorder + 0.1, "markeredgewidth": THIN}
        look |= {"markerfacecolor": matplotlib.rcParams["axes.facecolor"]} if marked % 2 else {}
        look |= {"markersize": _DOT} if np.size(series.x) > _CROWD else {}
    if series.style not in COLOURED:
        colours = [line.get_color() for line, _, drawn in ours if drawn.style != "guide"]
        look |= {"color": colours[-1]} if colours else {}
    given = matplotlib.cbook.normalize_kwargs(layer.look, Line2D)
    look |= {key: value for key, value in given.items() if key != "marker" or series.style in _MARKED}
    width = look.get("linewidth", matplotlib.rcParams["lines.linewidth"])
    if series.style == "theory":
        earlier = sum(drawn.style == "theory" and bool(drawn.label) for _, _, drawn in ours)
        return {"linestyle": _DASHES[earlier % len(_DASHES)], "linewidth": _THICK * width} | look
    if series.style == "fit":
        return {"linewidth": THIN * width} | look
    return look | ({"linestyle": ""} if series.style in ("points", "crosses") else {})


def _line(series: Series, look: dict[str, Any], ax: Axes) -> Line2D:
    x = np.asarray(series.x, float)
    y = np.asarray(series.y, float)
    (line,) = ax.plot(x, np.where(y > 0, y, np.nan) if ax.get_yscale() == "log" else y, **look)
    if series.low is not None and series.high is not None:
        low = np.asarray(series.low, float)
        high = np.asarray(series.high, float)
        if series.style in ("bars", "points"):
            reach = np.abs([y - low, high - y])
            width = THIN * line.get_linewidth()
            ax.errorbar(x, y, reach, fmt="none", ecolor=line.get_color(), elinewidth=width, capthick=width)
        else:
            ax.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    return line
