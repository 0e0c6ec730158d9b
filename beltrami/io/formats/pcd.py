"""The Point Cloud Library's PCD, from version .5 on. pypcd4 reads only version .7."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from beltrami._core.errors import InputError
from beltrami._core.machine import memory
from beltrami.io.formats.common import extra, from_fields, records
from beltrami.io.table import Table
from beltrami.io.text import Line, check_count, lines_of, named_columns

_MOST_PACKED = 100  # points in a byte, which is more than LZF can pack
_SHIFTS = {"r": 16, "g": 8, "b": 0, "alpha": 24}  # of the channels of a packed colour, in bits


def read_pcd(path: Path) -> Table:
    """Read every field but the padding, and unpack the colours."""
    content = path.read_bytes()
    data = re.search(rb"[\r\n]DATA[ \t]+(ascii|binary_compressed|binary)(?:[ \t]*(?:\r?\n|\r))?", content)
    if not data:
        raise InputError("it has no whole PCD header, which ends in DATA ascii, binary or binary_compressed")
    head = {key: rest for key, *rest in (line.text.split() for line in lines_of(content[: data.start()]))}
    size = int(head["POINTS"][0]) if "POINTS" in head else int(head["WIDTH"][0]) * int(head["HEIGHT"][0])
    if size > _MOST_PACKED * len(content):
        raise InputError(f"it is truncated: its header promises {size:,} points in {len(content):,} bytes")
    names = head.get("FIELDS") or head["COLUMNS"]
    counts = map(int, head.get("COUNT", [1] * len(names)))
    layout = zip(names, head["TYPE"], head["SIZE"], counts, strict=True)
    parts = [
        (f"_{place}" if name == "_" else name, f"<{letter.lower()}{width}", (count,))  # _ is padding
        for place, (name, letter, width, count) in enumerate(layout)
        if count
    ]
    kind = np.dtype(parts)
    if data[1] == b"ascii":
        rows = lines_of(content[data.end() :], first=len((content[: data.end()] + b".").splitlines()))
        check_count(size, len(rows))
        fields = _from_text(rows, {name: count for name, _, (count,) in parts}, names)
    elif data[1] == b"binary_compressed":
        fields = _decompressed(content, kind, size, data.end())
    else:
        fields = {name: records(content, kind, size, data.end())[name] for name, *_ in parts}
    fields = {name: field for name, field in fields.items() if name in names}
    for name in fields.keys() & {"rgb", "rgba"}:
        bits = np.ascontiguousarray(fields.pop(name)).view("<u4")
        fields |= {channel: bits >> _SHIFTS[channel] & 255 for channel in list(_SHIFTS)[: len(name)]}
    return from_fields(fields)


def _from_text(rows: list[Line], counts: dict[str, int], names: list[str]) -> dict[str, Any]:
    """Give each field with all the digits that were written, whatever size the header gives it."""
    if rows and len(rows[0].text.split()) < sum(counts.values()):  # PCL writes no padding as text
        counts = {name: count for name, count in counts.items() if name in names}
    columns = named_columns(rows, [f"{name} {k}" for name, count in counts.items() for k in range(count)])
    fields = {name: np.column_stack([columns[f"{name} {k}"] for k in range(n)]) for name, n in counts.items()}
    for name in fields.keys() & {"rgb", "rgba"}:  # written as an integer, or as the float with the same bits
        packed = np.nan_to_num(fields[name])
        is_whole = (packed == np.round(packed)).all() and np.abs(packed).max() < 2**32
        fields[name] = packed.astype(np.int64).astype("<u4") if is_whole else packed.astype("<f4")
    return fields


def _decompressed(content: bytes, kind: np.dtype[Any], size: int, start: int) -> dict[str, Any]:
    """Give the fields, which lie one after another and are compressed by LZF."""
    packed, unpacked = map(int, records(content, "<u4", 2, start))
    memory.require(4 * unpacked, "unpacking it", "Split it")
    plain = extra("lzf").decompress(records(content, "u1", packed, start + 8).tobytes(), unpacked)
    if plain is None or len(plain) != size * kind.itemsize:
        raise InputError(f"its compressed data do not hold the {size:,} points that its header promises")
    return {
        name: records(plain, part, size, size * at) for name, (part, at, *_) in (kind.fields or {}).items()
    }
