"""One reader for each kind of file. None loads a pickle, and none believes a count that the file cannot hold."""

import importlib
import io
import math
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core import memory
from beltrami._core.errors import InputError, MissingExtraError, warn
from beltrami.io.table import Table
from beltrami.io.text import MAX_COLUMNS, Line, check_count, lines_of, tabulate


def read_obj(path: Path) -> Table:
    """Only the v lines are points. A mesh library would drop or merge those that no face uses."""
    lines = [Line(number, text.split("#")[0].strip()) for number, text in lines_of(path.read_bytes())]
    table = tabulate([Line(n, text[1:]) for n, text in lines if re.match(r"[vV](\s|$)", text)], None)
    for number, text in lines[-1:]:
        if text.startswith("f") and len(text.split()) < 4:
            raise InputError(f"line {number} is half a face, so the file is truncated")
    return _starting_with_xyz(table)


def read_off(path: Path) -> Table:
    lines = [Line(n, code) for n, text in lines_of(path.read_bytes()) if (code := text.split("#")[0].strip())]
    head = re.match(r"(?:ST)?C?N?OFF\s*(\d{1,18})[ \t]+(\d{1,18})", "\n".join(t for _, t in lines[:2]), re.I)
    if not head:
        raise InputError("it does not begin with OFF and the numbers of vertices and faces")
    body, count = lines[1 + head[0].count("\n") :], int(head[1])
    check_count(count, len(body[:count]))
    if len(body) < count + int(head[2]):
        raise InputError(f"it is truncated: {count + int(head[2]) - len(body):,} lines are missing")
    return _starting_with_xyz(tabulate(body[:count], None))


def read_ply(path: Path) -> Table:
    from trimesh.exchange.ply import load_ply

    content = path.read_bytes()
    head, end, body = content.partition(b"end_header")
    counts = {name: int(count) for name, count in re.findall(rb"^element +(\w+) +(\d{1,18})", head, re.M)}
    if not end or b"vertex" not in counts:
        raise InputError("it has no whole PLY header with a vertex element")
    if sum(counts.values()) > len(body):
        raise InputError(
            f"its header promises {sum(counts.values()):,} items in {len(body):,} bytes: it is truncated"
        )
    if b"format ascii" in head and next(iter(counts)) == b"vertex":
        # Read as text, a flaw has a line, and survey coordinates keep the digits that "float" would lose.
        rows = [Line(n + head.count(b"\n"), text) for n, text in lines_of(body)]
        check_count(counts[b"vertex"], len(rows[: counts[b"vertex"]]))
        if len(rows) < sum(counts.values()):
            raise InputError(f"it is truncated: {sum(counts.values()) - len(rows):,} lines are missing")
        block = re.split(rb"^element .*$", head, flags=re.M)[1]
        names = [line.split()[-1].decode() for line in re.findall(rb"^property .*\S", block, re.M)]
        table = tabulate(rows[: counts[b"vertex"]], None, decimal=".")
        return Table(table.columns, names, table.lines, flaws=table.flaws)
    vertex = load_ply(io.BytesIO(content), fix_texture=False, skip_materials=True)["metadata"]["_ply_raw"][
        "vertex"
    ]
    table = _from_fields({name: vertex["data"][name] for name in vertex["properties"]})
    check_count(counts[b"vertex"], len(table.columns[0]))
    return table


def read_pcd(path: Path) -> Table:
    library, content = _extra("pypcd4"), path.read_bytes()
    if b"DATA ascii" in content[:4096]:  # the library takes any further white space for a column
        content = "".join(" ".join(text.split()) + "\n" for _, text in lines_of(content)).encode()
    promised = re.search(rb"^POINTS +(\d{1,18})", content[:4096], re.M)
    if not promised:
        raise InputError("it has no PCD header with a number of POINTS")
    count = int(promised[1])
    if count > len(content) * (100 if b"binary_compressed" in content[:4096] else 1):
        raise InputError(f"its header promises {count:,} points in {len(content):,} bytes: it is truncated")
    data = np.atleast_1d(library.PointCloud.from_fileobj(io.BytesIO(content)).pc_data)
    check_count(count, len(data))
    named = {name: data[name] for name in data.dtype.names or ()}
    if (packed := named.pop("rgb", None)) is not None:
        named |= dict(zip("rgb", library.PointCloud.decode_rgb(packed.copy()).T, strict=True))
    return _from_fields(named)


