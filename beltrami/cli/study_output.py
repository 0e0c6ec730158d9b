"""What ``beltrami converge`` prints, and the files that it writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

from beltrami._core import checks
from beltrami._core.saving import files
from beltrami.cli import options, terminal
from beltrami.convergence.results import tables
from beltrami.convergence.results.abscissa import X_AXES
from beltrami.convergence.studies.bandwidth_result import BandwidthStudy
from beltrami.convergence.studies.result import Study
from beltrami.convergence.studies.spectral import SpectralStudy
from beltrami.convergence.studies.worst import WorstCase
from beltrami.convergence.theory.result import Theory
from beltrami.plotting.contents import SIZES, Slope
from beltrami.plotting.panel import plot

Result = Study | SpectralStudy | BandwidthStudy | WorstCase


@dataclass(frozen=True)
class Files:
    """The pictures and tables that were asked for. What is wrong with the request is refused before the work."""

    pictures: list[Path]
    saves: list[Path]
    x: str | None
    slopes: list[float] | None
    guide_style: str
    size: str | None
    booktabs: bool

    def __post_init__(self) -> None:
        checks.choice(self.x or "N", "x axis", X_AXES)
        checks.choice(self.size or "column", "figure size", SIZES)
        Slope.all_of(self.slopes or [], self.guide_style)
        options.prepare_pictures(self.pictures)
        for path in self.saves:
            tables.kind_of_file(path)
            files.writable_folder(path.parent)

    def write(self, result: tables.Tabular, prediction: Theory | None) -> None:
        """Write the result's files, with theory's curve in the pictures if there is one."""
        for path in self.saves:
            if self.x and isinstance(result, Study | WorstCase) and tables.kind_of_file(path) != ".json":
                result.table(self.x).save(path, booktabs=self.booktabs)
            else:
                result.save(path, self.booktabs)
        results = [result] if prediction is None else [result, prediction]
        guides = self.slopes or prediction is None
        for path in self.pictures:
            plot(results, path, x=self.x, guides=guides, guide_style=self.guide_style, size=self.size)


def as_json(result: Result, prediction: Theory | None) -> dict[str, Any]:
    """Give the result as one object. A spectrum's eigenvalues, or a worst case's errors, are at its top level."""
    data = result.to_dict()
    if isinstance(result, SpectralStudy):
        data = data.pop("eigenvalues") | data
    if isinstance(result, WorstCase):
        data = data.pop("study") | data | {"function": result.formulas[-1]}
    return data if prediction is None else data | {"theory": prediction.to_dict()}


def show(result: Result, prediction: Theory | None) -> None:
    """Print the result's tables."""
    if isinstance(result, BandwidthStudy):
        _bandwidths(result)
    elif isinstance(result, WorstCase):
        show(result.study, None)
        typer.echo(f"\nthe worst function at N = {result.sizes[-1]:,}:\n{result.formulas[-1]}")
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
    columns: dict[str, Any] = {heading: study.errors, "largest error": study.largest_errors} | study.details
    if prediction is not None:
        columns |= {"theory": prediction.errors, "its bias": prediction.bias, "its spread": prediction.spread}
        columns[f"best {prediction.width_name}"] = prediction.best_t
    if study.disagreeing:
        columns[tables.DISAGREE] = [size in study.disagreeing for size in study.sizes]
    _table({"N": study.sizes, **columns})
    theory = (
        "" if study.expected_slope is None else f"; theory's slope for large N is {study.expected_slope:.3f}"
    )
    typer.echo(f"\nslope {study.rate} (95% interval), {study.region}{theory}")
    for note in study.notes + (prediction.notes if prediction else []):
        typer.echo(f"note: {note}")


def _bandwidths(sweep: BandwidthStudy) -> None:
    typer.echo(f"{sweep.title}\n{sweep.error_name}, {sweep.region}")
    _table(sweep.table())
    _table({"N": sweep.sizes, "best width": sweep.best, "its error": sweep.best_errors})
    typer.echo(f"\nexponent of the best width {sweep.exponent} (95% interval)")
    for note in sweep.notes:
        typer.echo(f"note: {note}")


def _table(columns: dict[str, Any]) -> None:
    rows = [[_cell(cell) for cell in row] for row in zip(*columns.values(), strict=True)]
    typer.echo()
    terminal.print_table(tuple(columns), rows, justify="right")


def _cell(cell: Any) -> str:
    if isinstance(cell, bool | str):
        return "yes" if cell is True else cell or ""
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:.3e}"
