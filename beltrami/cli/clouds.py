"""What the commands that read a cloud share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami.io import write
from beltrami.io.cloud import Cloud, cloud_in, naming, read_table


def load(
    path: Path,
    columns: str | None,
    decimal: str | None,
    values: str | None,
    formula: str | None,
    invalid: str,
) -> tuple[Cloud, Array | None]:
    """The cloud, and the function on it if one is given."""
    checks.at_most_one(**{"--values": values, "--function": formula})
    with naming(path):
        table = read_table(path, decimal, columns)
        spare = [] if values is None else table.find(values)
        cloud = cloud_in(table, path.suffix, columns, spare, invalid)
        if spare:
            known = table.numbers(spare, gaps=cloud.whole is not None)[cloud.rows]
            return cloud, known[:, 0] if len(spare) == 1 else known
    if formula is None:
        return cloud, None
    from beltrami._core.formulas.parsing import evaluate

    return cloud, evaluate(formula, cloud.points)


def save(
    path: Path,
    cloud: Cloud,
    results: Mapping[str, NDArray[Any]],
    overall: Mapping[str, NDArray[Any]] | None = None,
) -> None:
    """Write a row for each of the input's, with its columns. One that shares a result's name is renamed."""
    whole = cloud.whole or cloud
    given = {"normals": whole.normals, "colors": whole.colors, **whole.values}
    kept = {
        f"input_{name}" if name in results else name: np.asarray(column)
        for name, column in given.items()
        if column is not None
    }
    write.write_cloud(
        path, whole.points, kept | in_place(cloud, results), cloud.columns, overall, whole.faces
    )


def in_place(cloud: Cloud, results: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Give the results a row for each of the file's, which is empty where one was dropped."""
    if cloud.whole is None:
        return dict(results)
    spread = {}
    for name, array in results.items():
        gap = np.nan if array.dtype.kind in "biuf" else np.array("", object)
        spread[name] = np.full((len(cloud.whole), *array.shape[1:]), gap)
        spread[name][cloud.rows] = array
    return spread
