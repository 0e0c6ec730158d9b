"""A cloud's dimension, spacing and scan lines, from a few hundred neighbourhoods."""

import math
from dataclasses import dataclass, replace

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.machine.threads import serial_blas
from beltrami.estimators.local.fits import least_doubts
from beltrami.estimators.local.fitter import Fitter
from beltrami.estimators.local.validity import PLAUSIBLE, spanning_count
from beltrami.estimators.search.components import components
from beltrami.estimators.search.tree import Tree

LINED = 2.0  # the stretch from which a cloud is treated as scan lines
_MOST_NEIGHBORS = 4096  # among which a manifold is sought in the noise
_GAP = 0.45  # a singular value this far below the one before it belongs to the normal space
# Points in a neighbourhood of a coarse mesh, which bends too much to look flat in larger ones.
_COARSE = (
    14,
    9,
)
_NUMBERS = 3000  # in a neighbourhood, from which fewer probes are taken: a larger one scatters less
_MOST_WIDTH = 100  # coordinates that count towards that
_MOST_STEP = 28  # between the probes that are taken, which leaves about ten
_ONE_LINE = 0.3  # the breadth over the length of a neighbourhood, below which it lies on one line
_LINE_PROBES = 24
_ACROSS = 12  # a ball that reaches two lines to either side holds this many points for each unit of stretch
_ALONG = 0.6  # times the stretch: so few neighbours stay on their own line, even at its end
_MANY_TURNS = 250  # the length of a single strand over the gap between its turns, from which it is a surface


@dataclass(frozen=True)
class Sampling:
    """How a cloud's points are laid out."""

    dim: int
    spacing: float  # the radius of a typical ball that holds one point
    neighbors: int  # how many it takes for the manifold to stand out from the noise and the scan lines
    stretch: float = 1.0  # the spacing across scan lines over that along them


