"""Gauss sums in near-linear time, from a fast transform whose weak spots are summed pair by pair."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from beltrami._core.arrays import Array, Mask, thinned
from beltrami._core.machine.compiled import compiled
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.gauss.box import Box
from beltrami.estimators.gauss.sums import Sums
from beltrami.estimators.gauss.tree import TreeSum
from beltrami.estimators.targets import Targets

FINEST = 3e-14  # rounding stops a transform about here
HEADROOM = 3  # masses may differ by this factor before the lightest need a finer transform
_BLOCK = 1 << 18
_FEW = 200  # direct sums at this many points cost about one transform


class Transform(Protocol):
    """Σ_j c_j G(z, x_j) over the points that it covers, to within ``accuracy`` times the largest such sum of |c|."""

    accuracy: float
    outside: Mask  # the samples that it does not cover

    @property
    def excludes(self) -> Callable[[Array], Mask]:
        """The same for any points."""

    @staticmethod
    def cost(points: Array, box: Box, t: float, accuracy: float, budget: float = np.inf) -> float:
        """About how many nanoseconds a sum takes on two cores; infinite if it cannot be done."""

    def __init__(self, points: Array, box: Box, t: float, accuracy: float) -> None: ...

    def __call__(self, columns: Array, targets: Targets) -> tuple[Array, float]:
        """The sums, (k, m), for columns (n, m), and about the largest that the first column's is anywhere."""


class TransformedSum:
    """A transform's error is a fraction of the *largest* mass, so it can swamp the mass at a lonely point,
    and one huge charge can swamp all the others. Such targets and sources are found and summed pair by
    pair."""

    def __init__(
        self, points: Array, t: float, precision: float, box: Box, kinds: Sequence[type[Transform]]
    ) -> None:
        self._points, self._t, self.precision, self._box, self._kinds = points, t, precision, box, kinds
        self._plan(max(precision / HEADROOM, FINEST))

    def _plan(self, accuracy: float) -> bool:
        costs: list[float] = []
        for kind in self._kinds:
            costs.append(kind.cost(self._points, self._box, self._t, accuracy, min(costs, default=np.inf)))
        if min(costs) < np.inf:
            self._transform = self._kinds[costs.index(min(costs))](self._points, self._box, self._t, accuracy)
        return min(costs) < np.inf

    def __call__(self, charges: Array, values: Array, targets: Targets, power: int = 1) -> Sums:
        if len(targets) <= _FEW // 4:
            return TreeSum(self._points, self._t, self.precision, direct=True)(
                charges, values, targets, power
            )
        some = thinned(charges, 4000)
        typical = np.quantile(some[some > 0], 0.9) if some.any() else np.inf
        while True:
            transform = self._transform
            apart = transform.outside | (charges > 100 * typical)
            outside = (
                transform.excludes(targets.points)
                if targets.rows is None
                else targets.take(transform.outside)
            )
            result, largest = self._transformed(
                charges * ~apart if apart.any() else charges, values, targets, power
            )
            if apart.any():
                self._add_sources(result, apart, charges, values, targets, power)
            doubtful = outside | (result.mass < self._transform.accuracy / self.precision * largest)
            if np.count_nonzero(doubtful & ~outside) <= _FEW or self._transform.accuracy == FINEST:
                break
            lightest = np.partition(result.mass[~outside], _FEW)[_FEW]
            if not self._plan(max(self.precision * lightest / largest / 2, FINEST)):
                break
        if doubtful.any():
            pairwise = TreeSum(self._points, self._t, self.precision, direct=doubtful.sum() <= 2 * _FEW)
            result.mass[doubtful], result.differences[doubtful] = pairwise(
                charges, values, targets[doubtful], power
            )
        return result

    def _transformed(self, charges: Array, values: Array, targets: Targets, power: int) -> tuple[Sums, float]:
        """The sums by the binomial theorem, and the largest mass, which sets the size of their error."""
        assert targets.values is not None
        # Centring keeps the expansion from cancelling. Scaling keeps one column from swamping another.
        low, high = np.array([(f.min(), f.max()) for f in values.T]).reshape(-1, 2).T
        middle, half = (low + high) / 2, np.where(high > low, high - low, 2) / 2
        columns = np.empty((len(charges), 1 + power * len(middle)))
        given, wanted = np.ascontiguousarray(values), np.ascontiguousarray(targets.values)
        map_blocks(
            lambda k: _powers(charges[k], given[k], middle, half, power, columns[k]), len(given), _BLOCK
        )
        moments, largest = self._transform(columns, targets)
        if targets.rows is not None:
            moments -= targets.take(columns)  # leaves each sample out of its own sum
        # The columns are spent, and on a large cloud new memory costs more than the arithmetic.
        spare = (
            columns.reshape(-1)[: wanted.size] if 0 < wanted.size <= columns.size else np.empty(wanted.size)
        )
        out = spare.reshape(wanted.shape)
        map_blocks(
            lambda k: _differences(moments[k], wanted[k], middle, half, power, out[k]), len(out), _BLOCK
        )
        return Sums(moments[:, 0], out), largest

    def _add_sources(
        self, result: Sums, chosen: Mask, charges: Array, values: Array, targets: Targets, power: int
    ) -> None:
        pairwise = TreeSum(self._points[chosen], self._t, self.precision)
        rows = None if targets.rows is None else np.where(chosen, np.cumsum(chosen) - 1, -1)[targets.rows]
        extra = pairwise(
            charges[chosen], values[chosen], Targets(targets.points, rows, targets.values), power
        )
        for total, part in zip(result, extra, strict=True):
            total += part


@compiled
def _powers(charges: Array, values: Array, middle: Array, half: Array, power: int, columns: Array) -> None:
    """q, and then q f, ..., q f^power for each function."""
    for i in range(len(charges)):
        columns[i, 0] = charges[i]
        for c in range(len(middle)):
            f = (values[i, c] - middle[c]) / half[c]
            columns[i, 1 + power * c] = charges[i] * f
            if power == 2:
                columns[i, 2 + 2 * c] = charges[i] * f * f


@compiled
def _differences(moments: Array, values: Array, middle: Array, half: Array, power: int, out: Array) -> None:
    for i in range(len(moments)):
        for c in range(len(middle)):
            f, mass, first = (values[i, c] - middle[c]) / half[c], moments[i, 0], moments[i, 1 + power * c]
            if power == 1:
                out[i, c] = half[c] * (f * mass - first)
            else:
                out[i, c] = half[c] ** 2 * (f * (f * mass - 2 * first) + moments[i, 2 + 2 * c])
