"""From the evidence of a check to the verdict on each mode of convergence, within a scope and beyond it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.check.modes import MODES, POINTWISE, SPECTRAL, WEAK, Mode, Sense, judged, unmeasured
from beltrami.convergence.inference.consistency import Decision, Standard
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.measure.case import Case


@dataclass(frozen=True)
class Judgement:
    """The cases of the ``scope`` decide a check. Those ``beyond`` it, in other dimensions, only widen its verdict."""

    evidence: Evidence
    spectra: Evidence | None
    scope: list[Case]
    beyond: list[Case]
    required: Sequence[str]
    standard: Standard

    def settle(self) -> None:
        """Draw more clouds wherever something that is required is undecided."""
        for cases in (self.scope, self.beyond):
            self.evidence.settle(cases, self._decisions)
            if self.refuted(self.scope):
                break
        if self.spectra and SPECTRAL.error in self.required:
            spectra = self.spectra
            spectra.settle(
                list(spectra.probes), lambda case: SPECTRAL.decisions(spectra, case, self.standard)
            )

    def sense(self, name: str) -> Sense:
        """Give the verdict on one mode, within the scope."""
        if name not in self.evidence.adapter.quantity.convergence_modes:
            return unmeasured("that mode is for Laplacians")
        if MODES[name] is not SPECTRAL:
            return judged(MODES[name], self.evidence, self.scope, self.standard)
        if self.spectra is None:
            return unmeasured("give a matrix, or ask for spectra, which take a call for every point")
        if not any(self.spectra.cells.values()):
            return unmeasured("it takes a known spectrum, and three sizes of up to 16,000 points")
        return judged(SPECTRAL, self.spectra, list(self.spectra.probes), self.standard)

    def dimensions(self) -> Sense | None:
        """Give the verdict on the cases beyond the scope: weak if only that is required, and otherwise pointwise."""
        return judged(self._modes[0], self.evidence, self.beyond, self.standard) if self.beyond else None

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
