"""Height patches of every size over a scan, and which of them explain each point best."""

import functools
from typing import Any, NamedTuple

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled
from beltrami._core.machine.threads import map_blocks
from beltrami.convergence.audit import heights
from beltrami.convergence.audit.heights import DEGREE, FREEDOM, MISFIT, NOISE, POWERS, SHARE, TERMS, along
from beltrami.estimators.dimension import LINED
from beltrami.estimators.search.tree import Tree

_COUNTS = (36, 96, 256, 700, 1900, 5000, 14_000)  # points in a patch, at each level
_FEWER_COUNTS = (36, 160, 700, 3000, 14_000)  # on a large cloud
_ACROSS_LINES = 8  # times the stretch, the fewest points that reach the next scan lines on both sides
_SEVERAL_LINES = 40  # times the stretch: so many points span seven lines
_EDGE_ON = 0.35  # the cosine of 70°. Even at a corner, a face is within 55° of the plane through all near it
_INNER = 0.5  # of a patch's area is fitted. The rest reaches up to a crease, which no fit should cross
_OVERLAPS = (16, 5)  # patches over each point at each level, on a small cloud and on a large one
LARGE = 150_000  # points
# A patch's width over its length, which is 0.53 for half a disc. A narrower one is a piece of one scan line.
_NARROWEST = 0.42
_ROUGHER = 2  # times the local noise's variance. A patch's residual beyond that is shape that it misses
_GROWTH = 1.4  # a polynomial's variance grows as (this times the squared distance)^(degree + 1), roughly
_EXPLAINED = 9  # times the noise's variance: a point within three deviations counts as on the patch
RIVALS = 10  # times the least cost at a point, up to which other patches are blended in
_WORTHWHILE = 0.003  # the share of the points that a level must improve for the next to be tried
_MEMBERS_AT_ONCE = 1 << 20


class Patches(NamedTuple):
    """Each field has a row for each patch. Where it has a second axis of two, that is the shape and the functions."""

    centres: Array
    squares: Array  # of the radii
    origins: Array
    axes: Array  # rows: two tangents, scaled so that the fitted points fill the unit disc, and the normal
    coefficients: Array  # (patches, channels, terms)
    degrees: Array
    costs: Array  # the mean squared error of the fitted slope, roughly, with misfit weighed more than noise
    misfits: Array


class Cover(NamedTuple):
    """Pairs of a point and a patch that is among the best for it, sorted by the point."""

    rows: Indices
    patches: Indices
    costs: Array


