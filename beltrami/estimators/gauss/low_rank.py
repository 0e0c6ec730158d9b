"""The Gauss transform through landmarks, for a manifold of low dimension in a space of any.

A wide kernel on such a cloud has low rank. Pivoted Cholesky on a subsample picks landmarks L, and G is replaced
by Nyström's G(·, L) G(L, L)⁻¹ G(L, ·). What that leaves out is itself a positive kernel. So if its diagonal is
at most e at two points, the error between them is at most e. The diagonal is computed at every point, and
where it is larger the point is left to the pairwise sum.
"""

import math

import numpy as np
from scipy.linalg import blas, cho_solve, lapack

from beltrami._core.arrays import Array, Mask, thinned
from beltrami._core.machine.threads import map_blocks, serial_blas
from beltrami.estimators.gauss.box import Box
from beltrami.estimators.gauss.tiles import lifted, mirrored
from beltrami.estimators.targets import Targets

_SUBSAMPLES = (1000, 2500, 5000, 9000)
_FINEST = 2e-13  # the diagonal is a difference from 1, and is lost to rounding about here
_BLOCK = 512  # points whose kernel rows are held at a time


class LowRankTransform:
    @staticmethod
    def cost(points: Array, box: Box, t: float, accuracy: float, budget: float = math.inf) -> float:
        """The rank shows only by trying, so the search stops where it could no longer meet the budget."""
        if budget < 3e8:
            return math.inf
        rank = len(_landmarks(points, box, t, accuracy, budget)[0]) or math.inf
        return _cost(len(points), rank)

    def __init__(self, points: Array, box: Box, t: float, accuracy: float) -> None:
        self.accuracy, self._points, self._t = accuracy, points, t
        self._landmarks, self._factor, self._share = _landmarks(points, box, t, accuracy, math.inf)
        self.outside = self.excludes(points)

    def excludes(self, points: Array) -> Mask:
        def work(part: slice) -> Mask:
            rows = _kernel(points[part], self._landmarks, self._t).T
            features = blas.dtrsm(1.0, self._factor, rows, lower=1, overwrite_b=1)
            return np.asarray(
                np.abs(1 - np.einsum("ij,ij->j", features, features)) > self.accuracy * self._share
            )

        with serial_blas():
            return np.concatenate(map_blocks(work, len(points), _BLOCK))

    def __call__(self, columns: Array, targets: Targets) -> tuple[Array, float]:
        def gather(part: slice) -> Array:
            blocks = (slice(k, min(k + 64, part.stop)) for k in range(part.start, part.stop, 64))
            return np.asarray(
                sum(_kernel(self._points[b], self._landmarks, self._t).T @ columns[b] for b in blocks)
            )

        def read(part: slice) -> Array:
            return np.asarray(_kernel(targets.points[part], self._landmarks, self._t) @ weights)

        with serial_blas():
            weights = cho_solve((self._factor, True), np.sum(map_blocks(gather, len(columns), 4096), axis=0))
            sums = np.concatenate(map_blocks(read, len(targets), 64))
        return sums, self._share * float(columns[:, 0].sum())


def _cost(count: int, rank: float) -> float:
    """A third of the check is counted, since a plan serves several sums."""
    return count * rank * (4 + rank / 200)


def _kernel(points: Array, landmarks: Array, t: float) -> Array:
    """By one matrix product, about a centre among the landmarks, which keeps it from cancelling."""
    first, second = (lifted(array, landmarks[0], t) for array in (points, landmarks))
    exponents = -mirrored(first) @ second.T
    return np.asarray(np.exp(exponents, out=exponents))


def _landmarks(
    points: Array, box: Box, t: float, accuracy: float, budget: float
) -> tuple[Array, Array, float]:
    """Landmarks, the Cholesky factor of their kernel, and the share of all charge that a typical point feels.

    There are none if no subsample is much larger than its rank.
    """
    key = ("landmarks", t, accuracy)
    for size in _SUBSAMPLES if key not in box.notes else ():
        some = thinned(points, size)
        outwards = np.argsort(np.linalg.norm(some - np.median(some, axis=0), axis=1))
        some = some[outwards[: 1 + len(some) * 499 // 500]]  # an outlier would waste a landmark
        gram = _kernel(some, some, t)
        share = float(np.median(gram.mean(axis=1)))
        if accuracy * share < _FINEST:
            break
        # Between the sampled points the diagonal is larger than at them.
        factor, pivots, rank, _ = lapack.dpstrf(
            gram.T, max(accuracy * share / 30, 1e-14), lower=1, overwrite_a=1
        )
        if _cost(len(points), rank) + size**3 / 100 > budget:
            break
        if rank < 0.4 * len(some) or len(some) >= 0.99 * len(points):
            box.notes[key] = some[pivots[:rank] - 1], np.asfortranarray(factor[:rank, :rank]), share
            break
    found: tuple[Array, Array, float] = box.notes.get(key, (points[:0], points[:0], 0.0))
    return found
