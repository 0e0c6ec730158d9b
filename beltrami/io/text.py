"""Tables of text, with whatever separator and whatever stands above them."""

import csv
import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beltrami._core.errors import InputError, warn
from beltrami.io import numbers
from beltrami.io.table import MAX_COLUMNS, Table, plain_name

_SEPARATORS = ("\t", ";", "|", ",", None)  # None is any white space
# A row that starts with a spreadsheet's error, such as #DIV/0! or ######, is damaged data and no comment.
_ERROR = r"#[A-Z/0_]+[!?]|#N[/.]?[AVBD]\b|#{3,}[\s,;|]+\D?[-+.\d][-+.\deE\s,;|\"]*$"
_COMMENT = re.compile(rf"\s*(?!{_ERROR})(?:#|//|%|!|```)+")
_TAGGED = re.compile(rf"\s*(?!{_ERROR})#[^\s#]")  # a comment, or a row whose name is such as #1
_IDENTIFIER = re.compile(r".*(?:id|no|nr|number|name|sample|site|label|tag)")
_TOTAL = re.compile(r"(?:(?:grand|sub)[ -]?)?(?:totals?|sum|summe|gesamt|mean|average|avg)\W*", re.IGNORECASE)
_MOST_TOTALS = 3  # rows at the foot of a table
_OPENS = re.compile(r'(?:^|[,;|\t]) *"(?:[^"]|"")*$')
_CLOSES = re.compile(r'(?:[^"]|"")*" *(?:$|[,;|\t])')
_LONGEST_CELL = 50  # lines. Quotes that are further apart are two slips
_BLANK = re.compile(r"""[\s,;|"\x1a]*""")
_COUNT = re.compile(r'\s*"?([0-9]{1,18})[\s,;|"]*')


class Line(NamedTuple):
    number: int
    text: str


def lines_of(content: bytes, first: int = 1) -> list[Line]:
    """Give the lines that are not blank. A byte of an unknown encoding is kept, so that it can be written back."""
    text = content.decode(json.detect_encoding(content), errors="surrogateescape")
    if "\0" in text:
        raise InputError("it is not text: it holds zero bytes")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [Line(number, line) for number, line in enumerate(lines, first) if not _BLANK.fullmatch(line)]


