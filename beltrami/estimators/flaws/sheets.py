"""Tells what a patch that is no single sheet is instead: a crease, two close sheets, or of another dimension."""

import math
from dataclasses import replace

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.machine.threads import map_blocks, serial_blas
from beltrami.estimators.flaws.gauge import Gauge
from beltrami.estimators.flaws.patches import block_size, patches_at
from beltrami.estimators.local.fits import least_doubts
from beltrami.estimators.local.validity import PLAUSIBLE
from beltrami.estimators.search.tree import Tree

TERRACED = 0.1  # the share of the points on close sheets, from which they are the rule and no local flaw
_ROUNDS = 4  # of sharing the points out between two planes
_BETTER = 0.4  # of the quadric's deviation. Two planes through a solid or a smooth bend leave more
_EXACT = 0.01  # times that again, for planes that hold their points but for rounding
_PARALLEL = math.sin(math.radians(20))
_SOLID = 0.5  # the thickness beyond which a patch fills another dimension
_SLENDER = 0.08  # a width over the reach. A disc has 0.5, and half a disc 0.26


def two_sheets(tree: Tree, gauge: Gauge, rows: Indices, deviation: Array) -> tuple[Mask, Mask]:
    """Mark the rows whose patch is two planes that meet, and those whose patch is two parallel ones."""

    def work(part: slice) -> Array:
        centres = tree.points[rows[part]]
        members, real = tree.nearest(centres, gauge.count).padded()
        return np.array(_two_planes(tree.points[members] - centres[:, None], real, gauge.dim))

    with serial_blas():
        blocks = map_blocks(work, len(rows), block_size(tree, 4 * gauge.count))
    left, sine = np.hstack([np.empty((2, 0)), *blocks])
    two = left < np.maximum(_BETTER * deviation, 1.3 * gauge.deviation)
    return two & (sine > _PARALLEL), two & (sine <= _PARALLEL)


def are_terraces(tree: Tree, gauge: Gauge | None, probes: Indices) -> bool:
    """Tell whether many patches hold two exactly flat sheets side by side, as rounded depths give. Those are noise."""
    if gauge is None:
        return False
    patches = patches_at(tree, tree.points[probes], gauge.count, gauge.dim)
    rough = gauge.rough(patches)
    noiseless = replace(gauge, deviation=0)
    _, parallel = two_sheets(tree, noiseless, probes[rough], _EXACT * patches.deviation[rough])
    return bool(parallel.sum() > TERRACED * len(probes))


def find_other_dimension(tree: Tree, gauge: Gauge, rows: Indices) -> Mask:
    """Mark those of ``rows`` that lie, as most of their neighbours do, in a thicker or a thinner part."""
    marked = np.zeros(len(tree), bool)
    if len(rows) < gauge.count / 2:
        return marked
    found = patches_at(tree, tree.points[rows], gauge.count, gauge.dim, trim=True)
    thick = found.trimmed_thickness > max(_SOLID, 2.5 * gauge.thickness)
    meeting, parallel = two_sheets(tree, gauge, rows[thick], found.deviation[thick])
    marked[rows[thick][~meeting & ~parallel]] = True
    marked &= majority(tree, gauge.count, marked, np.flatnonzero(marked), share=0.6)
    slender = rows[found.width < _SLENDER * found.reach]
    if gauge.dim > 1 and len(slender):
        marked[slender] = least_doubts(tree, slender, gauge.dim, gauge.count) > PLAUSIBLE
    return marked | majority(tree, gauge.count, marked, rows, share=0.4) if marked.any() else marked


def majority(tree: Tree, count: int, marked: Mask, rows: Indices, share: float = 0.5) -> Mask:
    """Mark those of ``rows`` where more than ``share`` of the ``count`` nearest points are marked."""
    result = np.zeros(len(tree), bool)

    def work(part: slice) -> None:
        near = tree.nearest(tree.points[rows[part]], count)
        result[rows[part]] = np.bincount(near.owners, marked[near.members]) > share * near.sizes

    map_blocks(work, len(rows), block_size(tree, count))
    return result


def _two_planes(offsets: Array, real: Mask, dim: int) -> tuple[Array, Array]:
    """Give the deviation from the nearer of two planes, and the sine of the angle between them."""
    if offsets.shape[2] > dim + 2:  # two sheets that meet or run side by side span few more dimensions
        offsets = offsets @ np.linalg.svd(offsets, full_matrices=False)[2][:, : dim + 2].mT
    squares = np.where(real, np.vecdot(offsets, offsets), np.nan)
    heights = _plane(offsets, real, dim)[0]
    # One start suits parallel sheets, and the other suits sheets that meet, where the centre's own is the nearer.
    across = heights[np.arange(len(heights)), np.nanargmin(squares, axis=1)]
    same_side = np.vecdot(heights, across[:, None]) > 0
    closest = squares <= np.sort(squares, axis=1)[:, [real.sum(axis=1).min() // 4]]
    own = np.linalg.norm(_plane(offsets, closest, dim)[0], axis=2)
    on_own = own <= (np.sum(own * real, axis=1) / real.sum(axis=1))[:, None]
    first = _share_out(offsets, real, same_side, dim)
    second = _share_out(offsets, real, on_own, dim)
    left, sine = np.where(first[0] < second[0], first, second)
    return left, sine


def _share_out(offsets: Array, real: Mask, side: Mask, dim: int) -> Array:
    """Refit two planes in turn, each to the points nearer to it. Returns the rows of ``_two_planes``."""
    for _ in range(_ROUNDS):
        heights, normals = _plane(offsets, real & side, dim)
        other_heights, other_normals = _plane(offsets, real & ~side, dim)
        squares = np.vecdot(heights, heights)
        other_squares = np.vecdot(other_heights, other_heights)
        side = squares <= other_squares
    free = np.maximum(real.sum(axis=1) - 2 * (dim + 1), 1)
    left = np.sqrt(np.sum(np.minimum(squares, other_squares) * real, axis=1) / free)
    overlap = np.sum((normals.mT @ other_normals) ** 2, axis=(1, 2))
    return np.array([left, np.sqrt(np.maximum(normals.shape[2] - overlap, 0))])


def _plane(offsets: Array, chosen: Mask, dim: int) -> tuple[Array, Array]:
    """Fit a plane to the chosen points. Returns every point's heights over it, and its normals as columns."""
    weights = chosen[:, None, :] / np.maximum(chosen.sum(axis=1), 1)[:, None, None]
    centred = offsets - weights @ offsets
    normals = np.linalg.eigh((centred.mT * weights) @ centred)[1][..., :-dim]
    return centred @ normals, normals
