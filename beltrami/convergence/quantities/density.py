"""The probability density that the points were drawn from, with respect to the manifold's volume."""

from collections.abc import Iterator

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import Quantity, Repair, Trial, Watch
from beltrami.manifolds.sample import Sample

_SPARSEST = "error where the points are sparsest"
_PART = 0.02  # of the points, which are the sparsest


class ProbabilityDensity(Quantity):
    name = "density"
    reads_functions = False
    # Where the density is least, a large relative error adds little to a norm.
    watches = (Watch(_SPARSEST, allowance=0.2, cause="depends on density"),)
    # Estimators rest on the law of random distances.
    laws = tuple(law for law in Quantity.laws if law not in ("grids", "lattices"))

    def truth(self, sample: Sample, case: Case) -> Array:
        if not sample.has_known_density:
            points = f"the vertices of a {case.mesh} mesh" if case.mesh else "the points of a scan"
            raise NotKnownError(f"{points} are not drawn from a density")
        return (1 - case.outliers) * sample.density(sample)

    def unit(self, length: float, dim: int) -> float:
        return length**-dim

    def diagnostics(self, trial: Trial) -> dict[str, float]:
        rows = trial.truth <= np.quantile(trial.truth, _PART)
        miss = abs(float(trial.answer[rows].mean() / trial.truth[rows].mean() - 1))
        return super().diagnostics(trial) | ({_SPARSEST: miss} if trial.case.is_uneven else {})

    def repairs(self, dim: int) -> Iterator[Repair]:
        words = "it divides by the volume of a ball in the space, and not on the manifold"
        yield Repair("uses the ambient dimension", words, _of_balls_in_space, start=(1, 0))

    def of_a_patch(self, answer: Array, share: float) -> Array:
        return share * answer


def _of_balls_in_space(trial: Trial, factor: float, exponent: float) -> Array:
    """Undo k/(N r^D) for k/(N r^d). The two differ by a power, and by a factor that depends on k and so on N."""
    manifold = trial.case.manifold
    root = np.abs(trial.answer) ** (manifold.dim / manifold.ambient_dim)
    return np.asarray(factor * (len(root) / 10_000) ** exponent * root)
