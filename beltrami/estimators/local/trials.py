"""Fits at a few probes, by which a width is chosen."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.local import validity
from beltrami.estimators.local.fitter import Fitter
from beltrami.estimators.probes import Waves
from beltrami.estimators.sweep import NO_SAY
from beltrami.estimators.targets import Targets


@dataclass(frozen=True, eq=False)
class Trials:
    """Tries fits at some probes, on the user's values or else on waves."""

    points: Array
    probes: Indices
    functions: Waves | Array

    @classmethod
    def of(cls, points: Array, probes: Indices, dim: int, values: Array | None) -> "Trials":
        return cls(points, probes, Waves.across(points[probes], dim) if values is None else values)

    def at(self, rows: Indices) -> Array:
        """Give the functions' values at some rows."""
        return (
            self.functions(self.points[rows]) if isinstance(self.functions, Waves) else self.functions[rows]
        )

    def run(self, fitter: Fitter) -> tuple[Array, Array]:
        """Give the Laplacians at the probes, and the fits' figures.

        A fit that does not span its plane gives NaN, and one that barely does has no say.
        """
        means = None if fitter.cells is None else fitter.at_sources(self._everywhere)

        def work(part: slice) -> tuple[Array, Array]:
            rows = self.probes[part]
            found = fitter.stencils(Targets(self.points[rows], rows, self.at(rows)))
            values = means
            if values is None:  # the waves are evaluated only where they are needed
                needed, places = np.unique(found.near.members, return_inverse=True)
                found, values = replace(found, near=replace(found.near, members=places)), self.at(needed)
            laplacians = found.derivatives(values).laplacian
            laplacians[~validity.spans(fitter, found, slack=1.5)] = NO_SAY
            laplacians[~validity.spans(fitter, found)] = np.nan
            return laplacians, found.figures.T

        block = fitter.block_size(len(self.probes))
        laplacians, figures = map(
            np.concatenate, zip(*map_blocks(work, len(self.probes), block), strict=True)
        )
        return laplacians, figures.T

    @cached_property
    def _everywhere(self) -> Array:
        return self.at(np.arange(len(self.points)))
