"""The colours, markers and Matplotlib settings of our figures. The user's own settings come first."""

from contextlib import AbstractContextManager
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler

from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami.plotting.contents import SIZES

# Okabe and Ito's colours. With a marker each, they survive colour blindness and a black-and-white printer.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
MARKERS = "os^Dv<>PX"
PANEL_SIZE = (5.2, 3.9)
_HOUSE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.prop_cycle": cycler("color", COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.figsize": PANEL_SIZE,
    "grid.alpha": 0.5,
    "grid.linewidth": 0.4,
    "legend.columnspacing": 1,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "legend.edgecolor": "none",
    "legend.handlelength": 2.4,
    "legend.title_fontsize": "small",
    "legend.fontsize": "small",
    "lines.linewidth": 1.1,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # TrueType, which journals ask for
    "savefig.dpi": 300,
}
# A figure of one result is for a paper. STIX comes with Matplotlib, and sets text and mathematics alike in Times.
_FOR_A_PAPER: dict[Any, Any] = {
    "axes.grid": False,
    "axes.linewidth": 0.6,
    "axes.spines.right": True,
    "axes.spines.top": True,
    "errorbar.capsize": 1.5,
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "legend.borderaxespad": 0.7,
    "legend.fontsize": "medium",
    "legend.frameon": False,
    "legend.title_fontsize": "medium",
    "mathtext.fontset": "stix",
    "xtick.top": True,
    "ytick.right": True,
    **{f"{axis}tick.direction": "in" for axis in "xy"},
    **{f"{axis}tick.{rank}.width": 0.5 for axis in "xy" for rank in ("major", "minor")},
}
_AT_PRINTED_SIZE: dict[Any, Any] = {"font.size": 8, "lines.linewidth": 0.9, "lines.markersize": 4}
_WIDEST_PAGE = 7.5  # inches. A wider figure is not printed at its size

_MADE_WITH: WeakKeyDictionary[Axes, dict[Any, Any]] = WeakKeyDictionary()


def house_style(more: dict[Any, Any] | None = None) -> AbstractContextManager[None]:
    """Apply each of our settings, and of ``more``, that the user has left at Matplotlib's default."""
    defaults = matplotlib.rcParamsDefault
    ours = _HOUSE | (more or {})
    return matplotlib.rc_context(
        {key: value for key, value in ours.items() if matplotlib.rcParams[key] == defaults[key]}
    )


def inches(size: str | tuple[float, float] | None) -> tuple[float, float] | None:
    """Give the width and the height that the argument ``size`` stands for."""
    if isinstance(size, str):
        return SIZES[checks.choice(size, "size", SIZES)]
    if size is not None and np.shape(size) != (2,):
        raise InputError(
            f"size must be 'column', 'page', or a width and a height in inches; got {size!r:.80}"
        )
    return (
        None if size is None else (checks.positive(size[0], "a width"), checks.positive(size[1], "a height"))
    )


def for_a_paper(size: tuple[float, float] | None) -> dict[Any, Any]:
    """Give the settings of a new figure. A user who has chosen a font keeps that of the mathematics too."""
    settings = _FOR_A_PAPER | (_AT_PRINTED_SIZE if size and size[0] <= _WIDEST_PAGE else {})
    if matplotlib.rcParams["font.family"] != matplotlib.rcParamsDefault["font.family"]:
        del settings["mathtext.fontset"]
    return settings


def settings_of(ax: Axes, new: dict[Any, Any] | None = None) -> dict[Any, Any]:
    """Give the settings that these axes were made with, so that what is added later matches. The user's have none."""
    return _MADE_WITH.setdefault(ax, new or {})
