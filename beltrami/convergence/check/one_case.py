"""The test of consistency on a single case, with as few points as decide it."""

from dataclasses import replace

from beltrami._core.jobs.runner import Runner
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.check.modes import POINTWISE
from beltrami.convergence.inference.consistency import Decision, Standard
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.scoring import Scoring

_CLOUDS = {1000: 5, 4000: 4, 16_000: 3, 64_000: 3, 256_000: 2, 1_024_000: 2}  # by size
FEWEST_POINTS = 16_000  # the third size, since it takes three to see where an error is going
_SCORED = 64_000  # points of a cloud


def consistent_on(case: Case, adapter: Adapter, standard: Standard, most_points: int, seed: int) -> Finding:
    """Judge a case on three sizes. While it is undecided, go on to larger ones, and then to more clouds."""
    scoring = Scoring(most=_SCORED, is_signed=True, diagnostics=case.has_slow_and_fast_functions)
    evidence = Evidence(adapter, {case: seed}, scoring, Runner())

    def decisions(case: Case) -> list[Decision]:
        return list(filter(None, [POINTWISE.consistent(evidence, case, standard)]))

    for size in (size for size in _CLOUDS if size <= most_points):
        evidence.climb({size: _CLOUDS[size]})
        if any(not decision.is_open for decision in decisions(case)):
            break
    evidence.settle([case], decisions)
    too_few = Finding(str(case), Verdict.INCONCLUSIVE, "", "", "it takes three sizes with an answer")
    finding = next((decision.finding for decision in decisions(case)), too_few)
    if not (problem := evidence.problem(case)):
        return finding
    words = f"at N = {problem.size:,} {problem.failure}"
    if problem.is_a_fault:
        return replace(problem.finding(case), measured=words, reason=problem.failure.traceback)
    return replace(finding, reason=words) if finding.verdict is Verdict.INCONCLUSIVE else finding
