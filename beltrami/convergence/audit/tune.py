"""Which setting of an estimator has the least error on a user's own cloud."""

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core.arrays import Array, Mask, Seed
from beltrami._core.errors import InputError, warn
from beltrami._core.saving.records import Record
from beltrami.convergence.audit.audit import audited, without_estimate
from beltrami.convergence.audit.preparation import Progress, Scan, served
from beltrami.convergence.audit.result import Audit, AuditStatus
from beltrami.convergence.audit.tally import Tally
from beltrami.convergence.audit.yardstick import Measured, NoEstimate, Yardstick
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.failures import Failure, Trouble
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.results.requirement import Amount, Requirement, Statistic, percentage
from beltrami.plotting.panel import Drawable, Panel, Series
from beltrami.plotting.table import Table

# Of the points, beyond the fewest at any setting. Skipping the hard ones must not win.
_MOST_UNANSWERED = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Record, Drawable):
    """The result of ``tune``. Arrays have an entry for each of the ``widths``."""

    widths: list[Any]
    errors: Array  # as an audit estimates them; NaN where the estimator failed
    median_errors: Array  # at the typical point
    unanswered: Array  # the share of the judged points at which the estimator has no answer
    resolved: Mask  # false where the error is below what the twin can tell, and so is overstated
    best: Any  # the one of the widths with the least error; None where there is no reliable estimate
    best_error: float
    status: AuditStatus
    notes: list[str]
    audit: Audit = field(metadata={"plain": False})  # at the best width
    shares: Array | None = None  # of the judged points that are within a requirement's tolerance
    verdicts: list[Verdict] = field(default_factory=list)  # on the requirement, if there is one

    def panel(self) -> Panel:
        """Give the error against the width, overall and at the typical point."""
        is_scale = all(isinstance(width, numbers.Real) and float(width) > 0 for width in self.widths)
        places = np.array(self.widths, float) if is_scale else np.arange(1.0, 1 + len(self.widths))
        order = np.argsort(places)
        series = [
            Series("over all points", places[order], self.errors[order]),
            Series("at the median point", places[order], self.median_errors[order]),
        ]
        if self.best is not None:
            place = places[self.widths.index(self.best)]
            heights = [np.nanmin(self.median_errors), self.best_error]
            series.append(Series(f"best: {_in_words(self.best)}", [place, place], heights, style="guide"))
        title = f"The estimated error of the {self.audit.quantity.replace('-', ' ')}"
        return Panel(
            title, "width" if is_scale else "setting, by its place", self.audit.error_name, series, is_scale
        )

    def table(self) -> Table:
        """Give a row for each width."""
        widths = [width if isinstance(width, int | float) else str(width) for width in self.widths]
        columns = {"error": self.errors, "median error": self.median_errors, "unanswered": self.unanswered}
        if self.shares is not None:
            columns |= {
                "share": self.shares,
                "verdict": np.array([verdict.value for verdict in self.verdicts]),
            }
        return Table(
            {"width": np.array(widths, object), **columns}, notes=[self.audit.error_name, *self.notes]
        )

    def __repr__(self) -> str:
        lines = [f"Tuning of the {self.audit.quantity}, by the {self.audit.error_name}: {self.status}"]
        for place, width in enumerate(self.widths):
            figures = f"error {self.errors[place]:<9.3g} median {self.median_errors[place]:<9.3g}"
            bound = " or less" if np.isfinite(self.errors[place]) and not self.resolved[place] else ""
            mark = "  best" if width is self.best else ""
            if self.shares is not None:
                within = percentage(self.shares[place]) if np.isfinite(self.shares[place]) else "none"
                mark = f"  {within:>7} within the tolerance: {self.verdicts[place]}{mark}"
            lines.append(f"{_in_words(width):>10}  {figures}{bound}{mark}".rstrip())
        return "\n  ".join([*lines, *(f"note: {note}" for note in self.notes)])


