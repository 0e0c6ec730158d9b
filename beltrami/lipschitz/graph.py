"""The neighbour graph on which slopes are measured."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import InputError
from beltrami._core.machine import memory
from beltrami._core.machine.compiled import compiled
from beltrami._core.machine.threads import map_blocks
from beltrami._core.schedule import OfSize, as_count, as_schedule
from beltrami.estimators.search.tree import Tree

_ARC = 60  # bytes at the peak of a fit, for each neighbour of each point
_BLOCK = 2**16  # edges that are measured at a time
_ENOUGH = 10**7  # neighbours counted, after which their mean is known well enough


def default_neighbors(size: int) -> int:
    """Give a count that grows with N, since a fixed one never has edges in every direction."""
    return math.ceil(4.5 * math.log(max(size, 2)))


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Points joined by edges with lengths. An edge of length 0 joins duplicates, which share one value.

    Make one with ``from_points`` or ``from_distances``.
    """

    size: int
    edges: Indices  # (E, 2), each pair once, sorted, with the lower number first
    lengths: Array  # (E,)
    listed: Mask  # (E, 2): whether each end counts the other among *its* neighbours

    @classmethod
    def from_points(
        cls,
        points: ArrayLike,
        neighbors: int | OfSize | None = None,
        radius: float | OfSize | None = None,
        distance: Callable[[Array, Array], ArrayLike] | None = None,
    ) -> "Graph":
        """Joins each point to its nearest ``neighbors`` (about 4.5 ln N by default), or to all in ``radius``.

        Lengths are Euclidean, unless ``distance`` maps two (E, D) arrays to other ones, such as geodesic.
        """
        checks.at_most_one(neighbors=neighbors, radius=radius)
        cloud = checks.as_points(points)
        _, first, copy_of = np.unique(cloud + 0.0, axis=0, return_index=True, return_inverse=True)
        tree = Tree(cloud[first])
        if radius is not None:
            reach = as_schedule(radius, "radius")(len(cloud))
            _require_memory(tree, _mean_count_within(tree, reach), "Use a smaller radius, or fewer points")
            near = tree.within(tree.rows, reach)
        else:
            count = (
                default_neighbors(len(tree))
                if neighbors is None
                else as_count(neighbors, len(cloud), "neighbors")
            )
            _require_memory(tree, min(count, len(tree)), "Use fewer neighbours, or fewer points")
            near = tree.nearest(tree.rows, count + 1)
        # Duplicates do not use up neighbours: each hangs on its first copy.
        codes = np.concatenate(
            [
                _codes(len(cloud), np.repeat(first[tree.order], near.sizes), first[near.members]),
                _codes(len(cloud), np.arange(len(cloud)), first[copy_of]),
            ]
        )
        del near
        edges, listed = _distinct_edges(len(cloud), codes)
        lengths = _differences(cloud, edges)
        if distance is not None and len(edges):
            ends = cloud[edges[:, 0]], cloud[edges[:, 1]]
            given = checks.as_values(distance(*ends), len(edges), "the lengths from distance=")
            if given.ndim != 1 or (given < 0).any():
                raise InputError("distance= must return one length, zero or more, for each pair")
            lengths = np.where(lengths > 0, given, 0)
        return cls(len(cloud), edges, lengths, listed)

    @classmethod
    def ambient(cls, points: ArrayLike) -> "Graph":
        """Join every pair, so that the constant is that of the space round the manifold (eq. 4 of Cerviño et al.)."""
        cloud = checks.as_points(points)
        return cls.from_points(cloud, neighbors=max(len(cloud) - 1, 1))

    @classmethod
    def from_distances(
        cls, distances: Any, neighbors: int | OfSize | None = None, radius: float | OfSize | None = None
    ) -> "Graph":
        """From a square matrix, whose row i lists the neighbours of point i.

        The edges are the stored entries of a sparse matrix, or the finite entries of a dense one. Zeros
        among them count. Where the two directions differ, the shorter holds. ``neighbors`` or ``radius``
        keep only the nearest in each row.
        """
        if sparse.issparse(distances):
            matrix = sparse.coo_array(distances)
        else:
            dense = checks.as_real(distances, "distances")
            if dense.ndim != 2:
                raise InputError(f"distances must be a square matrix; got shape {dense.shape}")
            matrix = sparse.coo_array(
                (dense[dense != np.inf], np.nonzero(dense != np.inf)), shape=dense.shape
            )
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"distances must be a square matrix; got shape {matrix.shape}")
        size, tails, heads = matrix.shape[0], matrix.row.astype(np.intp), matrix.col.astype(np.intp)
        bad = ~(np.isfinite(matrix.data) & (matrix.data >= 0))
        if bad.any():
            rows = checks.name_rows(np.isin(np.arange(size), tails[bad]))
            raise InputError(f"distances must be finite and not negative; see {rows}")
        checks.at_most_one(neighbors=neighbors, radius=radius)
        reach = np.full(size, np.inf if radius is None else as_schedule(radius, "radius")(size))
        if neighbors is not None:
            ranked = np.flatnonzero(matrix.data > 0)
            ranked = ranked[np.lexsort([matrix.data[ranked], tails[ranked]])]
            ranks = np.arange(1, len(ranked) + 1) - np.searchsorted(tails[ranked], tails[ranked])
            last = ranked[ranks == as_count(neighbors, size, "neighbors")]
            reach[tails[last]] = matrix.data[last]
        kept = (tails != heads) & (matrix.data <= reach[tails])
        edges, listed = _distinct_edges(size, _codes(size, tails[kept], heads[kept]))
        lengths = np.full(len(edges), np.inf)
        numbers = np.searchsorted(_keys(size, *edges.T), _keys(size, tails[kept], heads[kept]))
        np.minimum.at(lengths, numbers, matrix.data[kept])
        return cls(size, edges, lengths, listed)

    @cached_property
    def arcs(self) -> Indices:
        """(A, 2): a point, and the number of an edge to one of *its* neighbours, sorted by the point."""
        numbers, sides = np.nonzero(self.listed)
        tails = self.edges[numbers, sides]
        return np.column_stack([tails, numbers])[np.argsort(tails, kind="stable")]

    def matrix(self, entries: Array | None = None) -> sparse.csr_array:
        """The upper triangle of an N × N matrix with one entry an edge: the lengths, by default."""
        starts = np.searchsorted(self.edges[:, 0], np.arange(self.size + 1))
        data = self.lengths if entries is None else entries
        return sparse.csr_array(
            (data, self.edges[:, 1].astype(np.int32), starts.astype(np.int32)), (self.size,) * 2
        )

    def edge_numbers(self, tails: Indices, heads: Indices) -> Indices:
        return np.searchsorted(self._keys, _keys(self.size, tails, heads))

    @cached_property
    def _keys(self) -> Indices:
        return _keys(self.size, *self.edges.T)

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """B, with (Bf)_e = f_i - f_j on the edge e = (i, j)."""
        count = len(self.edges)
        entries = (np.tile([1.0, -1.0], count), self.edges.ravel(), 2 * np.arange(count + 1))
        return sparse.csr_array(entries, shape=(count, self.size))

    def outflow(self, flow: Array) -> Array:
        """Bᵀ flow: the net flow out of each point, (N, m), of a flow along the edges, (E, m)."""
        return _outflow(self.size, self.edges, np.ascontiguousarray(flow))

    @cached_property
    def components(self) -> Indices:
        """The number of each point's connected component."""
        return np.asarray(csgraph.connected_components(self.matrix(), directed=False)[1], dtype=np.intp)

    @cached_property
    def sites(self) -> Indices:
        """Numbers the points so that duplicates, and only they, share a number."""
        joined = self.edges[self.lengths == 0]
        links = sparse.coo_array((np.ones(len(joined)), tuple(joined.T)), shape=(self.size,) * 2)
        return np.asarray(csgraph.connected_components(links, directed=False)[1], dtype=np.intp)

    def between_sites(self) -> "Graph":
        """Give the graph in which duplicates are one point. Two sites may be joined more than once."""
        if self.lengths.all():
            return self
        ends = self.sites[self.edges]
        apart = ends[:, 0] != ends[:, 1]
        return Graph(int(self.sites.max()) + 1, ends[apart], self.lengths[apart], self.listed[apart])

    def at_points(self, weights: Array) -> Array:
        """Weights on the edges, shared between their ends and scaled to mean 1."""
        totals = np.sum([np.bincount(ends, weights, self.size) for ends in self.edges.T], axis=0)
        return np.asarray(totals / totals.mean()) if totals.any() else np.ones(self.size)

    def slopes(self, values: Array) -> Array:
        """‖f_i - f_j‖ / d_ij on each edge. It is infinite where duplicates differ."""
        rises = _differences(values.reshape(self.size, -1), self.edges)
        with np.errstate(divide="ignore"):
            return np.asarray(np.divide(rises, self.lengths, out=rises, where=rises != 0))

    def steepest(self, values: Array) -> tuple[Array, Indices]:
        """Each point's greatest squared slope to its neighbours, and that edge's number (-1 if it has none)."""
        return _steepest(*self._arc_table, np.ascontiguousarray(values).reshape(self.size, -1))

    @cached_property
    def _arc_table(self) -> tuple[Indices, Indices, Indices, Array]:
        tails, numbers = self.arcs[self.lengths[self.arcs[:, 1]] > 0].T.copy()
        starts = np.searchsorted(tails, np.arange(self.size + 1))
        return starts, self.edges[numbers].sum(axis=1) - tails, numbers, self.lengths[numbers] ** -2

    def gradient_norms(self, values: ArrayLike) -> Array:
        """Eq. 194 of Cerviño et al.: at each point, the greatest ‖f_i - f_j‖ / d_ij over its neighbours."""
        squares = np.zeros(self.size)
        np.maximum.at(squares, self.sites, self.steepest(checks.as_values(values, self.size))[0])
        return np.sqrt(squares[self.sites])

    def lipschitz(self, values: ArrayLike) -> float:
        """The Lipschitz constant of the values on this graph."""
        return float(self.slopes(checks.as_values(values, self.size)).max(initial=0))

    def __repr__(self) -> str:
        return f"Graph({self.size:,} points, {len(self.edges):,} edges)"


