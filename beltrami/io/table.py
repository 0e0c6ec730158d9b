"""What every reader makes of its file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import InputError, unknown_name
from beltrami.io.numbers import MISSING, is_number, number

Columns: TypeAlias = str | Sequence[str | int]
MAX_COLUMNS = 100_000
_TIME = r"\d+:\d+(?::[\d.]+)?(?:Z|[-+][\d:]+)?"
# Text that is no number in disguise: words, a name such as P12 or scan_3.png, a date or a time.
_LABEL = re.compile(rf"\D*|(?:#|[^\W\d])[\w-]*(?:\.[a-z]+)?|\d+([-/.])\d+\1\d+(?:[T ]{_TIME})?|{_TIME}")


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of a file, each of numbers or of text. Among numbers, an empty cell is NaN."""

    columns: list[NDArray[Any]]
    header: list[str] | None = None
    lines: Indices | None = None  # of each row in a text file
    arrays: dict[str, list[int]] = field(default_factory=dict)  # the columns of each named array
    faces: Indices | None = None  # the triangles of a mesh on the rows
    doubt: str = ""  # why the columns that look like coordinates must not be taken unasked
    is_spatial: bool = False  # whether the format begins each row with x, y and z
    decimal: str = "."
    as_written: Callable[[], list[Sequence[str]]] | None = None  # gives a text's columns, with any totals

    def __post_init__(self) -> None:
        if not self.columns or len(self.columns[0]) == 0:
            raise InputError("it holds no points")
        if self.header and len(self.header) != len(self.columns):
            raise InputError(f"its header has {len(self.header)} names for {len(self.columns)} columns")

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def has_names(self) -> bool:
        return any(name and not name.isdigit() for name in self.header or [])

    @property
    def names(self) -> list[str]:
        """The columns' names, fit to print. One with no name, or with one that is taken, goes by its number."""
        names: dict[str, None] = {}
        for place, given in enumerate(self.header or [""] * len(self.columns), start=1):
            name = given.encode(errors="surrogateescape").decode(errors="backslashreplace")
            while not name or name in names:
                name = f"{name} {place}".strip()
            names[name] = None
        return list(names)

    def is_numeric(self, column: int) -> bool:
        return self.columns[column].dtype != object

    def has_slips(self, column: int) -> bool:
        """Tell whether a column of text has some numbers in it, and words in at most half of its cells."""
        cells = [cell for cell in self.columns[column] if cell]
        return any(map(is_number, cells)) and 2 * sum(not re.search(r"\d", c) for c in cells) <= len(cells)

    def holds_numbers(self, column: int) -> bool:
        """Tell whether a column was meant to hold numbers, even if they have slips or marks such as (1.5 or 2.5;."""
        if self.is_numeric(column) or self.has_slips(column):
            return True
        return 2 * sum(not _LABEL.fullmatch(cell[:200]) for cell in self.columns[column]) > len(self)

    def flaw(self, column: int) -> str:
        """Say where a column of text first holds something other than a number."""
        cells = self.columns[column]
        row = next((row for row, cell in enumerate(cells) if number(cell, self.decimal) is None), 0)
        return f"{self.where(row)}: {cells[row]!r:.40} is not a number, in column {self.names[column]}"

    def gaps(self, column: int) -> Mask:
        """Mark the empty cells. Among words, None is a word, and so is NA if other cells are blank."""
        cells = self.columns[column]
        if self.is_numeric(column):
            return np.asarray(np.isnan(cells))
        among_words = {""} if "" in cells else MISSING - {"none"}
        missing = MISSING if self.has_slips(column) else among_words
        return np.array([cell.lower() in missing for cell in cells])

    def where(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"

    def find(self, wanted: Columns) -> list[int]:
        """Give the columns that a user names. Text counts from 1, as in "2-4,7", and integers from 0."""
        count, names = len(self.columns), self.names
        known = {plain_name(name): [place] for place, name in enumerate(names)} | self.arrays
        known |= {name: [place] for place, name in enumerate(names)}
        found: list[int] = []
        for word in wanted.split(",") if isinstance(wanted, str) else wanted:
            if not isinstance(word, str):
                first = last = int(word) + 1 + count * (word < 0)
            elif match := known.get(word.strip()) or known.get(plain_name(word)):
                found += match
                continue
            elif span := re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", word):
                first, last = int(span[1]), int(span[2] or span[1])
            else:
                raise unknown_name("column", word, [*self.arrays, *names][:60])
            if not 1 <= first <= last <= count:
                start = "1" if isinstance(word, str) else "0"
                raise InputError(f"there is no column {word}: there are {count}, counted from {start}")
            found += range(first - 1, last)
        if not found or len(set(found)) < len(found):
            raise InputError(f"name each column once; got {wanted!r}")
        return found

    def numbers(self, columns: Sequence[int], gaps: bool = False, *, infinite: bool = False) -> Array:
        """Give these columns side by side. With ``gaps``, cells may be empty, and with ``infinite`` infinite."""
        for column in columns:
            cells = self.columns[column]
            if not self.is_numeric(column):
                raise InputError(self.flaw(column))
            if (bad := (np.isinf(cells) & (not infinite)) | (np.isnan(cells) & (not gaps))).any():
                more = f", and so do {bad.sum() - 1:,} more rows" * bool(bad.sum() > 1)
                where = self.where(int(bad.argmax()))
                raise InputError(f"{where} has no finite number in column {self.names[column]}{more}")
        return np.column_stack([self.columns[column] for column in columns]).astype(float, copy=False)


_UNIT = re.compile(r"\s*[(\[{]([^)\]}]*)[)\]}]\s*$|[\s_/]+(?:in )?([mckµμunk]?m|ft|deg)$", re.IGNORECASE)


def plain_name(name: str) -> str:
    """Give a name without its unit, its case and its punctuation."""
    return re.sub(r"[\W_]+", "", _UNIT.sub("", name.strip()[:200]).casefold())


def unit(name: str) -> str:
    found = _UNIT.search(name.strip()[:200])
    return (found[1] or found[2] or "").strip().casefold() if found else ""
