"""What each point's neighbourhood says about a cloud: its noise, its density, its edges and its flaws."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.records import Record
from beltrami._core.threads import map_blocks, serial_blas
from beltrami.estimators.local.stencils import monomials
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.shape import Shape

_THICK = 0.4  # a patch whose thickness is this much of its width is no manifold, whatever the others are
_THIN = 0.2  # and one this thin is sound


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Record):
    """Arrays have an entry for each row of the cloud."""

    dim: int
    spacing: float  # the radius of a typical ball that holds one point
    noise: float  # the typical deviation from a smooth manifold, along one normal
    density_spread: float  # the 95th percentile of the density over the 5th, beyond what chance gives
    duplicates: int  # rows that repeat another
    components: int
    component: Indices  # numbered by size, from 0 for the largest
    thickness: Array  # of the neighbourhood about a fitted quadric, over its least width along it
    boundary: Mask  # the neighbours lie to one side
    singular: Mask  # the neighbourhood is no manifold of this dimension


def survey_of(points: Array, dim: int | None = None) -> Survey:
    distinct, sites = np.unique(points + 0.0, axis=0, return_inverse=True)
    tree = Tree(distinct)
    shape = Shape.of(tree, dim)
    dim, size = shape.dim, len(tree)
    count = min(max(shape.neighbors, 3 * math.comb(dim + 2, 2), 24), size)
    wide = min(max(2 * count, 64), size)
    deviation, worst, width = _each(tree, count, lambda offsets, real: _roughness(offsets, real, dim))
    radius, lean, depth = _each(tree, wide, lambda offsets, real: _extent(offsets, real, dim))
    thickness = worst / np.maximum(width, 1e-6 * radius)
    singular = (thickness > np.clip(4 * np.median(thickness), _THIN, _THICK)) | (width < 0.04 * radius)
    # The centroid of half a unit ball.
    half = math.exp(special.gammaln(dim / 2 + 1) - special.gammaln((dim + 3) / 2)) / math.sqrt(math.pi)
    boundary = (lean > 0.7 * half) & (depth < 0.3) & ~singular  # a density gradient leans too, but has depth
    levels = -dim * np.log(radius[~boundary] if (~boundary).any() else radius)
    spread = math.sqrt(max(0, np.ptp(np.quantile(levels, [0.05, 0.95])) ** 2 - 3.29**2 / wide))
    component = _components(tree, min(max(shape.neighbors // 2, 16), size) * (1 + (dim == 1)))
    return Survey(
        dim=dim,
        spacing=shape.spacing,
        noise=float(np.median(deviation)),
        density_spread=math.exp(spread),
        duplicates=len(points) - size,
        components=int(component.max()) + 1,
        component=component[sites],
        thickness=thickness[sites],
        boundary=boundary[sites],
        singular=singular[sites],
    )


def _each(tree: Tree, count: int, measure: Callable[[Array, Mask], tuple[Array, ...]]) -> Array:
    """Figures for every neighbourhood, from its offsets, (n, k, D), which are zero where not ``real``."""

    def work(part: slice) -> Array:
        members, real = tree.nearest(tree.rows[part], count).padded()
        return np.array(measure((tree.points[members] - tree.rows[part, None]) * real[..., None], real))

    with serial_blas():
        figures = map_blocks(work, len(tree), 1 + 200_000 // (count * tree.points.shape[1]))
    return np.hstack(figures)[:, np.argsort(tree.order)]


def _principal(offsets: Array, real: Mask) -> tuple[Array, Array]:
    """The offsets from the centroid, and their principal axes as columns, the longest first."""
    centred = offsets - (offsets.sum(axis=1) / real.sum(axis=1)[:, None])[:, None] * real[..., None]
    if offsets.shape[2] > offsets.shape[1]:
        return centred, np.linalg.svd(centred, full_matrices=False)[2].mT
    return centred, np.linalg.eigh(centred.mT @ centred)[1][..., ::-1]


def _roughness(offsets: Array, real: Mask, dim: int) -> tuple[Array, ...]:
    """The deviation from the best quadric, along an average normal and the worst, and along the shortest tangent."""
    centred, axes = _principal(offsets, real)
    along, counts = centred @ axes[..., :dim], real.sum(axis=1)
    widths = np.sqrt(np.sum(along**2, axis=1) / counts[:, None])
    if dim == offsets.shape[2]:
        return np.zeros(len(offsets)), np.zeros(len(offsets)), widths[:, -1]
    design = np.concatenate([1.0 * real[..., None], monomials(along / widths[:, None, :1], 2)], axis=2)
    basis = np.linalg.qr(design)[0]
    rest = centred - basis @ (basis.mT @ centred)
    squares = np.linalg.svd(rest, compute_uv=False) ** 2 / np.maximum(counts - design.shape[2], 1)[:, None]
    return np.sqrt(squares.sum(axis=1) / (offsets.shape[2] - dim)), np.sqrt(squares[:, 0]), widths[:, -1]


def _extent(offsets: Array, real: Mask, dim: int) -> tuple[Array, ...]:
    """The radius; and over it, how far along the manifold the centroid lies, and how far points reach the other way."""
    radius = np.sqrt(np.sum(offsets**2, axis=2).max(axis=1))
    along = offsets @ _principal(offsets, real)[1][..., :dim] / radius[:, None, None]
    centroid = along.sum(axis=1) / real.sum(axis=1)[:, None]
    lean = np.linalg.norm(centroid, axis=1)
    return radius, lean, -np.vecdot(along, centroid[:, None]).min(axis=1) / np.maximum(lean, 1e-300)


def _components(tree: Tree, count: int) -> Indices:
    near = tree.nearest(tree.rows, count)
    links = (np.ones(len(near.members), bool), (tree.order[near.owners], near.members))
    labels = csgraph.connected_components(sparse.csr_array(links, (len(tree),) * 2), directed=False)[1]
    return np.asarray(np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels])
