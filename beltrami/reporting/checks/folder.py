"""The folder of ``beltrami check`` and ``beltrami validate``: what was measured, and all that is drawn from it."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from beltrami._core.saving import files
from beltrami.convergence.check.result import Check
from beltrami.convergence.validation.result import Validation
from beltrami.convergence.validation.several import Validations
from beltrami.plotting import figures
from beltrami.plotting.panel import Panel
from beltrami.reporting.checks.junit import write_junit
from beltrami.reporting.checks.page import write_drawn_page
from beltrami.reporting.checks.pictures import Pictures, curves
from beltrami.reporting.checks.subject import STEMS, Single, Subject, file_name, named_results


def own_folders(folder: Path, count: int) -> list[Path]:
    """Give the folder of each estimator. Several are numbered, since a name may be any text."""
    return [folder / str(number) for number in range(1, count + 1)] if count > 1 else [folder]


def save_result(result: Subject, folder: Path) -> None:
    """Write the JSON, and of a check also the counterexample of each broken law."""
    result.save(folder / file_name(type(result)))
    for law in result.laws if isinstance(result, Check) else []:
        path = folder / f"counterexample-{law.name}.npz"
        if law.counterexample:
            np.savez(buffer := io.BytesIO(), **law.counterexample)
            files.write_atomically(path, buffer.getvalue())
        else:
            path.unlink(missing_ok=True)  # an earlier run's would mislead


def draw_folder(subject: Subject, folder: Path) -> Path:
    """Write the XML, the plots and the pages, and give the path of the main page."""
    write_junit(subject, folder / "junit.xml")  # first, since a gate reads it
    results = named_results(subject)
    pictures = {name: Pictures.of(result) for name, result in results.items()}
    if len(results) > 1:
        for (name, result), own in zip(results.items(), own_folders(folder, len(results)), strict=True):
            write_junit(result, own / "junit.xml")
            _draw(result, {result.estimator: pictures[name]}, own)
    return _draw(subject, pictures, folder)


def _draw(subject: Subject, pictures: Mapping[str, Pictures], folder: Path) -> Path:
    stem = STEMS[type(subject)]
    panels = _panels(subject) if isinstance(subject, Check | Validation) else subject.panels()
    if drawn := [panel for panel in panels if panel.series]:
        figures.saved_figure_of(drawn, folder / f"{stem}.png")
    else:
        (folder / f"{stem}.png").unlink(missing_ok=True)  # an earlier run's would mislead
    if isinstance(subject, Validation | Validations):
        subject.table().save(folder / f"{stem}.csv")
    return write_drawn_page(subject, pictures, folder / "index.html")


def _panels(result: Single) -> list[Panel]:
    return list(curves(result).values()) if isinstance(result, Check) else [result.panel()]
