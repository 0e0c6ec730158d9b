"""The weighted edges of a k-nearest-neighbour graph or an ε-graph."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from beltrami._core.arrays import Array, Indices, thinned
from beltrami._core.machine import memory
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.reach import distances_off
from beltrami.estimators.search.tree import Tree

if TYPE_CHECKING:
    from beltrami.estimators.profile import Profile

_BLOCK = 512  # centres that one thread searches at a time
_OFF = 0.5  # of a neighbourhood's radius: a new point further off the cloud loses a third of its answer
_AROUND = 4  # times k: the nearest points, among which those are sought that count a point among their own k


class Rows(NamedTuple):
    """The edges of some points, with a column for each sample."""

    links: sparse.csr_array  # the w_ij
    moments: Array  # Σ_j w_ij ‖x_j - x_i‖², or NaN where that is zero

    @classmethod
    def of(cls, links: sparse.csr_array, moments: Array) -> "Rows":
        return cls(links, np.where(moments > 0, moments, np.nan))


@dataclass(frozen=True, eq=False)
class Edges:
    """Joins each of the tree's points to its ``count`` nearest, or else to all within the ``radius``."""

    tree: Tree
    count: int | None = None
    radius: float = 0
    profile: str | None = None

    @cached_property
    def reach(self) -> Array:
        """The squared length of the longest edge that each sample draws."""
        reach = np.empty(len(self.tree))
        reach[self.tree.order] = self._farthest(self.tree.rows, self.count)
        return reach

    def at_samples(self, rows: Indices) -> Rows:
        """Give some samples' rows, which must ascend. An edge has the weight ½ for each end that draws it."""
        squares = self._drawn(np.arange(len(self.tree)))
        drawn = self._weights(squares)
        squares.data *= drawn.data
        links = sparse.csr_array(drawn + drawn.T) / 2
        moments = (squares.sum(axis=1) + squares.sum(axis=0)) / 2
        return Rows.of(links if len(rows) == len(self.tree) else links[rows], moments[rows])

    def at_points(self, points: Array) -> Rows:
        """Join new points to the graph."""
        if self.count is None:
            squares = self._squares(points, None)
            links = self._weights(squares)
            return Rows.of(links, (links * squares).sum(axis=1))
        far = distances_off(self.tree, points) > _OFF * np.sqrt(np.median(self.reach))
        # From far off, all the samples would tie for the nearest.
        points = np.where(far[:, None], self.tree.points[0], points)
        links, moments = self._nearest_to(points, self.count)
        return Rows(links, np.where(far, np.nan, moments))

    def factors(self, moments: Array, dim: int, normalized: bool) -> Array:
        """Give the a_i: 2d over each row's own moment, or over the one that it has where the density is 1."""
        if normalized:
            return 2 * dim / moments
        ball = len(self.tree) * math.pi ** (dim / 2) / math.gamma(dim / 2 + 1)  # the points in a unit ball
        radius = self.radius or ((self.count or 0) / ball) ** (1 / dim)
        mean_square = dim / (dim + 2) if self.profile is None else profile_of(self.profile).mean(2, dim)
        return np.where(np.isnan(moments), np.nan, 2 * dim / (mean_square * ball * radius ** (dim + 2)))

    def _nearest_to(self, points: Array, count: int) -> Rows:
        squares = self._squares(points, _AROUND * count)
        own = np.repeat(self._farthest(points, count - 1), np.diff(squares.indptr))
        links = _with_data(
            squares, 0.5 * (squares.data <= own) + 0.5 * (squares.data <= self.reach[squares.indices])
        )
        return Rows.of(links, (links * squares).sum(axis=1))

    def _drawn(self, rows: Indices) -> sparse.csr_array:
        """Give the squared lengths of the edges that some samples draw."""
        tree = self.tree
        some = tree.points[thinned(rows, 64)]
        edges = len(rows) * self._squares(some, self.count).nnz / len(some)
        memory.require(
            80 * edges, f"a graph of {edges:,.0f} edges", "Narrow the neighbourhood, or use a kernel"
        )
        order = np.argsort(np.argsort(tree.order)[rows])  # the search is quickest in the tree's order
        return self._squares(tree.points[rows[order]], self.count)[np.argsort(order)]

    def _weights(self, squares: sparse.csr_array) -> sparse.csr_array:
        """Weigh each edge by its squared length."""
        if self.profile is None:
            return _with_data(squares, np.ones(squares.nnz))
        return _with_data(squares, profile_of(self.profile)(np.sqrt(squares.data) / self.radius))

    def _squares(self, centres: Array, count: int | None) -> sparse.csr_array:
        """Give the squared distances from each centre to the sample that it is, if any, and ``count`` others."""
        blocks = map_blocks(lambda part: self._search(centres[part], count), len(centres), _BLOCK)
        return sparse.vstack(blocks, format="csr")

    def _farthest(self, centres: Array, count: int | None) -> Array:
        """Give the largest of those squares for each centre, without holding them all."""

        def work(part: slice) -> Array:
            squares = self._search(centres[part], count)
            return np.maximum.reduceat(squares.data, squares.indptr[:-1])

        return np.concatenate(map_blocks(work, len(centres), _BLOCK))

    def _search(self, centres: Array, count: int | None) -> sparse.csr_array:
        tree = self.tree
        near = tree.within(centres, self.radius) if count is None else tree.nearest(centres, count + 1)
        offsets = near.offsets(tree.points, centres)
        squares = np.einsum("ij,ij->i", offsets, offsets)
        entries = (squares, near.members.astype(np.int32), near.starts.astype(np.int32))
        return sparse.csr_array(entries, (len(centres), len(tree)))


@dataclass(frozen=True, eq=False, kw_only=True)
class DirectedEdges(Edges):
    """Joins each point to its own k nearest alone, with weights that are proportional to their ``charges`` q.

    The graph's Laplacian has the drift 2 ∇log(pq)·∇. So q = p^(-1/2 - 1/d) gives the limit of the symmetric graph, and
    has far less bias than that where the density is steep.
    """

    charges: Array

    def at_samples(self, rows: Indices) -> Rows:
        return self._weighted(self._drawn(rows))

    def _nearest_to(self, points: Array, count: int) -> Rows:
        return self._weighted(self._squares(points, count - 1))

    def _weighted(self, squares: sparse.csr_array) -> Rows:
        """Scale each row's weights to the mean 1, which an unnormalised Laplacian relies on."""
        links = _with_data(squares, self.charges[squares.indices])
        sizes = np.diff(squares.indptr)
        links.data *= np.repeat(sizes / links.sum(axis=1), sizes)
        squares.data *= links.data
        return Rows.of(links, squares.sum(axis=1))


def profile_of(formula: str) -> "Profile":
    from beltrami.estimators.profile import Profile  # SymPy is slow to import

    return Profile.of(formula)


def differences(links: sparse.csr_array, values: Array, own: Array) -> Array:
    """Σ_j w_ij (f_j - f_i). Centring keeps a large mean from cancelling."""
    middle = np.median(values, axis=0)
    return np.asarray(links @ (values - middle) - links.sum(axis=1)[:, None] * (own - middle))


def _with_data(matrix: sparse.csr_array, data: Array) -> sparse.csr_array:
    return sparse.csr_array((data, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
