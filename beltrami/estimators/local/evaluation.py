"""Asks a fitter at the user's points. Strays and far queries get no answer, and what has none is reported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import warn
from beltrami._core.machine import memory
from beltrami.estimators.local.derivatives import Derivatives
from beltrami.estimators.local.fits import Fits, Use
from beltrami.estimators.local.fitter import Fitter, Stencils
from beltrami.estimators.local.matrix import Entries, assembled
from beltrami.estimators.reach import distances_off
from beltrami.estimators.targets import Targets


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The fits' tree holds the ``kept`` rows of the cloud, in order."""

    fits: Fits
    kept: Mask

    @property
    def fitter(self) -> Fitter:
        return self.fits.fitter

    def collect(
        self, wanted: Callable[[Derivatives], Sequence[Array]], columns: Array, targets: Targets, shape: Any
    ) -> list[Array]:
        """Give the ``wanted`` arrays, with NaN where there is no fit. Others are held only for a block of points."""
        columns = columns if self.kept.all() else columns[self.kept]
        served, places = self._served(targets)

        def user(fitter: Fitter) -> Use:
            values = fitter.at_sources(columns)

            def use(chosen: Indices, found: Stencils) -> None:
                for whole, part in zip(results, wanted(found.derivatives(values, shape)), strict=True):
                    whole[places[chosen]] = part

            return use

        one = self.fitter.stencils(Targets.samples(self.fitter.tree.points[:1], columns[:1]))
        first = wanted(one.derivatives(columns, shape))
        memory.require(
            len(targets) * sum(part.nbytes for part in first), f"the answer at {len(targets):,} points"
        )
        results = [np.full((len(targets), *part.shape[1:]), np.nan) for part in first]
        flagged = np.zeros(len(targets), bool)
        flagged[places] = np.isinf(self.fits.visit(served, user))
        if flagged.any():
            warn(undetermined(flagged, self.fitter.dim, "so the answer there is NaN"))
        return results

    def matrix(self, targets: Targets, entries: Entries, height: int) -> sparse.csr_array:
        """Give ``height`` rows for each target, which hold a NaN where it has no answer."""
        served, places = self._served(targets)
        shape = (height * len(targets), len(self.kept))
        flagged = np.zeros(len(targets), bool)
        matrix = sparse.csr_array(shape)
        if len(places):
            matrix, flagged[places] = assembled(self.fits, served, entries, height)
        if matrix.shape != shape:
            part = matrix.tocoo()
            rows = height * places[part.row // height] + part.row % height
            matrix = sparse.csr_array((part.data, (rows, np.flatnonzero(self.kept)[part.col])), shape)
        if flagged.any():
            warn(undetermined(flagged, self.fitter.dim, "so their rows hold a NaN"))
        unanswered = np.ones(len(targets), bool)
        unanswered[places] = flagged[places]
        if unanswered.any():
            rows = np.flatnonzero(np.repeat(unanswered, height))
            matrix += sparse.csr_array((np.full(len(rows), np.nan), (rows, 0 * rows)), shape)
        return matrix

    def _served(self, targets: Targets) -> tuple[Targets, Indices]:
        """Give the targets that can have an answer, in the tree's row numbers, and their places among all."""
        if targets.rows is None:
            around = self.fits.widths[0].neighbors
            far = distances_off(self.fitter.tree, targets.points, around) > self.fitter.radius
            if far.any():
                warn(
                    f"no sample is in reach of {checks.name_rows(far)} of at, which lies far from the cloud, "
                    "so the answer there is NaN"
                )
            return targets[~far], np.flatnonzero(~far)
        if self.kept.all():
            return targets, np.arange(len(targets))
        places = np.flatnonzero(self.kept[targets.rows])
        served = targets[places]
        rows = np.cumsum(self.kept)[targets.rows[places]] - 1
        return Targets(served.points, rows, served.values, targets.everywhere), places


def undetermined(flagged: Mask, dim: int, consequence: str) -> str:
    """Say where no fit is determined, and what to do about it."""
    return (
        f"no fit is determined at {flagged.sum():,} of {len(flagged):,} points "
        f"({checks.name_rows(flagged)}), {consequence}. Their neighbours are too few, "
        f"repeated, or not spread over one sheet of {dim} dimensions: widen the neighbourhood or check dim"
    )
