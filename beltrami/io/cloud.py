"""A point cloud from a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core import checks, memory
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.io import formats
from beltrami.io.roles import roles
from beltrami.io.table import Columns, Table
from beltrami.io.text import read_text

_TEXT = (".csv", ".tsv", ".xyz", ".txt", ".pts", ".asc", ".dat")
_READERS: dict[str, Callable[[Path], Table]] = {
    ".npy": formats.read_npy,
    ".npz": formats.read_npz,
    ".mat": formats.read_mat,
    ".ply": formats.read_ply,
    ".obj": formats.read_obj,
    ".off": formats.read_off,
    ".pcd": formats.read_pcd,
    ".las": formats.read_las,
}
_SPATIAL = (".xyz", ".pts", ".obj", ".off")


@dataclass(frozen=True, eq=False, repr=False)
class Cloud:
    """Every row of a file, in its order. It can stand wherever an array of points can."""

    points: Array
    columns: list[str]  # the names of the coordinates
    normals: Array | None
    colors: Array | None
    values: dict[str, NDArray[Any]]  # every other column, of numbers or of text

    def __len__(self) -> int:
        return len(self.points)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.points, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        extras = [name for name in ("normals", "colors") if getattr(self, name) is not None] + [*self.values]
        also = f"; also {_brief(extras)}" * bool(extras)
        return f"Cloud({len(self):,} points in columns {_brief(self.columns)}{also})"


def read_cloud(path: str | Path, columns: Columns | None = None, *, decimal: str | None = None) -> Cloud:
    """Reads CSV, TSV, XYZ, TXT, PTS, NPY, NPZ, MAT, PLY, OBJ or OFF, and with the extra ``formats`` PCD or LAS.

    Args:
        columns: The coordinates, where their names or their contents do not tell: "x,y,z", "2-4" (counted from
            1), a list of names or of indices (counted from 0), or the name of an array.
        decimal: "." or ",", for a text file that could have either.
    """
    with naming(Path(path)):
        return cloud_in(read_table(Path(path), decimal), Path(path).suffix, columns, [])


def cloud_in(table: Table, suffix: str, columns: Columns | None, spare: list[int]) -> Cloud:
    found = roles(table, None if columns is None else table.find(columns), spare, suffix.lower() in _SPATIAL)
    if not found.coordinates:
        raise InputError("no column holds coordinates. Name them with columns= or --columns")
    names, taken = table.names, {column for role in found for column in role}
    normals, colors = (table.numbers(role, gaps=True) if role else None for role in found[1:])
    values = {name: table.columns[column] for column, name in enumerate(names) if column not in taken}
    return Cloud(
        table.numbers(found.coordinates), [names[c] for c in found.coordinates], normals, colors, values
    )


def read_table(path: Path, decimal: str | None) -> Table:
    suffix = checks.choice(path.suffix.lower(), "kind of file", [*_TEXT, *_READERS])
    size = path.stat().st_size
    if size == 0:
        raise InputError("it is empty")
    memory.require(10 * size, "reading it", "Split it, or save it as NPY")
    if suffix in _TEXT:
        return read_text(path.read_bytes(), decimal and checks.choice(decimal, "decimal mark", (".", ",")))
    try:
        return _READERS[suffix](path)
    except InputError:
        raise
    except Exception as error:  # each library has its own ways to fail on a damaged file
        raise InputError(f"it is truncated or no {suffix[1:].upper()} file ({error!s:.200})") from None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name in what goes wrong."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise type(error)(f"cannot read {path}: {error}") from None


def _brief(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 8 else [*names[:3], f"... {len(names) - 3} more"])
