"""The clouds on which an estimator has been tried, which grow in size and in number for as long as needed."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from beltrami._core.jobs.runner import Runner, portion
from beltrami.convergence.check import reach
from beltrami.convergence.inference.consistency import FEWEST_SIZES, Decision
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import Failure, Trouble
from beltrami.convergence.measure.loop import Cell, measure
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import Metric
from beltrami.convergence.measure.scoring import Scoring

_FAULTS = (Trouble.RAISED, Trouble.WRONG_SHAPE, Trouble.ALTERED_INPUT, Trouble.NOT_FINITE, Trouble.UNSOLVABLE)
_CURABLE = (Trouble.RAISED, Trouble.NOT_FINITE)  # by more points, if they came from the start
_AMPLE = 8009  # points, on which an estimator that answered on no smaller cloud gets one more chance
# An undecided case has its clouds doubled up to so many times, and so many points in all.
_DOUBLINGS = 4
_MOST_POINTS = 1_000_000


class Problem(NamedTuple):
    """How an estimator first failed to answer on a case."""

    size: int
    failure: Failure

    @property
    def is_a_fault(self) -> bool:
        """Whether it is the estimator's own doing, and not for want of points, time or memory."""
        return self.failure.trouble in _FAULTS

    def finding(self, case: Case) -> Finding:
        verdict = Verdict.REFUTED if self.is_a_fault else Verdict.INCONCLUSIVE
        return Finding(f"{case}, {self.size:,} points", verdict, f"it {self.failure.words}", "an answer")


