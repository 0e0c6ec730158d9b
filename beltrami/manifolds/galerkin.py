"""The spectrum of a weighted Laplacian, by Galerkin's method on the polynomials of the ambient coordinates."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy import linalg

from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami._core.limit import Limit
from beltrami._core.machine import cost
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.submanifold import Submanifold

TOLERANCE = 1e-6  # relative, between the eigenvalues at two degrees. The higher degree is far closer still
_DEGREES = (3, 4, 6, 9, 13, 18, 24, 32, 44, 60, 80, 110, 150)
_MOST_ENTRIES = 6e7  # of the basis's gradients at the nodes, roughly, which is half a gigabyte
_DEARER = 6
_REMEDY = "A smooth shape with a gentle density is quicker"
_DEPENDENT = 1e-6  # a product with less than this outside the basis so far vanishes on the manifold


@dataclass(frozen=True, eq=False)
class Modes:
    """The lowest eigenvalues, ascending, and ``vectors(sample)``, which gives their eigenfunctions as columns."""

    values: Array
    vectors: Callable[[Sample], Array]


@lru_cache(maxsize=16)
def modes(density: Density, limit: Limit, count: int, is_dirichlet: bool) -> Modes:
    """Give the lowest modes of minus the operator ``limit``, raising the degree until they settle."""
    manifold = density.manifold
    vanishing = manifold.boundary if is_dirichlet else None
    earlier = np.full(count, np.inf)
    start = time.monotonic()
    for degree, coordinates, weights in _rules(manifold):
        nodes = Sample(manifold._embed(coordinates), density, coordinates)
        # Each degree takes several times as long as the one before, so the last one's time foretells the rest.
        cost.foretell(f"the exact spectrum of {manifold}", _DEARER * (time.monotonic() - start), _REMEDY)
        start = time.monotonic()
        basis = _Polynomials(vanishing or manifold.function(1), nodes.points.mean(axis=0))
        values, gradients = basis.grow(degree, nodes, weights)
        if values.shape[1] <= count:
            continue
        # The operator is p^(power - drift) div(p^drift ∇), whose weak form is symmetric.
        p = density(nodes)
        stiffness = sum(part.T @ (part * (weights * p**limit.drift)[:, None]) for part in gradients)
        mass = values.T @ (values * (weights * p ** (limit.drift - limit.density_power))[:, None])
        eigenvalues, coefficients = linalg.eigh(stiffness, mass, subset_by_index=(0, count - 1))
        if vanishing is None:
            eigenvalues[0] = 0
        if np.allclose(eigenvalues, earlier, TOLERANCE, atol=0):
            return Modes(limit.scale * eigenvalues, basis.combined(coefficients))
        earlier = eigenvalues
    raise NotKnownError(
        f"the spectrum of {limit} on {manifold} under the density {density} has no closed form, and Galerkin's "
        f"method does not reach a relative error of {TOLERANCE:g} on it"
    )


def _rules(manifold: Submanifold) -> Iterator[tuple[int, Array, Array]]:
    """Yield each affordable degree, with a rule that integrates the product of two such polynomials."""
    for degree in _DEGREES:
        order = 2 * degree + 6
        if 4 * (order * degree) ** manifold.dim * manifold.ambient_dim > _MOST_ENTRIES * manifold.dim:
            return
        yield degree, *manifold._quadrature(order)


@dataclass(eq=False)
class _Polynomials:
    """An orthonormal basis of ``start`` times the polynomials, by Arnoldi's process.

    Each degree comes from the one before, times each coordinate. ``steps`` keeps what was taken away from those
    products and how they were then combined, which gives the same functions at any other points.
    """

    start: Function
    centre: Array
    steps: list[tuple[Array, Array]] = field(default_factory=list)
    level: float = 1

    def grow(self, degree: int, nodes: Sample, weights: Array) -> tuple[Array, Array]:
        """Build the basis, and give its values at the nodes, (n, k), and its gradients, (D, n, k)."""
        offsets = nodes.points - self.centre
        projectors = nodes.manifold.projector(nodes).transpose(1, 0, 2)
        root = np.sqrt(weights)[:, None]
        self.level = float(np.sqrt(weights @ self.start(nodes) ** 2))
        values = last = self.start(nodes)[:, None] / self.level
        gradients = last_gradients = self.start.gradient(nodes).T[..., None] / self.level
        for _ in range(degree):
            products = _products(offsets, last)
            slopes = _products(offsets, last_gradients) + _products(projectors, last)
            overlaps = values.T @ (root**2 * products)
            # Once is not enough in floating point.
            overlaps += values.T @ (root**2 * (products - values @ overlaps))
            products -= values @ overlaps
            _, sizes, directions = np.linalg.svd(root * products, full_matrices=False)
            is_new = sizes > _DEPENDENT * sizes[0]
            mixture = directions[is_new].T / sizes[is_new]
            self.steps.append((overlaps, mixture))
            last = products @ mixture
            last_gradients = slopes @ mixture - gradients @ (overlaps @ mixture)
            values = np.concatenate([values, last], axis=-1)
            gradients = np.concatenate([gradients, last_gradients], axis=-1)
        return values, gradients

    def combined(self, coefficients: Array) -> Callable[[Sample], Array]:
        """Give the function that evaluates these combinations of the basis, at a sample's true points."""

        def evaluate(sample: Sample) -> Array:
            offsets = sample.manifold._embed(sample.coordinates) - self.centre
            values = last = self.start(sample)[:, None] / self.level
            for overlaps, mixture in self.steps:
                last = _products(offsets, last) @ mixture - values @ (overlaps @ mixture)
                values = np.concatenate([values, last], axis=-1)
            return np.asarray(values @ coefficients)

        return evaluate


def _products(first: Array, second: Array) -> Array:
    """Multiply each column of one array by each of the other."""
    products = first[..., :, None] * second[..., None, :]
    return products.reshape(*products.shape[:-2], -1)
