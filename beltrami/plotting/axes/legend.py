"""Places the legend where it crowds no curve."""

from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from beltrami.plotting.axes import curves, ink

_PLACES: tuple[Any, ...] = (
    "upper right",
    "lower left",
    "upper left",
    "lower right",
    "upper center",
    "lower center",
)
_UPPER_CORNERS: tuple[Any, ...] = ("upper right", "upper left")
_CLEARANCE = 7  # points between the legend and a curve
_TALLEST = 0.35  # of the axes' height. To make room for more above the curves would flatten them


def place(ax: Axes, heading: str) -> float:
    """Put the legend in a free place, or make room for it above the curves, or else put it below the axes.

    Give the inches that it takes below them.
    """
    samples = _samples(ax)
    if not (samples or heading):
        return 0
    drawn = ink.on(ax)
    clearance = _CLEARANCE * ink.point(ax)
    legend = _legend(ax, samples, heading)
    for where in _PLACES:
        legend.set_loc(where)
        box = legend.get_window_extent()
        is_inside = ax.bbox.count_contains(box.corners()) == len(box.corners())
        if is_inside and not box.padded(clearance).count_contains(drawn):
            return 0
    rises: dict[Any, float] = {}
    for where in _UPPER_CORNERS:
        legend.set_loc(where)
        box = legend.get_window_extent().padded(clearance)
        under = drawn[(box.x0 <= drawn[:, 0]) & (drawn[:, 0] <= box.x1), 1]
        if is_inside and box.y0 > ax.bbox.y0:
            rises[where] = (under.max(initial=box.y0) + 1 - ax.bbox.y0) / (box.y0 - ax.bbox.y0)
    if rises and min(rises.values()) <= 1 / (1 - _TALLEST):
        legend.set_loc(min(rises, key=rises.__getitem__))
        top = ax.transData.inverted().transform(ax.transAxes.transform((0, min(rises.values()))))[1]
        ax.set_ylim(top=top, auto=None)
        return 0
    return _below(ax, samples, heading)


def _samples(ax: Axes) -> dict[Any, bool]:
    """Give all that the legend lists, and whether each label is of our making, and so not for LaTeX.

    Markers are shown with the line that was fitted to them, if that has no label of its own.
    """
    ours = curves.drawn_on(ax)
    lines = [line for line, _, _ in ours]
    samples = {handle: False for handle in ax.get_legend_handles_labels()[0] if handle not in lines}
    for place, (line, layer, series) in enumerate(ours):
        if line.get_label():
            sample = Line2D([], [])
            sample.update_from(line)
            for fit, _, following in ours[place + 1 : place + 2]:
                if (series.style, following.style, fit.get_label()) == ("points", "fit", ""):
                    sample.set(linestyle=fit.get_linestyle(), linewidth=fit.get_linewidth())
            samples[sample] = layer.label is None
    return samples


def _legend(ax: Axes, samples: dict[Any, bool], heading: str, **settings: Any) -> Legend:
    legend = ax.legend(handles=list(samples), title=heading or None, alignment="left", **settings)
    legend.set_zorder(Line2D.zorder - 0.1)  # it hides the grid, and nothing that is drawn later
    for is_ours, text in zip(samples.values(), legend.get_texts(), strict=False):
        text.set_usetex(matplotlib.rcParams["text.usetex"] and not is_ours)
    return legend


def _below(ax: Axes, samples: dict[Any, bool], heading: str) -> float:
    """Hang the legend under the axis label. Where no layout engine makes room for it, the axes give way."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    label_bottom = ax.xaxis.get_tightbbox() or ax.bbox
    drop = (ax.bbox.y0 - label_bottom.y0) / figure.dpi
    anchor = ax.transAxes + ScaledTranslation(0, -drop, figure.dpi_scale_trans)
    place = {
        "loc": "upper center",
        "bbox_to_anchor": (0.5, 0),
        "bbox_transform": anchor,
        "borderaxespad": 0.2,
    }
    for rows in range(1, len(samples) + 2):
        legend = _legend(ax, samples, heading, ncols=max(-(-len(samples) // rows), 1), **place)
        if legend.get_window_extent().width <= ax.bbox.width:
            break
    hidden = -legend.get_window_extent().y0 / figure.bbox.height
    position = ax.get_position()
    if figure.get_layout_engine() is None and 0 < hidden < position.height:
        ax.set_position((position.x0, position.y0 + hidden, position.width, position.height - hidden))
    return legend.get_window_extent().height / figure.dpi
