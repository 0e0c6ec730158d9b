"""A point cloud from a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError, warn
from beltrami._core.machine import memory
from beltrami.io.arrays import is_lying, table_of
from beltrami.io.formats import containers, meshes, pcd, ply, scanners, vtk
from beltrami.io.roles import Roles, ambiguous, roles
from beltrami.io.table import Columns, Table
from beltrami.io.text import read_text

_TEXT = (".csv", ".tsv", ".xyz", ".txt", ".pts", ".asc", ".dat", ".pwn", ".xyzn", ".xyzrgb")
_CONTAINERS = {".npy": containers.read_npy, ".npz": containers.read_npz, ".mat": containers.read_mat}
_READERS: dict[str, Callable[[Path], Table]] = {
    ".ply": ply.read_ply,
    ".obj": meshes.read_obj,
    ".off": meshes.read_off,
    ".stl": meshes.read_stl,
    **dict.fromkeys((".vtk", ".vtp", ".vtu"), vtk.read_vtk),
    ".pcd": pcd.read_pcd,
    ".las": scanners.read_las,
    ".laz": scanners.read_las,
    ".e57": scanners.read_e57,
    ".ptx": scanners.read_ptx,
}
_SPATIAL = (".xyz", ".pts", ".pwn", ".xyzn", ".xyzrgb")
_AFTER_XYZ = {".pwn": "nx ny nz", ".xyzn": "nx ny nz", ".xyzrgb": "red green blue"}


@dataclass(frozen=True, eq=False, repr=False)
class Cloud:
    """The rows of a file, in their order. It can stand wherever an array of points can."""

    points: Array
    columns: list[str]  # the names of the coordinates
    normals: Array | None
    colors: Array | None
    values: dict[str, NDArray[Any]]  # every other column, of numbers or of text
    _: KW_ONLY
    faces: Indices | None = None  # a mesh's triangles, as rows of ``points``
    whole: "Cloud | None" = None  # with the rows that were dropped, if any were

    @property
    def rows(self) -> Indices:
        """The file's rows that the points come from, counted from 0."""
        return np.flatnonzero(np.isfinite((self.whole or self).points).all(axis=1))

    def __len__(self) -> int:
        return len(self.points)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.points, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        extras = [name for name in ("normals", "colors", "faces") if getattr(self, name) is not None]
        extras += self.values
        also = f"; also {_brief(extras)}" * bool(extras)
        of = "" if self.whole is None else f" of {len(self.whole):,}"
        return f"Cloud({len(self):,}{of} points in columns {_brief(self.columns)}{also})"


def read_cloud(
    path: str | Path, columns: Columns | None = None, *, decimal: str | None = None, invalid: str = "refuse"
) -> Cloud:
    """Read a table of text, NPY, NPZ, MAT, PLY, OBJ, OFF, STL, VTK, VTP, VTU, PCD, PTX, LAS, LAZ or E57.

    Args:
        columns: The coordinates, where their names or their contents do not tell: "x,y,z", "2-4" (counted from
            1), a list of names or of indices (counted from 0), or the name of an array.
        decimal: "." or ",", for a text file that could have either.
        invalid: "drop" leaves out the rows whose coordinates are not finite, such as a depth camera's unseen
            pixels. ``rows`` says which stay.
    """
    with naming(Path(path)):
        table = read_table(Path(path), decimal, columns)
        return cloud_in(table, roles(table, columns, []), invalid)


def cloud_in(table: Table, found: Roles, invalid: str) -> Cloud:
    """Make the cloud of a table whose columns have these roles."""
    checks.choice(invalid, "value of invalid", ("refuse", "drop"))
    if not found.coordinates:
        raise ambiguous("no column holds numbers that could be places")
    names = table.names
    taken = {column for role in found for column in role}
    normals, colors = (table.numbers(role, gaps=True) if role else None for role in found[1:])
    if normals is not None and not np.nan_to_num(normals).any():  # placeholders
        normals = None
    values = {name: table.columns[column] for column, name in enumerate(names) if column not in taken}
    points = table.numbers(found.coordinates, gaps=True, infinite=True)
    cloud = Cloud(points, [names[c] for c in found.coordinates], normals, colors, values, faces=table.faces)
    if np.isfinite(points).all():
        return cloud
    if invalid == "refuse":
        try:
            table.numbers(found.coordinates)
        except InputError as error:
            hint = 'To leave such rows out, pass invalid="drop" or --invalid drop'
            raise InputError(f"{error}. {hint}") from None
    return _finite_part(cloud)


def _finite_part(whole: Cloud) -> Cloud:
    kept = np.asarray(np.isfinite(whole.points).all(axis=1))
    if not kept.any():
        raise InputError("no row has finite coordinates")
    faces = None if whole.faces is None else (np.cumsum(kept) - 1)[whole.faces[kept[whole.faces].all(axis=1)]]
    normals, colors = (None if part is None else part[kept] for part in (whole.normals, whole.colors))
    values = {name: column[kept] for name, column in whole.values.items()}
    return Cloud(whole.points[kept], whole.columns, normals, colors, values, faces=faces, whole=whole)


def read_table(path: Path, decimal: str | None, columns: Columns | None) -> Table:
    """Read a file's columns. ``columns`` may name the array of a container that the rows belong to."""
    suffix = checks.choice(path.suffix.lower(), "kind of file", [*_TEXT, *_CONTAINERS, *_READERS])
    size = path.stat().st_size
    if size == 0:
        raise InputError("it is empty")
    memory.require(10 * size, "reading it", "Split it, or save it as NPY")
    try:
        if suffix in _TEXT:
            mark = decimal and checks.choice(decimal, "decimal mark", (".", ","))
            table = read_text(path.read_bytes(), mark)
            if suffix in _AFTER_XYZ and table.header is None and len(table.columns) == 6:
                return replace(table, header=f"x y z {_AFTER_XYZ[suffix]}".split())
            return replace(_upright(table) if columns is None else table, is_spatial=suffix in _SPATIAL)
        if suffix in _CONTAINERS:
            return table_of(_CONTAINERS[suffix](path), columns, counts_from_one=suffix == ".mat")
        return _READERS[suffix](path)
    except (InputError, Warning, PermissionError, IsADirectoryError):
        raise
    except Exception as error:  # each library has its own ways to fail
        kind = f"{suffix[1:].upper()} file of plain numbers"
        raise InputError(f"it is truncated, or no {kind} ({type(error).__name__}: {error!s:.200})") from None


def _upright(table: Table) -> Table:
    """Turn a text of two or three long rows, with no names, into columns."""
    count = len(table.columns)
    if table.header or len(table) not in (2, 3) or not is_lying((len(table), count)):
        return table
    warn(f"it has {len(table)} rows of {count:,} numbers, so its columns are taken for the points")
    return Table(list(table.numbers(range(count), gaps=True, infinite=True)))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in what goes wrong."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise type(error)(f"cannot read {path}: {error}") from None


def _brief(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 8 else [*names[:3], f"... {len(names) - 3} more"])
