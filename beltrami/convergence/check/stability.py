"""Whether heat flow with a Laplacian's matrix stays bounded: no eigenvalue may lie right of the imaginary axis."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.jobs.runner import Runner
from beltrami._core.limit import Limit
from beltrami.convergence.check.evidence import Evidence, Problem
from beltrami.convergence.check.modes import Sense, unmeasured
from beltrami.convergence.check.uses import Use
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.intervals import is_at_most
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import Failure, guard
from beltrami.convergence.measure.fit import Fit, Inputs
from beltrami.convergence.measure.loop import Cell, measure
from beltrami.convergence.measure.quantity import Metric, Quantity
from beltrami.convergence.quantities.manufactured import boundary_inputs, system_of, with_a_condition
from beltrami.estimators.equations import stability as search
from beltrami.manifolds.sample import Sample
from beltrami.plotting.panel import Panel, Series

STABILITY = "stability"
_DENSE = 1200  # points, up to which every eigenvalue of a first cloud is found, in about a second


@dataclass(frozen=True, repr=False)
class Stability(Sense):
    """The verdict on stability, which one unstable cloud refutes. Rates and times are in the estimator's units."""

    rightmost: float = math.nan  # the largest real part of an eigenvalue, over all clouds
    unstable_share: float = math.nan  # of the clouds
    time_step: float = math.nan  # the longest with which Euler's explicit method is stable on all of them
    # Points of the complex plane: the eigenvalues of one small cloud, and the rightmost one of every cloud.
    spectrum: list[list[float]] = field(default_factory=list)
    edges: list[list[float]] = field(default_factory=list)

    @property
    def figures(self) -> str:
        """The three numbers in words."""
        share = f"{self.unstable_share:.0%} of {len(self.edges)} clouds unstable"
        return f"{share}, rightmost eigenvalue {self.rightmost:.2g}, {_step_in_words(self.time_step)}"

    @property
    def headline(self) -> str:
        return f"{self.verdict}, {self.figures}" if self.edges else str(self.verdict)

    def __repr__(self) -> str:
        return self.headline if self.edges else super().__repr__()

    def panel(self) -> Panel:
        """Give the spectrum in the complex plane."""
        named = {"spectrum of one cloud": self.spectrum, "rightmost of each cloud": self.edges}
        series = [
            Series(name, np.array(points)[:, 0], np.array(points)[:, 1], style="points")
            for name, points in named.items()
            if points
        ]
        if series:
            height = max(np.abs(each.y).max() for each in series) or 1
            series.append(Series("limit of stability", [0, 0], [-height, height], style="guide"))
        return Panel(
            f"Stability: {self.verdict}", "real part", "imaginary part", series, log_x=False, log_y=False
        )


@dataclass(frozen=True)
class Eigenvalues(Quantity):
    """Those of a matrix under a case's boundary condition. The answer holds them as complex numbers."""

    limit: Limit = field(default_factory=Limit)

    name = STABILITY
    methods = ("operator",)
    has_matrix = True

    def truth(self, sample: Sample, case: Case) -> Array:
        raise NotImplementedError("a discrete spectrum has no exact counterpart")

    def posed_on(self, case: Case, accepted: Collection[str]) -> Case:
        return with_a_condition(case)

    def inputs(self, sample: Sample, case: Case, rng: np.random.Generator) -> Inputs:
        return boundary_inputs(sample, case, np.zeros((sample.boundary.sum(), 1)))

    def ask(self, fit: Fit, inputs: Inputs, shape: tuple[int, ...]) -> Array:
        with guard(fit.time_limit):
            system = system_of(fit, inputs, self.limit)[0]
            if inputs["is_whole"]:
                return np.asarray(search.all_eigenvalues(system))
            return np.asarray(search.extreme_eigenvalues(system, inputs["rate"]))


