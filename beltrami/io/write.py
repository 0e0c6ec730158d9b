"""Columns of results, to a file."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError, warn
from beltrami._core.saving import files
from beltrami._core.saving.files import inert
from beltrami.io.numbers import without_loss

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " "}
# A number or a gap, with a unit such as mm or none, which no spreadsheet runs although it begins with a sign.
_DIGITS = r"[-+]?[\d\s.,:'’]*\d\.?(?:[ed][-+]?\d+|[-+]\d{3})?"
_HARMLESS = re.compile(rf"{_DIGITS} ?(?:%|°?[^\W\d]{{0,4}})|--?|[-+](?:inf|infinity|nan)", re.IGNORECASE)
_NORMALS = {f"normals_{k}": name for k, name in enumerate(("nx", "ny", "nz"), start=1)}
_CHANNELS = {f"colors_{k}": name for k, name in enumerate(("red", "green", "blue"), start=1)}
_PLY_TYPES = {"f": ("double", "<f8"), "i": ("int", "<i4"), "u": ("uchar", "u1")}
_MOST_CLASSES = 256  # that a PLY header lists


def prepare(path: Path, source: Path | None = None, width: int = 3) -> None:
    """Refuse now what could not be written later."""
    endings = [*SEPARATORS, ".xyz", ".npz", ".npy", ".ply"]
    suffix = checks.choice(path.suffix.lower(), "kind of output file", endings)
    if source is not None and path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the input, and would be lost. Choose another name")
    if suffix in (".ply", ".xyz") and width > 3:
        raise InputError(f"PLY and XYZ hold up to three coordinates, and not {width}. Use CSV or NPZ")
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
    columns = flattened(arrays)
    buffer = io.BytesIO()
    if suffix == ".npz":
        named: Any = {name: a.astype(str) if a.dtype == object else a for name, a in arrays.items()}
        named |= dict(overall or {}) | ({} if faces is None else {"faces": faces})
        np.savez(buffer, **named, points=points)
    elif suffix == ".npy":
        if columns:
            raise InputError("NPY holds the points alone. Use NPZ, CSV or PLY")
        np.save(buffer, points)
    elif suffix == ".ply":
        buffer.write(_ply(points, columns, faces))
    elif suffix == ".xyz":
        buffer.write(_xyz(points, columns, path))
    else:
        axes = names if names and not all(map(str.isdigit, names)) else axis_names(width)
        header = [*axes, *(f"column_{name}" if name.isdigit() else name for name in columns)]
        buffer.write(table_bytes(suffix, header, [*points.T, *columns.values()]))
    if suffix != ".npz":
        warn_of_loss(path, [*(overall or {}), *["faces"] * (faces is not None and suffix != ".ply")])
    files.write_atomically(path, buffer.getvalue())


def flattened(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Give a column for each component of each array, called as in gradient_1 or hessian_1_2."""
    return {
        "_".join([name, *(str(k + 1) for k in index)]): array[:, *index]
        for name, array in arrays.items()
        for index in np.ndindex(array.shape[1:])
    }


def axis_names(width: int) -> list[str]:
    return list("xyz"[:width]) if width <= 3 else [f"x{k + 1}" for k in range(width)]


def warn_of_loss(path: Path, names: list[str]) -> None:
    if names:
        warn(f"{path.name} has no room for the {', '.join(names)}. NPZ holds everything")


def table_bytes(suffix: str, header: list[str], columns: Sequence[Any], decimal: str = ".") -> bytes:
    """Give a table of text. A column is an array of numbers or a sequence of cells, and a short one ends in gaps."""
    separator = ";" if SEPARATORS[suffix] == decimal else SEPARATORS[suffix]
    gap = "nan" if separator == " " else ""
    rows = zip_longest(*(_cells(column, gap, decimal) for column in columns), fillvalue=gap)
    return _text([map(inert, header), *rows], separator)


