"""The Point Cloud Library's PCD, from version .5 on."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from beltrami._core.errors import InputError
from beltrami._core.machine import memory
from beltrami.io.formats.binary import extra, from_fields, records
from beltrami.io.table import Table
from beltrami.io.text import Line, check_count, lines_of, tabulate

_MOST_PACKED = 100  # points in a byte, which is more than LZF can pack
_PADDING = "_"
_PACKED = ("rgb", "rgba")
_SHIFTS = {"r": 16, "g": 8, "b": 0, "alpha": 24}


def read_pcd(path: Path) -> Table:
    """Read every field but the padding, and unpack the colours."""
    content = path.read_bytes()
    data = re.search(rb"[\r\n]DATA[ \t]+(\w+)[ \t]*(?:\r?\n|\r)", content)
    if not data:
        raise InputError("it has no whole PCD header, which ends in a line of DATA")
    head = {key: rest for key, *rest in (line.text.split() for line in lines_of(content[: data.start()]))}
    size = int(head["POINTS"][0]) if "POINTS" in head else int(head["WIDTH"][0]) * int(head["HEIGHT"][0])
    if size > _MOST_PACKED * len(content):
        raise InputError(f"it is truncated: its header promises {size:,} points in {len(content):,} bytes")
    names = head.get("FIELDS") or head["COLUMNS"]
    ones = [1] * len(names)
    layout = zip(names, head["TYPE"], head["SIZE"], map(int, head.get("COUNT", ones)), strict=True)
    parts = [
        (f"{name}{place}" if name == _PADDING else name, f"<{kind.lower()}{size}", (count,))
        for place, (name, kind, size, count) in enumerate(layout)
        if count
    ]
    kind = np.dtype(parts)
    lines = None
    if data[1] == b"ascii":
        above = len(content[: data.end()].splitlines())
        rows = [Line(number + above, text) for number, text in lines_of(content[data.end() :])]
        check_count(size, len(rows))
        fields = _from_text(tabulate(rows, None, decimal="."), kind)
        lines = np.array([row.number for row in rows])
    elif data[1] == b"binary_compressed":
        fields = _decompressed(content, kind, size, data.end())
    else:
        whole = records(content, kind, size, data.end())
        fields = {name: whole[name] for name, *_ in parts}
    fields = {name: field for name, field in fields.items() if name in names}
    for name in (name for name in _PACKED if name in fields):
        bits = np.ascontiguousarray(fields.pop(name)).view("<u4")
        fields |= {channel: bits >> _SHIFTS[channel] & 255 for channel in list(_SHIFTS)[: len(name)]}
    return replace(from_fields(fields), lines=lines)


def _from_text(table: Table, kind: np.dtype[Any]) -> dict[str, Any]:
    """Keep all the digits that were written, whatever size the header gives. Packed colours need their type."""
    widths = {name: kind[name].shape[0] for name in kind.names or ()}
    if len(table.columns) != sum(widths.values()):  # PCL writes no padding as text
        widths = {name: width for name, width in widths.items() if not re.fullmatch(rf"{_PADDING}\d+", name)}
    if len(table.columns) != sum(widths.values()):
        raise InputError(
            f"its header names {sum(widths.values())} columns but its rows have {len(table.columns)}"
        )
    numbers = table.numbers(range(len(table.columns)), gaps=True, infinite=True)
    fields = dict(zip(widths, np.split(numbers, np.cumsum([*widths.values()])[:-1], axis=1), strict=True))
    for name in (name for name in _PACKED if name in fields):
        packed = np.nan_to_num(fields[name])
        is_whole = (packed == np.round(packed)).all() and np.abs(packed).max() < 2**32
        fields[name] = packed.astype(np.int64).astype("<u4") if is_whole else packed.astype("<f4")
    return fields


def _decompressed(content: bytes, kind: np.dtype[Any], size: int, start: int) -> dict[str, Any]:
    """The data are compressed by LZF, one field after another."""
    packed, unpacked = map(int, records(content, "<u4", 2, start))
    memory.require(4 * unpacked, "unpacking it", "Split it")
    plain = extra("lzf").decompress(records(content, "u1", packed, start + 8).tobytes(), unpacked)
    if plain is None or len(plain) != size * kind.itemsize:
        raise InputError(f"its compressed data do not hold the {size:,} points that its header promises")
    return {
        name: records(plain, part, size, size * at) for name, (part, at, *_) in (kind.fields or {}).items()
    }
