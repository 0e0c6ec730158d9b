"""Makes one table of a file's arrays: the points, what has a row for each, and the faces."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core.errors import InputError, warn
from beltrami.io.formats.common import from_fields, with_faces
from beltrami.io.formats.containers import Arrays
from beltrami.io.roles import NORMALS, POINTS, ambiguous
from beltrami.io.table import Columns, Table, plain_name

_POLYGONS = "f|faces?|quads|polygons"
_CELLS = f"{_POLYGONS}|t|tris?|triangles|triv|simplices|elements|cells|connectivity(?:list)?"
_MOST_AXES = 4  # rows of an array that may hold its points as columns, or channels of an image
_LONGER = 5  # times its height, from which such an array's width counts the points


def table_of(arrays: Arrays, wanted: Columns | None, counts_from_one: bool) -> Table:
    """Make the table. The points are the array that is ``wanted``, or is named so, or is the only candidate."""
    usable = {
        name: a for name, a in arrays.items() if a.ndim in (1, 2, 3) and a.size and a.dtype.kind in "biuf"
    }
    if not usable:
        held = ", ".join(f"{name} {array.shape} of {array.dtype}".strip() for name, array in arrays.items())
        raise InputError(f"it holds no table of real numbers{': only ' if held else ''}{held:.200}")
    usable = {name: _as_rows(name, array, bool(wanted)) for name, array in _without_grid(usable).items()}
    cells = [name for name in usable if name != wanted and _are_cells(name, usable)]
    size = _size({name: array for name, array in usable.items() if name not in cells}, wanted)
    fields = {name: array for name, array in usable.items() if len(array) == size and name not in cells}
    fields |= {name: a for name, a in arrays.items() if a.dtype.kind == "U" and a.shape == (size,)}
    # Four corners may be a tetrahedron's.
    faces = [name for name in cells if usable[name].shape[1] == 3 or re.fullmatch(_POLYGONS, name.lower())]
    for name in sorted(usable.keys() - {*fields, *faces[:1]}):
        is_named = re.fullmatch(f"{_CELLS}|{NORMALS}", plain_name(name))
        if name in cells or (is_named and usable[name].shape[-1] in (3, 4)):
            warn(f"the array {name} is left out of the faces and normals of these {size:,} points")
    if not faces:
        return from_fields(fields)
    corners = usable[faces[0]].astype(float)
    is_from_one = corners.min() > 0 and (counts_from_one or corners.max() == size)
    return with_faces(from_fields(fields), corners - is_from_one)


def is_lying(shape: tuple[int, ...]) -> bool:
    """Tell whether a table is a few long rows, and so has a point in each column."""
    return len(shape) == 2 and shape[0] <= _MOST_AXES and shape[1] > _LONGER * shape[0]


def _without_grid(arrays: Arrays) -> Arrays:
    """Flatten X, Y and Z as ``meshgrid`` gives them, and every array of their shape."""
    axes = [next((name for name in arrays if name.lower() == axis), None) for axis in "xyz"]
    if None in axes[:2]:
        return arrays
    x, y = (str(axis) for axis in axes[:2])
    z = arrays[axes[2] or y]
    if z.shape == (*arrays[y].shape, *arrays[x].shape):  # as surf(x, y, Z) takes them
        arrays = arrays | dict(zip((x, y), np.meshgrid(arrays[x], arrays[y]), strict=True))
    if z.ndim < 2 or not arrays[x].shape == arrays[y].shape == z.shape:
        return arrays
    if axes[2] is None and z.shape[1] <= _MOST_AXES:  # two lists of points
        return arrays
    return {name: array.ravel() if array.shape == z.shape else array for name, array in arrays.items()}


def _as_rows(name: str, array: NDArray[Any], is_chosen: bool) -> NDArray[Any]:
    """Give an array a row for each point."""
    called = f"the array {name}".strip()
    if array.ndim == 3 and array.shape[2] > _MOST_AXES >= array.shape[0] > 1:
        warn(f"{called} has shape {array.shape}, so its first axis is taken for the coordinates")
        return array.reshape(len(array), -1).T
    if array.ndim == 3 and (array.shape[2] <= _MOST_AXES or not name or POINTS.fullmatch(name)):
        if array.shape[2] > _MOST_AXES and not is_chosen:
            raise ambiguous(f"{called} has shape {array.shape}, and its last axis may hold values too")
        return array.reshape(-1, array.shape[2])
    if is_lying(array.shape):
        warn(f"{called} has shape {array.shape}, so its columns are taken for the points")
        return array.T
    return array.reshape(len(array), -1) if array.ndim == 3 else array


def _are_cells(name: str, arrays: Arrays) -> bool:
    """Tell whether an array's rows list the rows of another one."""
    corners = arrays[name]
    if corners.shape[1:] not in ((3,), (4,)) or POINTS.fullmatch(name):
        return False
    if corners.min() < 0 or (corners != np.round(corners)).any():
        return False
    sizes = [len(array) for other, array in arrays.items() if other != name]
    if re.fullmatch(_CELLS, name.lower()):
        return any(corners.max() <= size for size in sizes)
    return any(size != len(corners) and size - 1 <= corners.max() <= size for size in sizes)


def _size(arrays: Arrays, wanted: Columns | None) -> int:
    """Give the number of points."""
    words = wanted.split(",") if isinstance(wanted, str) else wanted or []
    named = [name for name in arrays if name in words] or [name for name in arrays if POINTS.fullmatch(name)]
    candidates = named or [name for name, array in arrays.items() if array.ndim == 2] or list(arrays)
    if len({len(arrays[name]) for name in candidates}) > 1 and not wanted:
        raise ambiguous(f"the points may be any of the arrays {', '.join(candidates):.200}")
    return len(max((arrays[name] for name in candidates), key=np.size))
