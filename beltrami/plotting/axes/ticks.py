"""Ticks for logarithmic axes."""

from collections.abc import Collection

import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis

_DIGIT = 0.62  # a digit's width, in font sizes
_MOST_SIZES = 12  # more ticks than this are a ruler, for which decades serve better
_MULTIPLES = (((1,), 2), ((1, 2, 5), 1), ((1, 1.5, 2, 3, 5, 7), 0.65))  # to label, from so many decades on
_PLAIN = (0.000999, 50_000)  # ticks between these need no power of ten
_WIDEST_PLAIN = 500  # unless the largest is more than so many times the least


def log_ticks(axis: Axis) -> None:
    """Label the decades, or as few of their multiples as it takes to read a slope from."""
    low, high = np.sort(np.log10(axis.get_view_interval()))
    for multiples, decades in _MULTIPLES:
        if high - low >= decades:
            axis.set_major_locator(ticker.LogLocator(subs=multiples))
            axis.set_minor_locator(ticker.LogLocator(subs="auto"))
            break
    else:
        axis.set_major_locator(ticker.MaxNLocator(6, steps=(1, 2, 5), min_n_ticks=4))
        axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(lambda value, _: _number(value, axis))
    axis.set_tick_params(labelsize=axis.get_major_ticks()[0].label1.get_fontsize())  # for ticks made later
    axis.set_minor_formatter(ticker.NullFormatter())


def size_ticks(axis: Axis, sizes: Collection[float]) -> None:
    """Put a tick at each size, and label as many as have room, from the largest down."""
    decades = abs(np.diff(np.log10(axis.get_view_interval()))[0])
    if len(sizes) > _MOST_SIZES or np.ptp(np.log10(list(sizes))) < decades / 2:
        return
    length = axis.axes.bbox.width * 72 / axis.axes.figure.dpi
    room = _DIGIT * (len(f"{max(sizes):,.0f}") + 1) * float(axis.get_major_ticks()[0].label1.get_fontsize())
    least_gap = decades * room / length
    labelled: list[float] = []
    for size in sorted(sizes, reverse=True):
        if not labelled or np.log10(labelled[-1] / size) >= least_gap:
            labelled.append(size)
    axis.set_major_locator(ticker.FixedLocator(sorted(sizes)))
    axis.set_major_formatter(lambda value, _: f"{value:,.0f}" if value in labelled else "")
    axis.set_minor_locator(ticker.NullLocator())


def _number(value: float, axis: Axis) -> str:
    """Write a tick's label in the one notation that suits all the ticks in view."""
    low, high = sorted(axis.get_view_interval())
    ticks = [tick for tick in axis.get_majorticklocs() if low <= tick <= high]
    if not ticks or value <= 0:
        return ""
    if min(ticks) >= _PLAIN[0] and max(ticks) <= _PLAIN[1] and max(ticks) <= _WIDEST_PLAIN * min(ticks):
        decimals = max(len(f"{tick:f}".rstrip("0").split(".")[1]) for tick in ticks)
        return f"{value:,.{decimals}f}" if max(ticks) < 10 * min(ticks) else f"{value:,g}"
    digits, exponent = f"{value:e}".split("e")
    factor = "" if np.allclose(np.log10(ticks), np.log10(ticks).round()) else rf"{float(digits):g}{{\times}}"
    return rf"$\mathdefault{{{factor}10^{{{int(exponent)}}}}}$"
