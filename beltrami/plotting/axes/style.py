"""The colours, markers and Matplotlib settings of our figures. The user's own settings come first."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib.rcsetup import cycler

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
    "legend.fontsize": "small",
    "lines.linewidth": 1.1,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # TrueType, which journals ask for
    "savefig.dpi": 300,
}
_COLUMN = 4  # inches. A narrower figure is for a journal's column, whose captions are set in 8 points
_IN_A_COLUMN: dict[Any, Any] = {"font.size": 8, "lines.markersize": 3.5}


def house_style(size: tuple[float, float] | None = None) -> AbstractContextManager[None]:
    """Apply each of our settings that the user has left at Matplotlib's default, for a figure of this size."""
    ours = _HOUSE | _IN_A_COLUMN if size and size[0] < _COLUMN else _HOUSE
    defaults = matplotlib.rcParamsDefault
    return matplotlib.rc_context(
        {key: value for key, value in ours.items() if matplotlib.rcParams[key] == defaults[key]}
    )
