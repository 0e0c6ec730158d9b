"""The absolutely minimising Lipschitz extension: of all the least steep functions, the one that is so everywhere.

It is the one function that keeps the labels and at each other point climbs to its steepest neighbour as fast as it
falls to its steepest one below. With those two neighbours fixed the equations are linear, so this is Newton's method.
Its steps are damped as in pseudo-transient continuation, since far from the solution the neighbours keep changing.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import warn
from beltrami._core.machine.compiled import compiled
from beltrami._core.machine.threads import map_blocks, serial_blas
from beltrami.lipschitz.exact.shortest_paths import Paths
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.problem import Problem
from beltrami.lipschitz.solution import History, Snapshot, Status

TOLERANCE = 1e-12
MAX_STEPS = 2000
_FIRST_SPAN = 8.0  # of a step, in sweeps of the plain iteration
_LONGEST_SPAN = 1e8  # a longer one would blow up the rounding where the function is flat
_GROWTH = 1.5  # of the span, from one step to the next
_DAMPING = 0.2
_BLOCK = 500_000  # arcs that one thread takes at a time


@dataclass(frozen=True, eq=False)
class Extension:
    """What the estimators keep of an extension. It has no multipliers."""

    values: Array
    loss: float
    lipschitz: float
    status: Status
    message: str
    history: History
    lam: Array
    mu: float = np.nan


def lipschitz_extension(
    graph: Graph, labels: ArrayLike, *, tolerance: float = TOLERANCE, max_steps: int = MAX_STEPS
) -> Array:
    """Give the absolutely minimising extension of the labels to every point of the graph.

    Args:
        labels: (N,) or (N, m), and NaN where there is none. Each column is extended by itself.
        tolerance: Bounds the residual, as a share of the labels' range: how far any value is from the one that
            balances its steepest neighbours. If ``max_steps`` do not reach it, there is a warning.
    """
    problem = Problem(graph, labels)
    problem.reachable(0)
    return extension_of(problem, problem.closest, tolerance, max_steps).values


def extension_of(problem: Problem, fitted: Array, tolerance: float, max_steps: int) -> Extension:
    """Keep the ``fitted`` values at the labelled points, and extend them."""
    tolerance = checks.positive(tolerance, "tolerance")
    max_steps = checks.integer(max_steps, "max_steps")
    sites = problem.graph.sites
    links = _Links(problem.graph, sites[problem.roots])
    given = fitted.reshape(len(sites), -1)[problem.roots]
    with serial_blas():
        columns = map_blocks(
            lambda k: links.extended(given[:, k.start], tolerance, max_steps), given.shape[1], 1
        )
    values = np.column_stack([column for column, _, _ in columns])[sites]
    residual = max(residual for _, residual, _ in columns)
    steps = max(steps for _, _, steps in columns)
    message = f"the residual is {residual:.2g} of the labels' range after {steps} steps"
    if residual > tolerance:
        warn(message := f"the extension stopped early: {message}. Raise max_steps or the tolerance")
    loss = problem.loss(values)
    constant = problem.graph.lipschitz(values)
    lam = np.full(len(sites), np.nan)
    history = History.of([Snapshot(steps, loss, 0.0, constant, np.nan, lam)])
    status = Status.CONVERGED if residual <= tolerance else Status.STOPPED
    return Extension(values.reshape(problem.shape), loss, constant, status, message, history, lam)


def _schedule() -> Iterator[tuple[float, float]]:
    """Yield ever longer spans, each with the share of its step that is taken.

    Long, whole steps can cycle. So the spans start again, and each time grow more slowly and are damped more.
    """
    for attempt in itertools.count(1):
        count = attempt * math.ceil(math.log(_LONGEST_SPAN / _FIRST_SPAN, _GROWTH))
        yield from (
            (span, 1 / (1 + _DAMPING * attempt)) for span in np.geomspace(_FIRST_SPAN, _LONGEST_SPAN, count)
        )


class _Links:
    """The graph between sites, as lists of neighbours with the inverses of their distances."""

    def __init__(self, graph: Graph, fixed: Indices) -> None:
        starts, heads, lengths, _ = Paths(graph.between_sites()).lists
        self._lists = (starts, heads, 1 / lengths)
        self._fixed = fixed
        self._is_free = np.ones(len(starts) - 1, bool)
        self._is_free[fixed] = False

    def extended(self, labels: Array, tolerance: float, max_steps: int) -> tuple[Array, float, int]:
        """Give the values, their residual and the number of steps."""
        spread = np.ptp(labels) or 1.0
        f = np.full(len(self._is_free), (labels.mean() - labels.min()) / spread)
        f[self._fixed] = (labels - labels.min()) / spread
        for step, (span, share) in enumerate(_schedule()):
            averages = self._averages(f)
            misses = averages @ f - f
            if np.abs(misses).max() <= tolerance or step == max_steps:
                break
            system = ((1 + 1 / span) * sparse.eye_array(len(f)) - averages).tocsc()
            # The matrix is diagonally dominant, and with three entries a row it has no dense blocks to look for.
            f += share * splu(system, diag_pivot_thresh=0, relax=1, panel_size=1).solve(misses)
        values = labels.min() + spread * f
        values[self._fixed] = labels
        return values, float(np.abs(misses).max()), step

    def _averages(self, f: Array) -> sparse.csr_array:
        """Give the matrix that takes each free value to the one that balances its two steepest neighbours."""
        size = len(f)
        pairs = np.repeat(np.arange(size), 2).reshape(size, 2)
        shares = np.full((size, 2), 0.5)
        block = 1 + _BLOCK * size // max(len(self._lists[1]), 1)
        map_blocks(
            lambda k: _choose(*self._lists, self._is_free, f, k.start, k.stop, pairs, shares), size, block
        )
        return sparse.csr_array((shares.ravel(), pairs.ravel(), 2 * np.arange(size + 1)), (size, size))


@compiled
def _choose(
    starts: Indices,
    heads: NDArray[np.uint32],
    weights: Array,
    is_free: Mask,
    f: Array,
    first: int,
    last: int,
    pairs: Indices,
    shares: Array,
) -> None:
    """Find the two neighbours of each free point, and their shares."""
    for i in range(first, last):
        if not is_free[i]:
            continue
        up = down = np.uintp(starts[i])
        most = -np.inf
        least = np.inf
        for arc in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            slope = (f[heads[arc]] - f[i]) * weights[arc]
            if slope > most:
                most = slope
                up = arc  # type: ignore[assignment]
            if slope < least:
                least = slope
                down = arc  # type: ignore[assignment]
        pairs[i, 0] = heads[up]
        pairs[i, 1] = heads[down]
        shares[i, 0] = weights[up] / (weights[up] + weights[down])
        shares[i, 1] = 1 - shares[i, 0]
