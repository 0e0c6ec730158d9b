"""NPY, NPZ and MAT, as arrays by name."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from beltrami._core.machine import memory
from beltrami.io.formats.common import extra

Arrays = dict[str, NDArray[Any]]
_NOT_NUMBERS = (b"char", b"cell")  # MATLAB classes that version 7.3 stores as numbers all the same


def read_npy(path: Path) -> Arrays:
    """Give the array with no name, or its fields. Mapping the file checks the size that it promises."""
    mapped = np.lib.format.open_memmap(path, "r")  # type: ignore[no-untyped-call, unused-ignore]
    return _flattened({"": np.array(mapped)})


def read_npz(path: Path) -> Arrays:
    with path.open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
        parts = archive.zip.infolist() if archive.zip else []
        size = sum(part.file_size for part in parts)
        memory.require(3 * size, "unpacking it", "Save fewer arrays in it")
        return _flattened(archive)


def read_mat(path: Path) -> Arrays:
    """Give the variables, and the fields of structs."""
    from scipy.io import matlab

    if matlab.matfile_version(path)[0] < 2:
        # A sparse matrix takes far less room than its shape tells, and may be listed as logical.
        shapes = [shape for _, shape, kind in matlab.whosmat(path) if kind not in ("sparse", "logical")]
        memory.require(24 * sum(map(math.prod, shapes)), "unpacking it", "Save fewer arrays in it")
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
            found[name] = {} if "MATLAB_sparse" in item.attrs else _from_hdf5(item)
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
