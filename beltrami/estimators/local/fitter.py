"""Local fits with every setting decided, made block by block so that memory stays bounded."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask, thinned
from beltrami._core.errors import InputError
from beltrami._core.machine import cost
from beltrami._core.machine.lanes import padded
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.local import stencils
from beltrami.estimators.local.derivatives import Derivatives
from beltrami.estimators.search.neighborhoods import Neighborhoods
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.targets import Targets

_BLOCK = 400_000  # numbers that one thread works on at a time
_WIDENINGS = 3
_SEARCH = 12  # finding a neighbour and its frame costs as much as this many more terms
_STEPS_A_SECOND = 5e9  # of neighbours times terms squared, on two cores


class Stencils(NamedTuple):
    """For some targets, weights on their neighbours' values, less the target's own.

    ``weights`` has a row for each gradient component, each Hessian entry r ≤ s, and last for the value.
    """

    targets: Targets
    near: Neighborhoods
    weights: Array
    frames: Array
    condition: Array

    def derivatives(self, values: Array, columns: int | slice = slice(None)) -> Derivatives:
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
    tree: Tree
    dim: int
    degree: int
    neighbors: int  # 0 where a radius is used
    radius: float = 0.0
    taper: bool = True
    intercept: bool = False
    correction: bool = True
    widen: bool = True  # where the neighbours do not determine a fit
    coordinates: Callable[[Array, Array], ArrayLike] | None = None
    frames: Array | None = None
    worst_condition: float = math.inf  # beyond which a fit counts as not determined
    counts: Indices | None = None  # each sample's own number of neighbours, where some take fewer

    def stencils(self, targets: Targets) -> Stencils:
        near, offsets = self._neighborhoods(targets)
        rows = np.zeros((len(targets) * self.dim, padded(offsets.shape[1])))
        frames = rows.reshape(len(targets), self.dim, rows.shape[1])[..., : offsets.shape[1]]
        if exact := self.frames is not None and targets.rows is not None:
            frames[:] = self.frames[targets.rows]
        weights = np.zeros((self._rows, len(offsets)))
        condition = np.full(len(targets), np.inf)
        options = (not exact, self.taper, self.intercept or targets.values is None, self.correction)
        monomials = stencils.monomial_table(self.dim, self.degree)
        stencils.build_stencils(offsets, near.starts, near.most, monomials, rows, options, weights, condition)
        condition[condition > self.worst_condition] = np.inf
        frames[np.isinf(condition)] = np.nan
        return Stencils(targets, near, weights, frames, condition)

    def visit(self, targets: Targets, use: Callable[[Indices, Stencils], None]) -> Mask:
        """Hands ``use`` the targets' numbers and stencils, on all cores, and returns where no fit is determined.

        Such a target may be handed over again, with a wider neighbourhood.
        """
        flagged = np.zeros(len(targets), bool)
        queue = self.tree.order if targets.everywhere else np.arange(len(targets))
        if self.counts is None or len(targets) == 0:
            self._visit(targets, queue, use, flagged)
            return flagged
        counts = self.counts[targets.nearest_rows(self.tree)][queue]
        for count in np.unique(counts):
            replace(self, neighbors=int(count))._visit(targets, queue[counts == count], use, flagged)
        return flagged

    def _visit(
        self, targets: Targets, queue: Indices, use: Callable[[Indices, Stencils], None], flagged: Mask
    ) -> None:
        fitter = self

        def work(part: slice) -> None:
            found = fitter.stencils(targets[queue[part]])
            flagged[queue[part]] = np.isinf(found.condition)
            use(queue[part], found)

        for _ in range(1 + _WIDENINGS * (self.widen and self.neighbors > 0)):
            if len(queue) == 0:
                break
            members = (
                fitter.neighbors or self.tree.within(thinned(targets.points, 64), self.radius).sizes.max()
            )
            task = f"fitting {len(queue):,} points with {members:,} neighbours each"
            steps = (
                len(queue) * members * (len(stencils.monomial_table(self.dim, self.degree)) + _SEARCH) ** 2
            )
            cost.foretell(
                task, steps / _STEPS_A_SECOND, "Fewer neighbours are quicker, and so is at= for some points"
            )
            map_blocks(
                work, len(queue), 1 + _BLOCK // ((1 + members) * (self._rows + targets.points.shape[1]))
            )
            queue = queue[flagged[queue]]
            fitter = replace(fitter, neighbors=2 * fitter.neighbors)

    def matrix(
        self, targets: Targets, entries: Callable[[Stencils], Array], height: int
    ) -> tuple[sparse.csr_array, Mask]:
        """``height`` rows a target, from ``entries`` of shape (total, height). They are empty where flagged."""
        pieces: list[tuple[Array, Indices, Indices]] = []
        shape = (height * len(targets), len(self.tree))
        index = sparse.get_index_dtype(maxval=max(shape))

        def use(chosen: Indices, found: Stencils) -> None:
            owners = found.near.owners
            good = np.isfinite(found.condition)[owners]
            data = entries(found).reshape(len(owners), height)[good]
            owners, members = owners[good], found.near.members[good]
            if found.targets.rows is not None:  # the target's own value is subtracted
                sums = [np.bincount(owners, column, len(chosen)) for column in data.T]
                data = np.vstack([data, -np.column_stack(sums)])
                owners, members = (
                    np.append(owners, range(len(chosen))),
                    np.append(members, found.targets.rows),
                )
            rows = height * chosen[owners, None] + np.arange(height)
            pieces.append(
                (data.ravel(), rows.ravel().astype(index), np.repeat(members.astype(index), height))
            )

        flagged = self.visit(targets, use)
        data, rows, columns = map(np.concatenate, zip(*pieces, strict=True))
        pieces.clear()
        return sparse.csr_array((data, (rows, columns)), shape), flagged

    @property
    def _rows(self) -> int:
        return self.dim * (self.dim + 3) // 2 + 1

    def _neighborhoods(self, targets: Targets) -> tuple[Neighborhoods, Array]:
        """A sample is in its own neighbourhood, where its row is zero unless there is an intercept."""
        points = self.tree.points
        if self.neighbors:
            with_self = targets.rows is not None or targets.values is None
            near = self.tree.nearest(targets.points, self.neighbors + with_self)
        else:
            near = self.tree.within(targets.points, self.radius)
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
