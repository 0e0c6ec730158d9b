"""The geodesic distance from one point of the cloud to every other."""

from collections.abc import Iterator

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.fit import Inputs
from beltrami.convergence.measure.quantity import Quantity, Repair, Trial, Watch, lengths
from beltrami.manifolds.sample import Sample

_NEAR = "shortfall near the source"
_NEIGHBOURS = 6  # as many as share an edge with it in a mesh
_DIRECT = 0.25  # of the excess far away, which is the most that the source's neighbours have on a graph


class Distance(Quantity):
    name = "distance"
    title = "geodesic distance"
    length_power = 1
    arguments = ("source",)
    reads_functions = False
    is_local = False
    # No path is shorter than the straight line. The stretch that is wrong shrinks, so no norm of the error shows it.
    watches = (Watch(_NEAR, allowance=0.35, cause="wrong near the source"),)

    def inputs(self, sample: Sample, case: Case, rng: np.random.Generator) -> Inputs:
        return {"source": _source(sample, case)}

    def truth(self, sample: Sample, case: Case) -> Array:
        return case.manifold.distance(sample[_source(sample, case)], sample)

    def diagnostics(self, trial: Trial) -> dict[str, float]:
        shortfall = max(1 - _ratio_near_the_source(trial) / _ratio(trial), self.floor)
        return super().diagnostics(trial) | {_NEAR: shortfall}

    def repairs(self, dim: int) -> Iterator[Repair]:
        yield Repair("straight-line distance", "it gives the chord, through space", _without_chords)
        yield Repair("the wrong source", "it measures from another row", _from_the_right_source)
        yield Repair("paths zigzag", _zigzags, _straightened, start=(1,))


def _without_chords(trial: Trial) -> Array:
    chords = lengths(trial.sample.points - trial.sample.points[np.argmin(trial.truth)])
    return trial.truth + trial.answer - chords


def _from_the_right_source(trial: Trial) -> Array:
    origin = trial.sample[int(np.argmin(trial.answer))]
    return trial.truth + trial.answer - trial.case.manifold.distance(origin, trial.sample)


def _straightened(trial: Trial, factor: float) -> Array:
    """Shorten the paths, if those to the source's own neighbours are direct, as they are on a graph."""
    is_a_graph = abs(_ratio_near_the_source(trial) - 1) < _DIRECT * (_ratio(trial) - 1)
    return factor * trial.answer if is_a_graph else trial.answer


def _zigzags(factor: float) -> str:
    return f"it is right at the source's neighbours, and {1 / factor - 1:.1%} too long farther out, at every size"


def _ratio(trial: Trial) -> float:
    return float(np.vdot(trial.answer, trial.truth) / np.vdot(trial.truth, trial.truth)) or 1


def _ratio_near_the_source(trial: Trial) -> float:
    near = np.argsort(trial.truth)[1 : 1 + _NEIGHBOURS]
    return float(np.median(trial.answer[near] / trial.truth[near]))


def _source(sample: Sample, case: Case) -> int:
    """Give the row nearest to one fixed place, so that every size poses the same problem."""
    gaps = lengths(sample.points - case.manifold.sample(1, rng=0).points)
    return int(np.argmin(gaps if sample.outliers is None else np.where(sample.outliers, np.inf, gaps)))
