"""Quadratic penalties fᵀGf built from neighbourhoods, and semi-supervised regression with them."""

import functools
import math
import operator
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError, warn
from beltrami._core.schedule import OfSize, as_count, as_schedule, require_count
from beltrami.estimators.body import Body
from beltrami.estimators.estimator import Estimator, all_or_nothing
from beltrami.estimators.local.stencils import monomials
from beltrami.estimators.patches import Patches, least_radius, nearest_patches, wider_patches
from beltrami.estimators.regression import Regression, regress
from beltrami.estimators.search.tree import Tree

_HESSIAN_DIGITS = 72  # in a radius, whose fourth power must be a float
_FEW_POOR = 0.02  # the share of thin patches that their sound neighbours make up for


@dataclass(eq=False, repr=False, kw_only=True)
class Regularizer(Estimator, ABC):
    """G = Σ_i S_iᵀ A_i S_i, where S_i picks point i and its neighbours and A_i is positive semidefinite.

    Duplicates count as one point. By default a neighbourhood widens until it reaches across scan lines and
    out of a tight cluster. Outliers and placeholders are left out, with a warning.

    ``fit`` sets ``matrix_``, which is G, ``dim_``, and ``isolated_``, which marks the points left out.
    """

    neighbors: int | OfSize | None = None
    dim: int | None = None

    def __post_init__(self) -> None:
        require_count(self.neighbors, "neighbors")

    @abstractmethod
    def _local(self, coordinates: Array, radii: Array) -> Array:
        """The A_i, (n, k, k), from tangent coordinates (n, k, d) in the unit ball, with the centre first."""

    def _degree(self) -> int:
        return 0

    @all_or_nothing
    def fit(self, points: ArrayLike) -> Self:
        self.__post_init__()
        cloud = checks.as_points(points, at_least=3).copy()
        body = Body.of(cloud, self.dim)
        body.report("They are left out, and regress gives NaN there")
        distinct, sites = np.unique(body.tree.points + 0.0, axis=0, return_inverse=True)
        self.dim_ = body.shape.dim
        matrix = self._matrix(Tree(distinct), self._count(len(sites), len(distinct)), sites[body.probes])
        starts = np.append(0, np.cumsum(~body.strays))
        self._spread = sparse.csr_array((np.ones(len(sites)), sites, starts))
        self._on_sites = (matrix + matrix.T) / 2
        average = self._spread / self._spread.sum(axis=0)
        self.matrix_ = sparse.csr_array(average @ self._on_sites @ average.T)
        self.isolated_ = body.strays
        self.points_ = cloud
        return self

    def _count(self, size: int, distinct: int) -> int:
        terms = math.comb(self.dim_ + self._degree(), self.dim_)
        if self.neighbors is None:
            count = min(2 * terms + 8, distinct - 1)
        else:
            count = as_count(self.neighbors, size, "neighbors")
        if not terms <= count < distinct:
            raise InputError(
                f"this needs {terms} neighbours or more; got {count}, among {distinct} distinct points"
            )
        return count

    def _matrix(self, tree: Tree, count: int, probes: Indices) -> sparse.csr_array:
        """Sum the A_i over the distinct points, and warn of neighbourhoods that determine too little."""
        widens = self.neighbors is None
        degree = min(max(self._degree(), 1), 2)
        radius = least_radius(tree, probes, count) if widens else 0.0
        parts = []
        poor = np.zeros(len(tree), bool)
        for patches in nearest_patches(tree, count, self.dim_):
            good = patches.determine(degree) & (patches.radii >= radius)
            poor[patches.members[:, 0]] = ~good
            parts.append(self._assemble(patches[good] if widens else patches, len(tree)))
        if widens:
            # A patch on a surface determines a quadratic once it has three lines, and so binds them all together.
            wanted = 2 if self.dim_ == 2 else degree
            for patches in wider_patches(tree, np.flatnonzero(poor), count, self.dim_, wanted, radius):
                poor[patches.members[:, 0]] = ~patches.determine(degree)
                parts.append(self._assemble(patches, len(tree)))
        if poor.mean() > _FEW_POOR and count >= self.dim_:
            warn(
                f"the neighbours of {poor.sum():,} of {len(tree):,} distinct points are not spread over "
                f"{self.dim_} dimensions, as when they lie along a scan line, so the penalty there misses some "
                f"directions. Check dim{'' if widens else ', or leave neighbors to its default, which widens'}"
            )
        while len(parts) > 1:  # in pairs, since adding each to one total would take quadratic time
            parts = [functools.reduce(operator.add, parts[k : k + 2]) for k in range(0, len(parts), 2)]
        return parts[0]

    def _assemble(self, patches: Patches, size: int) -> sparse.csr_array:
        blocks = self._local(patches.coordinates, patches.radii)
        rows, columns = np.broadcast_arrays(patches.members[:, :, None], patches.members[:, None])
        return sparse.csr_array((blocks.ravel(), (rows.ravel(), columns.ravel())), (size, size))

    def penalty(self, values: ArrayLike) -> Any:
        """fᵀGf, for values of shape (N,) or for each column of (N, m)."""
        columns, _, shape = self._question(values)
        columns = columns - columns[~self.isolated_].mean(axis=0)  # constants cost nothing, and cancel badly
        return np.maximum(np.vecdot(columns.T, (self.matrix_ @ columns).T), 0)[shape]

    def regress(self, labels: ArrayLike, weight: float | None = None) -> Regression:
        """The f with the least Σ (f - y)² + weight · fᵀGf. NaN marks a point with no label.

        By default the weight is the one with the least leave-one-out error on the labels.
        """
        self._cloud()
        return regress(self._on_sites, self._spread, labels, weight)


