"""OBJ, OFF and STL. In OBJ and OFF, trimesh loses vertices and normals, and misnumbers relative corners."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, warn
from beltrami.io.formats.common import records, with_faces
from beltrami.io.table import Table
from beltrami.io.text import Line, check_count, lines_of, tabulate

_POSITION = ["x", "y", "z"]
_NORMAL = ["nx", "ny", "nz"]
_COLOUR = ["red", "green", "blue"]
_OBJ_EXTRAS = {0: [], 1: ["w"], 3: _COLOUR, 4: [*_COLOUR, "alpha"]}
_OFF = re.compile(r"(ST)?(C)?(N)?(C)?(4)?(n)?OFF", re.IGNORECASE)
_STL_HEADER = 80  # bytes, before the number of triangles
_STL_TRIANGLE = 50


def read_obj(path: Path) -> Table:
    """Read every v line as a point, with the faces and the vertices' normals."""
    lines = _code(path)
    vertices: list[Line] = []
    normals: list[Line] = []
    polygons = []
    pairs = []  # a corner's vertex and its normal
    for line in lines:
        kind, *words = line.text.split()
        if kind.lower() in ("v", "vn"):
            (vertices if kind.lower() == "v" else normals).append(Line(line.number, " ".join(words)))
        elif kind.lower() == "f":
            if len(words) < 3 and line is lines[-1]:
                raise InputError(f"line {line.number} is half a face, so the file is truncated")
            corners = [word.split("/") for word in words]
            polygons.append([_obj_row(corner[0], len(vertices)) for corner in corners])
            with_normal = [(row, c[2]) for row, c in zip(polygons[-1], corners, strict=True) if any(c[2:])]
            pairs += [(row, _obj_row(word, len(normals))) for row, word in with_normal]
    widths = [len(line.text.split()) for line in vertices]
    if set(widths) in ({3, 6}, {3, 7}, {3, 4}):  # some objects have colours, and the others have none
        most = max(widths)
        vertices = [Line(n, row + " nan" * (most - w)) for (n, row), w in zip(vertices, widths, strict=True)]
    table = tabulate(vertices, None)
    table = _named(table, _OBJ_EXTRAS.get(len(table.columns) - 3, []))
    if normals and (own := _vertex_normals(tabulate(normals, None), pairs, len(table))) is not None:
        table = replace(table, columns=[*table.columns, *own.T], header=table.names + _NORMAL)
    return with_faces(table, polygons)


def _vertex_normals(listed: Table, pairs: list[tuple[int, int]], size: int) -> Array | None:
    """Give each vertex the normal that all its corners name. One that no corner names has NaN."""
    vertices, named = np.array(pairs, int).reshape(-1, 2).T
    is_whole = len(listed.columns) == 3 and all(map(listed.is_numeric, range(3)))
    if is_whole and len(listed) == size and (vertices == named).all():
        return np.column_stack(listed.columns)
    are_listed = np.isin(vertices, range(size)).all() and np.isin(named, range(len(listed))).all()
    if is_whole and pairs and are_listed:
        at_corners = np.column_stack(listed.columns)[named]
        normals = np.full((size, 3), np.nan)
        normals[vertices] = at_corners
        if np.array_equal(normals[vertices], at_corners):
            return normals
    warn("its vn lines do not give one normal to each vertex, so the normals are left out")
    return None


def _obj_row(word: str, before: int) -> int:
    """Give the row that an index means. Indices count from 1, or backwards from the latest."""
    number = int(word) if re.fullmatch(r"-?[0-9]{1,15}", word) else 0
    return before + number if number < 0 else number - 1


