"""The signed error over the manifold, as a vector that means the same on every cloud."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from beltrami._core.arrays import Array
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.measure.scoring import Scoring
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample

_PLACES = 4096
_NUMBERS = 16_384  # kept of one cloud, so an answer with many components is compared at fewer places
_MOST_BUMPS = 243
_DEPENDENT = 1e-6  # of the largest eigenvalue of the bumps' Gram matrix; a smaller one is rounding


@dataclass(frozen=True, eq=False)
class Field:
    """Splits an error into parts, from coarse to fine, whose squared lengths add up to its mean square.

    The smooth modes are the principal components of a few wide Gaussian bumps, and most noise cancels in them. The
    first part is the error's projection on the lowest modes, and the second that on the others. The last is the rest,
    at the point nearest to each of some fixed places. It needs no basis, and so holds a bias of any frequency.

    The first part has modes enough to resolve the truth. Where the truth oscillates too fast for that, it is the
    whole error.
    """

    places: Array
    centres: Array
    width: float
    modes: Array  # as combinations of the bumps, the smoothest first; orthonormal on the places
    coarse: int | None  # how many of them resolve the truth

    @classmethod
    def on(cls, case: Case, scoring: Scoring, quantity: Quantity) -> Self:
        """Lay the places and 3^(d + 1) bumps over the region that is scored."""
        sample = scoring.places(case, _PLACES)
        places = _true_points(sample)
        centres = far_apart(places, min(3 ** (case.manifold.dim + 1), _MOST_BUMPS, len(places)))
        width = 1.5 * KDTree(centres).query(centres, 2)[0][:, 1].mean()
        bumps = _bumps(places, centres, width)
        sizes, directions = linalg.eigh(bumps.T @ bumps / len(bumps))
        kept = np.flatnonzero(sizes > _DEPENDENT * sizes[-1])[::-1]
        modes = directions[:, kept] / np.sqrt(sizes[kept])
        needed = 1 if quantity.error_name else _resolving(bumps @ modes, quantity.truth(sample, case))
        return cls(places, centres, width, modes, needed and max(needed, 3**case.manifold.dim))

    def basis(self, sample: Sample) -> Array:
        """Give the modes at a sample's points, with a column for each."""
        return np.asarray(_bumps(_true_points(sample), self.centres, self.width) @ self.modes)

    def split(self, sample: Sample, deviations: Array) -> list[Array]:
        """Give the parts of the errors at a sample's points, which have the shape (n, m)."""
        basis = self.basis(sample)
        smooth = projection(basis, deviations)
        places = self.places[: _NUMBERS // deviations.shape[1]]
        near = KDTree(_true_points(sample), balanced_tree=False).query(places)[1]
        rough = (deviations[near] - basis[near] @ smooth) / np.sqrt(len(places))
        # The points nearest to the places are those with large cells, whose errors may have a mean of their own.
        at_places = _bumps(places, self.centres, self.width) @ self.modes
        rough -= at_places @ projection(at_places, rough)
        if self.coarse is None:
            return [np.append(smooth, rough)]
        return [part.ravel() for part in (smooth[: self.coarse], smooth[self.coarse :], rough)]


def _resolving(modes: Array, truth: Array) -> int | None:
    """Count the lowest modes that hold three quarters of the truth's mean square, if any number does."""
    values = np.reshape(truth, (len(modes), -1))
    held = np.cumsum(np.sum((modes.T @ values) ** 2, axis=1)) / len(modes)
    is_enough = held >= 0.75 * np.sum(values**2)
    return int(np.argmax(is_enough)) + 1 if is_enough.any() else None


def projection(basis: Array, values: Array) -> Array:
    """Give the coefficients of the least-squares fit of the values by a nearly orthonormal basis."""
    return np.asarray(np.linalg.lstsq(basis.T @ basis, basis.T @ values)[0])


def _bumps(points: Array, centres: Array, width: float) -> Array:
    exponents = cdist(points, centres, "sqeuclidean") / (2 * width**2)
    return np.asarray(np.exp(-np.minimum(exponents, 50)))  # subnormal numbers are slow


def far_apart(points: Array, count: int) -> Array:
    """Choose points one by one, each as far as can be from those before it."""
    chosen = [points[0]]
    gaps = np.full(len(points), np.inf)
    while len(chosen) < count:
        gaps = np.minimum(gaps, np.linalg.norm(points - chosen[-1], axis=1))
        chosen.append(points[np.argmax(gaps)])
    return np.array(chosen)


def _true_points(sample: Sample[Manifold]) -> Array:
    return sample.manifold._embed(sample.coordinates)
