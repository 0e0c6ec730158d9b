"""The Laplacian of a local fit on a cloud with a boundary: its Neumann condition, and its one-sided rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from beltrami._core.arrays import Array, Indices
from beltrami.estimators.local.evaluation import Evaluation
from beltrami.estimators.targets import Targets

_DAMPING = 0.3  # of the sum of the sizes of a row's weights; more changes neither the stability nor the error
_WIDER = 1.5  # times the neighbours, from which a value is predicted


def constrained(
    laplacian: sparse.csr_array, gradient_at: Callable[[Indices], sparse.csr_array], conormals: Array
) -> tuple[sparse.csr_array, Array]:
    """Give L and w for which Δu ≈ Lu + w ∂u/∂ν, where w is zero at the points that have no conormal ν.

    Let l and n be a boundary point's weights for Δ and for ∂/∂ν. Then (l - w n)·u + w ∂u/∂ν is exact on the same
    polynomials as l·u, whatever w is. Least squares with the derivative fixed takes the w that leaves the least weight
    on the neighbours. So the equation still holds at the point: a row that only stated the derivative would not tie it
    to its neighbours, and the error would vary widely from cloud to cloud.
    """
    size, width = conormals.shape
    rows = np.flatnonzero(conormals.any(axis=1))
    weights = np.zeros(size)
    if not len(rows):
        return laplacian, weights
    along = sparse.csr_array(
        (conormals[rows].ravel(), (np.repeat(rows, width), np.arange(len(rows) * width))),
        shape=(size, len(rows) * width),
    )
    derivative = along @ gradient_at(rows)
    neighbours = derivative - sparse.diags_array(derivative.diagonal())
    with np.errstate(invalid="ignore"):  # a point that has no fit keeps its NaN
        weights[rows] = (laplacian * neighbours).sum(axis=1)[rows] / (neighbours**2).sum(axis=1)[rows]
    return sparse.csr_array(laplacian - sparse.diags_array(weights) @ derivative), weights


def tied(laplacian: sparse.csr_array, evaluation: Evaluation, points: Array) -> sparse.csr_array:
    """Add c (the value that the neighbours predict - the point's own) to each row whose own weight is not dominant.

    A point close to the boundary has its neighbours to one side. Its own weight is then positive at any width, and
    its value would grow under heat flow. The new term vanishes on every polynomial that the fit holds.
    """
    own = laplacian.diagonal()
    others = abs(laplacian - sparse.diags_array(own))
    rows = np.flatnonzero(-own < others.max(axis=1).toarray())
    fits = evaluation.fits
    widths = [
        replace(each, fitter=replace(each.fitter.widened(_WIDER), intercept=True)) for each in fits.widths
    ]
    smoothing = replace(evaluation, fits=replace(fits, widths=tuple(widths)))
    targets = Targets(points[rows], rows, np.empty((len(rows), 0)))
    misses = smoothing.matrix(targets, lambda found: found.weights[-1], 1)
    rates = _DAMPING * abs(laplacian[rows]).sum(axis=1) / -misses[:, rows].diagonal()
    return sparse.csr_array(
        laplacian + sparse.csr_array((rates, (rows, np.arange(len(rows)))), misses.T.shape) @ misses
    )
