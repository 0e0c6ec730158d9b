"""Chooses the side that the normals point to: the outside, or the one from which they were seen."""

from dataclasses import dataclass

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import warn
from beltrami.estimators.flaws.repeats import originals
from beltrami.estimators.mesh import Mesh
from beltrami.estimators.orientation.faces import consistent
from beltrami.estimators.orientation.links import NEIGHBORS, Links, mirrored, neighborhoods
from beltrami.estimators.orientation.signs import Groups
from beltrami.estimators.search.tree import Tree

_FEW = 10  # unsure points that need no warning,
_FEW_SHARE = 0.02  # or this share, if it is more: every sharp edge has some
_GRAZING = 0.02  # the sine of about 1°, which is a good normal's own error
_BULGE = 0.2  # the mean cosine between normal and radius, above which a piece has an outside; a sphere has 1
_CLOSED = 0.2  # a mean normal that is shorter belongs to a closed piece; a hemisphere has 0.5
_THICK = 0.05  # a roughness that two sheets half a spacing apart would give
_NESTED = 0.7  # of their radius: the most by which the centroids of a shell's two sides differ
_LEVEL = 0.3  # the sine of 17°: a step across a gap that rises by less continues the surface
_THINNINGS = (4, 16, 64)  # each doubles the gap that a surface's links can span
_WALL = 16  # the thinning whose links span the thickest wall, of about eight spacings


@dataclass(frozen=True)
class Sides:
    """For each point, a vector to the side that its normal should point to, and whether that is in doubt."""

    vectors: Array
    unsure: Mask
    advice: str = ""

    def __getitem__(self, rows: Indices) -> "Sides":
        return Sides(self.vectors[rows], self.unsure[rows], self.advice)

    def report(self) -> None:
        """Warn if more than a few are unsure."""
        count = int(self.unsure.sum())
        if count > min(max(_FEW, _FEW_SHARE * len(self.unsure)), len(self.unsure) / 2):
            warn(
                f"the side of {count:,} of {len(self.unsure):,} normals is unsure "
                f"({checks.name_rows(self.unsure)}), and with it the sign of their curvature; "
                f"curvature().unsure marks them. {self.advice}"
            )


def facing(normals: Array, points: Array, viewpoints: Array) -> Sides:
    """Give the sides from which the points were seen."""
    rays = viewpoints - points
    grazing = np.abs(np.vecdot(normals, rays)) <= _GRAZING * np.linalg.norm(rays, axis=1)
    return Sides(rays, grazing, "They are seen edge on: check the viewpoint, or pass outward=")


def wound_outwards(mesh: Mesh) -> Sides:
    """Give the sides that a mesh's faces show, but turn over each piece that they would make point inwards."""
    points = mesh.points / np.abs(mesh.points[mesh.covered]).max()  # in extreme units, an area could overflow
    corners = points[mesh.faces]
    triangles = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    areas = np.full(len(mesh.points), 1e-300)  # so that a vertex with no face divides nothing by zero
    np.add.at(areas, mesh.faces, triangles[:, None])
    groups = Groups(mesh.pieces, np.ones(len(areas)), np.zeros(len(areas), bool))
    pieces = _Pieces.of(points, np.nan_to_num(mesh.normals), areas, groups)
    signs = np.where(pieces.has_outside & (pieces.bulge < 0), -1, 1)
    return Sides(mesh.normals * signs[:, None], groups.unsure)[mesh.anchors]


def outside(normals: Array, tree: Tree) -> Sides:
    """Give the sides on which the normals of all the samples agree, and on the whole point outwards."""
    signs = np.ones(len(tree))
    unsure = np.zeros(len(tree), bool)
    known = np.flatnonzero(np.isfinite(normals[:, 0]))
    if len(known):
        first = originals(tree.points[known])
        distinct = first == np.arange(len(known))
        sites = np.cumsum(distinct)[first] - 1
        rows = known[distinct]
        if len(rows) < len(tree):
            tree = Tree(tree.points[rows])
        ordered = normals[rows[tree.order]]
        found, doubted = _outward_signs(tree, ordered)
        places = np.empty(len(tree), np.intp)
        places[tree.order] = np.arange(len(tree))
        places = places[sites]
        signs[known] = found[places] * np.where(np.vecdot(normals[known], ordered[places]) < 0, -1, 1)
        unsure[known] = doubted[places]
    advice = (
        "They lie on edges, walls or noise finer than the sampling, on loose open pieces, or on a surface "
        "with one side. For a scan, pass the scanner's position as curvature(viewpoint=)"
    )
    return Sides(normals * signs[:, None], unsure, advice)