def read_las(path: Path) -> Table:
    with _extra("laspy").open(path) as reader:
        header = reader.header
        room = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
        check_count(header.point_count, min(header.point_count, max(room, 0)))
        data = reader.read()
    others = [name for name in data.point_format.dimension_names if name not in "XYZ"]  # which are unscaled
    return _from_fields({name: data[name] for name in [*"xyz", *others]})


def read_npy(path: Path) -> Table:
    with path.open("rb") as file:
        array = _array(file, path.stat().st_size)
    if array.dtype.names:
        return _from_fields({name: array[name] for name in array.dtype.names})
    return Table(_from_arrays({"points": array}).columns)


def read_npz(path: Path) -> Table:
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".npy")]
        memory.require(3 * sum(part.file_size for part in parts), "unpacking it", "Save fewer arrays in it")
        return _from_arrays(
            {part.filename[:-4]: _array(archive.open(part), part.file_size) for part in parts}
        )


def read_mat(path: Path) -> Table:
    from scipy import io as matlab

    try:
        found = [
            (name, shape)
            for name, shape, kind in matlab.whosmat(path)
            if re.match("double|single|u?int", kind)
        ]
    except NotImplementedError:
        raise InputError("it is a MAT file of version 7.3. Save it with -v7") from None
    memory.require(
        24 * sum(math.prod(shape) for _, shape in found), "unpacking it", "Save fewer arrays in it"
    )
    data = matlab.loadmat(path, variable_names=[name for name, _ in found], squeeze_me=True)
    return _from_arrays({name: np.asarray(data[name]) for name, _ in found})


def _extra(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise MissingExtraError(f"reading it needs {name}: pip install 'beltrami[formats]'") from None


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


def _starting_with_xyz(table: Table) -> Table:
    if len(table.columns) < 3:
        raise InputError(f"{table.where(0)} has fewer than three coordinates")
    return table


def _from_fields(named: Mapping[str, Any]) -> Table:
    columns = {name: np.asarray(column).squeeze() for name, column in named.items()}
    plain = {
        name: np.atleast_1d(c).astype(float)
        for name, c in columns.items()
        if c.ndim < 2 and c.dtype.kind in "biuf"
    }
    return Table(list(plain.values()), list(plain))


def _from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Table:
    """The arrays that have as many rows as the points, side by side."""
    usable = {name: a for name, a in arrays.items() if a.ndim in (1, 2) and a.size and a.dtype.kind in "biuf"}
    if not usable:
        held = ", ".join(f"{name} {array.shape} of {array.dtype}" for name, array in arrays.items())
        raise InputError(f"it holds no table of real numbers{': only ' * bool(held)}{held:.200}")
    for name, array in usable.items():
        if array.ndim == 2 and len(array) <= 4 and array.shape[1] > 5 * len(array):
            warn(f"the array {name} has shape {array.shape}, so its columns are taken for the points")
            usable[name] = array.T
    likely = [name for name in usable if plain_array_name(name) == "points"]
    size = len(usable[likely[0]] if likely else max(usable.values(), key=np.size))
    columns, header, groups = list[NDArray[Any]](), list[str](), {}
    for name, array in usable.items():
        if len(array) == size:
            if (width := array.size // size) > MAX_COLUMNS:
                raise InputError(f"the array {name} has {width:,} columns; the limit is {MAX_COLUMNS:,}")
            if array.ndim == 2:
                groups[name] = list(range(len(columns), len(columns) + width))
            header += [name] if array.ndim == 1 else [f"{name}_{k + 1}" for k in range(width)]
            columns += list(array.reshape(size, -1).T.astype(float))
    return Table(columns, header, arrays=groups)


def plain_array_name(name: str) -> str:
    return (
        "points"
        if name.casefold() in ("points", "xyz", "vertices", "coordinates", "coords", "cloud", "x")
        else name
    )
