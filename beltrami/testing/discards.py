"""Keeps a property test from passing on the cases that happened to be decided, and from shrinking for ever."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from beltrami.convergence.inference.finding import Finding, Verdict

_FEWEST = 15  # discarded cases, before their being the majority is more than the luck of the draw
_SHRINKS = 16  # new cases after the first refutation. Shrinking takes about ten, and each may take seconds


@dataclass
class _Tally:
    """What became of the cases of one run of a property test."""

    by_shape: defaultdict[str, Counter[Verdict]] = field(default_factory=lambda: defaultdict(Counter))
    findings: dict[str, Finding] = field(default_factory=dict)  # by claim
    undecided: dict[str, str] = field(
        default_factory=dict
    )  # the last such case of each kind of shape, in words
    shrinks: int = 0

    @property
    def verdicts(self) -> Counter[Verdict]:
        return sum(self.by_shape.values(), Counter())

    def require_every_shape(self) -> None:
        """Fail if every case of some kind of shape was discarded."""
        for shape, words in self.undecided.items():
            if not self.by_shape[shape][Verdict.CONFIRMED]:
                raise AssertionError(
                    f"no {shape} was decided, in {self.by_shape[shape].total()} tries, so the test shows nothing "
                    f"about that kind of shape. The last:\n{words}"
                )


_TALLIES: WeakKeyDictionary[Any, _Tally] = WeakKeyDictionary()  # of each Hypothesis test that is running


def is_under_hypothesis() -> bool:
    """Tell whether Hypothesis is running the current test."""
    hypothesis = sys.modules.get("hypothesis")
    return hypothesis is not None and hypothesis.currently_in_test_context()


def decided(claim: str, shape: str, decide: Callable[[], Finding]) -> Finding:
    """Decide one case. Under Hypothesis an inconclusive one is discarded, and counted."""
    if not is_under_hypothesis():
        return decide()
    hypothesis = sys.modules["hypothesis"]
    context = hypothesis.control.current_build_context()
    if context.is_final:  # an explicit example, or the replay of a failure
        return decide()
    tally = _TALLIES.get(context.wrapped_test) or _begun(context.wrapped_test)
    if tally.verdicts[Verdict.REFUTED] and claim not in tally.findings:
        tally.shrinks += 1
        hypothesis.assume(tally.shrinks <= _SHRINKS)
    finding = tally.findings[claim] = decide()
    tally.by_shape[shape][finding.verdict] += 1
    if finding.verdict is not Verdict.INCONCLUSIVE:
        return finding
    tally.undecided[shape] = in_words(claim, finding)
    verdicts = tally.verdicts
    discarded = verdicts[Verdict.INCONCLUSIVE]
    is_enough = discarded >= min(_FEWEST, hypothesis.settings().max_examples)
    if is_enough and discarded > verdicts[Verdict.CONFIRMED] and not verdicts[Verdict.REFUTED]:
        del _TALLIES[context.wrapped_test]

        class MostlyInconclusive(hypothesis.errors.FailedHealthCheck, AssertionError):  # type: ignore[name-defined,misc]
            """Hypothesis ends the test at a failed health check, and does not try to shrink it."""

        words = f"{discarded} of {verdicts.total()} cases were inconclusive, so the test shows nothing"
        raise MostlyInconclusive(f"{words}. The last:\n{in_words(claim, finding)}")
    hypothesis.event("inconclusive, and discarded")
    raise hypothesis.errors.UnsatisfiedAssumption


def in_words(claim: str, finding: Finding) -> str:
    """Say what became of a claim."""
    return f"{finding.verdict}: {claim}\n  {finding.measured}\n  {finding.reason}".rstrip()


def _begun(test: Any) -> _Tally:
    """Start a test's tally, and have it read when the run ends, which is when Hypothesis reports its statistics."""
    from hypothesis.statistics import collector

    tally = _TALLIES[test] = _Tally()
    earlier: Any = collector.value

    def at_the_end(statistics: dict[str, Any]) -> None:
        collector.value = earlier
        if earlier is not None:
            earlier(statistics)
        has_failed = any(
            phase["distinct-failures"] for name, phase in statistics.items() if name.endswith("-phase")
        )
        if _TALLIES.pop(test, None) is tally and not has_failed:
            tally.require_every_shape()

    collector.value = at_the_end  # type: ignore[assignment]
    return tally
