"""What the commands that read a cloud share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.saving import files
from beltrami.io import write
from beltrami.io.cloud import Cloud, cloud_in, naming, read_table
from beltrami.io.roles import Roles, roles
from beltrami.io.table import Table

_RESERVED = ("points", "faces", "file", "allow_pickle")  # names that an NPZ cannot give to a column


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Input(Cloud):
    """A command's cloud, with the table that it came from and that the output copies."""

    table: Table
    roles: Roles

    @classmethod
    def of(cls, table: Table, columns: str | None, spare: list[int], invalid: str) -> "Input":
        """Make the cloud. The ``spare`` columns are values, whatever they look like."""
        found = roles(table, columns, spare)
        return cls(**vars(cloud_in(table, found, invalid)), table=table, roles=found)

    def faces_for(self, dim: int | None) -> Indices | None:
        """Give the file's faces, unless the cloud is not taken for a surface in R³."""
        return self.faces if self.points.shape[1] == 3 and dim in (None, 2) else None


def load(
    path: Path,
    columns: str | None,
    decimal: str | None,
    values: str | None,
    formula: str | None,
    invalid: str,
) -> tuple[Input, Array | None]:
    """Read the cloud, and the function on it if one is given."""
    checks.at_most_one(**{"--values": values, "--function": formula})
    with naming(path):
        table = read_table(path, decimal, columns)
        spare = [] if values is None else table.find(values)
        cloud = Input.of(table, columns, spare, invalid)
        if spare:
            known = table.numbers(spare, gaps=cloud.whole is not None)[cloud.rows]
            return cloud, known[:, 0] if len(spare) == 1 else known
    if formula is None:
        return cloud, None
    from beltrami._core.formulas.parsing import evaluate

    return cloud, evaluate(formula, cloud.points)


def save(
    path: Path,
    cloud: Input,
    results: Mapping[str, NDArray[Any]],
    overall: Mapping[str, NDArray[Any]] | None = None,
) -> None:
    """Write the input's rows and columns, with the results after them."""
    results = _in_place(cloud, results)
    added = write.flattened(results)
    table, suffix = cloud.table, path.suffix.lower()
    if table.as_written and suffix in write.SEPARATORS:
        header = [*_header(cloud, added), *added]
        content = write.table_bytes(suffix, header, [*table.as_written(), *added.values()], table.decimal)
        write.warn_of_loss(path, list(overall or {}))
        files.write_atomically(path, content)
        return
    whole = cloud.whole or cloud
    vectors = {"normals": whole.normals, "colors": whole.colors}
    given = [(name, array) for name, array in vectors.items() if array is not None]
    taken = {*results, *added, *(overall or {}), *(_RESERVED if suffix == ".npz" else ())}
    copied = dict(zip(_apart([name for name, _ in given], taken), (array for _, array in given), strict=True))
    values = whole.values | _identifiers(table, whole.values)
    copied |= dict(zip(_apart(list(values), {*taken, *copied}), values.values(), strict=True))
    write.write_cloud(path, whole.points, copied | results, cloud.columns, overall, whole.faces)


def _header(cloud: Input, results: Collection[str]) -> list[str]:
    """Give the input's own names, or make some so that the output can be read again."""
    table, found = cloud.table, cloud.roles
    names = list(table.header or [])
    if not table.has_names:
        made = dict(zip(found.coordinates, write.axis_names(len(found.coordinates)), strict=True))
        made |= {column: f"normals_{k}" for k, column in enumerate(found.normals, start=1)}
        made |= {column: f"colors_{k}" for k, column in enumerate(found.colors, start=1)}
        names = [made.get(column, f"column_{name}") for column, name in enumerate(table.names)]
    old_normals = [names[column] for column in found.normals if "normals_1" in results]
    return _apart(names, {*results, *old_normals})


def _apart(names: list[str], taken: Collection[str]) -> list[str]:
    """Put input_ before each name that is taken, as often as it takes to make a new one."""

    def renamed(name: str) -> str:
        while name in taken or name in names:
            name = f"input_{name}"
        return name

    return [renamed(name) if name in taken else name for name in names]


def _identifiers(table: Table, names: Collection[str]) -> dict[str, NDArray[Any]]:
    """Give as text those of the named columns whose digits no number would bring back, as with 007."""
    if not (table.as_written and names):
        return {}
    found = {}
    for name, values, written in zip(table.names, table.columns, table.as_written(), strict=True):
        cells = [cell.strip() for cell in written[: len(table)]]
        if name in names and values.dtype != object and "".join(cells).isdecimal():
            pairs = zip(cells, values.tolist(), strict=True)
            if any(cell and (np.isinf(float(value)) or cell != str(int(value))) for cell, value in pairs):
                found[name] = np.array(cells, object)
    return found


def _in_place(cloud: Cloud, results: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Give the results a row for each of the file's, which is empty where one was dropped."""
    if cloud.whole is None:
        return dict(results)
    spread = {}
    for name, array in results.items():
        gap = np.nan if array.dtype.kind in "biuf" else np.array("", object)
        spread[name] = np.full((len(cloud.whole), *array.shape[1:]), gap)
        spread[name][cloud.rows] = array
    return spread
