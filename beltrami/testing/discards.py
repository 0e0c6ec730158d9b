"""Keeps a property test from passing on the cases that happened to be decided, and from shrinking for ever."""

import inspect
import sys
import threading
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType

from beltrami.convergence.inference.finding import Finding, Verdict

_FEWEST = 15  # discarded cases, before their being the majority is more than the luck of the draw
_SHRINKS = 16  # new cases after the first refutation. Shrinking takes about ten, and each may take seconds
_latest = threading.local()  # the tally of the last property test that ran in this thread


@dataclass
class _Tally:
    """What became of the cases of one run of a property test."""

    run: FrameType  # Hypothesis's outermost frame, which lasts exactly as long as that run
    by_shape: defaultdict[str, Counter[Verdict]] = field(default_factory=lambda: defaultdict(Counter))
    claims: set[str] = field(default_factory=set)
    undecided: dict[str, str] = field(default_factory=dict)  # the last such case of each shape, in words
    shrinks: int = 0

    @property
    def verdicts(self) -> Counter[Verdict]:
        return sum(self.by_shape.values(), Counter())

    def objection(self, most_examples: int) -> str:
        """Say why the test shows nothing, if too many of its cases have been discarded.

        Hypothesis does not tell when a run ends. But it stops once ``most_examples`` have passed, so the kinds of
        shape are counted then.
        """
        verdicts = self.verdicts
        discarded = verdicts[Verdict.INCONCLUSIVE]
        if verdicts[Verdict.REFUTED]:
            return ""
        if discarded >= min(_FEWEST, most_examples) and discarded > verdicts[Verdict.CONFIRMED]:
            *_, last = self.undecided.values()
            return f"{discarded} of {verdicts.total()} cases were inconclusive, so the test shows nothing. One:\n{last}"
        for shape, words in self.undecided.items():
            own = self.by_shape[shape]
            if not own[Verdict.CONFIRMED] and (
                verdicts[Verdict.CONFIRMED] == most_examples or own.total() >= _FEWEST
            ):
                return (
                    f"no {shape} was decided, in {own.total()} tries, so the test shows nothing about that kind of "
                    f"shape. The last:\n{words}"
                )
        return ""


def is_under_hypothesis() -> bool:
    """Tell whether Hypothesis is running the current test."""
    hypothesis = sys.modules.get("hypothesis")
    return hypothesis is not None and hypothesis.currently_in_test_context()


def decided(claim: str, shape: str, decide: Callable[[], Finding]) -> Finding:
    """Decide one case. Under Hypothesis an inconclusive one is discarded, and counted."""
    if not is_under_hypothesis():
        return decide()
    hypothesis = sys.modules["hypothesis"]
    tally = _tally()
    if tally.verdicts[Verdict.REFUTED] and claim not in tally.claims:
        tally.shrinks += 1
        hypothesis.assume(tally.shrinks <= _SHRINKS)
    finding = decide()
    tally.claims.add(claim)
    tally.by_shape[shape][finding.verdict] += 1
    is_undecided = finding.verdict is Verdict.INCONCLUSIVE
    if is_undecided:
        tally.undecided[shape] = in_words(claim, finding)
    if objection := tally.objection(hypothesis.settings().max_examples):

        class ShowsNothing(hypothesis.errors.FailedHealthCheck, AssertionError):  # type: ignore[name-defined,misc]
            """Hypothesis ends the test at a failed health check, and does not try to shrink it."""

        raise ShowsNothing(objection)
    if is_undecided:
        hypothesis.event("inconclusive, and discarded")
        hypothesis.reject()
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