def tune(
    points: ArrayLike,
    estimator: Callable[[Any], Any],
    widths: Sequence[Any],
    *,
    quantity: str | Quantity = "laplacian",
    values: ArrayLike | None = None,
    form: str | None = None,
    normals: ArrayLike | None = None,
    faces: ArrayLike | None = None,
    within: Amount | None = None,
    share: Amount | None = None,
    rms: Amount | None = None,
    largest: Amount | None = None,
    rng: Seed = 0,
    progress: Progress | None = None,
) -> Tuning:
    """Audit an estimator at each width, against one stand-in for the truth, and give the best.

    Args:
        estimator: Makes an estimator, in any form, from a width.
        widths: Radii, numbers of neighbours, or any other settings that it takes.

    The other arguments are those of ``audit``. Given a requirement, the best width is the one with the largest
    share within the tolerance, or else the least error of the kind that is bounded.
    """
    progress = progress or (lambda stage: None)
    given = widths.tolist() if isinstance(widths, np.ndarray) else widths
    tried = list(given) if isinstance(given, Sequence) else []
    if len(tried) < 2:
        raise InputError(f"widths must be a list of at least two settings; got {widths!r:.80}")
    if not callable(estimator):
        raise InputError(f"pass a function that makes the estimator from a width; got {estimator!r:.80}")
    requirement = Requirement.if_stated(served(quantity), within, share, rms, largest)
    # With a time limit, though an endless one, a failure at one width does not end the others.
    adapters = [Adapter.of(estimator(width), served(quantity), form, math.inf) for width in tried]
    scan = Scan.of(max(adapters, key=_degree), points, values, normals, faces)
    try:
        yardstick = scan.yardstick(rng, progress)
    except NoEstimate as reason:
        warn(f"there is no reliable estimate, and so no best width: {reason}")
        nothing = np.full(len(tried), np.nan)
        audit = replace(without_estimate(scan, adapters[0], str(reason)), requirement=requirement)
        return Tuning(
            tried,
            nothing,
            nothing,
            nothing,
            np.isfinite(nothing),
            None,
            math.nan,
            audit.status,
            audit.notes,
            audit,
        )
    results, failures = _measured(yardstick, adapters, tried, progress)
    figures = np.full((3, len(tried)), np.nan)
    for place, result in results.items():
        errors = result.errors[yardstick.judged]
        figures[:, place] = np.sqrt(np.nanmean(errors**2)), np.nanmedian(errors), np.isnan(errors).mean()
    errors, medians, unanswered = figures
    is_fair = unanswered <= np.nanmin(unanswered) + _MOST_UNANSWERED
    best = int(np.argmin(np.where(is_fair, errors, np.inf)))
    findings: list[Finding | None] = []
    shares = np.full(len(tried), np.nan)
    if requirement is not None:
        tallies = {
            place: Tally.of(scan.survey, yardstick, result.errors, result.is_resolved)
            for place, result in results.items()
        }
        findings = [
            tallies[place].finding(requirement) if place in tallies else None for place in range(len(tried))
        ]
        shares[list(tallies)] = [tally.share(requirement) for tally in tallies.values()]
        best = min(tallies, key=lambda place: (*_shortfall(tallies[place], requirement), errors[place]))
    notes = failures + _remarks(tried, best, np.flatnonzero(~is_fair & (errors < errors[best])).tolist())
    for note in notes:
        warn(note)
    audit = audited(scan, adapters[best], yardstick, results[best])
    resolved = np.array([place in results and results[place].is_resolved for place in range(len(tried))])
    return Tuning(
        widths=tried,
        errors=errors,
        median_errors=medians,
        unanswered=unanswered,
        resolved=resolved,
        best=tried[best],
        best_error=float(errors[best]),
        status=AuditStatus.ESTIMATED,
        notes=notes + audit.notes,
        audit=replace(audit, error_name=yardstick.error_name, requirement=requirement),
        shares=None if requirement is None else shares,
        verdicts=[finding.verdict if finding else Verdict.REFUTED for finding in findings],
    )


def _shortfall(tally: Tally, requirement: Requirement) -> tuple[float, float]:
    """Rank a width by a requirement. The less, the better."""
    missed = 1 - tally.share(requirement) if requirement.statistic is Statistic.SHARE else tally.unanswered
    return missed, tally.error(requirement)


def _measured(
    yardstick: Yardstick, adapters: list[Adapter], widths: list[Any], progress: Progress
) -> tuple[dict[int, Measured], list[str]]:
    """Give the errors at each width that works, by its place, and say what became of the others."""
    results = {}
    failures = []
    for place, (width, adapter) in enumerate(zip(widths, adapters, strict=True)):
        progress(f"trying {_in_words(width)} ({place + 1} of {len(widths)})")
        try:
            measured = yardstick.measure(adapter)
            results[place] = measured._replace(model=None)  # a fitted model may hold gigabytes
        except (Failure, NoEstimate) as failure:
            if getattr(failure, "trouble", None) is Trouble.WRONG_SHAPE:
                raise
            failures.append(f"at {_in_words(width)}, {failure}")
    if not results:
        raise InputError(f"no width works: {failures[-1]}")
    return results, failures


def _remarks(widths: list[Any], best: int, passed_over: list[int]) -> list[str]:
    remarks = [
        f"{_in_words(widths[place])} has a smaller error, but no answer at more points"
        for place in passed_over
    ]
    is_scale = all(isinstance(width, numbers.Real) for width in widths)
    if is_scale and len(widths) > 2 and widths[best] in (min(widths), max(widths)):
        remarks.append(
            f"the least error is at {_in_words(widths[best])}, an end of the widths, so a better one may lie beyond"
        )
    return remarks


def _degree(adapter: Adapter) -> int:
    degree = getattr(adapter.estimator, "degree", 0)
    return degree if isinstance(degree, int) else 0


def _in_words(width: Any) -> str:
    return f"{width:.4g}" if isinstance(width, float) else str(width)
