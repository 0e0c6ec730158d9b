"""The result of an audit."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import InputError
from beltrami.convergence.audit.tally import Tally
from beltrami.convergence.audit.yardstick import RELATIVE, Method
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.results.gated import outcome_of
from beltrami.convergence.results.requirement import Amount, Requirement
from beltrami.estimators.survey import Survey
from beltrami.estimators.sweep import Sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METHODS = {Method.TWIN: "a twin of the scan", Method.REFERENCE: "a local fit of a higher degree"}


class AuditStatus(StrEnum):
    ESTIMATED = "estimated"
    NO_ESTIMATE = "no reliable estimate"


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Survey):
    """The result of ``audit``: a ``Survey`` of the cloud, and the error of one estimator on it.

    Errors are in the quantity's own measure, as in a study. They are NaN where the status says there is no estimate.
    """

    estimator: str
    status: AuditStatus
    estimated_error: float  # the root mean square of ``errors``
    quantiles: dict[str, float]  # of ``errors``
    errors: Array  # at each point; NaN at those that are left out
    sweep: Sweep | None  # by which the estimator chose its width
    notes: list[str]
    points: Array = field(metadata={"plain": False})
    quantity: str = field(default="laplacian", kw_only=True)
    error_name: str = field(default=RELATIVE, kw_only=True)
    method: Method = field(default=Method.REFERENCE, kw_only=True)  # of what stood in for the truth
    left_out: float = field(default=0.0, kw_only=True)  # the share of the points that have no error
    unanswered: float = field(default=0.0, kw_only=True)  # the share of the judged points that have no answer
    requirement: Requirement | None = field(default=None, kw_only=True)
    tally: Tally | None = field(default=None, kw_only=True, metadata={"plain": False})

    def share_within(self, tolerance: Amount) -> float:
        """Estimate the share of the judged points whose error is within a tolerance, such as "3 deg" or "5%".

        A point that has no answer is a miss. It is NaN if nothing could stand in for the truth.
        """
        if self.tally is None:
            return math.nan
        return self.tally.share(Requirement.of(self.tally.quantity, tolerance))

    @property
    def finding(self) -> Finding:
        """The verdict on the requirement, with its grounds."""
        if self.requirement is None:
            raise InputError("the audit has no verdict, since it was given no within=, rms= or largest=")
        if self.tally is None:
            return Finding("", Verdict.INCONCLUSIVE, str(self.status), str(self.requirement))
        return self.tally.finding(self.requirement)

    @property
    def verdict(self) -> Verdict:
        """The verdict on the requirement."""
        return self.finding.verdict

    @property
    def passed(self) -> bool:
        """Whether the requirement is confirmed."""
        return self.verdict is Verdict.CONFIRMED

    @property
    def headline(self) -> str:
        """The outcome of the requirement, and its grounds."""
        finding = self.finding
        return f"{outcome_of(finding.verdict)}: {finding.words}. Required: {finding.required}"

    @property
    def marks(self) -> dict[str, Mask]:
        """The points that the survey marked, by what it found."""
        flaws = {
            "crease": self.crease,
            "outliers": self.outliers,
            "placeholders": self.placeholders,
            "close sheets": self.close_sheets,
            "other dimension": self.other_dimension,
        }
        unexplained = self.singular & ~np.any(list(flaws.values()), axis=0)
        found = {name: mask for name, mask in flaws.items() if mask.any()}
        return {"boundary": self.boundary, "no manifold": unexplained} | found

    @property
    def facts(self) -> dict[str, str]:
        """What the survey and the audit found, in words."""
        size, width = self.points.shape
        facts = {
            "points": f"{size:,}, of which {self.duplicates:,} are duplicates",
            "dimension": f"{self.dim} in {width}",
            "components": f"{self.components:,}",
            "spacing": f"{self.spacing:.3g}",
            "stretch": f"{self.stretch:.3g} times",
            "noise": f"{self.noise:.2g}",
            "density spread": f"{self.density_spread:.3g} times",
        }
        facts |= {name: f"{mask.sum():,} points ({mask.mean():.1%})" for name, mask in self.marks.items()}
        facts["estimator"] = self.estimator + (f", {self.sweep}" if self.sweep else "")
        facts["quantity"] = self.quantity
        if self.status is not AuditStatus.ESTIMATED:
            return facts | {"error": str(self.status)}
        quantiles = ", ".join(f"{name} {value:.2g}" for name, value in self.quantiles.items())
        facts["judged"] = f"{1 - self.left_out:.1%} of the points, against {_METHODS[self.method]}"
        return facts | {"error": f"{self.estimated_error:.2g}, {self.error_name} (by point: {quantiles})"}

    def plot(self, path: str | Path | None = None) -> "Figure":
        """Draw the cloud coloured by error, its edges and flaws, and the sweep. ``path`` is a .png, .pdf or .svg."""
        from beltrami.plotting import cloud  # Matplotlib is slow to import

        known = self.status is AuditStatus.ESTIMATED
        colour = ("estimated error", self.errors) if known else ("thickness", self.thickness)
        return cloud.show(self.points, *colour, self.marks, self.sweep.panel() if self.sweep else None, path)

    def __repr__(self) -> str:
        lines = [f"{name:<15} {text}" for name, text in self.facts.items()]
        lines += [f"note: {note}" for note in self.notes]
        return "\n".join(lines if self.requirement is None else [*lines, self.headline])