def _xyz(points: Array, columns: Mapping[str, NDArray[Any]], path: Path) -> bytes:
    """Give an XYZ file. Other tools read three columns, or six with normals, and no header."""
    kept = [name for name in columns if name.startswith("normals_")]
    if others := [name for name in columns if name not in kept]:
        numeric = [name for name in others if columns[name].dtype.kind in "biuf" and not kept]
        kept += numeric
        said = f"{path.name} has no header: after the coordinates come {', '.join(kept) or 'no columns'}"
        lost = ", ".join(name for name in others if name not in numeric)
        warn(f"{said}{f'. It leaves out {lost}' if lost else ''}. TXT, CSV and PLY name every column")
    cells = [_cells(column, "nan") for column in [*points.T, *(columns[name] for name in kept)]]
    return _text(zip(*cells, strict=True), " ")


def _text(rows: Iterable[Iterable[Any]], separator: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="surrogateescape")


def _cells(column: Any, gap: str, decimal: str = ".") -> list[Any]:
    """Give a column's cells. Text stays as it is, unless a spreadsheet would run it."""
    kind = column.dtype.kind if isinstance(column, np.ndarray) else "O"
    if kind == "f":
        return [gap if math.isnan(x) else str(_shortest(x)).replace(".", decimal) for x in column.tolist()]
    if kind in "biu":
        return [int(number) for number in column.tolist()]
    cells = [(str(cell).strip() or gap) if gap else str(cell) for cell in column]
    safe = [cell if _HARMLESS.fullmatch(cell.strip()) else inert(cell) for cell in cells]
    if changed := [cell for cell, written in zip(cells, safe, strict=True) if cell != written]:
        warn(f"cells that a spreadsheet would run, such as {changed[0]!r:.40}, get an apostrophe in front")
    return safe


def _shortest(number: float) -> float:
    """Drop the ".0" of a whole number, so long as each of its digits is known."""
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _ply(points: Array, columns: Mapping[str, NDArray[Any]], faces: Indices | None) -> bytes:
    """Give a binary PLY. A column of text becomes numbers, which comments in the header explain."""
    every = dict(zip("xyz", np.pad(points, [(0, 0), (0, 3 - points.shape[1])]).T, strict=True))
    head = ["ply", "format binary_little_endian 1.0"]
    colours = [column for name, column in columns.items() if name in _CHANNELS]
    brightest = np.nan_to_num(colours).max(initial=0)
    for given, column in columns.items():
        name = (_NORMALS | _CHANNELS).get(given) or re.sub(r"\W+", "_", given, flags=re.ASCII)
        while name in every:
            name += "_"
        if given in _CHANNELS or (name == "alpha" and colours):
            every[name] = _as_bytes(column, brightest if given in _CHANNELS else np.nan_to_num(column).max())
        elif column.dtype.kind in "biuf":
            if without_loss(column).dtype != float:
                warn(f"PLY holds no integers of 64 bits, so column {given} is rounded. CSV and NPZ keep it")
            every[name] = column.astype(float)
        else:
            classes, every[name] = np.unique(column.astype(str), return_inverse=True)
            if len(classes) > _MOST_CLASSES:
                warn(f"PLY holds no text, so column {given} is left out. CSV keeps it")
                del every[name]
            else:
                head += [f"comment {name} {k} is {str(text)!a:.200}" for k, text in enumerate(classes)]
    head += [f"element vertex {len(points)}"]
    head += [f"property {_PLY_TYPES[column.dtype.kind][0]} {name}" for name, column in every.items()]
    layout = [(name, _PLY_TYPES[column.dtype.kind][1]) for name, column in every.items()]
    body = np.rec.fromarrays(list(every.values()), dtype=layout).tobytes()
    if faces is not None:
        head += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
        body += np.rec.fromarrays([np.full(len(faces), 3), *faces.T], dtype="u1,<i4,<i4,<i4").tobytes()
    return "\n".join([*head, "end_header\n"]).encode() + body


def _as_bytes(channel: NDArray[Any], brightest: float) -> NDArray[np.uint8]:
    """Give a channel as bytes. Colours come as fractions, as bytes, or as LAS has them, in 16 bits."""
    full = next((top for top in (1, 255) if brightest <= top), 65535)
    return np.asarray(np.round(np.clip(np.nan_to_num(channel) / full, 0, 1) * 255), np.uint8)
