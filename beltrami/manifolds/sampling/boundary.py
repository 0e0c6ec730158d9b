"""Points on a manifold's boundary, and their outward conormals."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import InputError, NotKnownError
from beltrami.manifolds.curvature import unit
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.sampling.surface_patches import patches_of, side
from beltrami.manifolds.unit_cube.grids import midpoints

_NODES = 1024  # at which a side is measured
_VANISHES = 1e-10  # of its largest value, below which the function that defines the boundary is zero


def with_boundary_points(sample: Sample) -> Sample:
    """Replace the points that are nearest the boundary, in spacings, by as many on it.

    That keeps the sample's size and density, and leaves no point all but on the boundary and without a condition.
    """
    manifold = sample.manifold
    rim = _spread_along_the_boundary(sample.density, len(sample))
    if len(rim) >= len(sample):
        raise InputError(f"{len(sample)} points are too few to hold {len(rim)} on the boundary of {manifold}")
    depths = manifold.boundary_distance(sample) * sample.density(sample) ** (1 / manifold.dim)
    inside = np.delete(sample.coordinates, np.argsort(depths, kind="stable")[: len(rim)], axis=0)
    coordinates = np.vstack([inside, rim])
    return with_conormals(Sample(manifold._embed(coordinates), sample.density, coordinates))


def _spread_along_the_boundary(density: Density, size: int) -> Array:
    """Give the coordinates of points on the boundary, spaced as a sample of this size is spaced beside it.

    Those of a surface are regular along each side, and keep half a step from its corners.
    """
    manifold = density.manifold
    depth = _depth(density)
    if manifold.dim == 1:
        ends = manifold._smooth_from_cube(np.array([[0.0], [1.0]]))
        return np.asarray(ends[_is_on_boundary(depth, ends)])
    points = []
    places = np.linspace(0, 1, _NODES + 1)
    for patch in patches_of(manifold, "points on the boundary"):
        for axis, end in np.ndindex(2, 2):
            middles = patch.coordinates(side(axis, end, midpoints(_NODES)))
            if not _is_on_boundary(depth, middles).all():
                continue
            lengths = np.linalg.norm(np.diff(patch.points(side(axis, end, places)), axis=0), axis=1)
            spacings = (size * density.shape.at_coordinates(middles) / density.mass) ** -0.5
            steps = np.append(0, np.cumsum(lengths / spacings))
            even = steps[-1] * midpoints(max(round(steps[-1]), 1))
            points.append(patch.coordinates(side(axis, end, np.interp(even, steps, places))))
    return np.vstack(points)


def with_conormals(sample: Sample) -> Sample:
    """Give the outward unit conormal to each point that lies on the boundary.

    A corner has none of its own, and takes the mean direction of the nearest two.
    """
    depth = _depth(sample.density)
    rows = np.flatnonzero(_is_on_boundary(depth, sample.coordinates))
    outward = -depth.gradient(sample[rows])
    lengths = np.linalg.norm(outward, axis=1)
    is_smooth = lengths > np.sqrt(_VANISHES) * lengths.max()
    directions = unit(outward[is_smooth])
    conormals = np.zeros_like(sample.points)
    conormals[rows[is_smooth]] = directions
    nearest = KDTree(sample.points[rows[is_smooth]]).query(sample.points[rows[~is_smooth]], 2)[1]
    conormals[rows[~is_smooth]] = unit(directions[nearest].sum(axis=1))
    return replace(sample, conormals=conormals, seed=None)


def _depth(density: Density) -> Function:
    """Give a function that is positive inside, and zero on the boundary."""
    manifold = density.manifold
    if manifold._boundary is None:
        raise NotKnownError(f"{manifold} has no boundary, so boundary= does not apply")
    return manifold.function(manifold._boundary)  # type: ignore[no-any-return]


def _is_on_boundary(depth: Function, coordinates: Array) -> Mask:
    inside = depth.manifold._propose(64, np.random.default_rng(0))
    return np.asarray(
        np.abs(depth.at_coordinates(coordinates)) <= _VANISHES * depth.at_coordinates(inside).max()
    )
