"""The view of a cloud that the estimators and the survey share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import InputError
from beltrami.estimators.dimension import LINED, Sampling, sampling_of
from beltrami.estimators.flaws.gauge import Gauge
from beltrami.estimators.flaws.outliers import find_outliers, suspects
from beltrami.estimators.flaws.repeats import originals, piles
from beltrami.estimators.flaws.sheets import find_other_dimension, majority
from beltrami.estimators.local.fits import least_doubts
from beltrami.estimators.local.validity import VALID
from beltrami.estimators.mesh import Mesh
from beltrami.estimators.probes import Waves, probe_rows
from beltrami.estimators.search.tree import Tree

PROBES = 256
_COARSE = 0.05  # most fits on a coarse surface have less doubt, and most in a solid have more
_JURY = 9  # a point is kept if that holds for most of so many neighbours
_TALLEST = 2048  # copies of one point. More are placeholders wherever they lie, since each costs a fit on all
_FEWEST_PATCHES = 8  # a cloud with room for fewer has no typical patch to judge a point against
_THICKEST = 0.3  # nor has one whose typical patch is thicker
_MOST_DIMENSIONS = 6  # in more, a patch is most of any cloud that fits in memory


@dataclass(frozen=True, eq=False)
class Shape:
    """The figures describe the cloud's ``body``: its distinct points, without outliers and placeholders.

    Masks and row numbers refer to the whole cloud.
    """

    dim: int
    spacing: float  # the radius of a typical ball that holds one point
    neighbors: int  # how many it takes for the manifold to stand out from the noise and the scan lines
    stretch: float  # the spacing across scan lines over that along them
    probes: Indices  # rows on the manifold proper
    outliers: Mask
    placeholders: Mask
    other_dimension: Mask
    duplicates: int  # rows that repeat another
    body: Tree
    sites: Indices  # each row's number in the body, or -1
    gauge: Gauge | None  # None where the cloud is too small or too thick for its points to be judged

    @property
    def size(self) -> int:
        return len(self.body)

    @property
    def radius(self) -> float:
        """Of the flat ball that has the manifold's volume."""
        return float(self.spacing * self.size ** (1 / self.dim))

    @property
    def lined(self) -> bool:
        """Whether the points lie on scan lines."""
        return self.stretch >= LINED

    @property
    def left_out(self) -> Mask:
        return self.outliers | self.placeholders

    @classmethod
    def of(cls, tree: Tree, dim: int | None = None, mesh: Mesh | None = None) -> "Shape":
        """Set aside what does not belong to the manifold, and measure the rest.

        A point that is suspected is kept all the same if it has a face, or if a valid fit passes through it.
        """
        size, width = tree.points.shape
        dim = None if dim is None else checks.integer(dim, "dim", at_most=width)
        if mesh is not None:
            if dim not in (None, 2):
                raise InputError(f"faces make a surface, but dim is {dim}")
            dim = 2
        first = originals(tree.points)
        rows = np.flatnonzero(first == np.arange(size))
        if len(rows) < 2:
            raise InputError("all the points coincide")
        body = tree if len(rows) == size else Tree(tree.points[rows])
        probes, sampling, gauge = _measure(body, dim)
        flaws = np.zeros((3, size), bool)
        piled = piles(first)
        flaws[:, rows] = _flaws(body, sampling, gauge, piled[rows])
        flaws[0] |= piled & (np.bincount(first, minlength=size) > _TALLEST)
        if mesh is not None:
            flaws[:, mesh.covered] = False
        placeholders, outliers, other = flaws[:, first]
        duplicates = size - len(rows)
        strays = (placeholders | outliers)[rows]
        if strays.any():
            rows = rows[~strays]
            body = Tree(tree.points[rows])
        if other[rows].mean() >= 0.5:  # then that is the cloud's own dimension, and ``dim`` says otherwise
            other[:] = False
        if strays.any() or other.any():
            probes, sampling, gauge = _measure(body, dim, np.flatnonzero(~other[rows]))
        sites = np.full(size, -1)
        sites[rows] = np.arange(len(rows))
        return cls(
            dim=sampling.dim,
            spacing=sampling.spacing,
            neighbors=sampling.neighbors,
            stretch=sampling.stretch,
            probes=rows[probes],
            outliers=outliers,
            placeholders=placeholders,
            other_dimension=other,
            duplicates=duplicates,
            body=body,
            sites=sites[first],
            gauge=gauge,
        )


def _flaws(body: Tree, sampling: Sampling, gauge: Gauge | None, piled: Mask) -> Mask:
    """Mark the placeholders, the outliers and the points of another dimension, in three rows."""
    outliers = np.zeros(len(body), bool)
    other = np.zeros(len(body), bool)
    if gauge is not None:
        # A node of the tree may hold a single scan line, and that says nothing about the surface.
        outliers, odd = find_outliers(
            body, gauge, body.order if sampling.stretch >= LINED else suspects(body, gauge)
        )
        other = find_other_dimension(body, gauge, odd)
    flaws: Mask = np.array([piled, outliers & ~piled, other & ~outliers & ~piled])
    rows = body.order[flaws[:, body.order].any(axis=0)]
    if len(rows):
        noise = 0 if gauge is None else 2 * gauge.deviation
        reach = sampling.spacing * sampling.neighbors ** (1 / sampling.dim)
        doubts = np.full(len(body), np.inf)
        doubts[rows] = least_doubts(body, rows, sampling.dim, sampling.neighbors, noise, reach)
        flaws[:, (doubts <= VALID) | majority(body, _JURY, doubts <= _COARSE, rows)] = False
    return flaws


def _measure(
    body: Tree, dim: int | None, among: Indices | None = None
) -> tuple[Indices, Sampling, Gauge | None]:
    """Pick probes, ``among`` these rows if they are given, and measure the cloud about them."""
    rows = probe_rows(body.points, PROBES) if among is None else among[probe_rows(body.points[among], PROBES)]
    sampling = sampling_of(body, rows, dim)
    if sampling.dim > _MOST_DIMENSIONS:
        return rows, sampling, None
    gauge = Gauge.of(body, body.points[rows], sampling.dim, sampling.neighbors)
    usable = len(body) >= _FEWEST_PATCHES * gauge.count and gauge.thickness < _THICKEST
    return rows, sampling, gauge if usable else None


def trial_functions(points: Array, probes: Indices, dim: int, values: ArrayLike | None) -> Array:
    """What an estimator is tried on, as columns: the user's values, or else waves."""
    if values is None:
        return Waves.across(points[probes], dim)(points)
    return checks.as_values(values, len(points)).reshape(len(points), -1)
