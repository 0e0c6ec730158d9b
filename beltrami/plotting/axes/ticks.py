"""Ticks for logarithmic axes."""

from collections.abc import Collection

import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis

from beltrami.plotting.text import superscript

_ROOM = 4  # font sizes along the axis for each label, which holds five digits and a gap
_MOST_SIZES = 12  # more ticks than this are a ruler, for which decades serve better
_MULTIPLES = ((2, (1,)), (0.7, (1, 2, 5)), (0, (1, 1.5, 2, 3, 5, 7)))  # to label, from so many decades on


def log_ticks(axis: Axis) -> None:
    """Label 1, 2, 5 where the decades alone would be too few to read a slope from."""
    decades = abs(np.diff(np.log10(axis.get_view_interval()))[0])
    multiples = next(steps for least, steps in _MULTIPLES if decades >= least)
    axis.set_major_locator(ticker.LogLocator(subs=multiples))
    axis.set_major_formatter(lambda value, _: _number(value, plain=decades < 2))
    axis.set_tick_params(labelsize=axis.get_major_ticks()[0].label1.get_fontsize())  # for ticks made later
    axis.set_minor_locator(ticker.LogLocator(subs="auto"))
    axis.set_minor_formatter(ticker.NullFormatter())


def size_ticks(axis: Axis, sizes: Collection[float]) -> None:
    """Put a tick at each size, and label as many as have room, from the largest down."""
    decades = abs(np.diff(np.log10(axis.get_view_interval()))[0])
    if len(sizes) > _MOST_SIZES or np.ptp(np.log10(list(sizes))) < decades / 2:
        return
    length = axis.axes.bbox.width * 72 / axis.axes.figure.dpi
    least_gap = decades * _ROOM * float(axis.get_major_ticks()[0].label1.get_fontsize()) / length
    labelled: list[float] = []
    for size in sorted(sizes, reverse=True):
        if not labelled or np.log10(labelled[-1] / size) >= least_gap:
            labelled.append(size)
    axis.set_major_locator(ticker.FixedLocator(sorted(sizes)))
    axis.set_major_formatter(lambda value, _: _count(value) if value in labelled else "")
    axis.set_minor_locator(ticker.NullLocator())


def _count(size: float) -> str:
    """Write a number of points exactly, and as briefly as that allows."""
    if size >= 1e6 and float(f"{size:.1e}") == size:
        return _number(size, plain=False)
    return f"{size / 1000:.0f}k" if size >= 1e5 and size % 1000 == 0 else f"{size:,.0f}"


def _number(value: float, plain: bool) -> str:
    if 1e-3 <= value < 1e5 and (plain or 0.05 < value < 50):
        return f"{value:g}"
    digits, exponent = f"{value:.1e}".split("e")
    return f"{float(digits):g}×10".removeprefix("1×") + superscript(str(int(exponent)))
