"""A manifold's quadrature in place of a sample: the cloud with infinitely many points."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample

_MOST_NODES = 70_000  # at which one heat time takes about a second
_MOST_TARGETS = 4000
_FEWEST_TARGETS = 200  # fewer would miss a bias that varies faster than the function does
_TARGETS_AGREE = 3e-3  # relative, between two rules for the mean squares of Δf and ∇f
_RULES_AGREE = 1e-7  # relative, between two rules for a kernel sum. The finer is then right to about 1e-9
_GROWTH = 1.13  # from one rule's order to the next
_WITNESSES = 24  # targets at which two rules are compared
_LEVEL_ORDER = 5  # of the rule that gives the function's level and range, which need not be accurate
_BLOCK = 1 << 20  # entries of a kernel matrix at once, which stay in cache


@dataclass(frozen=True, eq=False)
class Nodes:
    """The nodes of a rule, with their probabilities p dV and the function's values."""

    sample: Sample
    masses: Array
    values: Array

    @property
    def points(self) -> Array:
        return self.sample.points

    def __len__(self) -> int:
        return len(self.masses)


class Population:
    """A function and a density, on rules that are as fine as a kernel needs."""

    def __init__(self, function: Function, density: Density) -> None:
        self.function = function
        self.density = density
        self.manifold: Manifold = function.manifold
        self._rules: dict[int, Nodes] = {}

    @cached_property
    def targets(self) -> Nodes:
        """The points at which the error is found, and by which it is averaged."""
        earlier = np.zeros(2)
        for nodes in self._finer_and_finer(_MOST_TARGETS):
            squares = [
                self.function.weighted_laplacian(nodes.sample, self.density) ** 2,
                np.sum(self.function.gradient(nodes.sample) ** 2, axis=1) / self.density(nodes.sample),
            ]
            means = np.array(squares) @ nodes.masses
            if len(nodes) >= _FEWEST_TARGETS and np.allclose(means, earlier, _TARGETS_AGREE, atol=0):
                return nodes
            earlier = means
        raise NotKnownError(
            f"theory cannot average over {self.manifold} with {_MOST_TARGETS:,} nodes: the function or the density "
            "varies too fast or has a kink, or the dimension is too high"
        )

    @cached_property
    def squared_size(self) -> float:
        """The mean squared distance from the centroid. A longer heat time smooths everything away."""
        points = self.targets.points
        return float(self.targets.masses @ np.sum((points - self.targets.masses @ points) ** 2, axis=1))

    @cached_property
    def least_radius(self) -> float:
        """The radius of the largest ball that rolls along every side of the manifold, which is its reach.

        By Federer's formula, it is the least ‖y - x‖² over twice the distance of y from the tangent space at x.
        """
        points = self.targets.points
        radii = []
        for point, frame in zip(points, self.manifold.frames(self.targets.sample), strict=True):
            squares = np.sum((points - point) ** 2, axis=1)
            heights = np.sqrt(np.maximum(squares - np.sum(((points - point) @ frame.T) ** 2, axis=1), 0))
            radii.append(np.min(squares[heights > 0] / (2 * heights[heights > 0])))
        return float(min(radii))

    def rule(self, t: float, agreement: float = _RULES_AGREE, most: int = _MOST_NODES) -> Nodes | None:
        """Give the first rule whose kernel sums agree with those of the one before, if one is affordable."""
        witnesses = self.targets.points[np.linspace(0, len(self.targets) - 1, _WITNESSES).astype(int)]
        earlier = np.zeros((_WITNESSES, 2))
        spacing = math.sqrt(2 * t)  # the kernel's deviation, which no coarser rule can resolve twice over
        fewest = self.manifold.volume / (2 * spacing) ** self.manifold.dim
        for nodes in self._finer_and_finer(most, fewest):
            charges = np.column_stack([nodes.masses, nodes.masses * nodes.values / np.ptp(self._some_values)])
            sums = gauss_sums(witnesses, nodes.points, t, charges)
            if (np.abs(sums - earlier) < agreement * sums[:, :1]).all():
                return nodes
            earlier = sums
        return None

    def mean_square_gradient(self) -> float:
        """Give the mean of ‖∇f‖²/p, to which the variance is proportional."""
        sample = self.targets.sample
        return float(
            self.targets.masses @ (np.sum(self.function.gradient(sample) ** 2, axis=1) / self.density(sample))
        )

    def _finer_and_finer(self, most: int, fewest: float = 0) -> Iterator[Nodes]:
        orders = dict.fromkeys(round(3 * _GROWTH**step) for step in range(100))
        affordable = itertools.takewhile(lambda order: order**self.manifold.dim <= most, orders)
        for nodes in map(self._nodes, affordable):
            if fewest <= len(nodes) <= most:
                yield nodes

    def _nodes(self, order: int) -> Nodes:
        """The function's mean is taken away, since a large one would cancel in every difference."""
        if order not in self._rules:
            sample, weights = self.manifold.quadrature(order)
            values = self.function(sample) - self._some_values.mean()
            self._rules[order] = Nodes(sample, weights * self.density(sample), values)
        return self._rules[order]

    @cached_property
    def _some_values(self) -> Array:
        return self.function(self.manifold.quadrature(_LEVEL_ORDER)[0])


def kernel_matrix(rows: Array, columns: Array, t: float) -> Array:
    """Give exp(-‖x - y‖²/4t) between two sets of points."""
    exponents = cdist(rows, columns, "sqeuclidean")
    exponents *= -1 / (4 * t)
    # Subnormals are slow.
    return np.asarray(np.exp(np.maximum(exponents, -100, out=exponents), out=exponents))


def gauss_sums(rows: Array, columns: Array, t: float, charges: Array) -> Array:
    """Multiply the kernel matrix by the charges, without holding all of it."""
    step = max(1, _BLOCK // len(columns))
    blocks = [rows[start : start + step] for start in range(0, len(rows), step)]
    return np.concatenate([kernel_matrix(block, columns, t) @ charges for block in blocks])
