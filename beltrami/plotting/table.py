"""Columns of results, for pandas, a spreadsheet or a paper."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.saving import files
from beltrami._core.saving.files import inert
from beltrami.plotting import latex

SUFFIXES = (".csv", ".tex")


class Table(dict[str, list[Any]]):
    """Columns by name, which ``pandas.DataFrame`` takes as they are.

    In LaTeX only, the ``footer`` adds rows below a rule, ``notes`` say what was measured, and the headings among
    ``labels`` keep their mathematics.
    """

    def __init__(
        self,
        columns: Mapping[str, ArrayLike],
        footer: Sequence[Sequence[Any]] = (),
        notes: Sequence[str] = (),
        labels: Sequence[str] = (),
    ) -> None:
        super().__init__({name: np.asarray(column).tolist() for name, column in columns.items()})
        self.footer = footer
        self.notes = notes
        self.labels = labels

    def to_csv(self) -> str:
        """Give the table with every digit. A missing number is an empty cell."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for row in [list(self), *zip(*self.values(), strict=True)]:
            writer.writerow(map(_csv_cell, row))
        return text.getvalue()

    def to_latex(self, digits: int = 3) -> str:
        """Give a ``tabular`` that needs no package, with numbers to so many significant digits."""
        digits = checks.integer(digits, "digits", at_most=17)

        def line(cells: Sequence[Any]) -> str:
            return " & ".join(_cell(cell, digits) for cell in cells) + r" \\"

        headings = [latex.label(name) if name in self.labels else latex.escaped(name) for name in self]
        lines = [f"% {latex.escaped(note)}" for note in self.notes]
        lines += [rf"\begin{{tabular}}{{{'r' * len(self)}}}", r"\hline", " & ".join(headings) + r" \\"]
        lines += [r"\hline", *map(line, zip(*self.values(), strict=True)), r"\hline"]
        if self.footer:
            lines += [*map(line, self.footer), r"\hline"]
        return "\n".join([*lines, r"\end{tabular}", ""])

    def save(self, path: str | Path) -> None:
        """Write CSV or LaTeX, by the suffix .csv or .tex."""
        path = Path(path)
        suffix = checks.choice(path.suffix.lower(), "kind of table", SUFFIXES)
        files.writable_folder(path.parent)
        files.write_atomically(path, self.to_csv() if suffix == ".csv" else self.to_latex())


def _cell(cell: Any, digits: int) -> str:
    """Write text, a number, or a pair of a number and its margin."""
    if isinstance(cell, tuple):
        value, margin = cell
        plus_minus = rf" \pm {margin:.{digits}f}" if math.isfinite(margin) else ""
        return f"${value:.{digits}f}{plus_minus}$" if math.isfinite(value) else "--"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return latex.escaped(cell) if isinstance(cell, str) else latex.number(cell, digits)


def _csv_cell(cell: str | float) -> str | float:
    if isinstance(cell, str):
        return inert(cell)
    return "" if math.isnan(cell) else cell
