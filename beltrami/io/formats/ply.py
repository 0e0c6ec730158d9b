"""PLY. The libraries at hand are under the GPL, or refuse valid files for what follows the vertices."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from beltrami._core.errors import InputError, warn
from beltrami.io.formats.common import from_fields, records, unstrip, with_faces
from beltrami.io.table import Table
from beltrami.io.text import Line, lines_of, named_columns

_TYPES = {"char": "i1", "uchar": "u1", "int": "i4", "uint": "u4", "float": "f4"}  # NumPy knows the others
_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


class _Element(NamedTuple):
    name: str
    size: int
    types: dict[str, list[str]]  # of each property. A list has two: of its length and of its items


def read_ply(path: Path) -> Table:
    """Read the vertices, and the faces or triangle strips."""
    content = path.read_bytes()
    end = re.search(rb"[\r\n]end_header[ \t]*(?:\r?\n|\r)", content)
    if not end:
        raise InputError("it has no whole PLY header, which ends in a line of end_header")
    start = end.end()
    head = content[:start].splitlines()
    order, elements = _header(head)
    rows = [] if order else lines_of(content[start:], first=len(head) + 1)
    if not order and (missing := sum(element.size for element in elements) - len(rows)) > 0:
        raise InputError(f"it is truncated: {missing:,} lines are missing")
    found = {}
    for element in elements:
        if order:
            found[element.name], start = _from_bytes(element, order, content, start)
        elif element.name in ("vertex", "face", "tristrips"):
            found[element.name] = _from_text(element, rows[: element.size])
        rows = rows[element.size :]
    vertices = found["vertex"]
    for name, values in list(vertices.items()):
        if isinstance(values, list) and len({np.size(value) for value in values}) > 1:
            warn(f"the vertices' lists of {name} differ in length, so they are left out")
            del vertices[name]
    polygons = _corners(found, "face")
    for strips in _corners(found, "tristrips"):
        parts = np.split([-1, *strips], np.flatnonzero(np.less([-1, *strips], 0)))  # -1 starts a new strip
        polygons = [*polygons, *(triangle for part in parts for triangle in unstrip(part[1:]))]
    return with_faces(from_fields(vertices), polygons)


def _corners(found: dict[str, dict[str, Any]], element: str) -> Any:
    """Give an element's lists of vertices."""
    lists = [values for name, values in found.get(element, {}).items() if name.startswith("vertex_ind")]
    if element in found and not lists:
        warn(f"its element {element} has no list vertex_indices, so it is left out")
    return lists[0] if lists else []


def _header(head: list[bytes]) -> tuple[str, list[_Element]]:
    """Give the byte order, which is empty for text, and the elements that hold anything."""
    order = ""
    elements: list[_Element] = []
    for line in head:
        match line.decode("latin-1").split():
            case ["format", name, *_]:
                order = _ORDERS[name]
            case ["element", name, size] if size.isdigit():
                elements.append(_Element(name, int(size), {}))
            case ["property", *types, name]:
                elements[-1].types[name] = [_TYPES.get(kind, kind) for kind in types if kind != "list"]
    if not any(element.name == "vertex" and element.size for element in elements):
        raise InputError("it holds no points")
    return order, [element for element in elements if element.types and element.size]


def _from_text(element: _Element, rows: list[Line]) -> dict[str, Any]:
    """Give each property's values, with all the digits that were written."""
    if all(len(types) == 1 for types in element.types.values()):
        return named_columns(rows, list(element.types))
    found: dict[str, list[Any]] = {name: [] for name in element.types}
    for line in rows:
        numbers = map(float, line.text.split())
        try:
            for name, types in element.types.items():
                first = next(numbers)
                found[name].append(first if len(types) == 1 else [next(numbers) for _ in range(int(first))])
        except (ValueError, StopIteration):
            raise InputError(f"line {line.number} lacks numbers that a {element.name} should have") from None
    return found


def _from_bytes(element: _Element, order: str, content: bytes, start: int) -> tuple[dict[str, Any], int]:
    """Give each property's values, and where the element ends. Lists of one length are read at once."""
    kind = _layout(element, order, content, start)
    lengths = [f"{name} length" for name, types in element.types.items() if len(types) > 1]
    if not lengths or start + element.size * kind.itemsize <= len(content):
        data = records(content, kind, element.size, start)
        if all((data[name] == data[name][0]).all() for name in lengths):
            return {name: data[name] for name in element.types}, start + data.nbytes
    rows = []
    for _ in range(element.size):
        rows.append(records(content, _layout(element, order, content, start), 1, start)[0])
        start += rows[-1].nbytes
    return {name: [row[name] for row in rows] for name in element.types}, start


def _layout(element: _Element, order: str, content: bytes, start: int) -> np.dtype[Any]:
    """Give the type of the record that starts here."""
    parts: list[Any] = []
    for name, types in element.types.items():
        first, *items = (np.dtype(order + np.dtype(kind).char) for kind in types)
        if items:
            length = int(records(content, first, 1, start + np.dtype(parts).itemsize)[0])
            parts += [(f"{name} length", first), (name, items[0], (length,))]
        else:
            parts.append((name, first))
    return np.dtype(parts)
