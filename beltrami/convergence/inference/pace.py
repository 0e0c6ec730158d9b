"""Whether an error falls at least as fast as a given power of N, on one case."""

import itertools
import math
from dataclasses import replace

from beltrami._core.arrays import Array
from beltrami.convergence.inference.bias import Bias
from beltrami.convergence.inference.consistency import FEWEST_SIZES, Decision
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.intervals import WITHOUT_MARGIN, between, is_at_most, is_shown_above
from beltrami.convergence.inference.trend import end_of


def keeps_pace(case: str, error: Curve, bias: Bias, rounding: Array, slope: float) -> Decision:
    """Judge whether an error is O(N^slope). Whatever is not confirmed stays open, since larger sizes may fall faster.

    The error must be shown to keep that pace over all its sizes, or over the last three. Those three and the last step
    must at least seem to. So must the last step of its bias, if that can be told from zero, since a slow bias can hide
    under fast noise. Sizes at which the error is within its ``rounding`` show no rate, and are left out.
    """
    last = float(error.means[-1])
    seen = f"the error is {last:.3g} at N = {error.x[-1]:,.0f}"
    finding = Finding(case, Verdict.CONFIRMED, seen, f"a slope of at most {slope:g}", "", {"last": last})
    clear = sum(
        itertools.takewhile(bool, (not is_at_most(*pair) for pair in zip(error.means, rounding, strict=True)))
    )
    if clear == 0 and is_at_most(last, rounding[-1]):
        return Decision(replace(finding, measured=f"{seen}, which is rounding at every size"), False)
    if clear < 2:
        reason = (
            "it is lost in rounding too soon to show a rate. A function that varies faster would settle it"
        )
        return Decision(replace(finding, verdict=Verdict.INCONCLUSIVE, reason=reason), False)
    is_cut = clear < len(error)
    error = error[:clear]
    tail = error[-FEWEST_SIZES:].slope()
    ends = {"over the last step": end_of(error).slope()}
    if not is_cut and is_shown_above(bias.last, 0):
        ends["and for its bias"] = end_of(bias.curve).slope()
    shown = [
        between(case, each, -math.inf, slope, level=WITHOUT_MARGIN).verdict for each in (error.slope(), tail)
    ]
    verdict = Verdict.INCONCLUSIVE
    if any(between(case, end, -math.inf, slope).verdict is Verdict.REFUTED for end in ends.values()):
        verdict = Verdict.REFUTED
    elif Verdict.CONFIRMED in shown and not any(each.value > slope for each in (tail, *ends.values())):
        verdict = Verdict.CONFIRMED
    slopes = {"with slope": tail} | ends
    reasons = {
        Verdict.REFUTED: f"that is slower than {slope:g}, at the largest sizes that were tried",
        Verdict.INCONCLUSIVE: f"that is not shown to be as fast as {slope:g}. Ask for less, or allow more points",
    }
    return Decision(
        replace(
            finding,
            verdict=verdict,
            measured=", ".join([seen, *(f"{words} {each:z.2f}" for words, each in slopes.items())]),
            reason=reasons.get(verdict, ""),
            numbers={"last": last, "slope": tail.value},
        ),
        verdict is Verdict.INCONCLUSIVE or (verdict is Verdict.REFUTED and not is_cut),
    )
