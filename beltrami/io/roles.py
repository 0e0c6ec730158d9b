"""Tells a table's coordinates from its normals, its colours, its row numbers and its values."""

import re
from typing import NamedTuple

import numpy as np

from beltrami._core.errors import InputError
from beltrami.io.table import Columns, Table, plain_name, unit

POINTS = re.compile(r"points?|pts|xyz|v|verts?|vertices|vertex|coordinates|coords|cloud|location|x", re.I)
NORMALS = "v?n|norm|(?:vertex)?normals?"
_POSITION = "(?:p|pos|position|point|coord|coordinate|vertex)?"
_HEIGHT = "(?:ground|surface|ortho(?:metric)?|ellips(?:oid(?:al)?)?)?(?:h|height|hgt|elev|elevation|alt|altitude|depth)"
_CARTESIAN = [f"{_POSITION}{axis}|{axis}{_POSITION}" for axis in "xyz"]
_SURVEYED = ["e|east|easting", "n|north|northing", f"z|{_HEIGHT}"]
_NORMALS = [f"(?:{NORMALS})(?:{axis}|{number})|{axis}normal" for number, axis in enumerate("xyz", 1)]
_COLORS = [f"{name[0]}|(?:diffuse)?{name}|colou?rs{n}" for n, name in enumerate(("red", "green", "blue"), 1)]
_ROW_NUMBER = "|(?:point|row|vertex)?(?:id|no|nr|num|number|index|idx)|row|i|unnamed0|step|iteration|frame"
_VALUE = "f|values?|labels?|targets?|class|intensity|weights?|scalar.*|time|timestamp"
_MANY = 8  # columns with no names, from which a table is no 3-D scan with a few values; or steps that make a count


class Roles(NamedTuple):
    """The columns that have each role."""

    coordinates: list[int]
    normals: list[int]
    colors: list[int]


def roles(table: Table, columns: Columns | None, spare: list[int]) -> Roles:
    """Give each column its role. ``columns`` are the user's coordinates, and the ``spare`` ones are values."""
    chosen = [] if columns is None else table.find(columns)
    if table.doubt and not chosen:
        raise ambiguous(table.doubt)
    others = [column for column in range(len(table.columns)) if column not in spare + chosen]
    free = [column for column in others if table.holds_numbers(column)]
    if not table.has_names:
        return Roles(chosen, *_triples(table, free)) if chosen else _by_content(table, free)
    names = {column: plain_name((table.header or [])[column]) for column in others}
    normals, colors = (_matching(names, patterns, least=3) for patterns in (_NORMALS, _COLORS))
    free = [column for column in free if column not in normals + colors]
    return Roles(chosen or _by_name(table, names, free), normals, colors)


def _matching(names: dict[int, str], patterns: list[str], least: int) -> list[int]:
    """Give the column with the shortest name for each pattern in turn, if the first ``least`` patterns have one."""
    found: list[int] = []
    for pattern in patterns:
        matches = sorted((len(name), column) for column, name in names.items() if re.fullmatch(pattern, name))
        if not matches:
            break
        if len(matches) > 1 and matches[0][0] == matches[1][0]:
            raise ambiguous(f"two columns are called {names[matches[0][1]]}")
        found.append(matches[0][1])
    return found if len(found) >= least else []


def _by_name(table: Table, names: dict[int, str], free: list[int]) -> list[int]:
    """Give the coordinates of a table whose columns have names."""
    found = _matching(names, _CARTESIAN, least=2) or _matching(names, _SURVEYED, least=2)
    if len(found) == 2:
        heights = [column for column in free if re.fullmatch(_HEIGHT, names[column])]
        # A height or a depth may be a tree's or a well's, and no place.
        if len(heights) > 1 or any(re.search("h$|height", names[column]) for column in heights):
            raise ambiguous(f"{' or '.join(table.names[c] for c in heights)} may be a coordinate or a value")
        found += heights
    arrays = {name: columns for name, columns in table.arrays.items() if columns[0] in free}
    arrays = {name: columns for name, columns in arrays.items() if POINTS.fullmatch(name)} or arrays
    if not found and len(arrays) > 1:
        raise ambiguous(f"the points may be any of the arrays {', '.join(arrays)}")
    found = found or next(iter(arrays.values()), [])
    if not found and not {"y0", "y1"} & set(names.values()):
        numbered = [column for column, name in names.items() if re.fullmatch(r"x[0-9]{1,6}", name)]
        found = sorted(numbered, key=lambda column: int(names[column][1:]))
    if not found:
        if {"lat", "latitude"} & set(names.values()):
            raise ambiguous("latitude and longitude are angles, so distances between them would be wrong")
        found = [column for column in free if not re.fullmatch(f"{_ROW_NUMBER}|{_VALUE}", names[column])]
        _check_guess(table, found)
        if len(found) > 3 or "t" in (names[column] for column in found):
            raise ambiguous(f"no column is called x, y or x1, and some of the {len(found)} may be values")
    if len(units := {unit(table.names[column]) for column in found} - {""}) > 1:
        raise ambiguous(f"the coordinates have different units ({', '.join(sorted(units))})")
    return found


