"""Whether a bound holds, from replicates that are drawn in stages until that is settled.

The data are looked at after each stage. The looks share a risk of 5% equally, so all their intervals hold at once
with 95% confidence, and so does the one at which the drawing happens to stop.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from beltrami._core.arrays import Array
from beltrami.convergence.inference.curve import Estimate
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.intervals import WITH_MARGIN, between


@dataclass(frozen=True)
class Stages:
    """The number of replicates doubles from the ``first`` to the ``most``.

    Each method judges the replicates so far, and its finding has the numbers "value", "low" and "high".
    """

    first: int
    most: int

    @property
    def counts(self) -> list[int]:
        """The number of replicates at each look."""
        doublings = math.ceil(math.log2(self.most / self.first))
        return [*(self.first << step for step in range(doublings)), self.most]

    @property
    def level(self) -> float:
        """The confidence level of one look."""
        return 1 - (1 - WITH_MARGIN) / len(self.counts)

    def frequency(self, frequencies: Array, trials: float, bound: float) -> Finding:
        """Judge whether an event's expected frequency is at most the bound.

        The interval is never narrower than Clopper and Pearson's for so many independent ``trials`` in all, so
        replicates that happen to agree, as when none has the event, do not pass for certainty.
        """
        finding = self._at_most(Estimate.of_mean(frequencies), bound)
        events = float(np.mean(frequencies)) * trials
        risk = (1 - self.level) / 2
        least = special.betaincinv(events, trials - events + 1, risk) if events > 0 else 0
        most = special.betaincinv(events + 1, trials - events, 1 - risk) if events < trials else 1
        low = max(min(finding.numbers["low"], least), 0)
        high = min(max(finding.numbers["high"], most), 1)
        verdict = Verdict.INCONCLUSIVE if low <= bound < high else finding.verdict
        return replace(finding, verdict=verdict, numbers={"value": events / trials, "low": low, "high": high})

    def root_mean_square(self, values: Array, bound: float) -> Finding:
        """Judge whether the root of the expected square is at most the bound."""
        if not np.isfinite(values).all():
            return _unbounded()
        finding = self._at_most(Estimate.of_mean((values / bound) ** 2), 1)
        roots = {name: bound * math.sqrt(max(finding.numbers[name], 0)) for name in ("value", "low", "high")}
        return replace(finding, numbers=roots)

    def largest(self, values: Array, bound: float) -> Finding:
        """Judge whether one more replicate would be at most the bound. One that has exceeded it refutes that."""
        if not np.isfinite(values).all():
            return _unbounded()
        mean = Estimate.of_mean(values)
        finding = self._at_most(
            replace(mean, standard_error=mean.standard_error * math.sqrt(len(values) + 1)), bound
        )
        seen = float(values.max())
        numbers = {
            "value": seen,
            "low": max(finding.numbers["low"], 0),
            "high": max(finding.numbers["high"], seen),
        }
        return replace(finding, verdict=Verdict.REFUTED if seen > bound else finding.verdict, numbers=numbers)

    def _at_most(self, estimate: Estimate, bound: float) -> Finding:
        return between("", estimate, -math.inf, bound, level=self.level)


def _unbounded() -> Finding:
    return Finding("", Verdict.REFUTED, "", "", numbers=dict.fromkeys(("value", "low", "high"), math.inf))
