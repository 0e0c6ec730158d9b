"""Whether an estimate lies within a range, beyond it, or too near its edge to say."""

import math

import numpy as np
from scipy import special

from beltrami._core.arrays import Array
from beltrami.convergence.inference.curve import Estimate
from beltrami.convergence.inference.finding import Finding, Verdict

WITH_MARGIN = 0.95  # the level to confirm at, where a margin already separates true from false
# Where a false claim may lie at the very edge, and must still pass under 1% of the time.
WITHOUT_MARGIN = 0.99
TO_REFUTE = 0.999
_HUGE = 1e300

NOT_ASYMPTOTIC = "not yet asymptotic: the curve still bends. Larger sizes would settle it"


def between(
    case: str, estimate: Estimate, low: float, high: float, doubt: float = 0.0, level: float = WITH_MARGIN
) -> Finding:
    """Judge whether the truth is between ``low`` and ``high``. ``doubt`` counts against refuting."""
    least, most = _interval(estimate, level)
    surely_above, surely_below = _interval(estimate, TO_REFUTE)
    verdict = Verdict.INCONCLUSIVE
    reason = ""
    if not math.isfinite(least + most):
        reason = "no interval: that takes finite values and at least two replicates"
    elif low <= least and most <= high:
        verdict = Verdict.CONFIRMED
    elif surely_below + doubt < low <= _heavy_tailed_mean(estimate):
        reason = "a heavy tail could hold the rest of the mean. More replicates would settle it"
    elif surely_above - doubt > high or surely_below + doubt < low:
        verdict = Verdict.REFUTED
    elif doubt > most - least:
        reason = NOT_ASYMPTOTIC
    else:
        reason = "too noisy: the interval straddles the margin. More replicates would settle it"
    if verdict is Verdict.CONFIRMED and estimate.missing:
        verdict = Verdict.INCONCLUSIVE
        reason = unscored(estimate.missing)
    numbers = {"value": estimate.value, "low": least, "high": most, "doubt": doubt}
    return Finding(case, verdict, str(estimate), "", reason, numbers)


def at_most(case: str, value: float, bound: float) -> Finding:
    """Judge a number that has no noise against an upper bound. One that is not finite exceeds every bound."""
    return between(case, Estimate(float(np.nan_to_num(value, nan=_HUGE, posinf=_HUGE))), -math.inf, bound)


def is_at_most(value: float, bound: float) -> bool:
    """Tell whether ``at_most`` confirms."""
    return at_most("", value, bound).verdict is Verdict.CONFIRMED


def is_shown_above(estimate: Estimate, bound: float) -> bool:
    """Tell whether an estimate's 95% interval lies above a bound."""
    return estimate.interval(WITH_MARGIN)[0] > bound


def probability_bounds(frequencies: Array, trials: int) -> tuple[Array, Array]:
    """Give Clopper and Pearson's bounds: from below at the level to refute, and from above at that to confirm."""
    hits = frequencies * trials
    misses = trials - hits
    risk = (1 - TO_REFUTE) / 2 / frequencies.size  # any one instance can refute, so they share the risk
    least = np.where(hits > 0, special.betaincinv(hits, misses + 1, risk), 0)
    most = np.where(misses > 0, special.betaincinv(hits + 1, misses, (1 + WITHOUT_MARGIN) / 2), 1)
    return least, most


def unscored(share: float) -> str:
    """Say why a result on some of the points confirms nothing."""
    return f"up to {100 * share:.2g}% of the points had no estimate, and the claim is about them too"


def _interval(estimate: Estimate, level: float) -> tuple[float, float]:
    """Widen Student's interval on the side of the replicates' longer tail, by the first Edgeworth term."""
    low, high = estimate.interval(level)
    deviations = np.array(estimate.replicates) - estimate.value
    if len(deviations) < 3 or not estimate.standard_error > 0:
        return low, high
    skewness = np.mean((deviations / deviations.std(ddof=1)) ** 3)
    quantile = special.ndtri((1 + level) / 2)
    stretch = skewness * (2 * quantile**2 + 1) / (6 * quantile * math.sqrt(len(deviations)))
    shift = float(stretch * (high - estimate.value))
    return low + min(shift, 0), high + max(shift, 0)


def _heavy_tailed_mean(estimate: Estimate) -> float:
    """Bound the mean of positive replicates from above, supposing that they follow a Pareto law.

    Most samples of such a law miss the rare large values that carry its mean, and so look tight and low. For the
    index a, 2a Σ log(x / min x) has the χ² law with 2(n - 1) degrees of freedom.
    """
    values = np.array(estimate.replicates)
    if len(values) < 2 or not values.min() > 0:
        return -math.inf
    least_square = special.chdtri(2 * (len(values) - 1), TO_REFUTE)
    inverse_index = 2 * np.log(values / values.min()).sum() / least_square
    return float(values.min() / (1 - inverse_index)) if inverse_index < 1 else math.inf
