"""Writes the title, the axes' labels and the lines' labels, so that several panels can share a pair of axes."""

import re
from collections.abc import Mapping
from weakref import WeakKeyDictionary

import matplotlib
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

from beltrami.plotting.axes import curves
from beltrami.plotting.caption import names_apart, shared_caption
from beltrami.plotting.contents import Layer, Series
from beltrami.plotting.phrase import clipped, elided, joined, lines_of, pieces_of, with_dollars
from beltrami.plotting.text import legible

# In characters. Longer words, such as a program's whole command, would leave the axes no room.
_LONGEST_TITLE = 180
_LONGEST_ENTRY = 80
_ENTRY_WIDTH = 0.8  # of the axes', which leaves room for the line's sample

_WRITTEN: WeakKeyDictionary[Text, str] = WeakKeyDictionary()  # so that what the user wrote is left alone


def name_axes(ax: Axes, given: Mapping[str, str | None]) -> None:
    """Put what the layers share in the title and on the axes, unless the caller has ``given`` other words."""
    layers = curves.layers_on(ax)
    title = shared_caption([layer.caption for layer in layers]).title
    y_labels = {layer.panel.y_label for layer in layers}
    x_label = joined(" or ", dict.fromkeys(layer.panel.x_label for layer in layers))
    ax.title.set_fontsize(matplotlib.rcParams["axes.titlesize"])
    for name, text, words, room in (
        ("title", ax.title, title if len(layers) > 1 else layers[0].panel.title, ax.bbox.width),
        ("x_label", ax.xaxis.label, x_label, ax.bbox.width),
        ("y_label", ax.yaxis.label, y_labels.pop() if len(y_labels) == 1 else "error", ax.bbox.height),
    ):
        if (label := given.get(name)) is not None:
            text.set_usetex(matplotlib.rcParams["text.usetex"])
            is_for_latex = text.get_usetex()
            text.set_text(
                label if is_for_latex else _fitted(with_dollars(label), ax, text.get_fontproperties(), room)
            )
        elif text.get_text() in ("", _WRITTEN.get(text)):
            text.set_text(_fitted(clipped(words, _LONGEST_TITLE), ax, text.get_fontproperties(), room))
            text.set_usetex(False)  # LaTeX would read our words, and a user's names among them, as its own
            _WRITTEN[text] = text.get_text()


def name_lines(ax: Axes) -> str:
    """Put what sets the layers apart in the lines' labels, and give the legend's heading."""
    layers = curves.layers_on(ax)
    captions = [layer.caption for layer in layers]
    privileges = {caption.privilege for caption in captions}
    heading = captions[0].privilege if len(privileges) == 1 else ""
    font = FontProperties(size=matplotlib.rcParams["legend.fontsize"])
    for layer, name in zip(layers, names_apart(captions), strict=True):
        own = [(line, series) for line, owner, series in curves.drawn_on(ax) if owner is layer]
        for number, (line, series) in enumerate(own):
            remarks = [] if number else ["" if heading else layer.caption.privilege, layer.caption.caveat]
            entry = joined("; ", [_entry(layer, name, series, is_first=not number), *remarks])
            is_for_latex = layer.label is not None and matplotlib.rcParams["text.usetex"]
            fitted = _fitted(entry, ax, font, _ENTRY_WIDTH * ax.bbox.width)
            line.set_label(re.sub(r"(?<!\\)%", r"\\%", entry) if is_for_latex else fitted)
    return heading


def typeset(text: str) -> str:
    """Give a string in which Matplotlib typesets a phrase's mathematics, and shows all else as it stands."""
    if not matplotlib.rcParams["text.parse_math"]:
        return legible(text)
    pieces = pieces_of(text)
    pieces[::2] = [piece.replace("$", r"\$") for piece in pieces[::2]]
    pieces[1::2] = [
        re.sub("^f", r"\\,f", piece) for piece in pieces[1::2]
    ]  # its tail would fill the space before it
    return legible("$".join(pieces))


def _entry(layer: Layer, name: str, series: Series, is_first: bool) -> str:
    """Give a line's label. The caller's replaces that of a panel's only curve, and otherwise comes before it."""
    if not (series.label or is_first):
        return ""
    if layer.label is None:
        return clipped(joined(": ", [name, series.label]), _LONGEST_ENTRY)
    is_only_curve = is_first and sum(each.style in curves.COLOURED for each in layer.panel.series) <= 1
    return joined(
        ": ", [with_dollars(layer.label), "" if is_only_curve else clipped(series.label, _LONGEST_ENTRY)]
    )


def _fitted(words: str, ax: Axes, font: FontProperties, room: float) -> str:
    """Typeset words in lines of at most so many pixels."""
    trial = Text(fontproperties=font, usetex=False, figure=ax.figure)

    def fits(line: str) -> bool:
        trial.set_text(typeset(line))
        return bool(trial.get_window_extent().width <= room)

    return "\n".join(typeset(elided(line, fits)) for line in lines_of(words, fits))
