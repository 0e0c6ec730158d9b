"""A check or a comparison as one HTML page."""

import math
from collections.abc import Mapping
from pathlib import Path

from beltrami._core.limit import Limit
from beltrami._core.saving import files
from beltrami.convergence.audit.result import Audit
from beltrami.convergence.audit.tune import Tuning
from beltrami.convergence.check.compare import Comparison
from beltrami.convergence.check.result import Check
from beltrami.plotting.text import legible
from beltrami.reporting.audit_page import write_audit_page
from beltrami.reporting.checks.pictures import Picture, Pictures
from beltrami.reporting.checks.subject import BASELINE, named_checks
from beltrami.reporting.rendering import environment


def write_page(result: Check | Comparison | Audit | Tuning, path: str | Path) -> Path:
    """Write a check, a comparison, an audit or a tuning as one HTML page, and give the file's path.

    The page holds its pictures, and needs no other file, no script and no network.
    """
    if isinstance(result, Audit | Tuning):
        return write_audit_page(result, Path(path))
    pictures = {name: Pictures.of(check) for name, check in named_checks(result).items()}
    return write_drawn_page(result, pictures, Path(path))


def write_drawn_page(result: Check | Comparison, pictures: Mapping[str, Pictures], path: Path) -> Path:
    """Write the page from pictures that are drawn already, by the names of their checks."""
    templates = environment()
    templates.filters.update(figure=_figure)
    templates.globals.update(settings_of=_settings, baseline_key=BASELINE)
    if isinstance(result, Comparison):
        plots = [Picture.of_panel(panel) for panel in result.panels() if panel.series]
        page = templates.get_template("comparison.html").render(result=result, pictures=pictures, plots=plots)
    else:
        page = templates.get_template("check.html").render(result=result, pictures=pictures[result.estimator])
    files.writable_folder(path.parent)
    files.write_atomically(path, legible(page))
    return path


def _figure(number: float) -> str:
    return f"{number:.2g}" if math.isfinite(number) else "not measured"


def _settings(check: Check) -> dict[str, str]:
    """Give all that the check was asked, in words."""
    asked = {"quantity": check.quantity, "require": check.require, "sizes": check.sizes, "seed": check.seed}
    asked |= {"expected": check.expected} if check.expected != Limit() else {}
    asked |= {"tolerance": check.tolerance, **check.settings}
    return {name: _in_words(setting) for name, setting in asked.items()}


def _in_words(setting: object) -> str:
    if isinstance(setting, Mapping):
        setting = [name if value is None else f"{name}={value}" for name, value in setting.items()]
    if isinstance(setting, list | tuple):
        return ", ".join(map(str, setting)) or "none"
    return "default" if setting is None else str(setting)
