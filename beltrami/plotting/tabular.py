"""Sets columns as a LaTeX ``tabular``, as a journal prints one: no vertical rules, and footnotes below."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from beltrami.plotting import latex
from beltrami.plotting.phrase import capitalised, lines_of, mathematics, pieces_of

_BOOKTABS = (r"\toprule", r"\midrule", r"\bottomrule")
_SKIP = r"\noalign{\smallskip}"  # a bare rule would touch the exponents in the row below it
_HLINES = (rf"\hline{_SKIP}", rf"{_SKIP}\hline{_SKIP}", rf"{_SKIP}\hline")
_GROUP_WIDTH = 15  # characters, which is about that of an error and its order


@dataclass(frozen=True)
class Column:
    """How the column ``name`` of a table is printed. Those that have one ``heading`` share a format of numbers.

    Neighbours of one ``group`` stand under it. The ``note`` is a footnote to the heading, and ``cell_notes`` are
    footnotes to single rows, by their numbers.
    """

    name: str
    heading: str
    group: str = ""
    decimals: int | None = None
    note: str = ""
    cell_notes: Mapping[int, str] = field(default_factory=dict)


def tabular(
    data: Mapping[str, list[Any]],
    columns: Sequence[Column],
    footer: Sequence[Sequence[Any]],
    digits: int,
    booktabs: bool,
) -> list[str]:
    """Give the lines of the table. In the ``footer``, a cell takes the room of each None before it."""
    top, middle, bottom = _BOOKTABS if booktabs else _HLINES
    notes = [note for column in columns for note in (column.note, *column.cell_notes.values()) if note]
    marks = {note: rf"\textsuperscript{{{chr(ord('a') + n)}}}" for n, note in enumerate(dict.fromkeys(notes))}
    cells = [_cells(column, data, columns, digits) for column in columns]
    alignment = "".join(
        _alignment(data[column.name], own) for column, own in zip(columns, cells, strict=True)
    )
    for column, own in zip(columns, cells, strict=True):
        for row, note in column.cell_notes.items():
            own[row] = rf"\llap{{{marks[note]}\,}}{own[row]}"  # after it, a mark would join its exponent
    headings = [latex.escaped(column.heading) + marks.get(column.note, "") for column in columns]
    lines = [
        rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
        top,
        *_groups(columns, booktabs),
        _row(headings),
        middle,
    ]
    lines += map(_row, zip(*cells, strict=True))
    lines += [middle, *(_footer(row, digits) for row in footer)] if footer else []
    lines += [bottom, r"\end{tabular}"]
    if not marks:
        return lines
    footnotes = [rf"\par{mark}\,{latex.escaped(capitalised(note))}." for note, mark in marks.items()]
    box = r"\begin{minipage}{\wd0}\usebox0\par\smallskip\raggedright\footnotesize"
    return [r"{\sbox0{%", *lines[:-1], lines[-1] + "}%", box, *footnotes, r"\end{minipage}}"]


def _cells(
    column: Column, data: Mapping[str, list[Any]], columns: Sequence[Column], digits: int
) -> list[str]:
    alike = [cell for other in columns if other.heading == column.heading for cell in data[other.name]]
    number = latex.one_format([cell for cell in alike if _is_number(cell)], digits, column.decimals)
    return [number(cell) if _is_number(cell) else _words(cell) for cell in data[column.name]]


def _alignment(values: list[Any], cells: list[str]) -> str:
    """Numbers of one length line up under the middle of their heading, and others by their last digits."""
    if not all(map(_is_number, values)):
        return "l" if any(isinstance(value, str) for value in values) else "c"
    shown = [re.sub(r"\\phantom|[{}]", "", cell) for cell in cells if cell != latex.MISSING]
    return "c" if len({(len(cell), cell.startswith("$-")) for cell in shown}) <= 1 else "r"


def _groups(columns: Sequence[Column], booktabs: bool) -> list[str]:
    """Give the row of the headings that span several columns, and the rules under them."""
    cells, rules, start = [], "", 0
    for group, members in itertools.groupby(column.group for column in columns):
        end = start + len(list(members))
        lines = [latex.escaped(line) for line in lines_of(group, _is_short)]
        words = r"\\".join(lines)
        stacked = rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{words}\end{{tabular}}" if len(lines) > 1 else words
        cells += [_spanning(start, end, len(columns), "c", stacked)] if group else [""] * (end - start)
        rule = rf"\cmidrule(l{'r' * (end < len(columns))})" if booktabs else r"\cline"
        rules += f"{rule}{{{start + 1}-{end}}}" if group else ""
        start = end
    return [_row(cells), rules + _SKIP * (not booktabs)] if rules else []


def _spanning(start: int, end: int, count: int, alignment: str, words: str) -> str:
    """Give a cell over some of so many columns. Like them, it has no margin at the table's edges."""
    return rf"\multicolumn{{{end - start}}}{{{'@{}' * (start == 0)}{alignment}{'@{}' * (end == count)}}}{{{words}}}"


def _is_short(line: str) -> bool:
    pieces = pieces_of(line)
    pieces[1::2] = [re.sub(r"\\[a-zA-Z]+", "x", piece) for piece in pieces[1::2]]
    return len("".join(pieces)) <= _GROUP_WIDTH


def _footer(row: Sequence[Any], digits: int) -> str:
    cells, start = [], 0
    for end, cell in enumerate(row, start=1):
        if cell is not None:
            words = latex.one_format([cell], digits)(cell) if _is_number(cell) else _words(cell)
            cells.append(_spanning(start, end, len(row), "c" if start else "l", words))
            start = end
    return _row(cells)


def _words(cell: Any) -> str:
    """Write text, yes or no, or a pair of a slope and its margin."""
    if isinstance(cell, tuple):
        figures = latex.with_margin(*cell)
        return latex.escaped(mathematics(figures, figures)) if math.isfinite(cell[0]) else latex.MISSING
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return latex.MISSING if cell is None else latex.escaped(cell)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
