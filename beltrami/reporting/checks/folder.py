"""The folder of ``beltrami check``: what was measured, and all that is drawn from it."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from beltrami._core.saving import files
from beltrami.convergence.check.compare import Comparison
from beltrami.convergence.check.result import Check
from beltrami.plotting import figures
from beltrami.plotting.panel import Panel
from beltrami.reporting.checks.junit import write_junit
from beltrami.reporting.checks.page import write_drawn_page
from beltrami.reporting.checks.pictures import Pictures, curves

CHECK = "check.json"
COMPARISON = "comparison.json"
_DPI = 150  # sharp on a screen, and small enough to keep from every run


def own_folders(folder: Path, count: int) -> list[Path]:
    """Give the folder of each estimator. Several are numbered, since a name may be any text."""
    return [folder / str(number) for number in range(1, count + 1)] if count > 1 else [folder]


def save_check(check: Check, folder: Path) -> None:
    """Write check.json, and the counterexample of each broken law."""
    check.save(folder / CHECK)
    for law in check.laws:
        path = folder / f"counterexample-{law.name}.npz"
        if law.counterexample:
            np.savez(buffer := io.BytesIO(), **law.counterexample)
            files.write_atomically(path, buffer.getvalue())
        else:
            path.unlink(missing_ok=True)  # an earlier run's would mislead


def draw_folder(result: Check | Comparison, folder: Path) -> Path:
    """Write the XML, the plots and the pages, and give the path of the main page."""
    write_junit(result, folder / "junit.xml")  # first, since a gate reads it
    if isinstance(result, Check):
        return _draw_check(result, Pictures.of(result), folder)
    pictures = {name: Pictures.of(check) for name, check in result.checks.items()}
    if len(result.checks) > 1:
        for (name, check), own in zip(result.checks.items(), own_folders(folder, len(pictures)), strict=True):
            write_junit(check, own / "junit.xml")
            _draw_check(check, pictures[name], own)
    _plot(result.panels(), folder / "comparison.png")
    return _page(result, pictures, folder)


def _draw_check(check: Check, pictures: Pictures, folder: Path) -> Path:
    _plot(list(curves(check).values()), folder / "check.png")
    return _page(check, {check.estimator: pictures}, folder)


def _page(result: Check | Comparison, pictures: Mapping[str, Pictures], folder: Path) -> Path:
    return write_drawn_page(result, pictures, folder / "index.html")


def _plot(panels: Sequence[Panel], path: Path) -> None:
    if drawn := [panel for panel in panels if panel.series]:
        figures.save(figures.figure_of(drawn), path, dpi=_DPI)
    else:
        path.unlink(missing_ok=True)  # an earlier run's would mislead