def _outward_signs(tree: Tree, normals: Array) -> tuple[Array, Mask]:
    """Give the signs, and where they are unsure. Like ``normals``, both are in the tree's order."""
    points = tree.rows
    if len(points) == 1:
        return np.ones(1), np.ones(1, bool)
    links = Links.of(points, normals, neighborhoods(tree, normals))
    groups = consistent(points, normals, links)
    areas = _areas(points, links)
    pieces = _Pieces.of(points, normals, areas, groups)
    for thinning in _THINNINGS:
        if (groups.labels == groups.labels[0]).all():
            break
        groups = _bridged(points, normals, groups, pieces, thinning)
        pieces = _Pieces.of(points, normals, areas, groups)
    # Either side of a flat piece will do, unless there is a larger one to match or it may be two sheets.
    loose = groups.labels != np.bincount(groups.labels).argmax()
    thick = np.median(links.roughness) > _THICK
    unsure = groups.unsure | (~pieces.has_outside & (loose | thick))
    return groups.signs * np.where(pieces.bulge < 0, -1, 1), unsure


def _areas(points: Array, links: Links) -> Array:
    """Weigh each point by about its area. A stray, whose radius dwarfs its neighbours', must count for next to
    nothing."""
    radii = np.minimum(links.radii, 2 * np.minimum.reduceat(links.radii[links.heads], links.near.starts[:-1]))
    return np.asarray(
        (radii / radii.max()) ** (points.shape[1] - 1) * (radii / links.radii) ** 2 / links.near.sizes
    )


@dataclass(frozen=True)
class _Pieces:
    """For each point, figures of the connected piece that it lies in."""

    bulge: Array  # ∫ n·(x - centroid) over ∫ ‖x - centroid‖; it has the sign of the volume held
    centroid: Array
    radius: Array  # the mean distance from the centroid
    opening: Array  # the length of the mean normal: 0 if the piece is closed, and 1 if it is flat

    @classmethod
    def of(cls, points: Array, normals: Array, areas: Array, groups: Groups) -> "_Pieces":
        def total(values: Array | float) -> Array:
            return np.asarray(np.bincount(groups.labels, areas * values)[groups.labels])

        def mean(vectors: Array) -> Array:
            return np.asarray(np.column_stack([total(x) for x in vectors.T]) / total(1.0)[:, None])

        centroid = mean(points)
        arms = points - centroid
        turned = normals * groups.signs[:, None]
        levers = total(np.linalg.norm(arms, axis=1))
        bulge = total(np.vecdot(turned, arms)) / np.maximum(levers, 1e-300)
        return cls(bulge, centroid, levers / total(1.0), np.linalg.norm(mean(turned), axis=1))

    @property
    def has_outside(self) -> Mask:
        return (np.abs(self.bulge) > _BULGE) | (self.opening < _CLOSED)


def _bridged(points: Array, normals: Array, groups: Groups, pieces: _Pieces, thinning: int) -> Groups:
    """Merge pieces across a gap, by the longer links of a thinned cloud.

    They merge if the smaller is open and continues the larger, or if one lies within the other,
    as the two sides of a shell do.
    """
    distances = np.linalg.norm(points - points.mean(axis=0), axis=1)
    rows = np.sort(np.argsort(distances)[::thinning])
    near = Tree(points[rows]).nearest(points[rows], NEIGHBORS)
    between = groups.labels[rows[near.owners]] != groups.labels[rows[near.members]]
    tails = rows[near.owners[between]]
    heads = rows[near.members[between]]
    steps = points[heads] - points[tails]
    rises = np.maximum(np.abs(np.vecdot(normals[tails], steps)), np.abs(np.vecdot(normals[heads], steps)))
    smaller = np.where(pieces.radius[tails] < pieces.radius[heads], tails, heads)
    level = (rises < _LEVEL * np.linalg.norm(steps, axis=1)) & (pieces.opening[smaller] >= _CLOSED)
    apart = np.linalg.norm(pieces.centroid[tails] - pieces.centroid[heads], axis=1)
    is_nested = apart < _NESTED * np.minimum(pieces.radius[tails], pieces.radius[heads])
    wall = pieces.has_outside[tails] & pieces.has_outside[heads] & is_nested
    votes = (level | (wall & (thinning <= _WALL))) * mirrored(normals[tails], normals[heads], steps)
    return groups.merged(tails, heads, votes)
