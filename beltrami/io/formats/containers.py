"""NPY, NPZ and MAT, as arrays by name."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core.errors import InputError
from beltrami._core.machine import memory
from beltrami.io.formats.binary import extra

Arrays = dict[str, NDArray[Any]]
_NOT_NUMBERS = (b"char", b"cell")  # MATLAB classes that version 7.3 stores as numbers all the same


def read_npy(path: Path) -> Arrays:
    """Give the array with no name, or its fields."""
    with path.open("rb") as file:
        return _flattened({"": _array(file, path.stat().st_size)})


def read_npz(path: Path) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".npy")]
        memory.require(3 * sum(part.file_size for part in parts), "unpacking it", "Save fewer arrays in it")
        return _flattened({part.filename[:-4]: _array(archive.open(part), part.file_size) for part in parts})


def read_mat(path: Path) -> Arrays:
    """Give the variables, and the fields of structs."""
    from scipy.io import matlab

    if matlab.matfile_version(path)[0] < 2:
        entries = sum(math.prod(shape) for _, shape, _ in matlab.whosmat(path))
        memory.require(24 * entries, "unpacking it", "Save fewer arrays in it")
        return _flattened(matlab.loadmat(path, simplify_cells=True))
    with extra("h5py").File(path, "r") as file:
        return _flattened(_from_hdf5(file))


def _from_hdf5(group: Any) -> dict[str, Any]:
    found = {}
    for name in group:
        if name.startswith("#") or type(group.get(name, getlink=True)).__name__ != "HardLink":
            continue
        item = group[name]
        if not hasattr(item, "shape"):
            found[name] = _from_hdf5(item)
        elif item.attrs.get("MATLAB_class") not in _NOT_NUMBERS:
            memory.require(24 * item.size, "unpacking it", "Save fewer arrays in it")
            found[name] = np.squeeze(item[()].T)  # MATLAB stores columns first
    return found


def _flattened(named: Mapping[str, Any]) -> Arrays:
    """Call each array by its own name, or by its whole path where that name is taken twice."""
    leaves = dict(_leaves(named, ()))
    names = [path[-1] for path in leaves]
    return {
        path[-1] if names.count(path[-1]) == 1 else ".".join(path): array for path, array in leaves.items()
    }


def _leaves(item: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], NDArray[Any]]]:
    if isinstance(item, np.ndarray) and not item.dtype.names:
        yield path, item
    elif isinstance(item, Mapping | np.ndarray):
        for name in item if isinstance(item, Mapping) else item.dtype.names or ():
            yield from _leaves(item[name], (*path, name))


def _array(file: IO[bytes], size: int) -> NDArray[Any]:
    layout: Any = np.lib.format  # which NumPy 2.3 leaves untyped
    first = layout.read_magic(file) == (1, 0)
    shape, _, kind = (layout.read_array_header_1_0 if first else layout.read_array_header_2_0)(file)
    if kind.hasobject:
        raise InputError("it holds Python objects, and loading those could run code. Save plain numbers")
    if math.prod(shape) * max(kind.itemsize, 1) > size - file.tell():
        raise InputError(
            f"its header promises shape {shape}, which {size:,} bytes cannot hold: it is truncated"
        )
    file.seek(0)
    return np.asarray(layout.read_array(file, allow_pickle=False))
