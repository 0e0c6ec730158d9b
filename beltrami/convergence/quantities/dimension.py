"""The intrinsic dimension."""

from collections.abc import Iterator

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.fit import Fit, Inputs
from beltrami.convergence.measure.quantity import Metric, Quantity, Repair, Trial
from beltrami.manifolds.sample import Sample

_FEWEST_NEIGHBOURS = 5  # a ratio k/(k - 1) with a smaller k is a factor like any other


class Dimension(Quantity):
    """An answer is one number for the whole cloud, or one for each point."""

    name = "dimension"
    error_name = "difference"
    scatter = 0.03  # of one number for a whole cloud
    may_know_the_dimension = False
    reads_functions = False
    # Estimators rest on the law of random distances.
    laws = tuple(law for law in Quantity.laws if law not in ("grids", "lattices"))

    def truth(self, sample: Sample, case: Case) -> Array:
        return np.full(len(sample), float(case.manifold.dim))

    def ask(self, fit: Fit, inputs: Inputs, shape: tuple[int, ...]) -> Array:
        answer = fit.numbers()
        return np.full(fit.size, answer.item()) if answer.size == 1 else fit.shaped(answer, (fit.size,))

    def diagnostics(self, trial: Trial) -> dict[str, float]:
        return {Metric.SCALE: float(trial.answer.mean() / trial.truth.mean())}

    def repairs(self, dim: int) -> Iterator[Repair]:
        words = "it gives the dimension plus that of the normal space"
        yield Repair("uses the ambient dimension", words, lambda trial: trial.answer - _codimension(trial))
        yield Repair("off by one in k", _miscounted, _recounted, start=(0.95,))


def _codimension(trial: Trial) -> int:
    return trial.case.manifold.ambient_dim - trial.case.manifold.dim


def _recounted(trial: Trial, factor: float) -> Array:
    return trial.answer * float(np.clip(factor, 1 - 1 / _FEWEST_NEIGHBOURS, 1))


def _miscounted(factor: float) -> str:
    return (
        f"it gives {1 / factor:.3f} times the dimension at every size, as does a formula that is biased by a term "
        "in 1/k for a fixed number k of neighbours"
    )
