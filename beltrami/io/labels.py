"""The columns of a table that ``fit`` learns from: numbers, numbers with a unit, or classes."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core.errors import InputError, warn
from beltrami.io import numbers
from beltrami.io.table import Table

_MEASURE = re.compile(r"([$€£¥]?)\s*([-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?)\s*([^\d\s.,][^\s]{0,7})?")


def columns_to_learn(table: Table) -> list[int]:
    """Give the columns that have empty cells, or else the last."""
    gaps = {column: table.gaps(column) for column in range(len(table.columns))}
    partial = [column for column, empty in gaps.items() if empty.any() and not empty.all()]
    if any((gaps[column] != gaps[partial[0]]).any() for column in partial):
        names = ", ".join(table.names[column] for column in partial)
        raise InputError(
            f"it is ambiguous: {names} have empty cells in different rows. Name the target with --target"
        )
    return partial or [len(table.columns) - 1]


def labels_in(table: Table, wanted: list[int], are_classes: bool) -> tuple[NDArray[Any], bool]:
    """Give the labels, a column for each target, and whether they are classes. A gap is NaN, or None for a class."""
    columns = [None if are_classes else _measures(table, column) for column in wanted]
    if all(column is not None for column in columns):
        return np.column_stack([column for column in columns if column is not None]), False
    if len(wanted) > 1:
        raise InputError("classes are learnt from one column; name it with --target")
    (column,) = wanted
    if table.is_numeric(column):
        return table.numbers(wanted, gaps=True), True
    return np.where(table.gaps(column), np.array(None), table.columns[column])[:, None], True


def _measures(table: Table, column: int) -> NDArray[Any] | None:
    """Give a column's numbers, without any unit that they all have. None if it holds words."""
    if table.is_numeric(column):
        return table.numbers([column], gaps=True)[:, 0]
    filled = np.flatnonzero(~table.gaps(column))
    matches = [match for row in filled if (match := _MEASURE.fullmatch(table.columns[column][row]))]
    if len(matches) < len(filled):
        return table.numbers([column])[:, 0] if table.has_slips(column) else None
    name = table.names[column]
    units = sorted({match[1] + (match[3] or "") for match in matches})
    if len(units) != 1:
        raise InputError(
            f"it is ambiguous: the numbers in column {name} have different units ({', '.join(map(repr, units)):.80}). "
            "Give them one, or pass --classify if they are classes"
        )
    mark = numbers.decimal_mark((int(row) + 1, match[2]) for row, match in zip(filled, matches, strict=True))
    values = np.full(len(table), np.nan)
    values[filled] = [numbers.number(match[2], mark) for match in matches]
    warn(
        f"column {name} is read as numbers in {units[0]}, and so are its fitted values; --classify makes classes"
    )
    return values