class _Probe(NamedTuple):
    """Finds the eigenvalues on the clouds of one case."""

    adapter: Adapter
    case: Case
    seed: int
    key: tuple[object, ...]

    def read(self, size: int, number: int) -> dict[str, Any]:
        case = self.case
        rng = seeds.generator(self.seed, size, number)
        sample = case.draw(case.count(size), rng)
        is_whole = number == 0 and len(sample) <= _DENSE
        inputs = self.adapter.inputs(sample, case, rng) | {"is_whole": is_whole, "rate": _slow_rate(case)}
        try:
            values = self.adapter.answer(inputs, case.manifold.dim)
        except Failure as failure:
            return {"size": len(sample), "metrics": {}, "failure": failure.args}
        metrics = {
            Metric.RIGHTMOST.value: float(values.real.max()),
            Metric.TIME_STEP.value: search.euler_step(values, _slow_rate(case)),
        }
        ordered = values[np.argsort(-values.real)]
        return {
            "size": len(sample),
            "metrics": metrics,
            "parts": [[each.real, each.imag] for each in ordered.tolist()],
        }


def stability(use: Use, pointwise: Evidence, runner: Runner) -> Stability:
    """Judge each case as it is posed, on the clouds of the ``pointwise`` evidence."""
    adapter = use.adapter
    clouds = use.ladder(pointwise)
    probes = {}
    for case, posed in use.cases.items():
        seed = pointwise.probes[case].seed
        probes[posed] = _Probe(
            adapter, posed, seed, (adapter.key, runner.snapshot(adapter.quantity, posed), seed)
        )
    cells = measure(
        probes,
        [(size, number) for size, count in clouds.items() for number in range(count)],
        replace(runner, progress=None),
    )
    findings = [finding for case, own in cells.items() for finding in _findings(case, own)]
    findings = findings or unmeasured("it takes a matrix on some cloud of up to 16,000 points").findings
    verdict = Verdict.of_all(finding.verdict for finding in findings)
    answered = [(case, cell) for case, own in cells.items() for cell in own if cell.metrics]
    if not answered:
        return Stability(verdict, findings=findings)
    drawn = max(
        (cell for _, cell in answered), key=lambda cell: (len(cell.parts) > cell.size / 2, cell.parts[0][0])
    )
    return Stability(
        verdict,
        findings=findings,
        rightmost=max(cell.metrics[Metric.RIGHTMOST] for _, cell in answered),
        unstable_share=float(np.mean([_is_unstable(case, cell) for case, cell in answered])),
        time_step=min(cell.metrics[Metric.TIME_STEP] for _, cell in answered),
        spectrum=[[float(f"{part:.4g}") for part in point] for point in drawn.parts],
        edges=[list(cell.parts[0]) for _, cell in answered],
    )


def _findings(case: Case, cells: list[Cell]) -> Iterator[Finding]:
    problems = [Problem(cell.size, cell.failure) for cell in cells if cell.failure]
    yield from (problem.finding(case) for problem in problems[:1])
    if not (answered := [cell for cell in cells if cell.metrics]):
        return
    unstable = sum(_is_unstable(case, cell) for cell in answered)
    worst = max(answered, key=lambda cell: cell.metrics[Metric.RIGHTMOST])
    rightmost = worst.metrics[Metric.RIGHTMOST]
    step = min(cell.metrics[Metric.TIME_STEP] for cell in answered)
    measured = (
        f"{unstable} of {len(answered)} clouds are unstable, up to N = {answered[-1].size:,}; the rightmost eigenvalue "
        f"has the real part {rightmost:.2g}; {_step_in_words(step)}"
    )
    numbers = {"last": rightmost, "unstable": unstable / len(answered), Metric.TIME_STEP.value: step}
    required = f"no real part above {search.NEUTRAL * _slow_rate(case):.2g}"
    yield Finding(
        str(case), Verdict.REFUTED if unstable else Verdict.CONFIRMED, measured, required, numbers=numbers
    )


def _is_unstable(case: Case, cell: Cell) -> bool:
    return not is_at_most(cell.metrics[Metric.RIGHTMOST], search.NEUTRAL * _slow_rate(case))


def _slow_rate(case: Case) -> float:
    """Give about the rate at which the slowest modes decay."""
    return (case.units * case.length) ** -2


def _step_in_words(step: float) -> str:
    return f"explicit time step up to {step:.2g}" if step else "no explicit time step is stable"
