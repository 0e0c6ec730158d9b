"""One local fit with every setting decided, and the stencils that it gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Mask, thinned
from beltrami._core.errors import InputError
from beltrami._core.machine import cost
from beltrami._core.machine.lanes import padded
from beltrami.estimators.local import stencils
from beltrami.estimators.local.derivatives import Derivatives
from beltrami.estimators.local.own_sheet import own_sheets
from beltrami.estimators.mesh import Mesh
from beltrami.estimators.search.cells import Cells
from beltrami.estimators.search.neighborhoods import Neighborhoods
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.targets import Targets

_BLOCK = 400_000  # numbers that one thread works on at a time
_SEARCH = 12  # finding a neighbour and its frame costs as much as this many more terms
_STEPS_A_SECOND = 5e9  # of neighbours times terms squared, on two cores


def terms(dim: int, degree: int) -> int:
    """Count the monomials of degree 1 to ``degree``."""
    return math.comb(dim + degree, dim) - 1


def neighbors_without_noise(dim: int, degree: int) -> int:
    """Near the least error on spheres and tori. An even degree's leading error is odd, and averages out."""
    spare = 2 * dim - 1 if degree % 2 else 3 + 24 * (dim - 1) // degree
    return math.ceil(1.5 * terms(dim, degree)) + spare


