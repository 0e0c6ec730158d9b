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
    path: Path, columns: str | None, decimal: str | None, values: str | None, formula: str | None
) -> tuple[Cloud, Array | None]:
    """The cloud, and the function on it if one is given."""
    checks.at_most_one(**{"--values": values, "--function": formula})
    with naming(path):
        table = read_table(path, decimal)
        spare = [] if values is None else table.find(values)
        cloud = cloud_in(table, path.suffix, columns, spare)
        if spare:
            known = table.numbers(spare)
            return cloud, known[:, 0] if len(spare) == 1 else known
    if formula is None:
        return cloud, None
    from beltrami.manifolds.formula import evaluate

    return cloud, evaluate(formula, cloud.points)


def save(
    path: Path,
    cloud: Cloud,
    results: Mapping[str, NDArray[Any]],
    overall: Mapping[str, NDArray[Any]] | None = None,
) -> None:
    """The input's columns go along. One that shares a result's name is renamed."""
    given = {"normals": cloud.normals, "colors": cloud.colors, **cloud.values}
    kept = {
        f"input_{name}" if name in results else name: np.asarray(c)
        for name, c in given.items()
        if c is not None
    }
    write.write_cloud(path, cloud.points, kept | dict(results), cloud.columns, overall)
