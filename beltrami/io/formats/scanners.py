"""What laser scanners write: LAS, LAZ, E57 and PTX."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from beltrami._core.errors import InputError, warn
from beltrami._core.machine import memory
from beltrami.io.formats.common import extra, from_fields, records
from beltrami.io.table import Table
from beltrami.io.text import check_count, lines_of, tabulate

_MODEL_TYPE = 1024  # the GeoTIFF key, whose value 2 means longitude and latitude
_FINER = 1000  # times the height's step. Only degrees are stored so much more finely than metres
_E57_VALUES = {"intensity": "intensity", "colorRed": "red", "colorGreen": "green", "colorBlue": "blue"}
_PTX_HEADER = 10  # lines: the grid's two sizes, the scanner's place and axes, and a 4 × 4 transform
_PTX_NAMES = ["x", "y", "z", "intensity", "red", "green", "blue"]


def read_las(path: Path) -> Table:
    """Read LAS or LAZ, with the scales and offsets applied."""
    with extra("laspy").open(path) as reader:
        header = reader.header
        if header.are_points_compressed:
            extra("lazrs")
            memory.require(10 * header.point_count * header.point_format.size, "unpacking it", "Split it")
        else:
            room = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
            check_count(header.point_count, min(header.point_count, max(room, 0)))
        data = reader.read()
    others = [name for name in data.point_format.dimension_names if name not in ("X", "Y", "Z")]  # unscaled
    table = from_fields({name: data[name] for name in [*"xyz", *others]})
    doubt = "x and y are in degrees, and distances would be wrong unless you project them"
    return replace(table, doubt=doubt) if _is_in_degrees(header, table) else table


def _is_in_degrees(header: Any, table: Table) -> bool:
    if np.abs(table.columns[0]).max() > 360 or np.abs(table.columns[1]).max() > 90:
        return False
    for record in [*header.vlrs, *(header.evlrs or [])]:
        # In well-known text, a projected system holds the geographic one that it is made from.
        system = re.search(r"(PROJ|GEOG)\w*\s*[\[(]|ELLIPSOIDAL", getattr(record, "string", "").upper())
        if system and system[1] != "PROJ":
            return True
        if any((key.id, key.value_offset) == (_MODEL_TYPE, 2) for key in getattr(record, "geo_keys", [])):
            return True
    return bool(header.scales[2] >= _FINER * max(header.scales[:2]) * (1 - 1e-9))


def read_e57(path: Path) -> Table:
    """Read every scan, each moved by its pose into the common frame."""
    library = extra("pye57")
    with path.open("rb") as file:
        head = file.read(24)
    if head.startswith(b"ASTM-E57") and records(head, "<u8", 1, 16)[0] > path.stat().st_size:
        raise InputError("it is truncated: it is shorter than its header says")
    with library.E57(str(path)) as file:
        promised = sum(file.get_header(number).point_count for number in range(file.scan_count))
        memory.require(200 * promised, "unpacking it", "Split it")
        scans = [_e57_scan(file, number) for number in range(file.scan_count)]
    names = dict.fromkeys(name for scan in scans for name in scan)
    filled = [{name: np.full(len(scan["x"]), np.nan) for name in names} | scan for scan in scans]
    table = from_fields({name: np.concatenate([scan[name] for scan in filled]) for name in names})
    if len(table) < promised:
        warn(f"{promised - len(table):,} of its {promised:,} points are marked as invalid, and are left out")
    return table


def _e57_scan(file: Any, number: int) -> dict[str, Any]:
    """Give one scan's valid points. pye57's own ``read_scan`` takes no normals and no colours beyond a byte."""
    library, header = extra("pye57"), file.get_header(number)
    system = "cartesian" if "cartesianX" in header.point_fields else "spherical"
    axes = [system + axis for axis in ("XYZ" if system == "cartesian" else ("Range", "Azimuth", "Elevation"))]
    normals = [name for name in ("nor:normalX", "nor:normalY", "nor:normalZ") if name in header.point_fields]
    wanted = {*axes, *normals, *_E57_VALUES, f"{system}InvalidState"}.intersection(header.point_fields)
    data = {name: np.zeros(header.point_count) for name in wanted}
    buffers = library.libe57.VectorSourceDestBuffer()
    for name, array in data.items():
        buffers.append(library.libe57.SourceDestBuffer(file.image_file, name, array, len(array), True, True))
    if header.point_count:
        reader = header.points.reader(buffers)
        check_count(header.point_count, reader.read())
        reader.close()

    def pose(part: str, names: str, default: list[float]) -> list[float]:
        is_given = header.node.isDefined(f"pose/{part}")
        return [header["pose"][part][name].value() for name in names] if is_given else default

    rotation = Rotation.from_quat(pose("rotation", "xyzw", [0, 0, 0, 1]))
    points = np.column_stack([data[axis] for axis in axes])
    if system == "spherical":
        points = library.utils.convert_spherical_to_cartesian(points)
    fields = dict(zip("xyz", (rotation.apply(points) + pose("translation", "xyz", [0, 0, 0])).T, strict=True))
    fields |= {ours: data[name] for name, ours in _E57_VALUES.items() if name in data}
    if normals:
        turned = rotation.apply(np.column_stack([data[name] for name in normals]))
        fields |= dict(zip(("nx", "ny", "nz"), turned.T, strict=True))
    is_valid = data.get(f"{system}InvalidState", np.zeros(len(points))) == 0
    return {name: field[is_valid] for name, field in fields.items()}


def read_ptx(path: Path) -> Table:
    """Read every scan, each moved into the common frame. A ray with no return, 0 0 0, is not finite."""
    lines = lines_of(path.read_bytes())
    scans = []
    places = []
    while lines:
        if len(lines) <= _PTX_HEADER:
            raise InputError(f"it is truncated in the header at line {lines[0].number}")
        size = int(lines[0].text) * int(lines[1].text)
        rows = lines[_PTX_HEADER : _PTX_HEADER + size]
        check_count(size, len(rows))
        transform = tabulate(lines[_PTX_HEADER - 4 : _PTX_HEADER], None).numbers(range(4))
        data = np.full((size, len(_PTX_NAMES)), np.nan)
        widths = np.array([len(row.text.split()) for row in rows])
        for width in set(widths.tolist()):  # some scanners give no colour to a ray with no return
            table = tabulate([row for row, own in zip(rows, widths, strict=True) if own == width], None)
            if not 3 <= width <= len(_PTX_NAMES):
                raise InputError(f"{table.where(0)} has {width} fields, and PTX has from 3 to 7")
            data[widths == width, :width] = table.numbers(range(width), gaps=True)
        data[~data[:, :3].any(axis=1), :3] = np.nan
        data[:, :3] = data[:, :3] @ transform[:3, :3] + transform[3, :3]
        scans.append(data)
        places += [row.number for row in rows]
        lines = lines[_PTX_HEADER + size :]
    columns = zip(_PTX_NAMES, np.vstack(scans).T, strict=True)
    fields = {name: column for name, column in columns if name in "xyz" or not np.isnan(column).all()}
    return replace(from_fields(fields), lines=np.array(places))