@dataclass(frozen=True)
class Stencils:
    """For some targets, weights on their neighbours' values, less the target's own.

    ``weights`` has a row for each gradient component, each Hessian entry r ≤ s, and last for the value. The rows of
    ``figures`` have an entry for each target:

    - CONDITION is the inverse of the least pivot, and is infinite where there is no fit.
    - REACH is the distance to the farthest neighbour.
    - MISFIT is the neighbours' typical distance from the fitted surface.
    - GAIN is the factor by which the Hessian amplifies errors in the values, at unit reach and for one neighbour.
    - DOMINANCE is minus the target's own weight in the Laplacian, over the largest size of any other.
    """

    targets: Targets
    near: Neighborhoods
    weights: Array
    frames: Array
    figures: Array

    @property
    def condition(self) -> Array:
        return np.asarray(self.figures[stencils.CONDITION])

    def __getitem__(self, chosen: Mask) -> "Stencils":
        if chosen.all():
            return self
        entries = np.repeat(chosen, self.near.sizes)
        near = Neighborhoods(np.append(0, np.cumsum(self.near.sizes[chosen])), self.near.members[entries])
        weights = np.compress(entries, self.weights, axis=1)
        return Stencils(self.targets[chosen], near, weights, self.frames[chosen], self.figures[:, chosen])

    def derivatives(self, values: Array, columns: int | slice = slice(None)) -> Derivatives:
        """Differentiate the ``values`` that the neighbours' numbers refer to."""
        starts, members = self.near.starts, self.near.members
        # With an intercept, any nearby value serves to difference against.
        centres = self.targets.values
        centres = values[np.append(members, 0)[starts[:-1]]] if centres is None else centres
        components = np.empty((len(centres), values.shape[1], len(self.weights)))
        stencils.apply_stencils(self.weights, starts, members, values, centres, components)
        components[..., -1] += centres
        components[np.isinf(self.condition)] = np.nan
        return Derivatives.from_components(components[:, columns], self.frames, self.condition)

    @property
    def laplacian_weights(self) -> Array:
        dim = self.frames.shape[1]
        return np.asarray(self.weights[dim:-1][np.equal(*np.triu_indices(dim))].sum(axis=0))

    @property
    def gradient_weights(self) -> Array:
        """(total, D)."""
        dim = self.frames.shape[1]
        return np.asarray(np.einsum("aj,jai->ji", self.weights[:dim], self.frames[self.near.owners]))


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits the ``neighbors`` nearest points, or those within the ``radius``. The last three fields thin them."""

    tree: Tree
    dim: int
    degree: int
    neighbors: int  # 0 where a radius is used
    radius: float = 0.0
    taper: bool = True
    intercept: bool = False
    correction: bool = True
    coordinates: Callable[[Array, Array], ArrayLike] | None = None
    frames: Array | None = None
    cells: Cells | None = None  # whose centroids and mean values stand in for the points and their values
    mesh: Mesh | None = None  # only the points that its edges join to the centre are kept
    keeps_to_sheet: bool = False  # only an even spread of the points on the centre's own sheet is kept

    @property
    def sources(self) -> Tree:
        """The points that the stencils' members refer to."""
        return self.tree if self.cells is None else self.cells.centroids

    def at_sources(self, values: Array) -> Array:
        """Take values at the points to those that the stencils apply to."""
        return values if self.cells is None else np.asarray(self.cells.averaging @ values)

    def stencils(self, targets: Targets) -> Stencils:
        width = targets.points.shape[1]
        rows = np.zeros((len(targets) * self.dim, padded(width)))
        frames = rows.reshape(len(targets), self.dim, rows.shape[1])[..., :width]
        near, offsets = self._neighborhoods(targets, rows)
        if exact := self.frames is not None and targets.rows is not None:
            frames[:] = self.frames[targets.rows]
        masses = np.empty(0) if self.cells is None else self.cells.masses[near.members]
        weights = np.zeros((self._rows, len(offsets)))
        figures = np.full((stencils.DOMINANCE + 1, len(targets)), np.inf)
        options = (
            not (exact or self.keeps_to_sheet),
            self.taper,
            self.has_intercept_at(targets),
            self.correction,
        )
        monomials = stencils.monomial_table(self.dim, self.degree)
        stencils.build_stencils(
            offsets, masses, near.starts, near.most, monomials, rows, options, weights, figures
        )
        frames[np.isinf(figures[stencils.CONDITION])] = np.nan
        return Stencils(targets, near, weights, frames, figures)

    def has_intercept_at(self, targets: Targets) -> bool:
        """A fit cannot pass through a value that is not known."""
        return self.intercept or targets.values is None

    def block_size(self, count: int) -> int:
        """Give the number of targets that one thread should fit at a time, and warn if ``count`` of them take long."""
        members = self.neighbors or self.tree.within(thinned(self.tree.points, 64), self.radius).most
        task = f"fitting {count:,} points with {members:,} neighbours each"
        steps = count * members * (terms(self.dim, self.degree) + _SEARCH) ** 2
        cost.foretell(
            task, steps / _STEPS_A_SECOND, "Fewer neighbours are quicker, and so is at= for some points"
        )
        return int(1 + _BLOCK // ((1 + members) * (self._rows + self.tree.points.shape[1])))

    def widened(self, factor: float) -> "Fitter":
        """Give the same fit with about ``factor`` times the neighbours."""
        radius = self.radius * factor ** (1 / self.dim)
        return replace(self, neighbors=round(factor * self.neighbors), radius=radius)

    @property
    def _rows(self) -> int:
        return self.dim * (self.dim + 3) // 2 + 1

    def _neighborhoods(self, targets: Targets, frames: Array) -> tuple[Neighborhoods, Array]:
        """A sample is in its own neighbourhood, where its row is zero unless there is an intercept.

        A fit that keeps to one sheet finds that sheet's ``frames`` here.
        """
        points = self.sources.points
        if self.neighbors:
            with_self = targets.rows is not None or targets.values is None
            near = self.sources.nearest(targets.points, self.neighbors + with_self)
        else:
            near = self.sources.within(targets.points, self.radius)
        if self.mesh is not None and self.cells is None:
            near = near.keep(self.mesh.joined(targets.nearest_rows(self.tree), near))
        if self.keeps_to_sheet:
            resolution = (2.1 * neighbors_without_noise(self.dim, self.degree)) ** (-1 / self.dim)
            near = own_sheets(near, near.offsets(points, targets.points), resolution, frames)
        if self.coordinates is None or len(near.members) == 0:
            return near, near.offsets(points, targets.points)
        vectors = self.coordinates(targets.points[near.owners], points[near.members])
        offsets = checks.as_points(vectors, "the vectors from coordinates=", width=points.shape[1])
        if len(offsets) != len(near.members):
            raise InputError(f"coordinates= returned {len(offsets)} vectors for {len(near.members)} pairs")
        if self.neighbors:
            return near, offsets
        inside = np.linalg.norm(offsets, axis=1) <= self.radius  # a geodesic is longer than its chord
        return near.keep(inside), offsets[inside]
