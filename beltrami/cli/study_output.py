"""What ``beltrami converge`` prints."""

from typing import Any

import typer

from beltrami.cli import terminal
from beltrami.convergence.studies.bandwidth_result import BandwidthStudy
from beltrami.convergence.studies.result import Study
from beltrami.convergence.studies.spectral import SpectralStudy
from beltrami.convergence.theory.result import Theory


def as_json(result: Study | SpectralStudy | BandwidthStudy, prediction: Theory | None) -> dict[str, Any]:
    """Give the result as one object. A spectrum's eigenvalues are at its top level."""
    data = result.to_dict()
    if isinstance(result, SpectralStudy):
        data = data.pop("eigenvalues") | data
    return data if prediction is None else data | {"theory": prediction.to_dict()}


def show(result: Study | SpectralStudy | BandwidthStudy, prediction: Theory | None) -> None:
    """Print the result's tables."""
    if isinstance(result, BandwidthStudy):
        _bandwidths(result)
    elif isinstance(result, Study):
        typer.echo(result.title)
        _errors(result, result.error_name, prediction)
    else:
        typer.echo(result.eigenvalues.title)
        for part in (result.eigenvalues, result.eigenspaces):
            _errors(part, f"{part.quantity}: {part.error_name}")
        last_size = {name: column[-len(result.by_mode) :] for name, column in result.table().items()}
        _table(last_size)


def _errors(study: Study, heading: str, prediction: Theory | None = None) -> None:
    columns = {heading: study.errors, "largest error": study.largest_errors} | study.details
    if prediction is not None:
        columns |= {"theory": prediction.errors, "its bias": prediction.bias, "its spread": prediction.spread}
        columns[f"best {prediction.width_name}"] = prediction.best_t
    _table({"N": study.sizes, **columns})
    theory = (
        "" if study.expected_slope is None else f"; theory's slope for large N is {study.expected_slope:.3f}"
    )
    typer.echo(f"\nslope {study.rate} (95% interval), {study.region}{theory}")
    for note in study.notes + (prediction.notes if prediction else []):
        typer.echo(f"note: {note}")


def _bandwidths(sweep: BandwidthStudy) -> None:
    typer.echo(f"{sweep.caption.title}\n{sweep.error_name}, {sweep.region}")
    _table(sweep.table())
    _table({"N": sweep.sizes, "best width": sweep.best, "its error": sweep.best_errors})
    typer.echo(f"\nexponent of the best width {sweep.exponent} (95% interval)")
    for note in sweep.notes:
        typer.echo(f"note: {note}")


def _table(columns: dict[str, Any]) -> None:
    rows = [
        [f"{cell:,}" if isinstance(cell, int) else f"{cell:.3e}" for cell in row]
        for row in zip(*columns.values(), strict=True)
    ]
    typer.echo()
    terminal.print_table(tuple(columns), rows, justify="right")