def _require_memory(tree: Tree, neighbors: float, remedy: str) -> None:
    task = f"joining each of {len(tree):,} points to about {neighbors:,.0f} others"
    memory.require(len(tree) * neighbors * _ARC, task, remedy)


def _mean_count_within(tree: Tree, radius: float) -> float:
    """Estimate how many points lie within the radius of a point, from √N random ones.

    A cluster small enough to be missed has about √N points, and so adds only about N edges.
    """
    counts: list[int] = []
    for row in np.random.default_rng(0).integers(len(tree), size=math.isqrt(len(tree))):
        counts.append(tree.within(tree.rows[row : row + 1], radius).most)
        if sum(counts) > _ENOUGH:
            break
    return float(np.mean(counts))


def _keys(size: int, tails: Indices, heads: Indices) -> Indices:
    return np.asarray(np.minimum(tails, heads).astype(np.intp) * size + np.maximum(tails, heads))


def _differences(rows: Array, edges: Indices) -> Array:
    """Give ‖rows_i - rows_j‖ on each edge (i, j)."""
    norms = np.empty(len(edges))

    def measure(part: slice) -> None:
        steps = rows.take(edges[part, 0], axis=0) - rows.take(edges[part, 1], axis=0)
        norms[part] = np.sqrt(np.einsum("ij,ij->i", steps, steps))

    map_blocks(measure, len(edges), 1 + _BLOCK // rows.shape[1])
    return norms


@compiled
def _codes(size: int, tails: Indices, heads: Indices) -> Indices:
    """Encode each arc, loops aside, as twice its edge's key, plus 1 if it leaves the edge's higher end."""
    codes, count = np.empty(len(tails), np.intp), 0
    for tail, head in zip(tails, heads):  # noqa: B905 (Numba's zip has no strict=)
        codes[count] = 2 * (min(tail, head) * size + max(tail, head)) + (tail > head)
        count += tail != head
    return codes[:count]


def _distinct_edges(size: int, codes: Indices) -> tuple[Indices, Mask]:
    """Give a graph's ``edges`` and ``listed`` from the codes of its arcs, which are sorted in place."""
    codes.sort()
    return _decode(size, codes)


@compiled
def _decode(size: int, codes: Indices) -> tuple[Indices, Mask]:
    count = 0
    for arc in range(len(codes)):
        count += arc == 0 or codes[arc] >> 1 != codes[arc - 1] >> 1
    edges, listed = np.empty((count, 2), np.intp), np.zeros((count, 2), np.bool_)
    edge, key = -1, -1
    for code in codes:
        if code >> 1 != key:
            edge, key = edge + 1, code >> 1
            edges[edge, 0], edges[edge, 1] = divmod(key, size)
        listed[edge, code & 1] = True
    return edges, listed


@compiled
def _outflow(size: int, edges: Indices, flow: Array) -> Array:
    net = np.zeros((size, flow.shape[1]))
    for edge in range(len(edges)):
        for column in range(flow.shape[1]):
            net[edges[edge, 0], column] += flow[edge, column]
            net[edges[edge, 1], column] -= flow[edge, column]
    return net


@compiled
def _steepest(
    starts: Indices, heads: Indices, numbers: Indices, scales: Array, values: Array
) -> tuple[Array, Indices]:
    squares, chosen = np.zeros(len(values)), np.full(len(values), -1)
    for i in range(len(values)):
        greatest, best = -1.0, -1
        for arc in range(starts[i], starts[i + 1]):
            total = (values[i, 0] - values[heads[arc], 0]) ** 2
            for column in range(1, values.shape[1]):
                total += (values[i, column] - values[heads[arc], column]) ** 2
            if total * scales[arc] > greatest:
                greatest, best = total * scales[arc], arc
        if best >= 0:
            squares[i], chosen[i] = greatest, numbers[best]
    return squares, chosen