def read_text(content: bytes, decimal: str | None = None) -> Table:
    """Read a table, and find its separator, its header and its decimal mark."""
    lines = _joined(lines_of(content))
    plain = [line for line in lines if not _COMMENT.match(line.text)]
    tagged = [line for line in lines if _TAGGED.match(line.text)]
    if not plain:
        raise InputError("it holds no points")
    sample = plain[len(plain) // 2 :][:100] if len(plain) > 1 or not tagged else tagged[:100]
    separator, numeric = _layout(sample)
    plain = sorted(plain + _rows_among(tagged, plain[0], separator, numeric))
    first = next((line for line in plain if _is_data(line, separator, numeric)), plain[0])
    rows = [line for line in plain if line.number >= first.number]
    above = [line for line in lines if line.number < first.number]
    if len(numeric) > 1:  # a PTS file has a count before each scan
        counts = [found for line in plain if len(line.text) < 40 and (found := _COUNT.fullmatch(line.text))]
        if counts and counts[0].string in (line.text for line in above):
            rows = [line for line in rows if len(line.text) >= 40 or not _COUNT.fullmatch(line.text)]
            check_count(sum(int(count[1]) for count in counts), len(rows))
    header = _header(above, first, separator, len(numeric))
    if above and not header and not _COMMENT.match(above[-1].text):
        ending = _split(above[-1], separator)[-len(numeric) :]
        if len(ending) > 1 and [*map(numbers.is_number, ending)] == numeric:
            warn(f"line {above[-1].number} ends as a row does, but is taken for a title")
    # Files that were joined end to end repeat their header.
    repeated = {line.text for line in above[-2:]}
    rows = [line for line in rows if line.text not in repeated]
    size = len(rows) - _totals(rows, separator)
    table = tabulate(rows[:size], separator, header, decimal)
    return replace(table, as_written=partial(_as_written, rows, size, separator, header))


def _as_written(
    rows: list[Line], size: int, separator: str | None, header: list[str] | None
) -> list[Sequence[str]]:
    """Give the text of each column that ``tabulate`` makes of the first ``size`` rows, down to the last row."""
    columns = zip_longest(*(_split(line, separator, strip=False) for line in rows), fillvalue="")
    named = zip_longest(header or [], columns, fillvalue="")
    return [cells for name, cells in named if name or "".join(cells[:size]).strip()]


def _joined(lines: list[Line]) -> list[Line]:
    """Make one line of a row that has a line break within a quoted cell."""
    opening = [place for place, line in enumerate(lines) if '"' in line.text and line.text.count('"') % 2]
    for first, last in reversed(list(zip(opening[::2], opening[1::2], strict=False))):
        is_quoted = _OPENS.search(lines[first].text) and _CLOSES.match(lines[last].text)
        if is_quoted and last - first < _LONGEST_CELL:
            texts = dict(lines[first : last + 1])
            span = range(lines[first].number, lines[last].number + 1)
            lines[first : last + 1] = [Line(span[0], "\n".join(texts.get(number, "") for number in span))]
    return lines


def _rows_among(tagged: list[Line], top: Line, separator: str | None, numeric: list[bool]) -> list[Line]:
    """Give the lines that start with # and are rows all the same, since their first column holds names."""

    def is_row(cells: list[str]) -> bool:
        if len(cells) != len(numeric):
            return False
        measured = [cell for cell, is_numeric in zip(cells[1:], numeric[1:], strict=True) if is_numeric]
        is_filled = all(numbers.is_number(cell) or cell.lower() in numbers.MISSING for cell in measured)
        return is_filled and any(map(numbers.is_number, measured))

    rows = [line for line in tagged if is_row(_split(line, separator))]
    if rows and numeric[0] and not _IDENTIFIER.fullmatch(plain_name(_split(top, separator)[0])):
        warn(f"{len(rows):,} rows from line {rows[0].number} on start with #, and are left out as comments")
        return []
    return rows


def _totals(rows: list[Line], separator: str | None) -> int:
    """Count the last rows, as far as they are labelled as totals and no earlier row is."""
    for count, line in enumerate(rows[:0:-1][:_MOST_TOTALS]):
        label = next(filter(None, _split(line, separator)), "")
        if not _TOTAL.fullmatch(label) or any(label in row.text for row in rows[: -count - 1]):
            return count
        warn(f"line {line.number} is labelled {label!r}, so it is not taken for a point")
    return min(len(rows[1:]), _MOST_TOTALS)


def check_count(promised: int, found: int) -> None:
    if promised != found:
        cut = ", so it is truncated" * (found < promised)
        raise InputError(f"its header promises {promised:,} points and it holds {found:,}{cut}")


def tabulate(
    rows: Sequence[Line], separator: str | None, header: list[str] | None = None, decimal: str | None = None
) -> Table:
    """Split rows into columns, and convert those that hold nothing but numbers and gaps."""
    if not rows:
        raise InputError("it holds no points")
    places = np.array([line.number for line in rows])
    with suppress(ValueError):  # plain numbers are read many times as fast
        if decimal != ",":
            data = np.loadtxt([line.text for line in rows], delimiter=separator, comments=None, ndmin=2)
            if not (np.abs(data[np.isfinite(data)]) >= numbers.WIDE).any():
                return Table(list(data.T), header, places)
    cells = [_split(line, separator) for line in rows]
    width = Counter(map(len, cells)).most_common(1)[0][0]
    for line, row in zip(rows, cells, strict=True):
        if len(row) < width or any(row[width:]):
            cut = "; the file may be truncated" * (line is rows[-1] and len(row) < width)
            raise InputError(f"line {line.number} has {len(row)} fields where most have {width}{cut}")
    numbered = ((line.number, cell) for line, row in zip(rows, cells, strict=True) for cell in row)
    mark = decimal or numbers.decimal_mark(numbered)
    named = zip(header or [""] * width, zip(*cells, strict=False), strict=False)
    kept = [(name, texts) for name, texts in named if name or any(texts)]  # a row may end in a separator
    columns = [_converted(texts, mark) for _, texts in kept]
    return Table(columns, header and [name for name, _ in kept], places, decimal=mark)


def named_columns(rows: Sequence[Line], names: list[str]) -> dict[str, NDArray[Any]]:
    """Give the columns of rows that must hold one number for each name, between spaces."""
    table = replace(tabulate(rows, None, decimal="."), header=names)
    table.numbers(range(len(names)), gaps=True, infinite=True)  # refuses text, with its line
    return dict(zip(names, table.columns, strict=True))


def _converted(texts: Sequence[str], decimal: str) -> NDArray[Any]:
    with suppress(OverflowError):
        if all(re.fullmatch(r"-?[0-9]{1,19}", text) for text in texts):
            return numbers.without_loss(np.array(texts, np.int64))
    values = [numbers.number(text, decimal) for text in texts]
    return np.array(texts, object) if None in values else np.array(values)


def _split(line: Line, separator: str | None, strip: bool = True) -> list[str]:
    if separator is None:
        cells = [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line.text)]
    elif '"' not in line.text:
        cells = line.text.split(separator)
    else:
        try:
            cells = next(csv.reader([line.text], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"line {line.number}: {error}") from None
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"line {line.number} has {len(cells):,} fields; the limit is {MAX_COLUMNS:,}")
    return [cell.strip() for cell in cells] if strip else cells


