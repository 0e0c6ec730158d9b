"""Columns of results, to a file."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError, warn
from beltrami._core.saving import files
from beltrami._core.saving.spreadsheet import inert
from beltrami.io.numbers import MISSING, is_number
from beltrami.io.table import Verbatim
from beltrami.io.write_ply import ply_bytes

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " "}


def prepare(path: Path, source: Path | None = None, width: int = 3) -> None:
    """Refuses now what could not be written later."""
    suffix = checks.choice(
        path.suffix.lower(), "kind of output file", [*_SEPARATORS, ".xyz", ".npz", ".npy", ".ply"]
    )
    if source is not None and path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the input, and would be lost. Choose another name")
    if suffix == ".ply" and width > 3:
        raise InputError(f"PLY holds up to three coordinates, and these points have {width}. Use CSV or NPZ")
    if path.is_dir():
        raise InputError(f"{path} is a folder")
    files.writable_folder(path.parent)


def write_cloud(
    path: Path,
    points: Array,
    arrays: Mapping[str, NDArray[Any]],
    names: list[str] | None = None,
    overall: Mapping[str, NDArray[Any]] | None = None,
    faces: Indices | None = None,
) -> None:
    """Write points, and ``arrays`` with a row for each. A warning names whatever the format has no room for."""
    width = points.shape[1]
    suffix = path.suffix.lower()
    prepare(path, None, width)
    columns = {
        "_".join([name, *(str(k + 1) for k in index)]): array[:, *index]
        for name, array in arrays.items()
        for index in np.ndindex(array.shape[1:])
    }
    left_out = [*(overall or {})] * (suffix != ".npz")
    buffer = io.BytesIO()
    if suffix == ".npz":
        named: Any = {name: a.astype(str) if a.dtype == object else a for name, a in arrays.items()}
        np.savez(
            buffer,
            **named | dict(overall or {}) | ({} if faces is None else {"faces": faces}) | {"points": points},
        )
    elif suffix == ".npy":
        if columns:
            raise InputError("NPY holds the points alone. Use NPZ, CSV or PLY")
        np.save(buffer, points)
    elif suffix == ".ply":
        buffer.write(ply_bytes(points, columns, faces))
    elif suffix == ".xyz":
        buffer.write(_xyz(points, columns, path))
    else:
        axes = list("xyz"[:width]) if width <= 3 else [f"x{k + 1}" for k in range(width)]
        axes = names if names and not all(map(str.isdigit, names)) else axes
        header = [*axes, *(f"column_{name}" if name.isdigit() else name for name in columns)]
        gap = "nan" if _SEPARATORS[suffix] == " " else ""
        cells = [*(_cells(axis, "nan") for axis in points.T), *(_cells(c, gap) for c in columns.values())]
        buffer.write(_text([map(inert, header), *zip(*cells, strict=True)], _SEPARATORS[suffix]))
    if faces is not None and suffix not in (".npz", ".ply"):
        left_out.append("faces")
    if left_out:
        warn(f"{path.name} has no room for the {', '.join(left_out)}. NPZ holds everything")
    files.write_atomically(path, buffer.getvalue())


def keeps_cells(path: Path) -> bool:
    """Tell whether this kind of file can hold a table's cells as they were written."""
    return path.suffix.lower() in _SEPARATORS


def write_beside(path: Path, header: list[str], table: Verbatim, results: Mapping[str, NDArray[Any]]) -> None:
    """Write a table as it was read, in its own decimal mark, with more columns after it."""
    separator = _SEPARATORS[path.suffix.lower()]
    gap = "nan" if separator == " " else ""
    if separator == table.decimal:
        separator = ";"
    added = [
        [
            str(cell).replace(".", table.decimal) if isinstance(cell, float) else cell
            for cell in _cells(column, gap)
        ]
        for column in results.values()
    ]
    rows = [list(row) for row in zip(*table.columns, strict=True)]
    rows += [[*row, *[""] * len(header)][: len(header)] for row in table.footer]
    safe = [[(cell or gap) if _is_plain(cell) else inert(cell) for cell in row] for row in rows]
    more = [*zip(*added, strict=True), *[[gap] * len(added)] * len(table.footer)]
    lines = [[*row, *extra] for row, extra in zip(safe, more, strict=True)]
    files.write_atomically(path, _text([map(inert, [*header, *results]), *lines], separator))


def _is_plain(cell: str) -> bool:
    """Tell whether a cell is a number, with or without a unit, or a gap. No spreadsheet would run it."""
    return cell.lower() in MISSING or is_number(re.sub(r"(?<=\d) ?(?:%|°?[^\W\d]{1,4})$", "", cell))


def _xyz(points: Array, columns: Mapping[str, NDArray[Any]], path: Path) -> bytes:
    """Other tools read three columns, or six with normals, and no header."""
    kept = [name for name in columns if name.startswith("normals_")]
    if others := [name for name in columns if name not in kept]:
        numeric = [name for name in others if columns[name].dtype.kind in "biuf" and not kept]
        kept += numeric
        said = f"has no header: after the coordinates come {', '.join(kept) or 'no columns'}"
        lost = ", ".join(name for name in others if name not in numeric)
        warn(
            f"{path.name} {said}{f'. It leaves out {lost}' if lost else ''}. TXT, CSV and PLY name every column"
        )
    cells = [_cells(column, "nan") for column in [*points.T, *(columns[name] for name in kept)]]
    return _text(zip(*cells, strict=True), " ")


def _text(rows: Iterable[Iterable[Any]], separator: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _cells(column: NDArray[Any], gap: str) -> list[Any]:
    if column.dtype.kind == "f":
        return [gap if math.isnan(number) else _shortest(number) for number in column.tolist()]
    return list(column.astype(int).tolist() if column.dtype.kind in "biu" else map(inert, column))


def _shortest(number: float) -> float:
    """Drop the ".0" of a whole number, so long as each of its digits is known."""
    return int(number) if number.is_integer() and abs(number) < 1e15 else number
