"""Results as tables and files."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from beltrami._core import checks
from beltrami._core.saving import saved
from beltrami._core.saving.records import Record
from beltrami._core.schedule import OfSize
from beltrami.convergence.results.abscissa import Abscissa, axis_label
from beltrami.convergence.results.captions import Subject
from beltrami.plotting.caption import Caption, labelled, names_apart, shared_caption
from beltrami.plotting.panel import Drawable
from beltrami.plotting.phrase import joined, notation
from beltrami.plotting.table import SUFFIXES, Column, Table

FORMAT = 1
SIZE_LABEL = axis_label("N")
DISAGREE = "replicates disagree"
_DISAGREEMENT = "the replicates disagree wildly, so their mean says little"


@dataclass(frozen=True, eq=False, repr=False)
class Tabular(Record, Drawable):
    """Gives a result over sizes its ``save`` and ``load``."""

    format: int = field(default=FORMAT, kw_only=True)
    maker: ClassVar[str]  # the function that makes such results

    @abstractmethod
    def table(self) -> Table:
        """Give columns that ``pandas.DataFrame`` takes."""

    def save(self, path: str | Path, booktabs: bool = False) -> None:
        """Write the table as .csv or .tex, with the rules of ``booktabs`` or without, or the whole result as .json."""
        if kind_of_file(path) == ".json":
            saved.save(self, path)
        else:
            self.table().save(path, booktabs=booktabs)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read the JSON that ``save`` wrote."""
        return saved.load(cls, path, FORMAT, f"`{cls.maker}`")


@dataclass(frozen=True, eq=False, repr=False)
class BySize(Tabular):
    """A result with one error at each size, which can stand beside others in a table."""

    @abstractmethod
    def _column(self) -> tuple[Mapping[int, float], Any]:
        """Give the error at each size, and its slope in N with that slope's margin, or "" if it has none."""

    def abscissa(self, x: str | OfSize) -> Abscissa:
        """Give the values of N, of the spacing or of the width at each size."""
        return Abscissa.of(x, list(self._column()[0]), Subject(), {})

    def _disagreeing(self) -> Sequence[int]:
        """Give the sizes at which the replicates disagree."""
        return ()


def kind_of_file(path: str | Path) -> str:
    """Give the suffix of a file that a result can be saved in."""
    return checks.choice(Path(path).suffix.lower(), "kind of file", (*SUFFIXES, ".json"))


def table(results: Mapping[str, BySize] | Sequence[BySize], x: str | OfSize = "N") -> Table:
    """Put the errors and observed orders of several studies or predictions side by side, with a row for each size.

    The results and ``x``, in which the orders are taken, are given as for ``plot``. In LaTeX a last row has each
    fitted order, with the half-width of its 95% interval.
    """
    named = labelled(results, BySize)
    panels = [result.panel() for _, result in named]
    captions = [panel.caption or Caption() for panel in panels]
    axes = [result.abscissa(x) for _, result in named]
    sizes = sorted({size for axis in axes for size in axis.sizes})
    places = [dict(zip(axis.sizes, axis.values, strict=True)) for axis in axes]
    shared = {size: value for own in places for size, value in own.items()}
    has_axis = axes[0].name != "N" and all(own.items() <= shared.items() for own in places)
    has_axis &= len({axis.name for axis in axes}) == 1
    errors: dict[str, Any] = {"N": sizes}
    others: dict[str, Any] = {axes[0].name: [shared[size] for size in sizes]} if has_axis else {}
    printed = leading_columns(axes[0])[: 1 + has_axis]
    footer: list[Any] = [None, "fitted order"] if has_axis else ["fit"]
    for (label, result), name, caption, axis in zip(
        named, names_apart(captions), captions, axes, strict=True
    ):
        group = joined(" ", [name, caption.kind]) if label is None else label
        heading = "; ".join(filter(None, [group or "error", caption.caveat]))
        while heading in errors | others:  # a result called N keeps its column
            heading += " "
        by_size, slope = result._column()
        orders = dict(zip(by_size, axis.orders(np.array(list(by_size.values()))), strict=True))
        errors[heading] = [by_size.get(size, math.nan) for size in sizes]
        others[f"{heading}: order"] = [orders.get(size, math.nan) for size in sizes]
        group = group or "measured" * (len(named) > 1)
        warned = warnings(caption, result._disagreeing(), sizes)
        others |= {f"{heading}: {key}": cells for key, cells in warned.items()}
        error = with_footnotes(Column(heading, "error", group, note=caption.caveat), warned)
        printed += [error, Column(f"{heading}: order", "order", group, decimals=2)]
        footer += [None, fitted_order(slope[0], slope[1], axis) if slope else ""]
    error_names = dict.fromkeys(panel.y_label for panel in panels)
    notes = [shared_caption(captions).title, *error_names, *dict.fromkeys(axis.definition for axis in axes)]
    return Table(errors | others, [footer], notes, printed=printed)


def leading_columns(axis: Abscissa) -> list[Column]:
    """Give the column of N, and that of the spacing or the width if the orders are taken in one."""
    return [Column("N", notation("N")), *([] if axis.name == "N" else [Column(axis.name, axis.symbol)])]


def warnings(caption: Caption, disagreeing: Sequence[Any], rows: Sequence[Any]) -> dict[str, list[Any]]:
    """Give the columns that say in a spreadsheet what footnotes say in print."""
    columns: dict[str, list[Any]] = {
        "given": [caption.given] * len(rows),
        DISAGREE: [row in disagreeing for row in rows],
    }
    return {name: cells for name, cells in columns.items() if any(cells)}


def with_footnotes(column: Column, warned: Mapping[str, Any]) -> Column:
    """Turn the columns of ``warnings``, if there are any, into footnotes to a printed one."""
    privilege = f"the method was given {warned['given'][0]}" if "given" in warned else ""
    rows = {row: _DISAGREEMENT for row, is_wild in enumerate(warned.get(DISAGREE, ())) if is_wild}
    return replace(column, note=joined("; ", [privilege, column.note]), cell_notes=rows)


def printed_with_notes(columns: Mapping[str, Any], marked: str) -> list[Column]:
    """Print every column, but those of ``warnings`` as footnotes to the ``marked`` one."""
    plain = [Column(name, notation(name)) for name in columns if name not in ("given", DISAGREE)]
    return [with_footnotes(column, columns) if column.name == marked else column for column in plain]


def fitted_order(slope: float, margin: float, axis: Abscissa) -> tuple[float, float]:
    """Convert a slope in N and its margin to an order."""
    return -slope / abs(axis.power), margin / abs(axis.power)
