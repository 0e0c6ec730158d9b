"""Whether normals point outwards."""

from collections.abc import Sequence
from dataclasses import replace

from beltrami.convergence.check import battery
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.check.modes import Sense, unmeasured
from beltrami.convergence.inference.intervals import at_most
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.loop import curves, measure
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import FLIPPED
from beltrami.convergence.measure.scoring import Scoring
from beltrami.manifolds.shapes.faceted import Box

ORIENTATION = "orientation"
FLIPPED_NORMALS = "flipped normals"  # the cause, where it is required
_THIN_BOX = Case(Box(2, 1.5, 0.25), name="thin box")  # whose opposite faces are easily oriented alike
_MOST_FLIPPED = 0.001  # of the normals, where a few are as good as tangent


def orientation(evidence: Evidence, cases: Sequence[Case], seed: int) -> Sense:
    """Judge the share of the normals that point inwards, on each case's largest clouds and on a thin box."""
    adapter = evidence.adapter
    box = adapter.suited(_THIN_BOX)
    cells = {case: evidence.usable(case) for case in cases}
    cells |= measure({box: EstimatorProbe.of(adapter, box, Scoring(), seed)}, [(battery.SCAN_SIZE, 0)])
    findings = []
    for case, held in cells.items():
        if (flipped := curves(held).get(FLIPPED)) is not None:
            share = flipped.means[-1]
            measured = f"{100 * share:.3g}% of the normals point inwards"
            findings.append(
                replace(at_most(case.name, share, _MOST_FLIPPED), measured=measured, required="none does")
            )
    return Sense.of(findings) if findings else unmeasured("it gave no normals")