class Evidence:
    """The cells of one estimator on several cases, each with its own seed."""

    def __init__(self, adapter: Adapter, seeds: Mapping[Case, int], scoring: Scoring, runner: Runner) -> None:
        self.adapter = adapter
        self.probes = {case: EstimatorProbe.of(adapter, case, scoring, seeds[case], runner) for case in seeds}
        self.cells: dict[Case, list[Cell]] = {case: [] for case in seeds}
        self.counts: dict[Case, dict[int, int]] = {case: {} for case in seeds}  # of the clouds, by size
        self._runner = runner
        self._doublings = dict.fromkeys(seeds, 0)
        self._answers_when_larger = functools.cache(self._try_larger)

    def climb(self, ladder: Mapping[int, int], share: tuple[float, float] = (0, 1)) -> None:
        """Draw so many clouds of each size, on every case that is not beyond hope. ``share`` is of the progress."""
        done, end = share
        step = (end - done) / sum(size * count for size, count in ladder.items())
        for size, count in ladder.items():
            cases = [case for case in self.probes if self._goes_on(case, size)]
            self._draw(cases, {size: count}, portion(self._runner, done, done + step * size * count))
            done += step * size * count

    def settle(self, cases: Sequence[Case], decide: Callable[[Case], Iterable[Decision]]) -> None:
        """Double the clouds of the undecided cases, until all are decided, one is refuted or the budget is spent."""
        while cases:
            decisions = {case: list(decide(case)) for case in cases}
            if any(each.finding.verdict is Verdict.REFUTED for own in decisions.values() for each in own):
                return
            cases = [
                case
                for case in cases
                if any(each.is_open for each in decisions[case]) and self._may_double(case)
            ]
            for case in cases:
                self._doublings[case] += 1
                self._draw([case], self.answered(case), replace(self._runner, progress=None))

    def answered(self, case: Case) -> dict[int, int]:
        """Give the number of clouds at each size of the ladder that is judged."""
        sizes = {cell.size for cell in self.usable(case)}
        return {size: count for size, count in self.counts[case].items() if case.count(size) in sizes}

    def usable(self, case: Case) -> list[Cell]:
        """Give the cells to judge. Those up to a failure that more points have cured are left out."""
        return [cell for cell in self._after_the_cure(case) or self.cells[case] if cell.metrics]

    def problem(self, case: Case) -> Problem | None:
        """Give a case's first failure, unless enough larger sizes were free of it."""
        cells = self.cells[case]
        failed = next((cell for cell in cells if cell.failure), None)
        if failed is None or failed.failure is None:
            return None
        later = self._after_the_cure(case)
        if len({cell.size for cell in later}) >= FEWEST_SIZES:
            return None
        if self._failed_from_the_start(case) and (
            later or _gaps_close(cells) or self._answers_when_larger(case)
        ):
            words = f"{failed.failure.words}, which more points mend. Larger sizes would settle it"
            return Problem(failed.size, Failure(Trouble.TOO_FEW, words))
        return Problem(failed.size, failed.failure)

    def cures(self) -> list[str]:
        """Say which cases are judged only from some size on, and why."""
        return [
            f"on the {case} it {failures[0].words}, so it is judged from {self.usable(case)[0].size:,} points on"
            for case, cells in self.cells.items()
            if (failures := [cell.failure for cell in cells if cell.failure]) and not self.problem(case)
        ]

    def reason_to_skip(self, case: Case) -> str:
        """Say why a case on which the estimator never answered is not one that it is meant for."""
        failure = self.cells[case][0].failure
        if not failure or self.usable(case):
            return ""
        if failure.trouble is Trouble.DECLINED:
            return f"it {failure.words}"
        is_refusal = failure.trouble in (Trouble.RAISED, Trouble.WRONG_SHAPE)
        takes_surfaces = any(each.is_surface_in_space and self.usable(each) for each in self.cells)
        if is_refusal and takes_surfaces and not case.is_surface_in_space:
            return f"taken to be for surfaces in R³ only, since it {failure.words}"
        return ""

    def _draw(self, cases: list[Case], more: Mapping[int, int], runner: Runner) -> None:
        """Add clouds to cases that have equally many."""
        if not cases:
            return
        have = self.counts[cases[0]]
        plan = [(size, have.get(size, 0) + number) for size, count in more.items() for number in range(count)]
        for case, cells in measure({case: self.probes[case] for case in cases}, plan, runner).items():
            self.cells[case] = sorted([*self.cells[case], *cells], key=lambda cell: cell.size)
            self.counts[case] |= {
                size: self.counts[case].get(size, 0) + count for size, count in more.items()
            }

    def _may_double(self, case: Case) -> bool:
        points = sum(size * count for size, count in self.answered(case).items())
        return self._doublings[case] < _DOUBLINGS and 2 * points <= _MOST_POINTS and case.is_random

    def _goes_on(self, case: Case, size: int) -> bool:
        """Tell whether to try a case at a further size. If that is out of reach, record why."""
        cells = self.cells[case]
        lost = [cell.failure for cell in cells if cell.failure and not cell.metrics]
        if any(failure.trouble not in _CURABLE for failure in lost):
            return False
        never_answered = {cell.size for cell in cells if cell.failure} == {cell.size for cell in cells}
        if lost and cells[-1].failure and not never_answered:
            return False
        calls = len(case.functions) or 1
        limit = calls * (self.adapter.time_limit or math.inf)
        if obstacle := reach.out_of_reach(cells, size, self._most_points, limit):
            cells.append(Cell(case.count(size), {}, obstacle))
        return obstacle is None

    @functools.cached_property
    def _most_points(self) -> float:
        if not self.adapter.quantity.is_pointwise:  # a spectrum follows the sizes of its Laplacian
            return math.inf
        return reach.points_that_fit(self.adapter, next(iter(self.probes)))

    def _failed_from_the_start(self, case: Case) -> bool:
        cells = self.cells[case]
        first = next((cell for cell in cells if cell.failure and cell.size == cells[0].size), None)
        return bool(first and first.failure and first.failure.trouble in _CURABLE)

    def _after_the_cure(self, case: Case) -> list[Cell]:
        """Give the cells beyond the last failure, if the failures may have been for want of points."""
        if not self._failed_from_the_start(case):
            return []
        last = max(cell.size for cell in self.cells[case] if cell.failure)
        return [cell for cell in self.cells[case] if cell.size > last]

    def _try_larger(self, case: Case) -> bool:
        """Tell whether an estimator that failed on every cloud answers on an ample one."""
        cells = self.cells[case]
        if not (all(cell.failure for cell in cells) and cells[-1].size < _AMPLE < self._most_points):
            return False
        return not measure({case: self.probes[case]}, [(_AMPLE, 0)])[case][0].failure


def _gaps_close(cells: list[Cell]) -> bool:
    """Tell whether the number of points with no estimate falls, as when neighbourhoods are still filling up."""
    gaps = [cell.size * cell.metrics.get(Metric.FLAGGED, 1) for cell in cells]
    at_first = min(gap for gap, cell in zip(gaps, cells, strict=True) if cell.size == cells[0].size)
    return bool(gaps[-1] < at_first / 2)
