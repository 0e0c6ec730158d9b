"""Finds the points that lie off the manifold.

A thin patch vouches for the points that keep to it. A point on a crease or at a boundary has such a patch on one
side at least, and an outlier has none.
"""

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.flaws.gauge import Gauge
from beltrami.estimators.flaws.patches import Patches, block_size, fit_patches
from beltrami.estimators.search.neighborhoods import Neighborhoods
from beltrami.estimators.search.tree import Tree

_DEVIATIONS = 6  # normal noise goes further once in 500 million points
_SOUND = 0.3  # the greatest thickness of a patch that may vouch
_SPARSE = 2.5  # typical reaches. Points on no manifold and so far apart are strays, and not a solid
_REMOTE = 10  # typical reaches. So wide a patch vouches for nothing
_COARSE = 400  # points. Fewer bend so much within a patch that only a remote point is surely an outlier
_MAJORITY = 0.6  # of an outlier's neighbours lie on the manifold
_MARGIN = 0.6  # of the tolerance. The quick look passes only the points that are well within it
_SLENDER = 0.1  # a node's width over its reach, below which it may hold a curve or a remote point


def suspects(tree: Tree, gauge: Gauge) -> Indices:
    """List the rows that deserve a close look, in the tree's order.

    One patch is fitted to each small node of the tree, which costs far less than one for each point. Noise can make a
    small node too thick to judge by, so a point passes if it keeps to the patch of a larger one too.
    """
    is_suspect = _off_their_nodes(tree, gauge, 0.75 * gauge.count)
    if gauge.thickness > _SOUND / 3:
        is_suspect &= _off_their_nodes(tree, gauge, 3 * gauge.count)
    return tree.order[is_suspect]


def _off_their_nodes(tree: Tree, gauge: Gauge, size: float) -> Mask:
    """Mark the points, in the tree's order, that do not keep to a patch on their node of at least this size."""
    leaves = len(tree.leaf_starts) - 1
    step = 1
    while step < leaves and tree.leaf_starts[step] < size:
        step *= 2
    starts = tree.leaf_starts[::step]
    centres = np.add.reduceat(tree.rows, starts[:-1]) / np.diff(starts)[:, None]

    def work(part: slice) -> Mask:
        bounds = starts[part.start : part.stop + 1]
        near = Neighborhoods(bounds - bounds[0], np.arange(bounds[0], bounds[-1]))
        found, misses = fit_patches(tree.rows, centres[part], near, gauge.dim)
        odd = ~_sound(found) | (found.width < _SLENDER * found.reach) | (found.reach > _REMOTE * gauge.reach)
        limits = np.where(odd, -1, _MARGIN * _tolerance(found, gauge))
        return np.asarray(misses > np.repeat(limits, near.sizes))

    return np.concatenate(map_blocks(work, len(centres), block_size(tree, starts[1])))


def find_outliers(tree: Tree, gauge: Gauge, rows: Indices) -> tuple[Mask, Indices]:
    """Mark the outliers among ``rows``. Also list the other rows whose own patch is thick or slender."""
    outliers = np.zeros(len(tree), bool)
    if len(rows) == 0:
        return outliers, rows
    vouched = np.ones(len(tree), bool)
    vouched[rows] = False
    reach, apart, odd = _vouch(tree, gauge, rows, vouched)
    outliers[rows] = reach > _REMOTE * gauge.reach
    doubtful = ~vouched[rows] & ~outliers[rows]
    if doubtful.any() and len(tree) >= _COARSE:
        others = np.zeros(len(tree), bool)
        _share(tree, gauge, rows[doubtful], vouched, seen=others)
        others[rows] = False
        _vouch(tree, gauge, tree.order[others[tree.order]], vouched)
        doubtful &= ~vouched[rows]
        among = _share(tree, gauge, rows[doubtful], vouched, seen=others) > _MAJORITY
        outliers[rows[doubtful]] = (among & (apart[doubtful] > 0)) | (reach[doubtful] > _SPARSE * gauge.reach)
    return outliers, rows[(odd > 0) & ~outliers[rows]]


def _sound(patches: Patches) -> Mask:
    return patches.trimmed_thickness < _SOUND


def _tolerance(patches: Patches, gauge: Gauge) -> Array:
    """Give the distance from each patch within which a point belongs to it."""
    return np.asarray(np.maximum(_DEVIATIONS * np.maximum(patches.trimmed, gauge.deviation), patches.spacing))


def _vouch(tree: Tree, gauge: Gauge, rows: Indices, vouched: Mask) -> Array:
    """Let the patches at ``rows`` vouch for their members.

    Returns each patch's reach, whether its centre stands apart from it, and whether it is thick or slender.
    """

    def work(part: slice) -> Array:
        centres = tree.points[rows[part]]
        near = tree.nearest(centres, gauge.count)
        found, misses = fit_patches(tree.points, centres, near, gauge.dim)
        limits = np.where(_sound(found), _tolerance(found, gauge), -1)
        owners = near.owners
        vouched[near.members[misses <= limits[owners]]] = True
        own = misses[near.members == rows[part][owners]]
        apart = own > _DEVIATIONS / 2 * found.trimmed
        return np.array([found.reach, apart, ~_sound(found) | (found.width < _SLENDER * found.reach)])

    return np.hstack([np.empty((3, 0)), *map_blocks(work, len(rows), block_size(tree, gauge.count))])


def _share(tree: Tree, gauge: Gauge, rows: Indices, marked: Mask, seen: Mask) -> Array:
    """Give the share of each row's neighbours that are ``marked``, and mark them all as ``seen``."""

    def work(part: slice) -> Array:
        near = tree.nearest(tree.points[rows[part]], gauge.count)
        seen[near.members] = True
        return np.asarray(np.bincount(near.owners, marked[near.members]) / near.sizes)

    return np.concatenate([np.empty(0), *map_blocks(work, len(rows), block_size(tree, gauge.count))])