def read_off(path: Path) -> Table:
    """Read any dialect of text: the keyword tells of normals, colours, textures and other dimensions."""
    lines = _code(path)
    keyword = _OFF.match(lines[0].text) if lines else None
    letters = keyword[0][:-3] if keyword else ""
    counts = lines[0].text[len(keyword[0]) if keyword else 0 :].split() if lines else []
    start = 1
    while len(counts) < 2 + ("n" in letters) and start < len(lines):
        counts += lines[start].text.split()
        start += 1
    if len(counts) < 2 + ("n" in letters) or not all(count.isdigit() for count in counts):
        raise InputError("it does not begin with OFF and the numbers of vertices and faces, as text")
    dim = int(counts.pop(0)) if "n" in letters else 3
    size, faces = int(counts[0]), int(counts[1])
    body = lines[start:]
    check_count(size, len(body[:size]))
    if len(body) < size + faces:
        raise InputError(f"it is truncated: {size + faces - len(body):,} lines are missing")
    table = tabulate(body[:size], None)
    if "4" in letters:  # homogeneous coordinates
        weights = table.numbers([dim])[:, 0]
        columns = [column / weights for column in table.numbers(range(dim)).T] + table.columns[dim + 1 :]
        table = replace(table, columns=columns)
    spare = len(table.columns) - dim - 3 * ("N" in letters) - 2 * ("ST" in letters)
    colour = [*_COLOUR, "alpha"][:spare] if "C" in letters.upper() and spare > 2 else []
    normal = _NORMAL if "N" in letters else []
    # The standard puts normals first. MeshLab writes NCOFF, and puts colours first.
    is_meshlab = "NC" in letters and colour and not (table.numbers(range(dim, dim + 3)) % 1).any()
    names = colour + normal if is_meshlab else normal + colour
    table = _named(table, names, dim) if letters else replace(table, is_spatial=True)
    polygons = []
    for line in body[size : size + faces]:
        count, *corners = (int(word) if word.isdecimal() else -1 for word in line.text.split())
        if not 0 <= count <= len(corners):
            raise InputError(f"line {line.number} is no whole face")
        polygons.append(corners[:count])  # a colour may follow
    return with_faces(table, polygons)


def read_stl(path: Path) -> Table:
    """Read the triangles. Their equal corners become one point, in the order first met."""
    from trimesh.exchange.stl import load_stl

    content = path.read_bytes()
    if content.lstrip()[:5].lower() == b"solid" and b"\0" not in content[:500]:
        if b"endsolid" not in content[-500:].lower():
            raise InputError("it is truncated: it does not end with endsolid")
        content = b"\n".join(content.splitlines())
    else:
        count = int(records(content, "<u4", 1, _STL_HEADER)[0])
        triangles = records(content, f"V{_STL_TRIANGLE}", count, _STL_HEADER + 4)
        content = content[: _STL_HEADER + 4 + triangles.nbytes]
    loaded = load_stl(io.BytesIO(content))
    solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    corners = np.vstack([np.empty((0, 3)), *(solid["vertices"] for solid in solids)]) + 0.0
    _, firsts, places = np.unique(corners, axis=0, return_index=True, return_inverse=True)
    faces = np.argsort(np.argsort(firsts))[places].reshape(-1, 3)
    return Table(list(corners[np.sort(firsts)].T), _POSITION, faces=faces)


def _code(path: Path) -> list[Line]:
    """Give the lines without their comments. One that ends in a backslash goes on in the next."""
    lines: list[Line] = []
    for number, text in lines_of(path.read_bytes()):
        code = text.split("#")[0].strip()
        if lines and lines[-1].text.endswith(" \\"):
            lines[-1] = Line(lines[-1].number, lines[-1].text[:-1] + code)
        elif code:
            lines.append(Line(number, code))
    return lines


def _named(table: Table, extras: list[str], dim: int = 3) -> Table:
    """Name the coordinates, and the columns after them as far as their meaning is known."""
    if len(table.columns) < dim:
        raise InputError(f"{table.where(0)} has fewer than {dim} coordinates")
    names = (_POSITION[:dim] if dim <= 3 else [f"x{k + 1}" for k in range(dim)]) + extras
    if len(names) > len(table.columns):
        warn(f"its rows are too short to hold {', '.join(extras)}, so they are read as plain values")
        names = names[:dim]
    return replace(table, header=names + [""] * (len(table.columns) - len(names)))
