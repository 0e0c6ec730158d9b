"""The tangent spaces of a manifold of any codimension."""

from collections.abc import Iterator

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import Repair, Trial
from beltrami.convergence.quantities.auditable import Surface
from beltrami.convergence.quantities.direction import Direction
from beltrami.manifolds.sample import Sample

_DEPENDENT = 1e-12  # of the longest row: a row with no more than this beside the others adds no direction


class Tangents(Direction):
    """Any d rows that span a tangent space are as good as any others."""

    name = "tangents"
    title = "tangent spaces"
    axes = ("d", "D")
    error_name = "largest principal angle in radians"

    def truth(self, sample: Sample, case: Case) -> Array:
        return case.manifold.tangents(sample)

    def misses(self, answer: Array, truth: Array) -> Array:
        spanned, triangle = np.linalg.qr(answer.mT)
        exact = np.linalg.qr(truth.mT).Q
        outside = spanned - exact @ (exact.mT @ spanned)
        sines = np.sqrt(np.clip(np.linalg.eigvalsh(outside.mT @ outside)[:, -1], 0, 1))
        heights = np.abs(np.linalg.diagonal(triangle))
        return np.where(heights.min(axis=1) > _DEPENDENT * heights.max(axis=1), np.arcsin(sines), np.pi / 2)

    def deviations(self, answer: Array, truth: Array) -> Array:
        """Compare the projectors, which do not depend on the basis."""
        spanned = np.linalg.qr(answer.mT).Q
        return np.asarray((spanned @ spanned.mT - truth.mT @ truth) / 2**0.5)

    def repairs(self, dim: int) -> Iterator[Repair]:
        yield Repair("the wrong eigenvector", "its spaces hold the normal in place of a tangent", _exchanged)

    def on_surface(self, surface: Surface) -> Array:
        return surface.tangents


def _exchanged(trial: Trial) -> Array:
    """Put the direction that each space leaves out in the place of the normal."""
    dim = trial.case.manifold.dim
    if trial.case.manifold.ambient_dim != dim + 1:
        return trial.answer
    normals = trial.case.manifold.normals(trial.sample)[:, None]
    axes = np.linalg.qr(trial.answer.mT, mode="complete").Q.mT
    lacking = axes[:, dim:]
    return np.asarray(axes[:, :dim] + (axes[:, :dim] @ normals.mT) * (lacking - normals))
