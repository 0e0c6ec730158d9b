"""A width for each stratum of density, where one width cannot suit a whole cloud.

Stratum s holds the points whose density is 4^s to 4^(s + 1) times below the median. Stratum 0, which holds the denser
points too, keeps the width that the cloud's sweep chose, and each of the others has a sweep of its own. A point's
estimate is then that of one estimator with one width, so the limit is the same as with a single width.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import warn
from beltrami.estimators.body import Body
from beltrami.estimators.probes import probe_rows
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.sweep import Sweep, walk

# The Laplacian of some columns at some rows of the body, with the cloud's width doubled a number of times.
Estimate: TypeAlias = Callable[[Array, Indices, int], Array]

RATIO = 4  # of the densities of two strata. The half of its neighbours that a boundary lacks makes no stratum
_UNRESOLVED = 1 / 3  # a relative change beyond which the error is about 50% or more


@dataclass(frozen=True)
class Strata:
    """The arrays have an entry for each point of the body."""

    steps: Indices  # how many times the cloud's width is doubled, or halved if negative
    unresolved: Mask  # the sample is too sparse for any width

    @classmethod
    def none(cls, size: int) -> "Strata":
        """Give every point the cloud's width."""
        return cls(np.zeros(size, np.intp), np.zeros(size, bool))

    @classmethod
    def sweep(
        cls,
        estimate: Estimate,
        density: Array,
        body: Body,
        values: ArrayLike | None,
        allowed: tuple[int, int],
    ) -> "Strata":
        """Choose each stratum's step, from the lowest to the highest that is ``allowed``.

        A point beyond the first stratum is unresolved if doubling its width changes its estimates for the trial waves
        by over a third. The first is spared, since the corners of an even cloud can lie in it.
        """
        points = body.tree.points
        found = cls.none(len(points))
        strata = strata_of(density)
        if not strata.any():
            return found
        members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata[strata > 0])]
        probes = np.concatenate([rows[probe_rows(points[rows], len(body.probes))] for rows in members])
        # A kernel's sums cost about as much at a few points as at many, so the strata share them.
        at_probes = cache(partial(estimate, body.trial_functions(values), probes))
        for rows in members:
            found.steps[rows] = _best_step(at_probes, strata[probes] == strata[rows[0]], *allowed)
        tested = np.flatnonzero(strata > 1)
        at_tested = cache(partial(estimate, body.trial_functions(None), tested))
        for step in np.unique(found.steps[tested]).tolist():
            own, wider = at_tested(step), at_tested(step + 1)
            change, size = (np.hypot.reduce(part, axis=1) for part in (own - wider, own))
            found.unresolved[tested] |= (found.steps[tested] == step) & ~(change < _UNRESOLVED * size)
        return found

    def nearest(self, tree: Tree, points: Array) -> "Strata":
        """Give each new point the entries of the sample that is nearest to it."""
        if not (self.steps.any() or self.unresolved.any()):
            return self.none(len(points))
        margin = np.linalg.norm(tree.high[0] - tree.low[0])  # from far beyond it, all the samples would tie
        rows = tree.nearest_rows(np.clip(points, tree.low[0] - margin, tree.high[0] + margin))
        return Strata(self.steps[rows], self.unresolved[rows])


def _best_step(estimate: Callable[[int], Array], counted: Mask, lowest: int, highest: int) -> int:
    """Take the first valley from the narrow end, in the change at the ``counted`` probes.

    A later one may be false, since an estimate is steady too once its neighbourhood holds a whole sparse region.
    """
    changes = walk(lambda step: estimate(lowest + step)[counted], 0, highest - lowest, rise=1)
    best = Sweep.least("width", {2.0**step: change for step, change in changes.items()}).chosen
    return min(lowest + math.ceil(round(math.log2(best) - 0.5, 3)), highest)  # half-way goes to the narrower


def strata_of(density: Array) -> Indices:
    """Give each point's stratum."""
    return np.asarray(np.maximum(np.log(np.median(density) / density) / math.log(RATIO), 0), np.intp)


def report_unresolved(unresolved: Mask) -> None:
    """Warn of the rows of a cloud that have no pointwise estimate."""
    if unresolved.any():
        warn(
            f"{unresolved.sum():,} of {len(unresolved):,} points lie where the sample is too sparse for any width "
            f"({checks.name_rows(unresolved)}), so the Laplacian there is NaN. Add points there, or use "
            "LocalPolynomial, which needs fewer"
        )