def sampling_of(tree: Tree, rows: Indices, dim: int | None) -> Sampling:
    """Measure a cloud of distinct points about these rows.

    What looks like a curve from near by, or like a solid that it does not fill, is a surface if fits of one are valid.
    """
    probes = tree.points[rows]
    found = _first_drop(tree, probes, dim)
    if found.dim > 3 or dim in (1, 3) or tree.points.shape[1] == 1:
        return found
    if found.dim == 3 and spanning_count(Fitter(tree, 3, 2, found.neighbors), rows, 4 * found.neighbors):
        return found
    first = found.neighbors * (2 if found.dim == 1 else 1)
    spanning = spanning_count(Fitter(tree, 2, 2, first), rows, len(tree) // 4)
    if spanning is None:
        return found
    stretch = _stretch(tree, probes, spanning)
    if found.dim == 2 and stretch < LINED:
        return replace(found, stretch=stretch)
    count = min(max(round(_ACROSS * stretch), spanning), len(tree) // 4)
    profile, reach = _profile(tree, probes[:: 1 + count // 50], count)
    if found.dim != 2:
        doubt = np.median(least_doubts(tree, rows[:: 1 + len(rows) // _LINE_PROBES], 2, spanning))
        if _drops(profile)[0] or doubt > PLAUSIBLE or (found.dim == 1 and _coil(tree, stretch)):
            return found
    return Sampling(2, reach / math.sqrt(count - 1), count, stretch)


def _first_drop(tree: Tree, probes: Array, dim: int | None) -> Sampling:
    """Find the dimension where the typical local singular value first drops sharply.

    Noise fills the smallest neighbourhoods in every direction, so they grow until there is a drop. If there
    never is, the cloud is a solid in the subspace that it spans.
    """
    rank = _rank(probes)
    width = min(probes.shape[1], _MOST_WIDTH)
    count = min(int(np.clip(len(tree) // 12, 12, 32)), len(tree))
    counts = [count, *(fewer for fewer in _COARSE if fewer < count and rank > 2 and dim in (None, 2))]
    while 3 * count <= min(len(tree) // 6, _MOST_NEIGHBORS):
        count *= 3
        counts.append(count)
    tried = []
    for count in counts:
        step = 1 + min(max(count // 150, count * width // _NUMBERS), _MOST_STEP)
        profile, reach = _profile(tree, probes[::step], count)
        drops = _drops(profile)
        found = 1 + int(np.argmax(drops))
        tried.append(Sampling(dim or found, reach / (count - 1) ** (1 / (dim or found)), count))
        if count < counts[0]:
            settled = found == 2
        else:  # the drop to nothing at the end of a small neighbourhood's profile is no sign of a manifold
            settled = found < min(rank, count - 1) or bool(dim and drops[min(dim, len(drops)) - 1])
        if settled or dim == rank:
            return tried[-1]
    return tried[0]


def _rank(probes: Array) -> int:
    """Count the directions that the probes span, without the few far ones that would dwarf the others."""
    distances = np.linalg.norm(probes - np.median(probes, axis=0), axis=1)
    body = probes[distances <= 100 * np.median(distances)]
    spans = np.linalg.svd(body - body.mean(axis=0), compute_uv=False)
    return max(1, int(np.count_nonzero(spans > 1e-5 * spans[0])))


def _drops(profile: Array) -> Mask:
    return np.append(profile[1:] < _GAP * profile[:-1], True)


def _offsets(tree: Tree, probes: Array, count: int) -> tuple[Array, Mask]:
    """Give the offsets to each probe's neighbours, (n, k, D), which are zero where the mask is false."""
    near = tree.nearest(probes, count)
    ordinary = near.sizes <= 10 * np.median(near.sizes)  # from far enough away, the whole cloud ties
    if not ordinary.all():
        return _offsets(tree, probes[ordinary], count)
    members, real = near.padded()
    return (tree.points[members] - probes[:, None]) * real[..., None], real


def _profile(tree: Tree, probes: Array, count: int) -> tuple[Array, float]:
    """Give the median singular values of the neighbourhoods, over the first, and their median radius."""
    offsets, real = _offsets(tree, probes, count)
    reach = np.sqrt(np.einsum("nki,nki->nk", offsets, offsets).max(axis=1))
    offsets -= offsets.sum(axis=1, keepdims=True) / real.sum(axis=1)[:, None, None] * real[..., None]
    with serial_blas():
        gram = offsets.mT @ offsets if offsets.shape[2] < offsets.shape[1] else offsets @ offsets.mT
        singular = np.sqrt(np.abs(np.linalg.eigvalsh(gram)[:, ::-1]))
    return np.median(singular / singular[:, :1], axis=0), float(np.median(reach))


def _stretch(tree: Tree, probes: Array, count: int) -> float:
    """Count the nearest points that lie on one line: the next line is as far as half of them reach."""
    if count < 8:
        return 1.0
    offsets, real = _offsets(tree, probes[:: 1 + (len(probes) - 1) // _LINE_PROBES], count)
    squares = np.where(real, np.einsum("nki,nki->nk", offsets, offsets), np.inf)
    with serial_blas():
        flat = np.linalg.svd(offsets, full_matrices=False)
    # As complex numbers in the tangent plane, points on one line have squares that all point the same way.
    plane = flat.U[..., 0] * flat.S[:, :1] + 1j * flat.U[..., 1] * flat.S[:, 1:2]
    plane = np.take_along_axis(plane, np.argsort(squares, axis=1)[:, :count], axis=1)[:, 1:]
    aligned = np.abs(np.cumsum(plane**2, axis=1)) / np.maximum(np.cumsum(np.abs(plane) ** 2, axis=1), 1e-300)
    on_line = np.median(aligned, axis=0) > (1 - _ONE_LINE**2) / (1 + _ONE_LINE**2)
    return max(1.0, int(np.flatnonzero(on_line).max(initial=0)) / 2)


def _coil(tree: Tree, stretch: float) -> bool:
    """Tell whether the lines are the few turns of a single strand, such as a helix."""
    if len(tree) / stretch > _MANY_TURNS:
        return False
    return bool(np.mean(components(tree, math.ceil(_ALONG * stretch)) == 0) > 1 / 3)
