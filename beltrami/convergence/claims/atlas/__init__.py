"""Results of the field. Their sources were not read in full, so each statement is ours, "after" its source."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from beltrami.convergence.claims.claim import claim
from beltrami.convergence.claims.paper import Paper
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.intervals import at_most
from beltrami.plotting.panel import Panel

ATLAS = Paper(
    "The field",
    "An atlas of known results",
    "Each result is stated in our words, after its source. Most published rates are upper bounds, so a verdict says "
    "that the rate holds. Whether it is sharp, and the size from which it shows, stand beside that.",
    {"atlas": "Rates, limits and published tables"},
    is_collection=True,
)

entry = functools.partial(claim, group="atlas", origin="ours", expected="confirmed", tests="both")


def rate(
    case: str, curve: Curve, slope: float, margin: float = 0.1, variable: str = "N"
) -> Iterator[Finding]:
    """Judge whether a rate holds. Whether it is sharp, and from where it shows, have no say in the verdict."""
    yield judge.rate_bound(f"{case}: holds", curve, slope, margin)
    yield judge.aside(judge.agrees(f"{case}: is sharp", curve[-3:].slope(), slope, margin))
    yield judge.aside(_onset(f"{case}: shows", curve, slope, margin, variable))


def rates(title: str, x_label: str, y_label: str, curves: Mapping[str, Curve], slope: float) -> Panel:
    """Draw the curves, with a guide beside the first."""
    guide = next(iter(curves.values())).guide(f"slope {slope:.3g}", slope)
    return Panel(title, x_label, y_label, [*(curve.series(name) for name, curve in curves.items()), guide])


def _onset(case: str, curve: Curve, slope: float, margin: float, variable: str) -> Finding:
    """Find the first x from which the curve keeps the rate, to whichever later x it is followed."""
    required = f"the rate, less {margin:g}, from some {variable} on"
    for first in range(len(curve) - 1):
        slopes = np.array(
            [curve[first : last + 1 : last - first].slope().value for last in range(first + 1, len(curve))]
        )
        finding = at_most(case, float(np.max(curve.direction * (slopes - slope))), margin)
        if finding.verdict is Verdict.CONFIRMED:
            words = f"from {variable} = {curve.x[first]:,.6g}{', the first tried' if first == 0 else ''}"
            return replace(
                finding, measured=words, required=required, numbers={"onset": float(curve.x[first])}
            )
    return Finding(case, Verdict.INCONCLUSIVE, "at none of those tried", required, "it may show beyond them")
