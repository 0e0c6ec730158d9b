"""A check or a validation, or several, as one HTML page."""

import math
from collections.abc import Mapping
from pathlib import Path

from beltrami._core.limit import Limit
from beltrami._core.saving import files
from beltrami.convergence.audit.result import Audit
from beltrami.convergence.audit.tune import Tuning
from beltrami.convergence.check.result import Check
from beltrami.convergence.results.gated import BASELINE
from beltrami.convergence.validation.result import Validation, facts_of
from beltrami.plotting.text import legible
from beltrami.reporting.audit_page import write_audit_page
from beltrami.reporting.checks.pictures import Picture, Pictures
from beltrami.reporting.checks.subject import STEMS, Single, Subject, named_results
from beltrami.reporting.rendering import environment


def write_page(result: Subject | Audit | Tuning, path: str | Path) -> Path:
    """Write the result of ``validate``, ``check``, ``compare``, ``audit`` or ``tune`` as one HTML page.

    The page holds its pictures, and needs no other file, no script and no network. This gives the file's path.
    """
    if isinstance(result, Audit | Tuning):
        return write_audit_page(result, Path(path))
    pictures = {name: Pictures.of(each) for name, each in named_results(result).items()}
    return write_drawn_page(result, pictures, Path(path))


def write_drawn_page(result: Subject, pictures: Mapping[str, Pictures], path: Path) -> Path:
    """Write the page from pictures that are drawn already, by the names of their estimators."""
    templates = environment()
    templates.filters.update(figure=_figure)
    templates.globals.update(settings_of=_settings, facts_of=facts_of, baseline_key=BASELINE)
    panels = [] if isinstance(result, Check | Validation) else result.panels()
    plots = [Picture.of_panel(panel) for panel in panels if panel.series]
    template = templates.get_template(f"{STEMS[type(result)]}.html")
    page = template.render(result=result, pictures=pictures, plots=plots)
    files.writable_folder(path.parent)
    files.write_atomically(path, legible(page))
    return path


def _figure(number: float) -> str:
    return f"{number:.2g}" if math.isfinite(number) else "not measured"


def _settings(result: Single) -> dict[str, str]:
    """Give all that was asked, in words."""
    asked: dict[str, object] = {"quantity": result.quantity}
    if isinstance(result, Check):
        asked |= {"require": result.require, "sizes": result.sizes, "seed": result.seed}
        asked |= {"expected": result.expected} if result.expected != Limit() else {}
        asked |= {"tolerance": result.tolerance}
    else:
        asked |= {
            name: getattr(result, name) for name in ("requirement", "where", "edge_width", "poses", "seed")
        }
    asked |= result.settings
    return {name: _in_words(setting) for name, setting in asked.items()}


def _in_words(setting: object) -> str:
    if isinstance(setting, Mapping):
        setting = [name if value is None else f"{name}={value}" for name, value in setting.items()]
    if isinstance(setting, list | tuple):
        return ", ".join(map(str, setting)) or "none"
    return "default" if setting is None else str(setting)
