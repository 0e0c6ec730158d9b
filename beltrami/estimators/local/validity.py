"""The test of a local fit at each point, which needs no truth.

A fit is valid if its points span the tangent plane, and if it predicts each of them from the others. Points that do
not span the plane, such as those of one scan line or of a few clusters, give the Hessian a large *gain*. Points that
are no graph over it, such as those of two sheets, leave a *misfit*. Together the two make the fit's *doubt*:

    doubt = (misfit beyond the noise) / reach
          + max(0, gain / ordinary gain - 1) × misfit / reach
          + max(1, gain / gain at an edge) × a misfit that is always assumed.

It is about the error of the Hessian times the reach, and so about the error of the normal in radians.
"""

import functools
from typing import NamedTuple

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami.estimators.local.fitter import Fitter, Stencils, terms
from beltrami.estimators.local.stencils import DOMINANCE, GAIN, MISFIT, REACH
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.targets import Targets

MAX_NEIGHBORS = 16_384  # that are searched for points that span a plane
VALID = 0.02  # the greatest doubt of a fit that needs no rival
PLAUSIBLE = 0.08  # a fit with more doubt, or a greater misfit over its reach, does not show a surface
HOPELESS = 0.5  # beyond this doubt a fit gives no answer
_UNSEEN = 0.005  # a misfit that is always assumed, since a fit to one plane curve has none and is wrong
_ORDINARY = 2.7  # times the gain in an evenly filled ball. A few random points have up to twice that
_SPARE = 1.5  # points for each coefficient. With fewer, a small misfit may be chance
_THICKEST = 0.1  # of the reach. More noise than this hides the tangent plane, so it does count
_DOMINANT = 1.3  # with a lesser own weight, a row of the Laplacian may give the matrix a positive eigenvalue
_UNSTABLE = 16  # the most by which a row's want of dominance can multiply its doubt
_ROUNDING = (
    1e-15  # of the coordinates: the least misfit, which tells in a cluster that rounding alone has spread
)
_PROBES = 32  # enough for a median


class _Gains(NamedTuple):
    ordinary: float
    at_an_edge: float


def doubts(fitter: Fitter, found: Stencils, noise: float = 0.0) -> Array:
    """Give each fit's doubt, which is infinite where there is no fit. A misfit up to ``noise`` does not count."""
    misfits, reaches, gains = found.figures[[MISFIT, REACH, GAIN]]
    misfits = np.maximum(misfits, _ROUNDING * np.abs(found.targets.points).max(axis=1))
    if fitter.keeps_to_sheet:  # picking points for lying flat may hide their noise, but does not remove it
        misfits, noise = np.maximum(misfits, noise / 2), 0
    usual = _usual_gains(fitter, found)
    with np.errstate(invalid="ignore"):
        amplified = np.maximum(gains / usual.ordinary - 1, 0) * misfits / reaches
    doubt = _excess(misfits, reaches, noise) + amplified + np.maximum(gains / usual.at_an_edge, 1) * _UNSEEN
    is_void = np.isnan(doubt) | (found.near.sizes <= _SPARE * terms(fitter.dim, fitter.degree))
    if fitter.mesh is not None and found.targets.rows is not None:
        is_void |= fitter.mesh.contradicts(found.targets.rows, found.frames)
    return np.where(is_void, np.inf, doubt)


def spans(fitter: Fitter, found: Stencils, slack: float = VALID / _UNSEEN) -> Mask:
    """Mark the fits with at most ``slack`` times the gain at an edge. By default those are the ones that can be
    valid."""
    return np.asarray(found.figures[GAIN] <= slack * _usual_gains(fitter, found).at_an_edge)


def spanning_count(fitter: Fitter, probes: Indices, most: int) -> int | None:
    """Find the fewest neighbours, from the fitter's own up to ``most``, that give most probes an ordinary gain."""
    rows = probes[:: 1 + len(probes) // _PROBES]
    targets = Targets(fitter.tree.points[rows], rows, np.empty((len(rows), 0)))
    while True:
        found = fitter.stencils(targets)
        if np.mean(found.figures[GAIN] < _usual_gains(fitter, found).ordinary) >= 0.5:
            return fitter.neighbors
        fitter = fitter.widened(2**0.5)
        if fitter.neighbors > min(most, MAX_NEIGHBORS):
            return None


def is_rough(figures: Array, noise: float) -> Mask:
    """Mark the fits whose misfit is too large for them to be valid."""
    return _excess(figures[MISFIT], figures[REACH], noise) + _UNSEEN > VALID


def typical_thickness(figures: Array) -> float:
    """Give the median of the misfit over the reach, which is infinite if there are no fits."""
    made = figures[:, np.isfinite(figures[REACH])]
    return float(np.median(made[MISFIT] / made[REACH])) if made.size else np.inf


def instability(found: Stencils) -> Array:
    """Give the factor by which each row of the Laplacian falls short of a dominant own weight: 1 if it has one."""
    return np.asarray(_DOMINANT / np.clip(found.figures[DOMINANCE], _DOMINANT / _UNSTABLE, _DOMINANT))


def _excess(misfits: Array, reaches: Array, noise: float) -> Array:
    """Give the misfit beyond the noise, over the reach."""
    with np.errstate(invalid="ignore"):
        squares = (misfits / reaches) ** 2 - np.minimum(noise / reaches, _THICKEST) ** 2
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def _usual_gains(fitter: Fitter, found: Stencils) -> _Gains:
    return _gains_on_a_ball(fitter.dim, fitter.degree, fitter.taper, fitter.has_intercept_at(found.targets))


@functools.cache
def _gains_on_a_ball(dim: int, degree: int, taper: bool, intercept: bool) -> _Gains:
    """Measure the gain at the centre of a flat ball, and of half of it."""
    count = 4 * terms(dim, degree) + 200
    # A point on the sphere in two more dimensions projects to a uniform point of the ball.
    normal = np.random.default_rng(0).standard_normal((count, dim + 2))
    ball = normal[:, :dim] / np.linalg.norm(normal, axis=1, keepdims=True)
    half_ball = np.column_stack([np.abs(ball[:, 0]), ball[:, 1:]])

    def gain(points: Array) -> float:
        fitter = Fitter(Tree(points), dim, degree, count, taper=taper, intercept=intercept)
        return float(fitter.stencils(Targets(np.zeros((1, dim)), None, np.empty((1, 0)))).figures[GAIN, 0])

    return _Gains(_ORDINARY * gain(ball), gain(half_ball))