def covered(points: Array, values: Array, stretch: float) -> tuple[Patches, list[Cover], Array]:
    """Fit patches, level by level. Give them, a cover for each group, and the noise's variance at each point."""
    tree = Tree(points)
    rough = _rough_normals(tree, stretch) if stretch >= LINED else None
    size = len(points)
    groups = range(1 + bool(values.shape[1]))
    noise = np.full((2, size), np.inf)
    least = np.full((2, size), np.inf)
    levels: list[Patches] = []
    covers: list[list[Cover]] = [[] for _ in groups]
    counts = [count for count in (_FEWER_COUNTS if size > LARGE else _COUNTS) if count < 2 * size]
    for count in [count for count in counts if count >= _ACROSS_LINES * stretch] or counts[-1:]:
        step = count / _OVERLAPS[size > LARGE]
        centres = tree.rows[np.arange(step / 2, size, step).astype(int)]
        work = functools.partial(_fitted, tree, rough, values, centres, count)
        blocks = map_blocks(work, len(centres), 1 + _MEMBERS_AT_ONCE // count)
        for block in blocks:
            _lower_the_noise(block.figures, block.starts, block.members, noise)
        before = least.copy()
        for patches, members, owners, costs in _all_priced(blocks, points, noise):
            first = sum(len(level.centres) for level in levels)
            levels.append(patches)
            for group in groups:
                np.minimum.at(least[group], members, costs[group])
                covers[group].append(_rivals(Cover(members, first + owners, costs[group]), least[group]))
        covers = [[_rivals(cover, least[group]) for cover in covers[group]] for group in groups]
        is_open = (least < before) | np.isinf(least)
        if is_open[groups].mean(axis=1).max() < _WORTHWHILE:
            break
    return Patches(*map(np.concatenate, zip(*levels, strict=True))), list(map(_sorted, covers)), noise[0]


class _Block(NamedTuple):
    patches: Patches
    figures: Array
    starts: Indices
    members: Indices


def _rough_normals(tree: Tree, stretch: float) -> Array:
    """Give each point the normal of a plane through several scan lines. Neighbours in the tree share one."""
    count = round(_SEVERAL_LINES * stretch)
    step = max(count // 16, 1)
    centres = tree.rows[::step]

    def work(part: slice) -> Array:
        near = tree.nearest(centres[part], count)
        members: Any = near.members.astype(np.int32)
        covariances = heights.spreads(tree.points, centres[part], near.starts, members, 1.0)[2]
        return np.asarray(np.linalg.eigh(covariances)[1][..., 0])

    normals = np.concatenate(map_blocks(work, len(centres), 1 + _MEMBERS_AT_ONCE // count))
    return np.asarray(normals[Tree(centres).nearest_rows(tree.points)])


def _fitted(
    tree: Tree, rough: Array | None, values: Array, all_centres: Array, count: int, part: slice
) -> _Block:
    centres = all_centres[part]
    near = tree.nearest(centres, count)
    members: Any = near.members.astype(np.int32)  # half the memory
    squares, origins, covariances = heights.spreads(tree.points, centres, near.starts, members, _INNER)
    variances, directions = np.linalg.eigh(covariances)
    is_broad = variances[:, 1] > _NARROWEST**2 * variances[:, 2]
    if rough is not None:  # one scan line that bends is broad and flat too, in a plane across the surface
        facing = np.abs(np.vecdot(rough[members], directions[near.owners, :, 0]))
        is_broad &= np.add.reduceat(facing, near.starts[:-1]) > _EDGE_ON * near.sizes
    axes = directions.mT[:, ::-1].copy()
    axes[:, :2] /= 2 * np.sqrt(np.where(is_broad[:, None], variances[:, :0:-1], 1))[..., None]
    reaches = np.where(is_broad, _INNER * squares, -1)
    coefficients, figures = heights.fit(
        tree.points, values, centres, near.starts, members, reaches, origins, axes
    )
    unpriced = figures[..., MISFIT]
    patches = Patches(
        centres, squares, origins, axes, coefficients, figures[..., DEGREE].copy(), unpriced, unpriced
    )
    return _Block(patches, figures, near.starts, members)


@compiled
def _lower_the_noise(figures: Array, starts: Indices, members: Indices, noise: Array) -> None:
    """Take the least of the patches' upper bounds on the noise, since a crease or a second sheet only adds to it."""
    for patch in range(len(figures)):
        for group in range(2):
            if figures[patch, group, DEGREE]:
                bound = figures[patch, group, NOISE] * (1 + 4 * np.sqrt(2 / figures[patch, group, FREEDOM]))
                for place in range(starts[patch], starts[patch + 1]):
                    noise[group, members[place]] = min(noise[group, members[place]], bound)


def _all_priced(
    blocks: list[_Block], points: Array, noise: Array
) -> list[tuple[Patches, Indices, Indices, Array]]:
    return map_blocks(lambda part: _priced(blocks[part.start], points, noise), len(blocks), 1)


def _priced(block: _Block, points: Array, noise: Array) -> tuple[Patches, Indices, Indices, Array]:
    """Give the patches with their costs, and each member with its patch and its costs there, (2, members)."""
    figures = block.figures
    counts = np.diff(block.starts)
    local = np.add.reduceat(noise[:, block.members], block.starts[:-1], axis=1).T / counts[:, None]
    is_fitted = figures[..., DEGREE] > 0
    local = np.where(is_fitted, local, 0)
    misfits = figures[..., MISFIT] + np.maximum(figures[..., NOISE] - _ROUGHER * local, 0)
    costs = heights.MISFIT_WEIGHT * misfits + figures[..., SHARE] * np.maximum(figures[..., NOISE], local)
    floor = np.finfo(float).eps ** 2 * block.patches.squares[:, None]  # an exact plane has no cost
    patches = block.patches._replace(costs=np.where(is_fitted, costs + floor, np.inf), misfits=misfits)
    scatter = figures[:, 0, NOISE] + misfits[:, 0]
    member_costs = _member_costs(patches, points, block.starts, block.members, noise[0], scatter)
    # So far these are errors of the height. A slope's error is larger on a small patch and at a high degree.
    steepening = (patches.degrees + 1) / patches.squares[:, None]
    patches = patches._replace(costs=patches.costs * steepening)
    member_costs *= np.repeat(steepening.T, counts, axis=1)
    return patches, block.members, np.repeat(np.arange(len(counts), dtype=np.int32), counts), member_costs


@compiled
def _member_costs(
    patches: Patches, points: Array, starts: Indices, members: Indices, noise: Array, scatter: Array
) -> Array:
    """Raise a patch's cost at the points that it has to extrapolate to, and at those that do not lie on it."""
    costs = np.full((2, len(members)), np.inf)
    u = np.empty(heights.TOP)
    v = np.empty(heights.TOP)
    for patch in range(len(starts) - 1):
        if not patches.degrees[patch, 0]:
            continue
        for place in range(starts[patch], starts[patch + 1]):
            row = members[place]
            heights.raise_to_powers(along(points, row, patches.origins, patches.axes, patch, 0), u)
            heights.raise_to_powers(along(points, row, patches.origins, patches.axes, patch, 1), v)
            miss = along(points, row, patches.origins, patches.axes, patch, 2)
            for term in range(TERMS[int(patches.degrees[patch, 0])]):
                miss -= patches.coefficients[patch, 0, term] * u[POWERS[term, 0]] * v[POWERS[term, 1]]
            for group in range(2):
                growth = 1.0
                for _ in range(int(patches.degrees[patch, group]) + 1):
                    growth *= _GROWTH * (u[2] + v[2])
                costs[group, place] = patches.costs[patch, group] * (1 + growth)
            costs[0, place] += max(miss**2 - _EXPLAINED * noise[row], 0.0)
            if miss**2 > 3 * _EXPLAINED * (scatter[patch] + patches.costs[patch, 0]):
                costs[1, place] = np.inf
    return costs


def _rivals(cover: Cover, least: Array) -> Cover:
    kept = cover.costs < RIVALS * least[cover.rows]
    return Cover._make(part[kept] for part in cover)


def _sorted(covers: list[Cover]) -> Cover:
    whole = Cover(*map(np.concatenate, zip(*covers, strict=True)))
    order = np.argsort(whole.rows, kind="stable")
    return Cover._make(part[order] for part in whole)
