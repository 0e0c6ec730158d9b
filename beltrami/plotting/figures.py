"""Whole figures, on the screen or in files."""

import io
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beltrami._core import checks
from beltrami._core.saving import files
from beltrami.plotting.axes import legend
from beltrami.plotting.axes.curves import draw, typeset
from beltrami.plotting.axes.style import house_style
from beltrami.plotting.contents import Contents, Layer


def figure_of(panels: Sequence[Contents], size: tuple[float, float] | None = None) -> Figure:
    """Draw two panels of this size to a row. Pyplot does not know the figure, so it needs no screen."""
    columns = min(len(panels), 2)
    rows = (len(panels) + 1) // 2
    with house_style():
        width, height = size or matplotlib.rcParams["figure.figsize"]
        figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
        for number, panel in enumerate(panels, start=1):
            draw(Layer(panel), figure.add_subplot(rows, columns, number))
        _place_legends(figure, figure.axes)
    return figure


def saved_figure_of(panels: Sequence[Contents], path: str | Path | None) -> Figure:
    """Draw the panels, and save them if there is a path, sharp enough for a screen."""
    figure = figure_of(panels)
    if path is not None:
        save(figure, path, dpi=150)
    return figure


def show(
    layers: Sequence[Layer],
    path: str | Path | None,
    ax: Axes | None,
    title: str | None = None,
    size: tuple[float, float] | None = None,
) -> Axes:
    """Draw the layers on one pair of axes, and save them to ``path``. With neither, pyplot makes the figure."""
    if path is not None:
        prepare(Path(path))
    with house_style(size):
        if ax is None and path is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
        ax = ax or Figure(figsize=size, layout="constrained").add_subplot()
        for layer in layers:
            draw(layer, ax)
        if title is not None:
            ax.set_title(typeset(title))
        figure = ax.get_figure(root=True)
        assert figure is not None
        _place_legends(figure, [ax])
    if path is not None:
        save(figure, path)
    return ax


def _place_legends(figure: Figure, axes: Sequence[Axes]) -> None:
    """Give each pair of axes a new legend. The layout comes first, since it decides where a legend fits."""
    for ax in axes:
        if earlier := ax.get_legend():
            earlier.remove()
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    for ax in axes:
        legend.place(ax)


def prepare(path: Path) -> str:
    """Give the kind of picture that ``path`` asks for, once it is known that one can be written there."""
    kind = checks.choice(path.suffix.lower(), "picture suffix", (".png", ".pdf", ".svg"))[1:]
    files.writable_folder(path.parent)
    return kind


def rendered(figure: Figure, kind: str, dpi: int | None = None) -> bytes:
    """Give the bytes of a picture."""
    buffer = io.BytesIO()
    with house_style():
        figure.savefig(buffer, format=kind, dpi=dpi or matplotlib.rcParams["savefig.dpi"])
    return buffer.getvalue()


def save(figure: Figure, path: str | Path, dpi: int | None = None) -> None:
    """Write a PNG, PDF or SVG file, by the suffix."""
    files.write_atomically(Path(path), rendered(figure, prepare(Path(path)), dpi))