@dataclass(eq=False, repr=False)
class GaussianRegularizer(Regularizer):
    """A reconstruction of the high-order regulariser of Kim et al., from its supplement alone.

    A_i = Pᵀ (K + ridge)⁻¹ P. P takes away the centre's value and the best polynomial of ``degree``, and K is
    the Gram matrix of exp(-r²/σ²) in tangent coordinates. So fᵀA_i f is the kernel's norm of the rest's
    interpolant, which weighs derivatives of every order. Polynomials of that degree on a flat patch cost
    nothing.

    Args:
        sigma: By default each neighbourhood's radius.
    """

    degree: int = 1
    sigma: float | OfSize | None = field(default=None, kw_only=True)
    ridge: float = field(default=1e-4, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.integer(self.degree, "degree", at_least=0, at_most=6)
        checks.positive(self.ridge, "ridge")
        if self.sigma is not None:
            as_schedule(self.sigma, "sigma")

    def _degree(self) -> int:
        return int(self.degree)

    @all_or_nothing
    def fit(self, points: ArrayLike) -> Self:
        size = len(checks.as_points(points))
        self._sigma = None if self.sigma is None else as_schedule(self.sigma, "sigma")(size)
        return super().fit(points)

    def _local(self, coordinates: Array, radii: Array) -> Array:
        rises, design = _rises(coordinates), monomials(coordinates, self._degree())
        rest = rises - design @ np.linalg.pinv(design, rtol=1e-8) @ rises
        squares = np.sum((coordinates[:, :, None] - coordinates[:, None]) ** 2, axis=3)
        gram = np.exp(-squares * (1 if self._sigma is None else (radii[:, None, None] / self._sigma) ** 2))
        whitened = np.linalg.solve(np.linalg.cholesky(gram + self.ridge * np.eye(len(rises))), rest)
        return np.asarray(whitened.mT @ whitened)


@dataclass(eq=False, repr=False)
class HessianRegularizer(Regularizer):
    """The sum of ‖Hessian‖² over the points, from the local quadratic fit. Affine functions on a flat patch
    are free."""

    def _degree(self) -> int:
        return 2

    def _local(self, coordinates: Array, radii: Array) -> Array:
        if np.abs(np.log10(radii)).max(initial=0) > _HESSIAN_DIGITS:
            raise InputError(
                "a squared Hessian is beyond the range of a float in these units: rescale the points"
            )
        dim = coordinates.shape[2]
        design = monomials(coordinates, 2)
        # Only what no linear term explains is curvature. So affine functions are free even if the fit is not unique.
        linear = design[..., :dim]
        bends = design[..., dim:] - linear @ (_inverse(linear) @ design[..., dim:])
        quadratic = _inverse(bends) @ _rises(coordinates)
        times = np.where(np.equal(*np.triu_indices(dim)), 4, 2)  # H_rr = 2 b_rr, and H_rs = H_sr = b_rs
        return np.asarray(quadratic.mT * times @ quadratic / radii[:, None, None] ** 4)


@dataclass(eq=False, repr=False)
class LaplacianRegularizer(Regularizer):
    """The sum of (f_i - f_j)² over each point's neighbours. Only constants are free."""

    def _local(self, coordinates: Array, radii: Array) -> Array:
        rises = _rises(coordinates)
        return np.broadcast_to(rises.T @ rises, (len(radii), *rises.shape))


def _inverse(design: Array) -> Array:
    """Give the pseudo-inverse of terms in the unit ball, in which a tiny singular value is rounding."""
    left, values, right = np.linalg.svd(design, full_matrices=False)
    return np.asarray(right.mT / np.where(values > 1e-7, values, np.inf)[:, None] @ left.mT)


def _rises(coordinates: Array) -> Array:
    """The matrix that takes the centre's value from every value."""
    return np.asarray(np.eye(coordinates.shape[1]) - np.eye(coordinates.shape[1])[0])
