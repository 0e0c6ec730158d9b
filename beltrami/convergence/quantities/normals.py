"""The normals of a hypersurface."""

from collections.abc import Iterator, Mapping

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import FLIPPED, Repair, Trial, lengths
from beltrami.convergence.quantities.auditable import Surface
from beltrami.convergence.quantities.direction import Direction
from beltrami.manifolds.sample import Sample


class Normals(Direction):
    """Lengths and signs do not count in the error. The share that points inwards is reported apart."""

    name = "normals"
    axes = ("D",)
    error_name = "angle in radians"
    convergence_modes = (*Direction.convergence_modes, "orientation")
    needs_a_hypersurface = True

    def truth(self, sample: Sample, case: Case) -> Array:
        return case.manifold.normals(sample)

    def misses(self, answer: Array, truth: Array) -> Array:
        unit = truth / lengths(truth)[:, None]
        along = np.vecdot(answer, unit)
        angles = np.arctan2(lengths(answer - along[:, None] * unit), np.abs(along))
        return np.where(answer.any(axis=1), angles, np.pi / 2)  # a zero vector has no direction

    def deviations(self, answer: Array, truth: Array) -> Array:
        unit = answer / np.maximum(lengths(answer), np.finfo(float).tiny)[:, None]
        return np.asarray(unit * np.copysign(1, np.vecdot(answer, truth))[:, None] - truth)

    def details(self, trial: Trial) -> dict[str, float]:
        if not trial.case.manifold.is_orientable:
            return {}
        return {FLIPPED: float(np.mean(np.vecdot(trial.answer, trial.truth) < 0))}

    def remarks(self, curves: Mapping[str, Curve]) -> Iterator[str]:
        if FLIPPED in curves and (share := curves[FLIPPED].means[-1]):
            yield f"{100 * share:.3g}% of the normals point inwards (flipped normals), which the error leaves out"

    def repairs(self, dim: int) -> Iterator[Repair]:
        yield Repair("the wrong eigenvector", "its vectors are tangent, and not normal", self._upright)

    def _upright(self, trial: Trial) -> Array:
        """Turn each vector by a right angle, towards the normal."""
        if not trial.answer.any(axis=1).all():
            return trial.answer
        angles = np.pi / 2 - self.misses(trial.answer, trial.truth)
        leaning = np.sin(angles)[:, None] * trial.case.manifold.tangents(trial.sample)[:, 0]
        return np.asarray(np.cos(angles)[:, None] * trial.truth + leaning)

    def on_surface(self, surface: Surface) -> Array:
        return surface.normals

    def target(self, case: Case) -> str:
        return "the exact normals, whatever their sign"
