"""What the readers share: optional libraries, binary records, named fields and polygons."""

import importlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from beltrami._core.errors import InputError, MissingExtraError, warn
from beltrami.io.numbers import without_loss
from beltrami.io.table import MAX_COLUMNS, Table


def extra(module: str, name: str = "formats") -> Any:
    """Import a module that comes with the extra of this name."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise MissingExtraError(f"it needs the extra {name}: pip install 'beltrami[{name}]'") from None


def records(content: bytes, kind: DTypeLike, count: int, start: int) -> NDArray[Any]:
    """Give ``count`` records from this byte on."""
    missing = start + count * np.dtype(kind).itemsize - len(content)
    if missing > 0:
        raise InputError(f"it is truncated: its header promises {count:,} items, {missing:,} bytes too many")
    return np.frombuffer(content, kind, count, start)


def from_fields(fields: Mapping[str, Any]) -> Table:
    """Make a table with a column for each field, or several for a field that holds vectors."""
    columns: list[NDArray[Any]] = []
    header = []
    arrays = {}
    for name, field in fields.items():
        parts: Any = np.reshape(field, (len(field), -1)).T if len(field) else []
        if len(parts) > MAX_COLUMNS:
            raise InputError(f"the array {name} has {len(parts):,} columns; the limit is {MAX_COLUMNS:,}")
        if len(parts) > 1:
            arrays[name] = list(range(len(columns), len(columns) + len(parts)))
        header += [name] if len(parts) == 1 else [f"{name}_{k + 1}" for k in range(len(parts))]
        columns += map(without_loss, parts)
    return Table(columns) if "" in fields else Table(columns, header, arrays=arrays)


def with_faces(table: Table, polygons: Iterable[Any]) -> Table:
    """Give a table its faces, each polygon cut into a fan. Corners are row numbers, from 0."""
    if not (isinstance(polygons, np.ndarray) and polygons.shape[1:] == (3,)):
        polygons = [(face[0], face[k], face[k + 1]) for face in polygons for k in range(1, len(face) - 1)]
    corners = np.array(polygons, float)
    if not np.isin(corners, np.arange(len(table))).all():
        warn(f"some faces are not lists of the {len(table):,} vertices, so the faces are left out")
        return table
    return replace(table, faces=corners.astype(np.intp)) if corners.size else table


def unstrip(strip: Any) -> list[Any]:
    """Give the triangles of a strip, all wound as the first is. One that repeats a corner only joins two strips."""
    triangles = [(strip[k + k % 2], strip[k + 1 - k % 2], strip[k + 2]) for k in range(len(strip) - 2)]
    return [corners for corners in triangles if len(set(corners)) == 3]
