"""Places the legend where it covers no curve."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox, ScaledTranslation

from beltrami.plotting.axes import curves

_CORNERS: tuple[Any, ...] = ("upper right", "lower left", "upper left", "lower right")
_CLEARANCE = 5  # points between the legend and a curve, which is a marker's radius and a little more
_TALLEST = 0.4  # of the axes' height. To make room for more above the curves would flatten them


def place(ax: Axes) -> None:
    """Put the legend in a free corner, or make room for it above the curves, or else put it below the axes."""
    handles = curves.legend_lines(ax)
    if not handles:
        return
    legend = _legend(ax, handles)
    ax.get_xlim()  # settles the limits, which Matplotlib puts off
    for corner in _CORNERS:
        legend.set_loc(corner)
        box = legend.get_window_extent()
        if ax.bbox.containsx(box.x0) and ax.bbox.containsx(box.x1) and _is_free(ax, box):
            return
    share = (box.height + 2 * (box.y0 - ax.bbox.y0)) / ax.bbox.height
    if share <= _TALLEST and ax.bbox.containsx(box.x0):
        legend.set_loc("upper right")
        top = ax.transData.inverted().transform(ax.transAxes.transform((0, 1 / (1 - share))))[1]
        ax.set_ylim(top=top, auto=None)
    else:
        _below(ax, handles, columns=max(int(ax.bbox.width / box.width), 1))


def _legend(ax: Axes, handles: list[Any], **settings: Any) -> Legend:
    legend = ax.legend(handles=handles, **settings)
    for handle, text in zip(handles, legend.get_texts(), strict=False):
        if curves.is_literal(handle):
            text.set_usetex(False)
    return legend


def _is_free(ax: Axes, box: Bbox) -> bool:
    """Tell whether a box lies on the axes and clear of every line, band and bar."""
    clear = box.padded(_CLEARANCE * ax.figure.dpi / 72)
    paths = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
    for collection in ax.collections:
        paths += [collection.get_transform().transform_path(path) for path in collection.get_paths()]
        if clear.count_contains(collection.get_offset_transform().transform(collection.get_offsets())):
            return False
    return box.height < ax.bbox.height and not any(
        clear.count_contains(path.vertices) or path.intersects_bbox(clear, filled=False)
        for path in paths
        if np.isfinite(path.vertices).all(axis=1).any()
    )


def _below(ax: Axes, handles: list[Any], columns: int) -> None:
    """Hang the legend under the axis label. Where no layout engine makes room for it, the axes give way."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    label_bottom = ax.xaxis.get_tightbbox() or ax.bbox
    drop = (ax.bbox.y0 - label_bottom.y0) / figure.dpi
    anchor = ax.transAxes + ScaledTranslation(0, -drop, figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": anchor}
    legend = _legend(ax, handles, ncols=columns, borderaxespad=0.2, **place)
    hidden = -legend.get_window_extent().y0 / figure.bbox.height
    position = ax.get_position()
    if figure.get_layout_engine() is None and 0 < hidden < position.height:
        ax.set_position((position.x0, position.y0 + hidden, position.width, position.height - hidden))
