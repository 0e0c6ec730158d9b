"""The test of a local fit at each point, which needs no truth.

A fit is valid if its points span the tangent plane, and the surface that it fits to them predicts them. Points that
do not span the plane, such as those of one scan line or a few clusters, give the Hessian a large *gain*. Points that
are no graph over it, such as those of two sheets, leave a *misfit*. The product of the two is the fit's *doubt*:

    doubt = max(gain, 1) × (misfit beyond the noise / reach + UNSEEN).

It is about the error of the Hessian times the reach, and so about the error of the normal in radians.
"""

import functools

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami.estimators.local.fitter import Fitter, Stencils, terms
from beltrami.estimators.local.stencils import DOMINANCE, GAIN, MISFIT, REACH
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.targets import Targets

MAX_NEIGHBORS = 16_384  # that are searched for points that span a plane
VALID = 0.02  # the greatest doubt of a fit that needs no rival
PLAUSIBLE = 0.08  # most fits on a coarse surface have less, and most among scattered points have more
HOPELESS = 0.5  # beyond this doubt a fit gives no answer
_UNSEEN = 0.005  # a misfit that is always assumed, since a fit to one plane curve has none and is wrong
_DOMINANT = 1.3  # with a lesser own weight, a row of the Laplacian may give the matrix a positive eigenvalue
_UNSTABLE = (
    16  # the greatest such factor. It puts a stable fit across a crease before an unstable one beside it
)
_SPARE = 1.5  # points for each coefficient. With fewer, a small misfit may be chance
_THICKEST = 0.1  # of the reach. More noise than this hides the tangent plane, so it does count
_PROBES = 32  # enough for a median


def doubts(fitter: Fitter, found: Stencils, noise: float = 0.0) -> Array:
    """Give each fit's doubt, which is infinite where there is no fit. A misfit up to ``noise`` does not count."""
    misfits = found.figures[MISFIT]
    if (
        fitter.keeps_to_sheet
    ):  # its points were picked for lying flat, which may hide the noise but does not remove it
        misfits, noise = np.maximum(misfits, noise / 2), 0
    doubt = np.maximum(gains(fitter, found), 1) * _roughness(misfits, found.figures[REACH], noise)
    is_void = np.isnan(doubt) | (found.near.sizes <= _SPARE * terms(fitter.dim, fitter.degree))
    if fitter.mesh is not None and found.targets.rows is not None:
        is_void |= fitter.mesh.contradicts(found.targets.rows, found.frames)
    return np.where(is_void, np.inf, doubt)


def gains(fitter: Fitter, found: Stencils) -> Array:
    """Give each fit's gain, in units of that at the edge of an evenly sampled half-space."""
    has_intercept = fitter.has_intercept_at(found.targets)
    return np.asarray(
        found.figures[GAIN] / _gain_at_an_edge(fitter.dim, fitter.degree, fitter.taper, has_intercept)
    )


def spans(fitter: Fitter, found: Stencils) -> Mask:
    """Mark the fits whose gain is small enough for them to be valid."""
    return gains(fitter, found) * _UNSEEN <= VALID


def spanning_count(fitter: Fitter, probes: Indices, most: int) -> int | None:
    """Find the fewest neighbours, from the fitter's own up to ``most``, that span the plane at most of the probes."""
    rows = probes[:: 1 + len(probes) // _PROBES]
    targets = Targets(fitter.tree.points[rows], rows, np.empty((len(rows), 0)))
    while np.mean(gains(fitter, fitter.stencils(targets)) < 1) < 0.5:
        fitter = fitter.widened(2**0.5)
        if fitter.neighbors > min(most, MAX_NEIGHBORS):
            return None
    return fitter.neighbors


def is_rough(misfits: Array, reaches: Array, noise: float) -> Mask:
    """Mark the fits whose misfit is too large for them to be valid."""
    return _roughness(misfits, reaches, noise) > VALID


def typical_thickness(figures: Array) -> float:
    """Give the median of the misfit over the reach, which is infinite if there are no fits."""
    made = figures[:, np.isfinite(figures[REACH])]
    return float(np.median(made[MISFIT] / made[REACH])) if made.size else np.inf


def instability(found: Stencils) -> Array:
    """Give the factor by which each row of the Laplacian falls short of a dominant own weight: 1 if it has one."""
    return np.asarray(_DOMINANT / np.clip(found.figures[DOMINANCE], _DOMINANT / _UNSTABLE, _DOMINANT))


def _roughness(misfits: Array, reaches: Array, noise: float) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(
            np.sqrt(np.maximum((misfits / reaches) ** 2 - np.minimum(noise / reaches, _THICKEST) ** 2, 0))
            + _UNSEEN
        )


@functools.cache
def _gain_at_an_edge(dim: int, degree: int, taper: bool, intercept: bool) -> float:
    count = 4 * terms(dim, degree) + 200
    # A point on the sphere in two more dimensions projects to a uniform point of the ball.
    normal = np.random.default_rng(0).standard_normal((count, dim + 2))
    half_ball = normal[:, :dim] / np.linalg.norm(normal, axis=1, keepdims=True)
    half_ball[:, 0] = np.abs(half_ball[:, 0])
    fitter = Fitter(Tree(half_ball), dim, degree, count, taper=taper, intercept=intercept)
    return float(fitter.stencils(Targets(np.zeros((1, dim)), None, np.empty((1, 0)))).figures[GAIN, 0])