def _by_content(table: Table, free: list[int]) -> Roles:
    """Give the roles in a table whose columns have no names."""
    if (len(free) > 3 or table.header) and free and _numbers_the_rows(table, free[0]):
        free = free[1:]
    first, rest = free[:3], free[3:]
    normals, colors = _triples(table, rest)
    if table.is_spatial:
        _check_guess(table, first, may_count=not rest)
        return Roles(first, normals, colors)
    _check_guess(table, first if normals or colors else free)
    if not normals and not colors and not 3 < len(free) < _MANY:
        return Roles(free, [], [])
    is_next = rest[:3] in (normals, colors)
    is_rotation = len(rest) == 6 and not colors  # the rows of a rotation matrix are unit vectors too
    is_like_the_points = bool(colors and not normals and _triples(table, first)[1])
    if not is_next or is_rotation or is_like_the_points:
        raise ambiguous(f"its {len(table.columns)} columns have no names, and some of them may be values")
    return Roles(first, normals, colors)


def _triples(table: Table, columns: list[int]) -> tuple[list[int], list[int]]:
    """Give three columns in a row that hold unit vectors, and three that hold bytes, as far as there are any."""
    normals: list[int] = []
    colors: list[int] = []
    columns = [column for column in columns if table.is_numeric(column) and len(columns) <= _MANY]
    for triple in (columns[k : k + 3] for k in range(len(columns) - 2)):
        data = table.numbers(triple, gaps=True, infinite=True)
        is_unit = np.mean(np.abs(np.linalg.norm(np.clip(data, -9, 9), axis=1) - 1) < 0.01) > 0.9
        is_alpha = bool(colors) and (data[:, 2] == 255).all()  # an intensity comes first, and an alpha last
        if is_unit and not normals and not set(triple) & set(colors):
            normals = triple
        elif np.isin(data, np.arange(256)).all() and not is_alpha and not set(triple) & set(normals):
            colors = triple
    return normals, colors


def _check_guess(table: Table, columns: list[int], may_count: bool = False) -> None:
    """Refuse columns that no name shows to be coordinates, if one has text in it or counts steps."""
    for column in columns:
        if not table.is_numeric(column):
            raise ambiguous(table.flaw(column))
    counters = [c for c in columns if _counts(table, c) or (c == columns[0] and _numbers_the_rows(table, c))]
    if 0 < len(counters) < len(columns) and not may_count:  # if all of them count, the points are a lattice
        raise ambiguous(f"column {table.names[counters[0]]} may hold steps, row numbers or a coordinate")


def _numbers_the_rows(table: Table, column: int) -> bool:
    """Tell whether a column runs 0, 1, 2, ... or 1, 2, 3, ... to its end."""
    cells = table.columns[column]
    return len(cells) > 2 and cells[0] in (0, 1) and np.array_equal(cells, cells[0] + np.arange(len(cells)))


def _counts(table: Table, column: int) -> bool:
    """Tell whether a column holds whole numbers, and most of their changes are one and the same step."""
    cells = table.columns[column]
    if not np.isfinite(cells).all() or (cells % 1).any():
        return False
    steps = np.diff(cells)
    commonest = np.unique(steps[steps != 0], return_counts=True)[1].max(initial=0)
    return bool(commonest >= _MANY and commonest > 0.6 * np.count_nonzero(steps))


def ambiguous(what: str) -> InputError:
    return InputError(f"{what}, so the coordinates are ambiguous. Name them with columns= or --columns")
