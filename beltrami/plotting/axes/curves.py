"""Draws a panel's curves on a pair of axes, and labels them so that several panels can share the pair."""

import textwrap
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text

from beltrami.plotting.axes import style, ticks
from beltrami.plotting.caption import names_apart, shared_caption
from beltrami.plotting.contents import Layer, Series
from beltrami.plotting.text import legible, mathematics_in, shortened

_MARKED = ("data", "bars", "points")
_COLOURED = (*_MARKED, "line")  # the styles that take a new colour
_GUIDES = ("theory", "guide")
_DASHES = ("--", ":", "-.")
# In characters. Longer words, such as a program's whole command, would leave the axes no room.
_LONGEST_TITLE = 180
_LONGEST_ENTRY = 80
_ENTRY_WIDTH = 48
_LETTER = 0.58  # a letter's mean width, in font sizes, with a little to spare


_DRAWN: WeakKeyDictionary[Line2D, tuple[Layer, Series]] = WeakKeyDictionary()
_WRITTEN: WeakKeyDictionary[Text, str] = WeakKeyDictionary()  # so that what the user wrote is left alone


def draw(layer: Layer, ax: Axes) -> None:
    """Add a panel to what the axes hold, and name all of it afresh."""
    panel = layer.panel
    # An exact estimator's errors are all zero, which a logarithmic axis cannot show.
    log_y = panel.log_y and any(np.any(np.asarray(series.y) > 0) for series in panel.series)
    if log_y or not ax.lines:
        ax.set_yscale("log" if log_y else "linear")
    ax.set_xscale("log" if panel.log_x else "linear")
    for series in panel.series:
        if layer.guides or series.style not in _GUIDES:
            _DRAWN[_line(series, _look(series, layer, ax), ax)] = (layer, series)
    layers = list(dict.fromkeys([*(_DRAWN[line][0] for line in ax.lines if line in _DRAWN), layer]))
    _name(layers, ax)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            ticks.log_ticks(axis)
    if panel.log_x and (sizes := {size for each in layers for size in each.panel.sizes}):
        ticks.size_ticks(ax.xaxis, sizes)


def literal(text: str) -> str:
    """Give text that Matplotlib shows as it stands."""
    return text.replace("$", r"\$") if matplotlib.rcParams["text.parse_math"] else text


def typeset(label: str) -> str:
    """Give a caller's label, with its mathematics if that can be typeset."""
    is_typeset = matplotlib.rcParams["text.usetex"] or len(mathematics_in(label)) > 1
    return legible(label) if is_typeset else literal(legible(label))


def _look(series: Series, layer: Layer, ax: Axes) -> dict[str, Any]:
    """Choose a line's settings. Where no colour is named, the axes' own cycle gives one."""
    ours = [(line, *_DRAWN[line]) for line in ax.lines if line in _DRAWN]
    if series.style == "guide":
        earlier = sum(owner is layer and drawn.style == "guide" for _, owner, drawn in ours)
        is_alone = all(owner is layer for _, owner, _ in ours)
        colour = matplotlib.rcParams["text.color"] if is_alone else ours[-1][0].get_color()
        return {"color": colour, "linestyle": _DASHES[earlier % len(_DASHES)], "marker": ""}
    look: dict[str, Any] = {"marker": ""}
    if series.style in _MARKED:
        marked = sum(drawn.style in _MARKED for _, _, drawn in ours)
        cycled = "marker" in matplotlib.rcParams["axes.prop_cycle"].keys
        look = {} if cycled else {"marker": style.MARKERS[marked % len(style.MARKERS)]}
    if series.style not in _COLOURED:
        colours = [line.get_color() for line, _, drawn in ours if drawn.style != "guide"]
        look |= {"color": colours[-1]} if colours else {}
    given = matplotlib.cbook.normalize_kwargs(layer.look, Line2D)
    look |= {key: value for key, value in given.items() if key != "marker" or series.style in _MARKED}
    return look | {"points": {"linestyle": ""}, "theory": {"linestyle": "--"}}.get(series.style, {})


def _line(series: Series, look: dict[str, Any], ax: Axes) -> Line2D:
    x = np.asarray(series.x, float)
    y = np.asarray(series.y, float)
    (line,) = ax.plot(x, np.where(y > 0, y, np.nan) if ax.get_yscale() == "log" else y, **look)
    if series.low is not None and series.high is not None:
        low = np.asarray(series.low, float)
        high = np.asarray(series.high, float)
        if series.style in ("bars", "points"):
            reach = np.abs([y - low, high - y])
            ax.errorbar(x, y, reach, fmt="none", ecolor=line.get_color(), elinewidth=line.get_linewidth())
        else:
            ax.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    return line


def _name(layers: list[Layer], ax: Axes) -> None:
    """Put what the layers share in the title and on the axes, and what sets them apart in the lines' labels."""
    captions = [layer.caption for layer in layers]
    for layer, name in zip(layers, names_apart(captions), strict=True):
        lines = [line for line in ax.lines if line in _DRAWN and _DRAWN[line][0] is layer]
        for line in lines:
            line.set_label(_entry(layer, name, _DRAWN[line][1], is_first=line is lines[0]))
    ax.title.set_fontsize(matplotlib.rcParams["axes.titlesize"])
    title = shared_caption(captions).title if len(layers) > 1 else layers[0].panel.title
    letters = ax.bbox.width * 72 / ax.figure.dpi / (_LETTER * float(ax.title.get_fontsize()))
    _write(ax.title, textwrap.fill(shortened(title, _LONGEST_TITLE), max(int(letters), 20)))
    _write(ax.xaxis.label, " or ".join(dict.fromkeys(layer.panel.x_label for layer in layers)))
    y_labels = {layer.panel.y_label for layer in layers}
    _write(ax.yaxis.label, y_labels.pop() if len(y_labels) == 1 else "error")


def _entry(layer: Layer, name: str, series: Series, is_first: bool) -> str:
    """Give a line's label. The caller's replaces that of a panel's only curve, and otherwise comes before it."""
    caveat = layer.caption.caveat if is_first else ""
    if not (series.label or is_first):
        return ""
    if layer.label is None:
        words = ": ".join(filter(None, [name, series.label]))
        words = "; ".join(filter(None, [shortened(words, _LONGEST_ENTRY), caveat]))
        return literal(textwrap.fill(words, _ENTRY_WIDTH))
    is_only_curve = is_first and sum(each.style in _COLOURED for each in layer.panel.series) <= 1
    own = "" if is_only_curve else literal(shortened(series.label, _LONGEST_ENTRY))
    return "; ".join(filter(None, [": ".join(filter(None, [typeset(layer.label), own])), caveat]))


def _write(text: Text, words: str) -> None:
    if text.get_text() in ("", _WRITTEN.get(text)):
        text.set_text(literal(legible(words)))
        text.set_usetex(False)  # LaTeX would read our words, and a user's names among them, as its own
        _WRITTEN[text] = text.get_text()


def legend_lines(ax: Axes) -> list[Any]:
    """Give all that the legend lists. Matplotlib's own choice lacks names that start with an underscore."""
    ours = [line for line in ax.lines if line in _DRAWN]
    theirs = [handle for handle in ax.get_legend_handles_labels()[0] if handle not in ours]
    return [*theirs, *(line for line in ours if line.get_label())]


def is_literal(line: Any) -> bool:
    """Tell whether a line's label is of our making, and so must not be handed to LaTeX."""
    return line in _DRAWN and _DRAWN[line][0].label is None
