"""``beltrami fit``."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from beltrami._core.errors import InputError
from beltrami.cli import flags, terminal


def fit(
    table: Annotated[Path, typer.Argument(help="A table whose empty cells mark the unlabelled rows.")],
    target: Annotated[
        str | None, Option(help="The columns to learn. By default those with empty cells, or else the last.")
    ] = None,
    classify: Annotated[bool, Option("--classify", help="Read numbers as classes. Text always is.")] = False,
    epsilon: Annotated[float | None, Option(help="The mean loss allowed.")] = None,
    lipschitz: Annotated[float | None, Option(help="Or the largest slope allowed.")] = None,
    loss: Annotated[str | None, Option(help="squared, absolute or, for classes, logistic.")] = None,
    model: Annotated[
        str | None, Option(help="polynomial, radial or network; by default one value a row.")
    ] = None,
    neighbors: flags.Neighbors = None,
    radius: flags.Radius = None,
    out: flags.Out = None,
    columns: flags.Columns = None,
    decimal: flags.Decimal = None,
    seed: flags.Seed = 0,
    as_json: flags.AsJson = False,
    invalid: flags.Invalid = "refuse",
) -> None:
    """Fill in a table's missing labels with the least steep function that fits the others."""
    import numpy as np

    from beltrami.cli import clouds, options
    from beltrami.io import write
    from beltrami.io.cloud import naming, read_table
    from beltrami.io.labels import columns_to_learn, labels_in
    from beltrami.lipschitz.classifier import LipschitzClassifier
    from beltrami.lipschitz.regressor import LipschitzRegressor

    with naming(table):
        read = read_table(table, decimal, columns)
        wanted = read.find(target) if target else columns_to_learn(read)
        cloud = clouds.Input.of(read, columns, wanted, invalid)
        labels, are_classes = labels_in(read, wanted, classify)
    labels = labels[cloud.rows]
    names = [read.names[column] for column in wanted]
    if both := set(names) & set(cloud.columns):
        raise InputError(f"{both.pop()} cannot be both a coordinate and the target")
    out = out or Path(f"{table.stem}-fit.csv")
    write.prepare(out, table, cloud.points.shape[1])
    settings: dict[str, Any] = {"lipschitz": lipschitz, "model": model, "random_state": seed}
    settings |= {
        "neighbors": None if neighbors is None else options.schedule(neighbors, "neighbors"),
        "radius": None if radius is None else options.schedule(radius, "radius"),
    }
    settings |= {"loss": loss} if loss else {}
    fitted: Any
    with terminal.stages() as progress:
        progress(f"fitting {len(cloud):,} rows")
        if are_classes:
            fitted = LipschitzClassifier(epsilon, unlabelled=None, **settings).fit(
                cloud.points, labels.ravel()
            )
            answers = fitted.transduction_[:, None]
        else:
            fitted = LipschitzRegressor(epsilon, **settings).fit(cloud.points, labels)
            answers = fitted.values_
    results = {f"fitted_{name}": column for name, column in zip(names, answers.T, strict=True)}
    clouds.save(out, cloud, results)
    labelled = int(np.count_nonzero(~read.gaps(wanted[0])[cloud.rows]))
    figures = {name: float(getattr(fitted, f"{name}_")) for name in ("loss", "lipschitz", "lower_bound")}
    if as_json:
        summary = {"points": len(cloud), "labelled": labelled, "columns": cloud.columns, "target": names}
        return terminal.print_json(summary | figures | {"status": str(fitted.status_), "out": str(out)})
    return typer.echo(
        f"{cloud}\n{labelled:,} rows have a label in {', '.join(names)}; the loss on them is {figures['loss']:.4g}\n"
        f"Lipschitz constant on the graph {figures['lipschitz']:.6g}, and none can be below "
        f"{figures['lower_bound']:.6g} ({fitted.status_})\nWrote {out}"
    )
