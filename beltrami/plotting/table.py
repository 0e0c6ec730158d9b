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
from beltrami.plotting.phrase import with_dollars
from beltrami.plotting.tabular import Column as Column
from beltrami.plotting.tabular import tabular

SUFFIXES = (".csv", ".tex")


class Table(dict[str, list[Any]]):
    """Columns by name, which ``pandas.DataFrame`` takes as they are.

    In LaTeX only, the ``footer`` adds rows below a rule, ``notes`` say what was measured, and the headings among
    ``labels`` keep their mathematics. ``printed`` says which columns are set and how, if not all as they are.
    """

    def __init__(
        self,
        columns: Mapping[str, ArrayLike],
        footer: Sequence[Sequence[Any]] = (),
        notes: Sequence[str] = (),
        labels: Sequence[str] = (),
        printed: Sequence[Column] = (),
    ) -> None:
        super().__init__({name: np.asarray(column).tolist() for name, column in columns.items()})
        self.footer = footer
        self.notes = notes
        self.labels = labels
        self.printed = printed

    def to_csv(self) -> str:
        """Give the table with every digit. A missing number is an empty cell."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for row in [list(self), *zip(*self.values(), strict=True)]:
            writer.writerow(map(_csv_cell, row))
        return text.getvalue()

    def to_latex(self, digits: int = 3, booktabs: bool = False) -> str:
        """Give a ``tabular`` in which each column has one format, with at least so many significant digits.

        It needs no package, unless you ask for the rules of ``booktabs``.
        """
        digits = checks.integer(digits, "digits", at_most=17)
        columns = self.printed or [
            Column(name, with_dollars(name) if name in self.labels else name) for name in self
        ]
        comments = [f"% {latex.escaped(note)}" for note in self.notes if note]
        return "\n".join([*comments, *tabular(self, columns, self.footer, digits, booktabs), ""])

    def save(self, path: str | Path, digits: int = 3, booktabs: bool = False) -> None:
        """Write CSV or LaTeX, by the suffix .csv or .tex. The other arguments are those of ``to_latex``."""
        path = Path(path)
        suffix = checks.choice(path.suffix.lower(), "kind of table", SUFFIXES)
        files.writable_folder(path.parent)
        files.write_atomically(path, self.to_csv() if suffix == ".csv" else self.to_latex(digits, booktabs))


def _csv_cell(cell: str | float) -> str | float:
    if isinstance(cell, str):
        return inert(cell)
    return "" if math.isnan(cell) else cell