def _layout(sample: Sequence[Line]) -> tuple[str | None, list[bool]]:
    """Give the separator that leaves most of the text as numbers, and which of its columns hold them."""

    def digits_read(separator: str | None) -> tuple[int, bool]:
        cells = [cell for line in sample for cell in _split(line, separator) if numbers.is_number(cell)]
        present = all(separator in line.text for line in sample) if separator else len(cells) > len(sample)
        return sum(map(str.isdigit, "".join(cells))), present

    # Where commas and spaces both explain every digit, as in "1,5 2,5", the earlier in the list has left text over.
    separator = max(_SEPARATORS, key=digits_read)
    rows = [row for line in sample if any(map(numbers.is_number, row := _split(line, separator)))]
    if not rows:
        raise InputError(f"it holds no numbers: line {sample[0].number} reads {sample[0].text!r:.60}")
    width = Counter(map(len, rows)).most_common(1)[0][0]
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    return separator, [any(map(numbers.is_number, column)) for column in columns]


def _is_data(line: Line, separator: str | None, numeric: list[bool]) -> bool:
    """Tell whether a line is a row. A damaged one counts too, or it would be dropped as a title."""
    cells = _split(line, separator)
    if line.text.count('"') % 2:  # a stray quote would swallow the cells behind it
        cells = _split(Line(line.number, line.text.replace('"', "?")), separator)
        cells = [cell.strip("?") or "?" for cell in cells]
    if sum(numeric) > 1 and _COUNT.fullmatch(line.text):
        return False
    if len(cells) > 2 and cells == ["", *map(str, range(len(cells) - 1))]:
        return False  # the header that pandas writes for an array
    good = sum(map(numbers.is_number, cells))
    return numbers.is_number(cells[0]) or (len(cells) == len(numeric) and 2 * good >= max(sum(numeric), 1))


def _header(above: Sequence[Line], first: Line, separator: str | None, width: int) -> list[str] | None:
    """Give the line above that names the columns best: one that has an x, or else the most different names."""
    if width > 2 and _split(first, separator) == [*map(str, range(width))] and not above:
        raise InputError(
            f"line {first.number} is ambiguous: it may be a point or the columns' numbers. Put a line of names "
            "above it or in its place"
        )
    found: list[list[str]] = []
    for line in above[-3:]:
        text = line.text[comment.end() :] if (comment := _COMMENT.match(line.text)) else line.text
        for mark in dict.fromkeys([separator, *_SEPARATORS]):
            # Keeps x (m) in one piece.
            joined = re.sub(r"(?<=\S) (?=[(\[])", "", text) if mark is None else text
            cells = _split(Line(line.number, joined), mark)
            cells += [""] * (len(cells) == width - 1 and first.text.rstrip().endswith(separator or "\n"))
            filled = [cell for cell in cells if cell]
            # A comment is prose unless it names an x, and a title leaves most of its cells empty.
            if len(cells) >= width and not any(cells[width:]) and 2 * len(filled) >= width:
                if not comment or _names_x(cells):
                    found.append(cells[:width])
                break
        else:
            cells = _split(Line(line.number, text), separator)
            if line is above[-1] and not comment and len(cells) > 1 and _names_x(cells) and all(cells):
                commas = ". Decimal commas need another separator, or quotes" * (separator == ",")
                raise InputError(
                    f"line {line.number} names {len(cells)} columns but the rows have {width}{commas}"
                )
    found.sort(key=lambda cells: (_names_x(cells), len({*map(plain_name, cells)} - {""})))
    return found[-1] if found else None


def _names_x(cells: Sequence[str]) -> bool:
    return any(re.fullmatch(r"(p|pos)?x[01]?", plain_name(cell)) for cell in cells)
