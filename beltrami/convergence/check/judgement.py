"""From the evidence of a check to the verdict on each mode of convergence, within a scope and beyond it."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from beltrami._core.errors import InputError
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.check.modes import (
    MODES,
    POINTWISE,
    SOLUTIONS,
    SPECTRAL,
    WEAK,
    Mode,
    Sense,
    judged,
    unmeasured,
)
from beltrami.convergence.check.orientation import ORIENTATION, orientation
from beltrami.convergence.check.request import DIMENSIONS
from beltrami.convergence.inference.consistency import Decision, Standard
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.measure.case import Case


@dataclass(frozen=True)
class Judgement:
    """The cases of the ``scope`` decide a check. Those ``beyond`` it, in other dimensions, only widen its verdict."""

    evidence: Evidence
    uses: Mapping[str, Evidence]  # of the modes that have clouds of their own
    scope: list[Case]
    beyond: list[Case]
    required: Sequence[str]
    standard: Standard

    @classmethod
    def of(
        cls,
        evidence: Evidence,
        binds_all: bool,
        required: Sequence[str],
        standard: Standard,
    ) -> Self:
        """Set apart the cases that the estimator declines, and those in other dimensions unless it ``binds_all``."""
        taken = [case for case in evidence.probes if not evidence.reason_to_skip(case)]
        if not taken:
            reasons = "; ".join(map(evidence.reason_to_skip, evidence.probes))
            raise InputError(f"the estimator takes none of the cases: {reasons}")
        scope = [case for case in taken if binds_all or case.is_surface_in_space] or taken
        return cls(evidence, {}, scope, [case for case in taken if case not in scope], required, standard)

    def settle(self) -> None:
        """Draw more clouds wherever something that is required is undecided."""
        for cases in (self.scope, self.beyond):
            self.evidence.settle(cases, self._decisions)
            if self.refuted(self.scope):
                break
        for name, evidence in self.uses.items():
            if name in self.required:
                decide = functools.partial(MODES[name].decisions, evidence, standard=self.standard)
                evidence.settle(list(evidence.probes), decide)

    def senses(self, seed: int) -> dict[str, Sense]:
        """Give the verdict on each mode within the scope, and that on the cases beyond it."""
        senses = {name: self._sense(name) for name in MODES if name in self.uses or name != SOLUTIONS.error}
        if ORIENTATION in self.evidence.adapter.quantity.convergence_modes:
            senses[ORIENTATION] = orientation(self.evidence, self.scope, seed)
        if self.beyond:
            senses[DIMENSIONS] = judged(self._modes[0], self.evidence, self.beyond, self.standard)
        elif DIMENSIONS in self.required:
            senses[DIMENSIONS] = unmeasured("it takes no case of another dimension")
        return senses

    def _sense(self, name: str) -> Sense:
        if name in self.uses:
            evidence = self.uses[name]
            if not any(evidence.cells.values()):
                return unmeasured(
                    "it takes a case whose truth is known, and three sizes of up to 16,000 points"
                )
            return judged(MODES[name], evidence, list(evidence.probes), self.standard)
        if name not in self.evidence.adapter.quantity.convergence_modes:
            return unmeasured("that mode is for Laplacians")
        if MODES[name] is SPECTRAL:
            return unmeasured("give a matrix, or ask for spectra, which take a call for every point")
        return judged(MODES[name], self.evidence, self.scope, self.standard)

    def refuted(self, cases: Sequence[Case]) -> dict[Case, list[str]]:
        """Give the cases on which the error at the points is refuted, each with the names of what failed."""
        decisions = {case: list(POINTWISE.decisions(self.evidence, case, self.standard)) for case in cases}
        names = {
            case: [each.finding.case for each in own if each.finding.verdict is Verdict.REFUTED]
            for case, own in decisions.items()
        }
        return {case: own for case, own in names.items() if own}

    def undecided(self) -> list[Case]:
        """Give the cases of the scope on which the error at the points is neither confirmed nor refuted."""
        decisions = {case: POINTWISE.consistent(self.evidence, case, self.standard) for case in self.scope}
        return [
            case for case, each in decisions.items() if each and each.finding.verdict is Verdict.INCONCLUSIVE
        ]

    @property
    def _modes(self) -> list[Mode]:
        return [mode for mode in (POINTWISE, WEAK) if mode.error in self.required] or [POINTWISE]

    def _decisions(self, case: Case) -> Iterator[Decision]:
        for mode in self._modes:
            yield from mode.decisions(self.evidence, case, self.standard)
