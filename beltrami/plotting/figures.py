"""Whole figures, on the screen or in files."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beltrami._core import checks
from beltrami._core.saving import files
from beltrami.plotting.axes import curves, guides, legend, style, words
from beltrami.plotting.axes.style import house_style
from beltrami.plotting.contents import Contents, Layer, Slope


def figure_of(panels: Sequence[Contents], size: tuple[float, float] | None = None) -> Figure:
    """Draw two panels of this size to a row. Pyplot does not know the figure, so it needs no screen."""
    columns = min(len(panels), 2)
    rows = (len(panels) + 1) // 2
    with house_style():
        width, height = size or matplotlib.rcParams["figure.figsize"]
        figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
        for number, panel in enumerate(panels, start=1):
            curves.draw([Layer(panel)], figure.add_subplot(rows, columns, number))
        _name(figure, figure.axes, {})
        for ax in figure.axes:
            _add_legend(ax)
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
    size: str | tuple[float, float] | None = None,
    slopes: Sequence[Slope] = (),
    **labels: str | None,
) -> Axes:
    """Draw the layers on one pair of axes, and save them to ``path``. With neither, pyplot makes the figure.

    The ``labels`` are the caller's ``title``, ``x_label`` and ``y_label``. A new figure grows for a legend below
    the axes, unless its ``size`` is given in inches.
    """
    if path is not None:
        prepare(Path(path))
    may_grow = ax is None and not isinstance(size, tuple | list)
    ax = ax or _new_axes(style.inches(size), is_for_screen=path is None)
    figure = ax.get_figure(root=True)
    assert figure is not None
    with house_style(style.settings_of(ax)):
        curves.draw(layers, ax)
        _name(figure, [ax], labels)
        sketches = guides.make_room(slopes, ax) if slopes else []
        overhang = _add_legend(ax)
        if may_grow:
            figure.set_figheight(figure.get_figheight() + overhang)
        if slopes:  # again, since the legend may have changed the axes' limits or their shape
            for artist in sketches:
                artist.remove()
            _lay_out(figure)
            for slope in slopes:
                guides.draw(slope, ax)
    if path is not None:
        save(figure, path)
    return ax


def _new_axes(size: tuple[float, float] | None, is_for_screen: bool) -> Axes:
    settings = style.for_a_paper(size)
    with house_style(settings):
        if is_for_screen:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
        else:
            ax = Figure(figsize=size, layout="constrained").add_subplot()
    style.settings_of(ax, settings)
    return ax


def _name(figure: Figure, axes: Sequence[Axes], labels: Mapping[str, str | None]) -> None:
    """Give each pair of axes the ticks and the words for all that it now holds, and take away its old legend."""
    for ax in axes:
        if earlier := ax.get_legend():
            earlier.remove()
    written: list[tuple[str, str, str]] = []
    for _ in range(2):  # the words decide the layout, which decides where their lines break
        for ax in axes:
            curves.set_ticks(ax)
            words.name_axes(ax, labels)
        before, written = written, [(ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) for ax in axes]
        if written != before:
            _lay_out(figure)


def _add_legend(ax: Axes) -> float:
    """Give the inches that the legend takes below the axes, if it finds no room on them."""
    overhang = legend.place(ax, words.name_lines(ax))
    curves.set_ticks(ax)
    return overhang


def _lay_out(figure: Figure) -> None:
    if engine := figure.get_layout_engine():
        engine.execute(figure)


def prepare(path: Path) -> str:
    """Give the kind of picture that ``path`` asks for, once it is known that one can be written there."""
    kind = checks.choice(path.suffix.lower(), "picture suffix", (".png", ".pdf", ".svg"))[1:]
    files.writable_folder(path.parent)
    return kind


def rendered(figure: Figure, kind: str, dpi: int | None = None) -> bytes:
    """Give the bytes of a picture."""
    buffer = io.BytesIO()
    with house_style(style.settings_of(figure.axes[0]) if figure.axes else None):
        figure.savefig(buffer, format=kind, dpi=dpi or matplotlib.rcParams["savefig.dpi"])
    return buffer.getvalue()


def save(figure: Figure, path: str | Path, dpi: int | None = None) -> None:
    """Write a PNG, PDF or SVG file, by the suffix."""
    files.write_atomically(Path(path), rendered(figure, prepare(Path(path)), dpi))
