"""An audit as one HTML page."""

import math
from pathlib import Path

from beltrami._core.saving import files
from beltrami.convergence.audit.result import Audit, AuditStatus
from beltrami.convergence.audit.tune import Tuning
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.inference.intervals import at_most
from beltrami.convergence.results.requirement import unanswered_in_words
from beltrami.plotting import cloud
from beltrami.plotting.text import legible
from beltrami.reporting.checks.pictures import Picture
from beltrami.reporting.rendering import environment


def outcome(audit: Audit, max_error: float | None) -> tuple[Verdict, str]:
    """Give an audit's verdict against its requirement or the largest error allowed, and its headline."""
    if audit.requirement is not None:
        return audit.verdict, audit.headline
    if max_error is not None and audit.unanswered:
        return Verdict.REFUTED, f"FAILED: {unanswered_in_words(audit.unanswered)}"
    if audit.status is AuditStatus.NO_ESTIMATE:
        return Verdict.INCONCLUSIVE, "NO RELIABLE ESTIMATE"
    error = f"the estimated error is {audit.estimated_error:.3g}"
    if max_error is None:
        return Verdict.CONFIRMED, f"ESTIMATED: {error}"
    verdict = at_most("", audit.estimated_error, max_error).verdict
    if verdict is Verdict.CONFIRMED:
        return verdict, f"PASSED: {error}, and {max_error:g} is allowed"
    return verdict, f"FAILED: {error}, and only {max_error:g} is allowed"


def write_audit_page(result: Audit | Tuning, path: Path, max_error: float | None = None) -> Path:
    """Write the page. That of a tuning has the curve, and the audit at the best width."""
    audit = result.audit if isinstance(result, Tuning) else result
    is_estimated = math.isfinite(audit.estimated_error)
    name, levels = ("estimated error", audit.errors) if is_estimated else ("thickness", audit.thickness)
    pictures = [
        Picture.of(
            cloud.coloured(audit.points, name, levels), f"The {name} at each point; grey where there is none."
        ),
        Picture.of(cloud.marked(audit.points, audit.marks), "What the survey found."),
    ]
    curve = result if isinstance(result, Tuning) and result.best is not None else audit.sweep
    pictures += [] if curve is None else [Picture.of_panel(curve.panel())]
    verdict, headline = outcome(audit, max_error)
    page = environment().get_template("audit.html")
    text = page.render(audit=audit, notes=result.notes, pictures=pictures, verdict=verdict, headline=headline)
    files.writable_folder(path.parent)
    files.write_atomically(path, legible(text))
    return path
