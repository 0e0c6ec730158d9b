"""Keeps a property test from passing on the cases that happened to be decided, and from shrinking for ever."""

import inspect
import math
import sys
import threading
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from types import FrameType
from typing import NamedTuple

from beltrami._core.jobs.fingerprint import Fingerprint, fingerprint
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.measure.case import Case
from beltrami.manifolds.manifold import Manifold
from beltrami.testing.one_case import POINTS_DRAWN

_FEWEST = 15  # discarded cases, before their being the majority is more than the luck of the draw
_SHRINKS = (
    24  # new cases after the first refutation. Shrinking takes one or two for each choice of a strategy
)
_latest = threading.local()  # the tally of the last property test that ran in this thread


class Question(NamedTuple):
    """A claim about one case, and the way to decide it."""

    claim: str
    kind: str  # of shape
    case: Case
    inputs: object  # all else that the verdict depends on
    decide: Callable[[Case, float], Finding]  # takes the points that it may draw in all

    def holds_when_mild(self) -> bool:
        """Tell whether the claim is confirmed on the same shape, with uniform points and a coordinate for f."""
        mild = replace(self.case, density=None, functions=["x1"] if self.case.functions else [])
        return self.decide(mild, math.inf).verdict is Verdict.CONFIRMED


@dataclass
class _Tally:
    """What became of the cases of one run of a property test."""

    run: FrameType  # Hypothesis's outermost frame, which lasts exactly as long as that run
    by_shape: defaultdict[str, Counter[Verdict]] = field(default_factory=lambda: defaultdict(Counter))
    claims: set[str] = field(default_factory=set)
    undecided: dict[str, str] = field(default_factory=dict)  # the last such case of each shape, in words
    open_questions: dict[Manifold, Question] = field(default_factory=dict)  # the last on each manifold
    decided_when_mild: set[str] = field(default_factory=set)  # kinds of shape
    findings: dict[Fingerprint, Finding] = field(default_factory=dict)
    shrinks: int = 0
    budget: float = math.inf  # the points that the first refutation took, and that a simpler case may take

    @property
    def verdicts(self) -> Counter[Verdict]:
        return sum(self.by_shape.values(), Counter())

    def objection(self, most_examples: int, most_discarded: float) -> str:
        """Say why the test shows nothing, if too many of its cases have been discarded.

        Hypothesis does not tell when a run ends. But it stops once ``most_examples`` have passed, so the kinds of
        shape are counted then.
        """
        verdicts = self.verdicts
        discarded = verdicts[Verdict.INCONCLUSIVE]
        if verdicts[Verdict.REFUTED]:
            return ""
        fewest = min(_FEWEST, most_examples) * 2 * most_discarded
        if discarded >= fewest and discarded > most_discarded * verdicts.total():
            *_, last = self.undecided.values()
            return f"{discarded} of {verdicts.total()} cases were inconclusive, so the test shows nothing. One:\n{last}"
        for shape, words in self.undecided.items():
            own = self.by_shape[shape]
            is_due = verdicts[Verdict.CONFIRMED] == most_examples or own.total() >= _FEWEST
            if is_due and not own[Verdict.CONFIRMED] and not self._is_decided_when_mild(shape):
                return (
                    f"no {shape} was decided, in {own.total()} tries, so the test shows nothing about that kind of "
                    f"shape. The last:\n{words}"
                )
        return ""

    def _is_decided_when_mild(self, kind: str) -> bool:
        """Tell whether it was the functions and densities, and not the kind of shape, that were too hard."""
        questions = (each for each in self.open_questions.values() if each.kind == kind)
        if kind in self.decided_when_mild or any(each.holds_when_mild() for each in questions):
            self.decided_when_mild.add(kind)
        return kind in self.decided_when_mild


def is_under_hypothesis() -> bool:
    """Tell whether Hypothesis is running the current test."""
    hypothesis = sys.modules.get("hypothesis")
    return hypothesis is not None and hypothesis.currently_in_test_context()


def decided(question: Question, most_discarded: float) -> Finding:
    """Decide one case.

    Under Hypothesis an inconclusive one is discarded and counted, and the error of one that passes steers the search.
    Shrinking meets the same case many times, so a case with the same claim and ``inputs`` is not decided again.
    """
    claim, shape, case, inputs, decide = question
    if not is_under_hypothesis():
        return decide(case, math.inf)
    hypothesis = sys.modules["hypothesis"]
    tally = _tally()
    if tally.verdicts[Verdict.REFUTED] and claim not in tally.claims:
        tally.shrinks += 1
        hypothesis.assume(tally.shrinks <= _SHRINKS)
    key = fingerprint((claim, inputs))
    if key.obstacle or key not in tally.findings or not tally.verdicts[Verdict.REFUTED]:
        tally.findings[key] = decide(case, tally.budget)
    finding = tally.findings[key]
    if finding.verdict is Verdict.REFUTED and not tally.verdicts[Verdict.REFUTED]:
        tally.budget = finding.numbers[POINTS_DRAWN]
    tally.claims.add(claim)
    tally.by_shape[shape][finding.verdict] += 1
    is_undecided = finding.verdict is Verdict.INCONCLUSIVE
    if is_undecided:
        tally.undecided[shape] = in_words(claim, finding)
        tally.open_questions[case.manifold] = question
    if objection := tally.objection(hypothesis.settings().max_examples, most_discarded):

        class ShowsNothing(hypothesis.errors.FailedHealthCheck, AssertionError):  # type: ignore[name-defined,misc]
            """Hypothesis ends the test at a failed health check, and does not try to shrink it."""

        raise ShowsNothing(objection)
    if is_undecided:
        hypothesis.event("inconclusive, and discarded")
        hypothesis.reject()
    if finding.verdict is Verdict.CONFIRMED:
        with suppress(hypothesis.errors.InvalidArgument):  # an example's first assertion has given its score
            hypothesis.target(finding.numbers["last"], label="error")
    return finding


def in_words(claim: str, finding: Finding) -> str:
    """Say what became of a claim."""
    return f"{finding.verdict}: {claim}\n  {finding.measured}\n  {finding.reason}".rstrip()


def _tally() -> _Tally:
    """Give the tally of the property test that is running, and start one if it is new."""
    frames = [frame for frame, _ in traceback.walk_stack(inspect.currentframe())]
    *_, run = (frame for frame in frames if frame.f_globals.get("__name__", "").split(".")[0] == "hypothesis")
    tally: _Tally | None = getattr(_latest, "tally", None)
    if tally is None or tally.run is not run:
        tally = _latest.tally = _Tally(run)
    return tally
